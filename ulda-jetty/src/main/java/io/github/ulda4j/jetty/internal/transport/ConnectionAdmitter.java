package io.github.ulda4j.jetty.internal.transport;

import static java.util.Objects.requireNonNull;

import io.github.ulda4j.Ownership;
import io.github.ulda4j.internal.session.Assembly;
import io.github.ulda4j.internal.session.Login;
import io.github.ulda4j.internal.session.LoginSource;
import io.github.ulda4j.internal.session.Session;
import io.github.ulda4j.jetty.internal.codec.Packet;
import io.github.ulda4j.jetty.internal.transport.AdmissionRule.Verdict;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.security.Principal;
import java.time.Instant;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import org.eclipse.jetty.http.HttpHeader;
import org.eclipse.jetty.server.Request;
import org.jspecify.annotations.Nullable;

/**
 * Remembers a client's first request, and asks the host's policy about it when its CONNECT comes.
 */
final class ConnectionAdmitter {
  private final Services services;
  private final Revocations.Mark arrival;
  private final @Nullable InetAddress address;
  private final Visitor visitor;
  private final @Nullable Instant bearerExpiry;
  private final @Nullable AdmissionRule rule;
  private final @Nullable FirstRequest firstRequest;
  private volatile @Nullable Runnable policyCall;
  private volatile HeaderClaims.@Nullable Claim headers;

  ConnectionAdmitter(
      Services services,
      Request request,
      Visitor visitor,
      boolean withLogin,
      Revocations.Mark arrival) {
    this.services = services;
    this.arrival = arrival;
    this.visitor = visitor;
    this.bearerExpiry =
        withLogin ? BearerToken.expiryOf(request.getHeaders().get(HttpHeader.AUTHORIZATION)) : null;
    SocketAddress peer = request.getConnectionMetaData().getRemoteSocketAddress();
    this.address = services.proxies().clientOf(peer, request.getHeaders());
    SocketAddress remote =
        address != null && services.proxies().includes(peer)
            ? new InetSocketAddress(address, 0)
            : peer;
    this.rule = services.admissionRule().ruleFor(request);
    this.firstRequest = rule == null ? null : FirstRequest.of(request, remote, visitor, withLogin);
  }

  /** Returns the client's address, unless nothing tells it. */
  @Nullable InetAddress address() {
    return address;
  }

  /**
   * Charges for the copy of the first request, until the policy has answered or it is cancelled.
   */
  void chargeHeadersTo(Connection connection) {
    if (firstRequest != null) {
      HeaderClaims.Claim claim = connection.newHeaderClaim();
      headers = claim;
      claim.hold(firstRequest.lines().length());
      if (connection.session().isClosed()) {
        claim.release();
      }
    }
  }

  /** A CONNECT that has to wait for the host is charged like a half-received packet. */
  void decide(Packet.Connect connect, Session session, Consumer<Verdict> answer) {
    Assembly assembly = session.assembly();
    if (rule == null && !asksForOwners()) {
      answer.accept(withOwner(session, ask(session, connect)));
    } else {
      Runnable call =
          () -> {
            Verdict verdict = withOwner(session, ask(session, connect));
            assembly.finish();
            releaseHeaders();
            answer.accept(verdict);
          };
      assembly.charge(connect.footprint());
      policyCall = call;
      if (!services.admissions().add(call)) {
        session.diagnostics().warn("Refused a connection: the pluginExecutor took no more work");
        releaseHeaders();
        answer.accept(Verdict.RETRY_LATER);
      }
    }
  }

  /** Drops the call to the policy, if it has not begun. */
  void cancel() {
    Runnable waiting = policyCall;
    if (waiting != null) {
      services.admissions().remove(waiting);
    }
    releaseHeaders();
  }

  private void releaseHeaders() {
    HeaderClaims.Claim claim = headers;
    if (claim != null) {
      claim.release();
    }
  }

  /**
   * Whether the host has disconnected this principal since the client's first request. Ask once the
   * session has the principal, so that a later disconnect finds it there.
   */
  boolean isRevoked(Session session) {
    try {
      return arrival.revokedSince(session);
    } catch (Throwable failure) {
      session.diagnostics().failed("The predicate of UldaServer.disconnect", failure);
      return true;
    }
  }

  /** Ties an admitted session's login to everything of the host's that can end it. */
  void follow(Login login, Verdict verdict) {
    Principal principal = verdict.principal();
    // A policy that names an expiry has read the token itself, and may allow for clock skew.
    Optional.ofNullable(verdict.expiry())
        .or(() -> Optional.ofNullable(bearerExpiry))
        .ifPresent(login::expireAt);
    if (visitor.session() != null) {
      login.restOn(visitor.session().follow().apply(principal), false);
    }
    Callable<Boolean> isValid = verdict.isValid();
    if (isValid != null) {
      login.restOn(used -> LoginSource.State.validIf(isValid.call()), true);
    }
    String owner = verdict.owner();
    if (principal != null && owner != null && asksForOwners()) {
      Ownership ownership = requireNonNull(services.settings().ownership());
      login.restOn(
          used -> LoginSource.State.validIf(owner.equals(ownership.ownerOf(principal))), true);
    }
  }

  private boolean asksForOwners() {
    Ownership ownership = services.settings().ownership();
    return ownership != null && ownership.asksForOwners();
  }

  private Verdict withOwner(Session session, Verdict verdict) {
    Ownership ownership = services.settings().ownership();
    Principal principal = verdict.principal();
    try {
      return ownership == null || principal == null
          ? verdict
          : verdict.actingFor(ownership.ownerOf(principal));
    } catch (Throwable failure) {
      session.diagnostics().failed("Finding the owner of a principal", failure);
      // A name that is no valid owner will be the same at the next attempt.
      return failure instanceof IllegalArgumentException
          ? Verdict.refuse("Refused")
          : Verdict.RETRY_LATER;
    }
  }

  private Verdict ask(Session session, Packet.Connect connect) {
    if (rule == null) {
      return Verdict.admit(visitor.user(), null, null);
    }
    try {
      return rule.judge(session.id(), requireNonNull(firstRequest), connect.auth());
    } catch (Throwable failure) {
      session.diagnostics().failed("The ConnectionPolicy", failure);
      return Verdict.RETRY_LATER;
    }
  }
}

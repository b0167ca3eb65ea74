package io.github.ulda4j.jetty.internal.transport;

import static java.util.Objects.requireNonNull;

import io.github.ulda4j.internal.session.Assembly;
import io.github.ulda4j.jetty.Admission;
import io.github.ulda4j.jetty.ConnectionPolicy;
import io.github.ulda4j.jetty.Handshake;
import io.github.ulda4j.jetty.internal.codec.Packet;
import java.net.SocketAddress;
import java.security.Principal;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Function;
import org.eclipse.jetty.http.HttpField;
import org.eclipse.jetty.server.Request;
import org.jspecify.annotations.Nullable;

/**
 * Remembers a client's first request, and asks the host's policy about it when its CONNECT comes.
 */
final class ConnectionAdmitter {
  private final Services services;
  private final Revocations.Mark arrival;
  private final Admission asHostUser;
  private final @Nullable Function<Map<String, @Nullable Object>, Handshake> handshake;
  private volatile @Nullable Runnable question;

  ConnectionAdmitter(
      Services services,
      Request request,
      Visitor visitor,
      boolean withLogin,
      Revocations.Mark arrival) {
    this.services = services;
    this.arrival = arrival;
    this.asHostUser = new Admission.Accepted(visitor.user());
    this.handshake = services.policy() == null ? null : remember(request, visitor, withLogin);
  }

  /** A CONNECT that has to wait for the policy is charged like a half-received packet. */
  void decide(Packet.Connect connect, Assembly assembly, Consumer<Admission> answer) {
    ConnectionPolicy policy = services.policy();
    if (!connect.namespace().equals("/")) {
      answer.accept(Admission.refuse("Invalid namespace"));
    } else if (policy == null) {
      answer.accept(asHostUser);
    } else {
      Handshake known = requireNonNull(handshake).apply(connect.auth());
      Runnable asking =
          () -> {
            Admission admission = ask(policy, known);
            assembly.finish();
            answer.accept(admission);
          };
      assembly.charge(connect.footprint());
      question = asking;
      services.admissions().execute(asking);
    }
  }

  /** Takes the question back, if the policy has not been asked yet. */
  void dismiss() {
    Runnable waiting = question;
    if (waiting != null) {
      services.admissions().remove(waiting);
    }
  }

  /** Ask once the session has its principal, so that no call can fall between the two checks. */
  boolean isRevoked(@Nullable Principal principal) {
    try {
      return principal != null && arrival.revokedSince(principal);
    } catch (Throwable failure) {
      services.log().failure("The predicate of UldaServer.disconnect", failure);
      return true;
    }
  }

  private Admission ask(ConnectionPolicy policy, Handshake known) {
    try {
      Admission admission = policy.admit(known);
      return admission.equals(Admission.accept()) ? asHostUser : admission;
    } catch (Throwable failure) {
      services.log().failure("The ConnectionPolicy", failure);
      return Admission.refuse("Refused");
    }
  }

  /** Copies what is needed, because Jetty recycles the request. */
  private static Function<Map<String, @Nullable Object>, Handshake> remember(
      Request request, Visitor visitor, boolean withLogin) {
    Map<String, List<String>> headers = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    for (HttpField field : request.getHeaders()) {
      headers.computeIfAbsent(field.getName(), name -> new ArrayList<>(1)).add(field.getValue());
    }
    Map<String, String> cookies = new HashMap<>();
    if (withLogin) {
      Request.getCookies(request)
          .forEach(cookie -> cookies.putIfAbsent(cookie.getName(), cookie.getValue()));
    } else {
      headers.remove("Cookie");
      headers.remove("Authorization");
    }
    SocketAddress remote = request.getConnectionMetaData().getRemoteSocketAddress();
    return auth ->
        new Handshake(
            Collections.unmodifiableMap(headers),
            Collections.unmodifiableMap(cookies),
            remote,
            visitor.user(),
            visitor.session(),
            auth);
  }
}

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
import org.eclipse.jetty.security.AuthenticationState;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Session;
import org.jspecify.annotations.Nullable;

/**
 * Remembers a client's first request, and asks the host's policy about it when its CONNECT comes.
 */
final class Doorman {
  private final Services services;
  private final Revocations.Mark arrival;
  private final @Nullable Function<Map<String, @Nullable Object>, Handshake> handshake;
  private volatile @Nullable Runnable question;

  Doorman(Services services, Request request, Origins origins, Revocations.Mark arrival) {
    this.services = services;
    this.arrival = arrival;
    this.handshake = services.policy() == null ? null : remember(request, origins.trusts(request));
  }

  /** A CONNECT that has to wait for the policy is charged like a half-received packet. */
  void decide(Packet.Connect connect, Assembly assembly, Consumer<Admission> answer) {
    ConnectionPolicy policy = services.policy();
    if (!connect.namespace().equals("/")) {
      answer.accept(Admission.refuse("Invalid namespace"));
    } else if (policy == null) {
      answer.accept(Admission.accept());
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
      return requireNonNull(policy.admit(known));
    } catch (Throwable failure) {
      services.log().failure("The ConnectionPolicy", failure);
      return Admission.refuse("Refused");
    }
  }

  /** Copies what is needed, because Jetty recycles the request. */
  private static Function<Map<String, @Nullable Object>, Handshake> remember(
      Request request, boolean withLogin) {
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
    // Where no constraint demands a login, Jetty checks one only when asked.
    Principal user = withLogin ? AuthenticationState.getUserPrincipal(request) : null;
    Session login = withLogin ? request.getSession(false) : null;
    Map<String, Object> session = login == null ? Map.of() : attributes(login);
    return auth ->
        new Handshake(
            Collections.unmodifiableMap(headers),
            Collections.unmodifiableMap(cookies),
            remote,
            user,
            session,
            auth);
  }

  private static Map<String, Object> attributes(Session session) {
    Map<String, Object> attributes = new HashMap<>();
    session.getAttributeNameSet().forEach(name -> attributes.put(name, session.getAttribute(name)));
    return Collections.unmodifiableMap(attributes);
  }
}

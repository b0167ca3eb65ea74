package io.github.ulda4j.jetty;

import io.github.ulda4j.jetty.internal.transport.AdmissionRule;
import io.github.ulda4j.jetty.internal.transport.FirstRequest;
import java.security.Principal;
import java.util.Map;
import java.util.stream.Stream;
import org.eclipse.jetty.server.Request;
import org.jspecify.annotations.Nullable;

/** Puts a {@link ConnectionPolicy} in the terms of the transports, which know no public type. */
record PolicyAdmissionRule(ConnectionPolicy policy) implements AdmissionRule {
  /** Makes a login that lacks a choice fail at the start, and not at its first client. */
  static void requireComplete(ConnectionPolicy policy) {
    if (policy instanceof JwtLogin login) {
      login.requireComplete();
    }
  }

  /** Returns null if neither the handshake's filters nor the server have a policy. */
  static @Nullable AdmissionRule of(Request handshake, @Nullable ConnectionPolicy own) {
    Stream<ConnectionPolicy> ofFilters =
        handshake.getAttributeNameSet().stream()
            .sorted()
            .map(handshake::getAttribute)
            .filter(ConnectionPolicy.class::isInstance)
            .map(ConnectionPolicy.class::cast);
    return Stream.concat(ofFilters, Stream.ofNullable(own))
        .reduce(ConnectionPolicy::and)
        .map(PolicyAdmissionRule::new)
        .orElse(null);
  }

  @Override
  public Verdict judge(
      String connectionId, FirstRequest request, Map<String, @Nullable Object> auth)
      throws Exception {
    Admission admission = policy.admit(new ReceivedHandshake(connectionId, request, auth));
    if (admission instanceof Admission.Refused refused) {
      return refused.temporary() ? Verdict.RETRY_LATER : Verdict.refuse(refused.message());
    }
    Admission.Accepted accepted = (Admission.Accepted) admission;
    Principal chosen = accepted.principal();
    return Verdict.admit(
        chosen == null ? request.visitor().user() : chosen, accepted.expiry(), accepted.isValid());
  }
}

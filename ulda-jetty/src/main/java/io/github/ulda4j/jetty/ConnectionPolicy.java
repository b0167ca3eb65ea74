package io.github.ulda4j.jetty;

import static java.util.Objects.requireNonNull;

import java.time.Instant;
import java.util.Objects;
import java.util.stream.Stream;

/**
 * Decides who may connect, among the clients that the host's own login has let through. It may
 * block, which delays no client that is connected already. If it throws, the client is made to
 * {@linkplain Admission#retryLater try again}.
 *
 * <p>A filter of the host's can add a policy for {@linkplain Handshake#REQUEST_ATTRIBUTE the
 * handshake} that it is passing, by setting it as a request attribute under a name of its own. Such
 * policies are asked in the order of their names, and ahead of the server's, as with {@link #and}.
 */
@FunctionalInterface
public interface ConnectionPolicy {
  /** Admits or refuses a client, before any of its commands. */
  Admission admit(Handshake handshake) throws Exception;

  /**
   * Returns a policy that admits a client whom both admit. {@code next} is asked only once this one
   * has agreed, and sees the principal that this one chose as the handshake's user. The last
   * principal chosen is the connection's. The earliest expiry and both checks apply.
   */
  default ConnectionPolicy and(ConnectionPolicy next) {
    PolicyAdmissionRule.requireComplete(this);
    PolicyAdmissionRule.requireComplete(requireNonNull(next, "next"));
    return handshake -> {
      Admission first = requireNonNull(admit(handshake));
      if (!(first instanceof Admission.Accepted accepted)) {
        return first;
      }
      Admission second =
          next.admit(
              accepted.principal() == null
                  ? handshake
                  : new ReceivedHandshake(handshake, accepted.principal()));
      if (!(requireNonNull(second) instanceof Admission.Accepted last)) {
        return second;
      }
      return new Admission.Accepted(
          last.principal() == null ? accepted.principal() : last.principal(),
          Stream.of(accepted.expiry(), last.expiry())
              .filter(Objects::nonNull)
              .min(Instant::compareTo)
              .orElse(null),
          Stream.of(accepted.isValid(), last.isValid())
              .filter(Objects::nonNull)
              .reduce((one, other) -> () -> one.call() && other.call())
              .orElse(null));
    };
  }
}

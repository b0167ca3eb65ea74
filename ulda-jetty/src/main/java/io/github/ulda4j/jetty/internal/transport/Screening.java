package io.github.ulda4j.jetty.internal.transport;

import java.util.function.Consumer;

/** The host's say on a handshake. */
@FunctionalInterface
public interface Screening {
  /**
   * Either answers the exchange with the host's refusal, or calls {@code onPassed}, perhaps later.
   *
   * @param withLogin false to keep the request's cookies and {@code Authorization} from the host
   */
  void screen(Exchange exchange, boolean withLogin, Consumer<Visitor> onPassed) throws Exception;
}

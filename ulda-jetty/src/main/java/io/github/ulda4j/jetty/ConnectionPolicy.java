package io.github.ulda4j.jetty;

/**
 * Decides who may connect. It may block, which delays no client that is connected already. If it
 * throws, the client is refused.
 */
@FunctionalInterface
public interface ConnectionPolicy {
  /** Admits or refuses a client, before any of its commands. */
  Admission admit(Handshake handshake) throws Exception;
}

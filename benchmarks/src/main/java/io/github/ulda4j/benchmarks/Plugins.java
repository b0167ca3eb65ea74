package io.github.ulda4j.benchmarks;

import io.github.ulda4j.Access;
import io.github.ulda4j.AccessPolicy;
import io.github.ulda4j.Action;
import io.github.ulda4j.ProofVerifier;
import io.github.ulda4j.jetty.Admission;
import io.github.ulda4j.jetty.ConnectionPolicy;
import java.util.concurrent.atomic.AtomicInteger;

/** The plugins of the benchmarks' hosts. */
final class Plugins {
  static final AccessPolicy IDLE_POLICY = access -> true;
  static final ProofVerifier IDLE_VERIFIER = candidate -> true;

  private Plugins() {}

  /** Deals the connections out to that many users in turn. */
  static ConnectionPolicy users(int count) {
    AtomicInteger connections = new AtomicInteger();
    return handshake -> {
      String name = "user-" + connections.getAndIncrement() % count;
      return Admission.accept(() -> name);
    };
  }

  static ConnectionPolicy userForEachConnection() {
    return users(Integer.MAX_VALUE);
  }

  /** Permits everything, but takes a quarter of a second over an update to an empty payload. */
  static boolean blockEmptyUpdates(Access access) throws InterruptedException {
    Access.Entry first = access.entries().get(0);
    if (first.action() == Action.UPDATE && first.size() == 0) {
      Thread.sleep(250);
    }
    return true;
  }
}

package io.github.ulda4j;

import java.time.Duration;

/**
 * Chooses the {@link Lifetime} of each record that a client creates or updates. The lifetime is
 * stored in the same commit as the write.
 *
 * <p>It runs on the plugins' threads after the write has passed its policy and verifiers, and may
 * block. It is asked again if another server wrote first, and the write may still fail, so it
 * should have no effect but its answer.
 */
@FunctionalInterface
public interface LifetimePolicy {
  /**
   * Returns a policy by which every record expires this long after its latest write.
   *
   * @throws IllegalArgumentException unless the duration is from 1 ms to 1,000 years
   */
  static LifetimePolicy afterEachWrite(Duration duration) {
    return new Fixed(Lifetime.of(duration));
  }

  /**
   * Returns the lifetime of one record. If it throws, nothing is written and the client gets {@code
   * storage_error}.
   *
   * @param access the whole command, with its principal and owner
   * @param entry the one of its entries that is created or updated
   */
  Lifetime lifetimeOf(Access access, Access.Entry entry) throws Exception;

  /**
   * A policy with one answer for every write, for which the server changes no thread.
   *
   * @param lifetime that answer
   */
  record Fixed(Lifetime lifetime) implements LifetimePolicy {
    @Override
    public Lifetime lifetimeOf(Access access, Access.Entry entry) {
      return lifetime;
    }
  }
}

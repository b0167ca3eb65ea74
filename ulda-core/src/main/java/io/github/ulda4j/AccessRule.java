package io.github.ulda4j;

/**
 * Access control that chooses the code of its denials. It is asked after the records have been
 * looked up, so it sees each one's owner, size and version. Otherwise it is an {@link
 * AccessPolicy}.
 */
@FunctionalInterface
public interface AccessRule {
  /** Decides on one command. If it throws, the client gets {@code storage_error}. */
  Decision decide(Access access) throws Exception;

  /**
   * Returns this rule as a policy, which can be {@linkplain AccessPolicy#and combined} with others.
   */
  default AccessPolicy asPolicy() {
    return new AccessPolicy() {
      @Override
      public boolean permits(Access access) throws Exception {
        return decide(access).denial().isEmpty();
      }

      @Override
      public Decision decide(Access access) throws Exception {
        return AccessRule.this.decide(access);
      }

      @Override
      public boolean needsStoredRecords() {
        return true;
      }
    };
  }
}

package io.github.ulda4j;

import org.slf4j.LoggerFactory;

/** Two policies as one. Each hears exactly once how a write that it permitted has ended. */
record BothAccessPolicies(AccessPolicy first, AccessPolicy second) implements AccessPolicy {
  @Override
  public boolean permits(Access access) throws Exception {
    return decide(access).denial().isEmpty();
  }

  @Override
  public Decision decide(Access access) throws Exception {
    Decision decision = first.decide(access);
    if (decision.denial().isPresent()) {
      return decision;
    }
    boolean permitted = false;
    try {
      Decision last = second.decide(access);
      permitted = last.denial().isEmpty();
      boolean firstEndsSooner = decision.trustedFor().compareTo(last.trustedFor()) < 0;
      return permitted && firstEndsSooner ? decision : last;
    } finally {
      if (!permitted && isWrite(access)) {
        release(access);
      }
    }
  }

  @Override
  public boolean needsStoredRecords() {
    return first.needsStoredRecords() || second.needsStoredRecords();
  }

  /** As after any other report, an exception is logged and does not change the client's answer. */
  private void release(Access access) {
    try {
      first.failed(access, false);
    } catch (Exception failure) {
      LoggerFactory.getLogger("io.github.ulda4j")
          .error("The AccessPolicy failed: {}", failure.getClass().getName());
    }
  }

  @Override
  public void committed(Access access) throws Exception {
    try {
      first.committed(access);
    } finally {
      second.committed(access);
    }
  }

  @Override
  public void failed(Access access, boolean maybeWritten) throws Exception {
    try {
      first.failed(access, maybeWritten);
    } finally {
      second.failed(access, maybeWritten);
    }
  }

  private static boolean isWrite(Access access) {
    return access.entries().stream().anyMatch(entry -> entry.action() != Action.READ);
  }
}

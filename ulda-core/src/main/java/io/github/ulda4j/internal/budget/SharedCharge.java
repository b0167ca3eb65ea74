package io.github.ulda4j.internal.budget;

import java.util.concurrent.atomic.AtomicInteger;

/** Bytes that count against a budget once, for as long as anyone holds them. */
public final class SharedCharge {
  private final Budget budget;
  private final long bytes;
  private final AtomicInteger holders = new AtomicInteger();

  public SharedCharge(Budget budget, long bytes) {
    this.budget = budget;
    this.bytes = bytes;
  }

  public void hold() {
    if (holders.getAndIncrement() == 0) {
      budget.charge(bytes);
    }
  }

  public void release() {
    if (holders.decrementAndGet() == 0) {
      budget.charge(-bytes);
    }
  }
}

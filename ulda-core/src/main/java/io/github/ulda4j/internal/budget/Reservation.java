package io.github.ulda4j.internal.budget;

import io.github.ulda4j.internal.protocol.Refusal;

/** A part of a {@link Budget}. It has one owner at a time, and releasing it again does nothing. */
public final class Reservation {
  private final Budget budget;
  private long amount;

  Reservation(Budget budget, long amount) {
    this.budget = budget;
    this.amount = amount;
  }

  public long amount() {
    return amount;
  }

  public void grow(long more) throws Refusal {
    if (!budget.tryCharge(more)) {
      throw amount + more > budget.limit()
          ? Refusal.over(budget.name())
          : Refusal.noRoomIn(budget.name());
    }
    amount += more;
  }

  /** Sets the amount to what is really in use, whether or not that fits. */
  public void resize(long actual) {
    long difference = actual - amount;
    amount = actual;
    if (difference != 0) {
      budget.charge(difference);
    }
  }

  /**
   * Like {@link #resize}, but settles the difference with the pool if that is of the same budget.
   * The budget then changes once, when the pool is released, however many have grown or shrunk.
   */
  public void resizeAgainst(Reservation pool, long actual) {
    if (pool.budget.equals(budget)) {
      pool.amount -= actual - amount;
      amount = actual;
    } else {
      resize(actual);
    }
  }

  public void release() {
    resize(0);
  }
}

package io.github.ulda4j.internal.budget;

import io.github.ulda4j.internal.command.Refusal;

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
      throw Refusal.over(budget.name());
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

  public void release() {
    resize(0);
  }
}

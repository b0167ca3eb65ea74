package io.github.ulda4j.internal.session;

import io.github.ulda4j.Limit;

/** How much of each shared budget one party holds. The pipeline's lock guards it. */
@SuppressWarnings("EnumOrdinal") // An EnumMap would box several amounts for every command.
public final class Holdings {
  private static final int LIMITS = Limit.values().length;

  private final long[] amounts = new long[LIMITS];

  public long of(Limit budget) {
    return amounts[budget.ordinal()];
  }

  /** A negative amount is given back. */
  public void add(Limit budget, long amount) {
    amounts[budget.ordinal()] += amount;
  }
}

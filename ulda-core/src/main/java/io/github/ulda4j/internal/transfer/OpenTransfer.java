package io.github.ulda4j.internal.transfer;

import io.github.ulda4j.internal.budget.Budget;
import io.github.ulda4j.internal.session.Session;

/** An upload or a pin. Each holds part of a budget for as long as its client takes. */
interface OpenTransfer {
  Session session();

  /** Returns how much of that budget it holds. A shared snapshot is divided among its readers. */
  long held(Budget budget);

  /** Names its kind, for the log. */
  String description();

  /** Ends it, so that its client's next step is refused. */
  void discard();
}

package io.github.ulda4j.internal.session;

import io.github.ulda4j.Limit;
import io.github.ulda4j.internal.budget.Budget;
import io.github.ulda4j.internal.budget.Budgets;

/**
 * Keeps the last eighth of a budget for clients that hold less than their share.
 *
 * <p>A client's share is an eighth of what is still free, so each greedy client leaves most of it
 * to the next. Half of the kept part is also open to a connection that holds very little, whatever
 * its client holds, because many users may be behind one address.
 */
public final class Shares {
  private static final int KEPT_PART = 8;
  private static final int CLIENT_PART = 8;
  private static final int CONNECTION_PART = 64;

  private final Budgets budgets;
  private final Budget budget;

  public Shares(Budgets budgets, Limit limit) {
    budget = budgets.get(limit);
    this.budgets = budgets;
  }

  public Budget budget() {
    return budget;
  }

  /** Whether the session may take that much now. An unused budget admits anything that fits it. */
  public boolean admits(Session session, long amount) {
    long free = budget.free();
    return amount <= free - kept()
        || mayUseKeptPart(session, amount, free)
        || (amount <= free && free == budget.limit());
  }

  /**
   * Whether the session may take that much ahead of others who wait.
   *
   * @param takenAhead what the commands hold that have already gone ahead. It stays within the kept
   *     part.
   */
  public boolean admitsAhead(Session session, long amount, long takenAhead) {
    return mayUseKeptPart(session, amount, kept() - takenAhead);
  }

  private boolean mayUseKeptPart(Session session, long amount, long free) {
    return (amount <= free && isWithin(free / CLIENT_PART, session.client().holdings, amount))
        || (amount <= free - kept() / 2
            && isWithin(free / CONNECTION_PART, session.holdings, amount));
  }

  private boolean isWithin(long share, Holdings holdings, long amount) {
    long leastShare = Math.max(1, budgets.perConnection(budget.name()));
    return holdings.of(budget.name()) + amount <= Math.max(leastShare, share);
  }

  private long kept() {
    return budget.limit() / KEPT_PART;
  }
}

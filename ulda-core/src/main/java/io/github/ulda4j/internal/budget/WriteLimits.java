package io.github.ulda4j.internal.budget;

import io.github.ulda4j.Action;
import io.github.ulda4j.Limit;
import io.github.ulda4j.internal.heap.HeapCost;
import io.github.ulda4j.internal.protocol.Command;
import io.github.ulda4j.internal.protocol.Entry;
import io.github.ulda4j.internal.protocol.Refusal;
import io.github.ulda4j.internal.settings.LimitDependency;

/**
 * Refuses a write, ordinary or staged, that storage cannot hold, or that could never be read or
 * published even if the budgets for doing so were empty.
 */
public final class WriteLimits {
  private final Budgets budgets;
  private final long largestStoredPayload;
  private boolean hasFeed;

  public WriteLimits(Budgets budgets, long largestStoredPayload) {
    this.budgets = budgets;
    this.largestStoredPayload = largestStoredPayload;
  }

  /** From now on, a commit must also fit {@link Limit#FEED_BYTES}, where other servers hold it. */
  public void includeFeed() {
    hasFeed = true;
  }

  public void check(Command.Write write) throws Refusal {
    Tally tally = tally(write.action());
    for (Entry entry : write.entries()) {
      tally.add(entry.size());
    }
  }

  /** Begins to check a write whose resources arrive one by one. */
  public Tally tally(Action action) {
    return new Tally(action);
  }

  /** The resources of one write so far. */
  public final class Tally {
    private final Action action;
    private long notifiedRows;

    private Tally(Action action) {
      this.action = action;
    }

    /** Counts a resource with a payload of this size. */
    public void add(long size) throws Refusal {
      if (size > largestStoredPayload) {
        throw Refusal.overStorageLimit();
      }
      require(Limit.READ_BYTES, LimitDependency.toRead(size));
      require(Limit.PINNED_BYTES, LimitDependency.toPin(size));
      // Nobody is notified of a create, so its resources need only be sent one at a time.
      notifiedRows = HeapCost.row(size) + (action == Action.CREATE ? 0 : notifiedRows);
      require(Limit.OUTBOUND_BYTES, LimitDependency.toSend(notifiedRows));
      require(Limit.CONNECTION_OUTBOUND_BYTES, LimitDependency.toQueue(notifiedRows));
      if (hasFeed) {
        require(Limit.FEED_BYTES, notifiedRows);
      }
    }

    private void require(Limit budget, long bytes) throws Refusal {
      if (bytes > budgets.limit(budget)) {
        throw Refusal.over(budget);
      }
    }
  }
}

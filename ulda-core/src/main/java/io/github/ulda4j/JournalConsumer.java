package io.github.ulda4j;

import java.util.List;

/**
 * Hears of every commit, for billing, an index or anything else that must miss nothing. It is
 * registered under a name, and the storage remembers how far that name has come.
 *
 * <p>It is called on one server at a time, on a thread of its own, so it may block. It gets each
 * entry at least once: after an exception or a crash, the same entries come again.
 */
@FunctionalInterface
public interface JournalConsumer {
  /** The default of {@link #maxLag}. */
  long DEFAULT_MAX_LAG = 10_000_000;

  /**
   * Takes the entries of one or more whole commits, with each record's versions in order. Only an
   * import may come in several calls. The position moves past them when this returns.
   */
  void accept(List<JournalEntry> entries) throws Exception;

  /**
   * Reports that this many entries were dropped here, because the consumer had fallen more than
   * {@link #maxLag} behind. If this returns, the consumer goes on after the gap. The default
   * throws, so a consumer that cannot make up for a gap gets nothing more.
   */
  default void missed(long count) throws Exception {
    throw new GapException(count);
  }

  /** Returns how many entries the storage keeps for this consumer while it lags. */
  default long maxLag() {
    return DEFAULT_MAX_LAG;
  }

  /** What {@link #missed} throws by default. */
  final class GapException extends Exception {
    private static final long serialVersionUID = 1;

    private GapException(long count) {
      super(
          count
              + " entries were dropped because it lagged too far. Override"
              + " JournalConsumer.missed, or remove the consumer to have it start afresh");
    }
  }
}

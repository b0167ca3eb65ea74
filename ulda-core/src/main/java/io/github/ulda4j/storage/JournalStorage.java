package io.github.ulda4j.storage;

import io.github.ulda4j.JournalConsumer;
import java.util.Map;

/**
 * The optional capability of keeping a journal. {@code JournalStorageContract} in the testkit
 * checks it.
 *
 * <p>The consumers' names and positions are stored with the records. While there is one, every
 * write adds its entries in its own transaction, whichever server or administrator makes it, and
 * the versions of all records are counted. {@link JournalEntries} works the entries out.
 *
 * <p>An entry goes once every consumer has had it, or lags too far to be owed it. The writes must
 * see to the latter, because it may be that no consumer runs.
 */
public interface JournalStorage {
  /** How many entries a delivery should have before it takes no further commit. */
  int DELIVERY_ENTRIES = 4096;

  /**
   * Adds a consumer at the end of the journal. When this returns, each commit is either visible to
   * reads or will be delivered to it. A consumer that exists keeps its position.
   *
   * @param maxLag how many of the newest entries are kept for it, from now on
   */
  void register(String name, long maxLag) throws Exception;

  /** Removes a consumer and the entries that only it lacked, and returns whether it existed. */
  boolean remove(String name) throws Exception;

  /** Returns for each consumer how many entries it has not had, counting the dropped ones. */
  Map<String, Long> lags() throws Exception;

  /**
   * Makes at most one call of the consumer, and moves the position if that returns. The call is
   * {@link JournalConsumer#missed} if the next entries were dropped. What the consumer throws is
   * thrown on.
   *
   * <p>Meanwhile nobody else can deliver under this name, in any process, and neither writes nor
   * other consumers wait.
   */
  Delivery deliver(String name, JournalConsumer consumer) throws Exception;

  /** How a call of {@link #deliver} ended. */
  enum Delivery {
    /** The consumer was called, and more is waiting. */
    MORE,
    /** The consumer was called, and has had all that was committed before the delivery began. */
    CAUGHT_UP,
    /** Nothing was waiting. */
    NOTHING,
    /** Somebody else is delivering under this name. */
    BUSY,
    /** No consumer has this name. */
    UNREGISTERED
  }
}

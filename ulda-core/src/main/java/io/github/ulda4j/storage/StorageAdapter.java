package io.github.ulda4j.storage;

import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Keeps records. The server calls an adapter from several threads at once, and every call may block
 * for a bounded time.
 *
 * <p>An adapter keeps these rules. {@code StorageAdapterContract} in the testkit checks atomicity
 * and visibility; test the rest yourself.
 *
 * <ul>
 *   <li>A batch is written whole or not at all, and is durable when the call returns.
 *   <li>A read sees every write that has returned, and never part of a batch.
 *   <li>Nothing goes on after a call has ended. A write throws only once its statement has stopped,
 *       or the database is out of reach.
 * </ul>
 *
 * <p>A read that throws is answered with {@code storage_error}. A write that throws has an unknown
 * outcome, so its writer and the records' watchers are disconnected, unless a {@link
 * StorageException} says more.
 *
 * <p>Arrays are shared, not copied: neither side changes one that it has passed or received. The
 * IDs of one call are distinct, and no call is empty.
 */
public interface StorageAdapter extends AutoCloseable {
  /**
   * Reads whole records, unless their payloads together exceed {@code maxBytes}. In that case it
   * returns their sizes without loading them. {@link PiecewiseStorage} adds a way to read a large
   * one.
   */
  ReadResult read(long[] ids, long maxBytes) throws Exception;

  /**
   * Returns the witness of each record, in the order of {@code ids}, with null for an absent one.
   */
  List<@Nullable StoredWitness> readWitnesses(long[] ids) throws Exception;

  /**
   * Stores new records and returns their IDs in the same order. Whoever knows an ID can read the
   * record, so take them from {@link ResourceIds#random()}.
   */
  long[] create(List<NewResource> batch) throws Exception;

  /**
   * Applies every mutation if each record still exists and still has the {@linkplain
   * Mutation#expected() expected} witness. Otherwise it writes nothing.
   *
   * @return whether the batch was applied
   */
  boolean apply(List<Mutation> batch) throws Exception;

  /** Returns how many calls are worth running at once, such as a pool's size. The default is 10. */
  default int maxConcurrency() {
    return 10;
  }

  /**
   * Returns the length of the largest payload that one record can hold. The server answers a write
   * of more with {@code too_large}, without calling the adapter. The default sets no limit.
   */
  default long maxRecordBytes() {
    return Long.MAX_VALUE;
  }

  /**
   * Throws unless reads and writes can succeed now. It decides {@code /ready}, and the default
   * tries a read.
   */
  default void checkReady() throws Exception {
    readWitnesses(new long[] {1});
  }

  /**
   * Starts reporting what other servers commit to this storage. When this returns, every later
   * commit of theirs will reach the listener. The default has no feed, which suits storage that one
   * server has to itself. It {@linkplain HiddenFeeds refuses} to hide the feed of storage that this
   * adapter wraps.
   *
   * @return the feed, which the server closes when it stops
   */
  default Optional<ChangeFeed> openFeed(ChangeFeed.Listener listener) throws Exception {
    HiddenFeeds.requireNone(this);
    return Optional.empty();
  }

  /** Returns the capability of keeping owners and of being administered. The default has none. */
  default Optional<OwnershipStorage> ownership() {
    return Optional.empty();
  }

  /** Returns the capability of letting records expire. The default has none. */
  default Optional<ExpiryStorage> expiry() {
    return Optional.empty();
  }

  /** Returns the capability of keeping a journal of commits. The default has none. */
  default Optional<JournalStorage> journal() {
    return Optional.empty();
  }

  /** Releases what the adapter opened. The default does nothing. */
  @Override
  default void close() {}
}

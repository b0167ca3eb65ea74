package io.github.ulda4j.storage;

import java.io.IOException;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The optional capability of keeping owners, and of being administered. {@code
 * OwnershipStorageContract} in the testkit checks it. The adapter's own methods then do more, in
 * the same commit as each write:
 *
 * <ul>
 *   <li>{@code readWitnesses} gives every record's {@link Metadata}, and {@code read} its owner.
 *   <li>{@code create} stores each {@linkplain NewResource#owner() owner}.
 *   <li>{@code apply} takes a mutation for stale if it expects metadata that is no longer stored.
 *   <li>A record that has an owner gets the time of the write, and its version is counted.
 *   <li>Each owner's usage stays the sum of its records, and a call that would grow it past its
 *       quota writes nothing and throws {@link StorageException#overQuota}. {@link UsageChanges}
 *       does that arithmetic.
 * </ul>
 */
public interface OwnershipStorage {
  /** Returns each owner's usage, in order, with zeros for one that has no record. */
  List<OwnerUsage> usage(List<String> owners) throws Exception;

  /**
   * Returns the usage of up to {@code limit} owners who have records, in a fixed order of names.
   *
   * @param after the last owner of the previous page, or null for the first page
   */
  List<OwnerUsage> listUsage(@Nullable String after, int limit) throws Exception;

  /**
   * Returns up to {@code limit} records in the order of their IDs, from the first one after that
   * ID. Implement either this method or {@link #listByOwner(String, long, long, int)}.
   *
   * @param owner whose records, or null for those that have no owner
   */
  default List<RecordInfo> listByOwner(@Nullable String owner, long afterId, int limit)
      throws Exception {
    throw new UnsupportedOperationException(
        getClass().getName() + " does not list records by their IDs alone");
  }

  /**
   * Returns up to {@code limit} records in the order of their {@linkplain RecordInfo#rank ranks}
   * and then of their IDs, from the first one after that rank and ID. A record keeps its rank for
   * as long as its owner, and none is negative. This is what callers use, but only storage whose
   * index needs ranks overrides it. By default every record has the rank 0.
   *
   * @param owner whose records, or null for those that have no owner
   */
  default List<RecordInfo> listByOwner(
      @Nullable String owner, long afterRank, long afterId, int limit) throws Exception {
    return listByOwner(owner, afterId, limit);
  }

  /**
   * Returns up to {@code limit} records that have an owner, in the order of their last write and
   * then of their IDs, from the first one after that time and ID.
   */
  List<RecordInfo> listByLastWrite(Instant afterTime, long afterId, int limit) throws Exception;

  /**
   * Gives those of the records that exist to an owner, in one commit and whatever its quota. A feed
   * reports them as {@linkplain ChangeFeed.Listener#reassigned reassigned} to every server. Records
   * that are this owner's already are left alone.
   *
   * @return the IDs of the records that changed hands
   */
  long[] assign(long[] ids, String owner) throws Exception;

  /**
   * Has every feed on this storage report the principal as {@linkplain ChangeFeed.Listener#revoked
   * revoked}. Storage that has no feed does nothing.
   */
  default void revoke(String principalName) throws Exception {}

  /**
   * Passes the records of one snapshot to the sink, while others go on writing. It holds a bounded
   * number of bytes, or one record if that is larger.
   *
   * @param owner whose records, or null for all
   */
  void export(@Nullable String owner, Sink sink) throws Exception;

  /**
   * Stores every record of the source as it is, whatever the quotas, or none of them if the source
   * throws. It holds as little as {@link #export} does.
   *
   * @throws StorageException having stored nothing, if one of the IDs exists or comes twice
   */
  void importAll(Source source) throws Exception;

  /** Takes the records of an export. */
  @FunctionalInterface
  interface Sink {
    /** Takes one record. If it throws, the export ends with that exception. */
    void accept(PortableRecord record) throws IOException;
  }

  /** Gives the records of an import. */
  @FunctionalInterface
  interface Source {
    /** Returns the next record, or null after the last. If it throws, so does the import. */
    @Nullable PortableRecord next() throws IOException;
  }
}

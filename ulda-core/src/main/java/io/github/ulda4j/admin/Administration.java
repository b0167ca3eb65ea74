package io.github.ulda4j.admin;

import static java.util.Objects.requireNonNull;

import io.github.ulda4j.Lifetime;
import io.github.ulda4j.Ownership;
import io.github.ulda4j.storage.ExpiryStorage;
import io.github.ulda4j.storage.Metadata;
import io.github.ulda4j.storage.Mutation;
import io.github.ulda4j.storage.OwnerUsage;
import io.github.ulda4j.storage.OwnershipStorage;
import io.github.ulda4j.storage.RecordInfo;
import io.github.ulda4j.storage.StorageAdapter;
import io.github.ulda4j.storage.StorageException;
import io.github.ulda4j.storage.StoredWitness;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.function.BooleanSupplier;
import java.util.function.LongConsumer;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What an administrator can do, past every policy, witness and quota. Get one from {@code
 * UldaServer.administration()}, or from {@link #of} where no server runs in this process.
 *
 * <p>Methods block, and any thread may call them but a policy's or a verifier's, which holds its
 * records' turn. A failure of storage is a {@link StorageException}. {@link #setLifetime} needs
 * {@link ExpiryStorage}, and the rest but {@link #delete} and {@link #deleteExpired} need {@link
 * OwnershipStorage}. Without it they throw {@link UnsupportedOperationException}.
 *
 * <p>A server's administration commits nothing after the server has closed. A call that is cut
 * short by that throws {@link IllegalStateException}.
 */
public abstract class Administration {
  private static final int PAGE = 1024;

  /** For the server's own subclass. */
  protected Administration() {}

  /**
   * Administers storage directly. Servers hear of each change if the storage has a feed, as
   * PostgreSQL does. Otherwise, while a server uses the storage, change it only through that
   * server.
   */
  public static Administration of(StorageAdapter storage) {
    requireNonNull(storage, "storage");
    return new Administration() {
      @Override
      protected StorageAdapter storage() {
        return storage;
      }
    };
  }

  /** Returns a record's owner and size, unless it is absent or has expired. */
  public final Optional<Metadata> find(long id) {
    owned();
    return id <= 0
        ? Optional.empty()
        : call(
            () ->
                Optional.ofNullable(storage().readWitnesses(new long[] {id}).get(0))
                    .map(StoredWitness::metadata));
  }

  /** Returns what an owner stores. */
  public final OwnerUsage usage(String owner) {
    return call(() -> owned().usage(List.of(Ownership.requireValidOwner(owner))).get(0));
  }

  /**
   * Lists the usage of the owners who have records.
   *
   * @param after a page's {@linkplain Page#cursor cursor}, the owner after whom to go on, or null
   *     to begin
   */
  public final Page<OwnerUsage> listUsage(@Nullable String after, int pageSize) {
    return new Page<>(
        pageSize,
        last -> call(() -> owned().listUsage(last == null ? after : last.owner(), pageSize)),
        OwnerUsage::owner,
        null);
  }

  /**
   * Lists an owner's records, in an order that the storage chooses.
   *
   * @param owner the owner, or null for the records that have none
   * @param cursor the {@linkplain Page#cursor cursor} of the page before, or null to begin
   * @throws IllegalArgumentException if the cursor is not one of this method's
   */
  public final Page<RecordInfo> listByOwner(
      @Nullable String owner, @Nullable String cursor, int pageSize) {
    Cursor after = Cursor.parse(Cursor.BY_OWNER, cursor);
    return listByOwner(owner, after.key(), after.id(), pageSize);
  }

  /**
   * Lists an owner's records, in the order of their ranks and then of their IDs.
   *
   * @param owner the owner, or null for the records that have none
   * @param afterRank the {@linkplain RecordInfo#rank rank} at which to go on, or 0 to begin
   * @param afterId among the records of that very rank, the ID after which to go on, or 0
   */
  public final Page<RecordInfo> listByOwner(
      @Nullable String owner, long afterRank, long afterId, int pageSize) {
    String valid = owner == null ? null : Ownership.requireValidOwner(owner);
    return new Page<>(
        pageSize,
        last ->
            call(
                () -> {
                  List<RecordInfo> listed =
                      owned().listByOwner(valid, requireNonNull(last).rank(), last.id(), pageSize);
                  return valid == null
                      ? ListedVersions.withFingerprints(storage(), listed)
                      : listed;
                }),
        last -> new Cursor(Cursor.BY_OWNER, last.rank(), last.id()).text(),
        new RecordInfo(afterId, valid, 0, 0, null, afterRank));
  }

  /**
   * Lists the records that have an owner, from the one that was written longest ago.
   *
   * @param cursor the {@linkplain Page#cursor cursor} of the page before, or null to begin
   * @throws IllegalArgumentException if the cursor is not one of this method's
   */
  public final Page<RecordInfo> listByLastWrite(@Nullable String cursor, int pageSize) {
    Cursor after = Cursor.parse(Cursor.BY_LAST_WRITE, cursor);
    return listByLastWrite(Instant.ofEpochMilli(after.key()), after.id(), pageSize);
  }

  /**
   * Lists the records that have an owner, from the one that was written longest ago.
   *
   * @param afterTime the time at which to go on, or {@link Instant#EPOCH} to begin
   * @param afterId among the records of that very time, the ID after which to go on, or 0
   */
  public final Page<RecordInfo> listByLastWrite(Instant afterTime, long afterId, int pageSize) {
    return new Page<>(
        pageSize,
        last ->
            call(
                () ->
                    owned()
                        .listByLastWrite(
                            requireNonNull(requireNonNull(last).writtenAt()), last.id(), pageSize)),
        last ->
            new Cursor(
                    Cursor.BY_LAST_WRITE,
                    requireNonNull(last.writtenAt()).toEpochMilli(),
                    last.id())
                .text(),
        new RecordInfo(afterId, null, 0, 0, afterTime));
  }

  /**
   * Gives records to an owner, even past its quota. Their watchers are disconnected, so that each
   * is judged again when it reads. Each 1,024 records are one commit.
   *
   * @return how many changed hands; the others are absent, or were this owner's already
   */
  public final long assign(String owner, long... ids) {
    Ownership.requireValidOwner(owner);
    return chunks(ids, PAGE).mapToLong(some -> call(() -> reassign(some, owner)).length).sum();
  }

  /**
   * Deletes records, even those that clients keep writing, and tells their watchers on every
   * server. It is not one commit.
   *
   * @return how many there were
   */
  public final long delete(long... ids) {
    return chunks(ids, PAGE).mapToLong(some -> deleteWhere(some, stored -> true)).sum();
  }

  /**
   * Deletes those of the listed records that nobody has updated or given to another owner since
   * they were listed, and tells their watchers on every server. A write that races with this call
   * is either refused or kept. It is not one commit.
   *
   * @param listed items of this class's listings
   * @return how many were deleted
   */
  public final long deleteIfUnchanged(Collection<RecordInfo> listed) {
    Map<Long, RecordInfo> byId = new HashMap<>();
    listed.forEach(record -> byId.put(record.id(), record));
    Deletion.Chooser unchanged =
        (id, stored) ->
            ListedVersions.isUnchanged(requireNonNull(byId.get(id)), stored)
                ? new Mutation.Delete(id, stored)
                : null;
    return chunks(listed.stream().mapToLong(RecordInfo::id).toArray(), PAGE)
        .mapToLong(some -> deleteChosen(some, unchanged))
        .sum();
  }

  /**
   * Sets or clears the lifetime of records. A record that has expired stays so. Each 1,024 records
   * are one commit.
   *
   * @return how many there were
   */
  public final long setLifetime(Lifetime lifetime, long... ids) {
    requireNonNull(lifetime, "lifetime");
    return chunks(ids, PAGE).mapToLong(some -> call(() -> commitLifetime(some, lifetime))).sum();
  }

  /**
   * Deletes the records that have expired. A running server does that by itself.
   *
   * @return how many this call deleted
   */
  public final long deleteExpired() {
    return deleteExpiredWhile(() -> true);
  }

  /**
   * Deletes an owner's records, as {@link #delete} does. End its login and {@link #disconnect} it
   * first, or it can create more meanwhile. After a failure, call this again.
   *
   * @return how many there were
   */
  public final long erase(String owner) {
    return erase(owner, count -> {});
  }

  /** Like {@link #erase(String)}, and tells {@code progress} how many are gone so far. */
  public final long erase(String owner, LongConsumer progress) {
    long deleted = 0;
    Optional<Page<RecordInfo>> page =
        Optional.of(listByOwner(requireNonNull(owner, "owner"), null, PAGE));
    for (; page.isPresent(); page = page.get().next()) {
      long[] ids = page.get().items().stream().mapToLong(RecordInfo::id).toArray();
      deleted += deleteWhere(ids, stored -> owner.equals(stored.owner()));
      progress.accept(deleted);
    }
    // Expired records are not listed, but they too must be gone when this returns.
    deleteExpiredWhile(() -> usage(owner).records() > 0);
    return deleted;
  }

  /**
   * Drops the connections whose principal or owner has this name, on every server. Other servers
   * follow as soon as they would hear of a commit. End the login first, because clients reconnect.
   */
  public final void disconnect(String name) {
    call(
        () -> {
          revoke(requireNonNull(name, "name"));
          return true;
        });
  }

  /** Exports every record, as {@link #exportTo(OutputStream, String, LongConsumer)} does. */
  public final long exportTo(OutputStream out) throws IOException {
    return exportTo(out, null);
  }

  /** Like {@link #exportTo(OutputStream, String, LongConsumer)}, without progress. */
  public final long exportTo(OutputStream out, @Nullable String owner) throws IOException {
    return exportTo(out, owner, count -> {});
  }

  /**
   * Writes one snapshot, while servers go on serving. It holds every ID, so guard it as you do the
   * database. The stream is flushed and left open.
   *
   * @param owner whose records, or null for all
   * @param progress is told now and then how many are written so far
   * @return how many records were written
   * @throws IOException if the stream fails. An import refuses what was written until a failure.
   */
  public final long exportTo(OutputStream out, @Nullable String owner, LongConsumer progress)
      throws IOException {
    String valid = owner == null ? null : Ownership.requireValidOwner(owner);
    OwnershipStorage storage = owned();
    Progress count = new Progress(requireNonNull(progress, "progress"));
    ExportWriter writer = new ExportWriter(requireNonNull(out, "out"), count);
    transfer(() -> storage.export(valid, writer));
    writer.finish();
    return count.records();
  }

  /** Like {@link #importFrom(InputStream, LongConsumer)}, without progress. */
  public final long importFrom(InputStream in) throws IOException {
    return importFrom(in, count -> {});
  }

  /**
   * Stores all the records of an export, even past their owners' quotas, or none of them. The
   * stream is read to its end and left open.
   *
   * @param progress is told now and then how many are read so far
   * @return how many records were stored
   * @throws IOException if the stream fails, or is not exactly one whole and valid export
   * @throws StorageException if one of the records exists already, or the storage fails
   */
  public final long importFrom(InputStream in, LongConsumer progress) throws IOException {
    Progress count = new Progress(requireNonNull(progress, "progress"));
    ExportReader reader = new ExportReader(requireNonNull(in, "in"), storage(), count);
    transfer(() -> importAll(reader));
    return count.records();
  }

  /** Returns the means to list, remove and serve the journal's consumers. */
  public final Journal journal() {
    return new Journal(this::storage);
  }

  /** Returns the storage, for one call. */
  protected abstract StorageAdapter storage();

  /** Runs a deletion of these records. A server keeps its own clients from them meanwhile. */
  protected long deleteInTurn(long[] ids, Deleter deleter) throws Exception {
    return deleter.deleteFrom(storage());
  }

  /** Commits one assignment, and returns the IDs that changed hands. */
  protected long[] reassign(long[] ids, String owner) throws Exception {
    return owned().assign(ids, owner);
  }

  /** Commits one lifetime, and returns how many records got it. */
  protected int commitLifetime(long[] ids, Lifetime lifetime) throws Exception {
    StorageAdapter storage = storage();
    return storage
        .expiry()
        .orElseThrow(
            () ->
                new UnsupportedOperationException(
                    storage.getClass().getName() + " keeps no lifetimes: its expiry() is empty"))
        .setLifetime(ids, lifetime);
  }

  /** Tells the servers to drop a principal. */
  protected void revoke(String principalName) throws Exception {
    owned().revoke(principalName);
  }

  /** Commits one import. */
  protected void importAll(OwnershipStorage.Source source) throws Exception {
    owned().importAll(source);
  }

  private long deleteExpiredWhile(BooleanSupplier isNeeded) {
    ExpiryStorage expiry = storage().expiry().orElse(null);
    long deleted = 0;
    while (expiry != null && isNeeded.getAsBoolean()) {
      ExpiryStorage.Due due = call(() -> expiry.due(PAGE));
      long[] ids = due.deletions().stream().mapToLong(Mutation::id).toArray();
      if (ids.length > 0) {
        deleted +=
            call(() -> deleteInTurn(ids, storage -> Deletion.once(storage, due.deletions())));
      } else if (!Duration.ZERO.equals(due.next())) {
        break;
      }
    }
    return deleted;
  }

  private long deleteWhere(long[] ids, Predicate<StoredWitness> chosen) {
    return deleteChosen(
        ids, (id, stored) -> chosen.test(stored) ? Mutation.Delete.forced(id, stored) : null);
  }

  private long deleteChosen(long[] ids, Deletion.Chooser chosen) {
    return ids.length == 0
        ? 0
        : call(() -> deleteInTurn(ids, storage -> Deletion.run(storage, ids, chosen)));
  }

  private OwnershipStorage owned() {
    StorageAdapter storage = storage();
    return storage
        .ownership()
        .orElseThrow(
            () ->
                new UnsupportedOperationException(
                    storage.getClass().getName() + " keeps no owners: its ownership() is empty"));
  }

  private static Stream<long[]> chunks(long[] ids, int size) {
    long[] distinct = Arrays.stream(ids).filter(id -> id > 0).distinct().toArray();
    return IntStream.iterate(0, from -> from < distinct.length, from -> from + size)
        .mapToObj(
            from -> Arrays.copyOfRange(distinct, from, Math.min(distinct.length, from + size)));
  }

  static <T> T call(Callable<T> work) {
    try {
      return work.call();
    } catch (RuntimeException unchecked) {
      throw unchecked;
    } catch (Exception checked) {
      throw adapterFailure(checked);
    }
  }

  private static void transfer(Transfer work) throws IOException {
    try {
      work.run();
    } catch (IOException | RuntimeException declared) {
      throw declared;
    } catch (Exception checked) {
      throw adapterFailure(checked);
    }
  }

  private static StorageException adapterFailure(Exception checked) {
    if (checked instanceof InterruptedException) {
      Thread.currentThread().interrupt();
    }
    return StorageException.unknown("the StorageAdapter failed", checked);
  }

  /** What {@link #deleteInTurn} runs. */
  protected interface Deleter {
    /** Looks the records up and deletes them, and returns how many there were. */
    long deleteFrom(StorageAdapter storage) throws Exception;
  }

  private interface Transfer {
    void run() throws Exception;
  }
}

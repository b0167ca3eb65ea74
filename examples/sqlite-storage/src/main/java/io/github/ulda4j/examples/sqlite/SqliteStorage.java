package io.github.ulda4j.examples.sqlite;

import static java.util.Objects.requireNonNull;

import io.github.ulda4j.storage.ExpiryStorage;
import io.github.ulda4j.storage.GroupCommitStorage;
import io.github.ulda4j.storage.JournalStorage;
import io.github.ulda4j.storage.Mutation;
import io.github.ulda4j.storage.NewResource;
import io.github.ulda4j.storage.OwnershipStorage;
import io.github.ulda4j.storage.PiecewiseStorage;
import io.github.ulda4j.storage.ReadResult;
import io.github.ulda4j.storage.Resource;
import io.github.ulda4j.storage.ResourceIds;
import io.github.ulda4j.storage.StorageException;
import io.github.ulda4j.storage.StoredWitness;
import io.github.ulda4j.storage.UsageChanges;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Durable storage in one directory, for one server at a time. A write has reached the disk when its
 * call returns, and the commands of a group share one transaction, and so one sync.
 */
public final class SqliteStorage implements GroupCommitStorage, PiecewiseStorage {
  /** The driver lets a row have a billion bytes, and its witness and header need a few of them. */
  private static final long MAX_RECORD_BYTES = 1_000_000_000 - 1024;

  private final Transactions database;
  private final JournalStorage journal;

  private SqliteStorage(Transactions database, JournalStorage journal) {
    this.database = database;
    this.journal = journal;
  }

  /**
   * Opens the storage in {@code directory}, and creates both if need be.
   *
   * @throws StorageException with a one-line reason if the directory cannot be used, another server
   *     has it, or a newer release or another program wrote it
   */
  public static SqliteStorage open(Path directory) {
    Database database = Database.open(directory, Schema.MIGRATIONS);
    return new SqliteStorage(database, new SqliteJournal(directory, database));
  }

  /**
   * Opens the storage in {@code directory} for reads, usage, listings and export, even while a
   * server of this or an earlier release has it. It creates no database and migrates none, leaves
   * no file that the directory's owner cannot write, and every write of a record throws {@link
   * StorageException}. The journal's consumers can be served, by a user who may write the files.
   *
   * @throws StorageException with a one-line reason if the directory cannot be read, holds no
   *     database, or a newer release or another program wrote it
   */
  public static SqliteStorage openReadOnly(Path directory) {
    ReadOnlyDatabase database = ReadOnlyDatabase.open(directory, DataFiles::canCreateForOwnerOf);
    return new SqliteStorage(
        database, new SqliteJournal(directory, new GuestDatabase(directory, database)));
  }

  @Override
  public ReadResult read(long[] ids, long maxBytes) throws InterruptedException {
    return database.read(session -> Records.read(session, ids, maxBytes));
  }

  @Override
  public @Nullable StoredWitness readInPieces(long id, OutputStream payload) throws IOException {
    try {
      return database.scan(session -> new PayloadPieces(payload).read(session, id)).orElse(null);
    } catch (UncheckedIOException e) {
      throw e.getCause();
    }
  }

  @Override
  public List<@Nullable StoredWitness> readWitnesses(long[] ids) throws InterruptedException {
    return database.read(session -> Records.witnesses(session, ids));
  }

  @Override
  public long[] create(List<NewResource> batch) {
    return database.write(
        batch.stream().mapToLong(resource -> resource.payload().length).sum(),
        session -> {
          UsageTable.charge(session, new UsageChanges().addCreate(batch));
          Instant now = Instant.now();
          long[] ids = new long[batch.size()];
          for (int i = 0; i < ids.length; i++) {
            NewResource row = batch.get(i);
            do {
              ids[i] = ResourceIds.random();
            } while (!Records.insert(
                session,
                new Resource(ids[i], row.witness(), row.payload(), 0, row.owner()),
                now.toEpochMilli(),
                row.lifetime().end(now, null)));
          }
          JournalTable entries = new JournalTable(session, now);
          entries.add(commit -> commit.addCreates(ids, batch));
          entries.write();
          return ids;
        });
  }

  @Override
  public boolean[] applyGroup(List<List<Mutation>> batches) {
    LongSummaryStatistics updates =
        batches.stream()
            .flatMap(List::stream)
            .filter(Mutation.Update.class::isInstance)
            .mapToLong(update -> ((Mutation.Update) update).payload().length)
            .summaryStatistics();
    Session.Work<boolean[]> work = session -> compareAndSet(session, batches);
    return updates.getCount() == 0
        ? database.writeEvenIfFull(work)
        : database.write(updates.getSum(), work);
  }

  /** There is one writer at a time, so nothing changes between comparing and setting. */
  private static boolean[] compareAndSet(Session session, List<List<Mutation>> batches)
      throws SQLException {
    long[] ids = batches.stream().flatMap(List::stream).mapToLong(Mutation::id).toArray();
    Instant now = Instant.now();
    Map<Long, Records.Head> stored = Records.heads(session, ids);
    Function<Mutation, Records.Head> replaced = one -> requireNonNull(stored.get(one.id()));
    boolean[] applied = new boolean[batches.size()];
    List<Mutation> writes = new ArrayList<>(ids.length);
    UsageChanges usage = new UsageChanges();
    for (int i = 0; i < applied.length; i++) {
      List<Mutation> batch = batches.get(i);
      applied[i] = batch.stream().allMatch(one -> isExpected(one, stored.get(one.id()), now));
      if (applied[i]) {
        usage.addBatch(batch, one -> requireNonNull(replaced.apply(one).stored().metadata()));
        writes.addAll(batch);
      }
    }
    UsageTable.charge(session, usage);
    JournalTable entries = new JournalTable(session, now);
    for (Mutation mutation : writes) {
      Records.Head old = replaced.apply(mutation);
      Records.write(session, mutation, old, now, entries.isOn());
      entries.add(commit -> commit.addMutation(mutation, old.stored()));
    }
    entries.write();
    return applied;
  }

  private static boolean isExpected(Mutation mutation, Records.@Nullable Head head, Instant now) {
    StoredWitness expected = mutation.expected();
    return head != null
        && head.hasExpired(now) == mutation.expectsExpired()
        && Arrays.equals(head.stored().witness(), expected.witness())
        && (expected.metadata() == null || expected.metadata().equals(head.stored().metadata()));
  }

  @Override
  public Optional<JournalStorage> journal() {
    return Optional.of(journal);
  }

  @Override
  public Optional<ExpiryStorage> expiry() {
    return Optional.of(new SqliteExpiry(database));
  }

  @Override
  public Optional<OwnershipStorage> ownership() {
    return Optional.of(new SqliteOwnership(database));
  }

  @Override
  public long maxRecordBytes() {
    return MAX_RECORD_BYTES;
  }

  /**
   * On a full disk the storage is ready as long as it can delete, because clients must be able to
   * connect in order to free space.
   */
  @Override
  public void checkReady() throws InterruptedException {
    database.checkWritable();
    readWitnesses(new long[] {1});
  }

  /** Waits for the calls that are running, except exports, and gives up the directory. */
  @Override
  public void close() {
    database.close();
  }
}

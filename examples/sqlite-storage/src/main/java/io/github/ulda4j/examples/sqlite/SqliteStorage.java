package io.github.ulda4j.examples.sqlite;

import io.github.ulda4j.storage.GroupCommitStorage;
import io.github.ulda4j.storage.Mutation;
import io.github.ulda4j.storage.NewResource;
import io.github.ulda4j.storage.ReadResult;
import io.github.ulda4j.storage.Resource;
import io.github.ulda4j.storage.ResourceIds;
import io.github.ulda4j.storage.StorageException;
import io.github.ulda4j.storage.StoredWitness;
import java.nio.file.Path;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.LongSummaryStatistics;
import org.jspecify.annotations.Nullable;

/**
 * Durable storage in one directory, for one server at a time. A write has reached the disk when its
 * call returns, and the commands of a group share one transaction, and so one sync.
 */
public final class SqliteStorage implements GroupCommitStorage {
  /**
   * The statement at index n takes the schema from version n to n + 1. The payload is the last
   * column, so that SQLite reaches the witness without walking through it.
   */
  private static final List<String> MIGRATIONS =
      List.of(
          """
          CREATE TABLE resource (
            id INTEGER PRIMARY KEY,
            witness BLOB NOT NULL,
            payload BLOB NOT NULL
          ) STRICT""");

  /** Looks up a JSON array of IDs. In the result, {@code key} is the index into that array. */
  private static final String WANTED =
      " FROM json_each(?1) CROSS JOIN resource ON resource.id = value";

  private static final String WITNESSES = "SELECT key, witness" + WANTED;

  /** One statement is one snapshot, and {@code length} does not load what it measures. */
  private static final String ROWS =
      "SELECT key, witness, length(payload), CASE WHEN (SELECT sum(length(payload))"
          + WANTED
          + ") <= ?2 THEN payload END"
          + WANTED;

  private static final String INSERT =
      "INSERT INTO resource VALUES (?, ?, ?) ON CONFLICT (id) DO NOTHING";
  private static final String UPDATE = "UPDATE resource SET witness = ?, payload = ? WHERE id = ?";
  private static final String DELETE = "DELETE FROM resource WHERE id = ?";

  /** The driver lets a row have a billion bytes, and its witness and header need a few of them. */
  private static final long MAX_RECORD_BYTES = 1_000_000_000 - 1024;

  private final Database database;

  private SqliteStorage(Database database) {
    this.database = database;
  }

  /**
   * Opens the storage in {@code directory}, and creates both if need be.
   *
   * @throws StorageException with a one-line reason if the directory cannot be used, another server
   *     has it, or a newer release wrote it
   */
  public static SqliteStorage open(Path directory) {
    return new SqliteStorage(Database.open(directory, MIGRATIONS));
  }

  @Override
  public ReadResult read(long[] ids, long maxBytes) throws InterruptedException {
    return database.read(session -> rows(session, ids, maxBytes));
  }

  private static ReadResult rows(Session session, long[] ids, long maxBytes) throws SQLException {
    @Nullable Resource[] resources = new Resource[ids.length];
    long[] sizes = new long[ids.length];
    Arrays.fill(sizes, ReadResult.Sizes.ABSENT);
    boolean fits = true;
    try (ResultSet row = session.query(ROWS, Arrays.toString(ids), maxBytes)) {
      while (row.next()) {
        int index = row.getInt(1);
        sizes[index] = row.getLong(3);
        byte[] payload = row.getBytes(4);
        if (payload == null) {
          fits = false;
        } else {
          resources[index] = new Resource(ids[index], row.getBytes(2), payload);
        }
      }
    }
    return fits ? new ReadResult.Rows(Arrays.asList(resources)) : new ReadResult.Sizes(sizes);
  }

  @Override
  public List<@Nullable StoredWitness> readWitnesses(long[] ids) throws InterruptedException {
    return database.read(session -> witnesses(session, ids));
  }

  private static List<@Nullable StoredWitness> witnesses(Session session, long[] ids)
      throws SQLException {
    @Nullable StoredWitness[] witnesses = new StoredWitness[ids.length];
    try (ResultSet row = session.query(WITNESSES, Arrays.toString(ids))) {
      while (row.next()) {
        witnesses[row.getInt(1)] = new StoredWitness(row.getBytes(2));
      }
    }
    return Arrays.asList(witnesses);
  }

  @Override
  public long[] create(List<NewResource> batch) {
    return database.write(
        batch.stream().mapToLong(resource -> resource.payload().length).sum(),
        session -> {
          long[] ids = new long[batch.size()];
          for (int i = 0; i < ids.length; i++) {
            NewResource resource = batch.get(i);
            do {
              ids[i] = ResourceIds.random();
            } while (session.update(INSERT, ids[i], resource.witness(), resource.payload()) == 0);
          }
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
    Iterator<@Nullable StoredWitness> stored = witnesses(session, ids).iterator();
    boolean[] applied = new boolean[batches.size()];
    for (int i = 0; i < applied.length; i++) {
      applied[i] = true;
      for (Mutation mutation : batches.get(i)) {
        applied[i] &= isExpected(mutation, stored.next());
      }
      if (applied[i]) {
        set(session, batches.get(i));
      }
    }
    return applied;
  }

  private static boolean isExpected(Mutation mutation, @Nullable StoredWitness stored) {
    return stored != null && Arrays.equals(stored.witness(), mutation.expected().witness());
  }

  private static void set(Session session, List<Mutation> batch) throws SQLException {
    for (Mutation mutation : batch) {
      if (mutation instanceof Mutation.Update update) {
        session.update(UPDATE, update.witness(), update.payload(), update.id());
      } else {
        session.update(DELETE, mutation.id());
      }
    }
  }

  @Override
  public long maxRecordBytes() {
    return MAX_RECORD_BYTES;
  }

  /** A full disk counts as ready while deletes commit, since clients must reach it to make room. */
  @Override
  public void checkReady() throws InterruptedException {
    database.checkWritable();
    readWitnesses(new long[] {1});
  }

  /** Waits for the calls that are running, and gives up the directory. */
  @Override
  public void close() {
    database.close();
  }
}

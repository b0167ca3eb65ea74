package io.github.ulda4j.examples.sqlite;

import static java.util.Objects.requireNonNull;

import io.github.ulda4j.storage.OwnerUsage;
import io.github.ulda4j.storage.OwnershipStorage;
import io.github.ulda4j.storage.PortableRecord;
import io.github.ulda4j.storage.RecordInfo;
import io.github.ulda4j.storage.Resource;
import io.github.ulda4j.storage.StorageException;
import io.github.ulda4j.storage.StoredWitness;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** The administration of a {@link SqliteStorage}. */
record SqliteOwnership(Transactions database) implements OwnershipStorage {
  private static final String COLUMNS = "SELECT id, owner, version, written_at, expires_at";
  private static final String INFO = COLUMNS + ", length(payload)";
  private static final String WHOLE = COLUMNS + ", witness, payload";

  /** Its parameter is the time. */
  private static final String LIVE =
      " LEFT JOIN lifetime USING (id) WHERE (expires_at <= ?) IS NOT TRUE";

  private static final String ALL = " FROM resource LEFT JOIN ownership USING (id)" + LIVE;
  private static final String OWNED = " FROM ownership CROSS JOIN resource USING (id)" + LIVE;
  private static final String PAGE_OF_OWNER = " AND owner IS ? AND id > ? ORDER BY id LIMIT ?";
  private static final String PAGE_BY_LAST_WRITE =
      " AND (written_at, id) > (?, ?) ORDER BY written_at, id LIMIT ?";

  private static final Instant FIRST_TIME = Instant.ofEpochMilli(Long.MIN_VALUE);
  private static final Instant LAST_TIME = Instant.ofEpochMilli(Long.MAX_VALUE);

  @Override
  public List<OwnerUsage> usage(List<String> owners) throws InterruptedException {
    return database.read(
        session -> {
          List<OwnerUsage> usage = new ArrayList<>();
          for (String owner : owners) {
            usage.add(UsageTable.of(session, owner));
          }
          return usage;
        });
  }

  @Override
  public List<OwnerUsage> listUsage(@Nullable String after, int limit) throws InterruptedException {
    return database.read(session -> UsageTable.page(session, after, limit));
  }

  @Override
  public List<RecordInfo> listByOwner(@Nullable String owner, long afterId, int limit)
      throws InterruptedException {
    return list(
        INFO + (owner == null ? ALL : OWNED) + PAGE_OF_OWNER,
        System.currentTimeMillis(),
        owner,
        afterId,
        limit);
  }

  @Override
  public List<RecordInfo> listByLastWrite(Instant afterTime, long afterId, int limit)
      throws InterruptedException {
    if (afterTime.isAfter(LAST_TIME)) {
      return List.of();
    }
    long millis = afterTime.isBefore(FIRST_TIME) ? Long.MIN_VALUE : afterTime.toEpochMilli();
    // Stored times are whole milliseconds, so a finer time is past all records of its millisecond.
    long id = afterTime.isAfter(Instant.ofEpochMilli(millis)) ? Long.MAX_VALUE : afterId;
    return list(INFO + OWNED + PAGE_BY_LAST_WRITE, System.currentTimeMillis(), millis, id, limit);
  }

  private List<RecordInfo> list(String sql, @Nullable Object... parameters)
      throws InterruptedException {
    return database.read(session -> session.list(SqliteOwnership::info, sql, parameters));
  }

  @Override
  public long[] assign(long[] ids, String owner) {
    return database.write(
        0,
        session -> {
          LongStream.Builder changed = LongStream.builder();
          JournalTable entries = new JournalTable(session, Instant.now());
          for (long id : ids) {
            StoredWitness stored = Records.witnesses(session, new long[] {id}).get(0);
            if (stored != null && !owner.equals(stored.owner())) {
              long size = requireNonNull(stored.metadata()).size();
              Records.setOwnership(
                  session, id, owner, stored.version(), System.currentTimeMillis());
              UsageTable.add(session, stored.owner(), -1, -size);
              UsageTable.add(session, owner, 1, size);
              entries.add(commit -> commit.addAssignment(id, stored, owner));
              changed.add(id);
            }
          }
          entries.write();
          return changed.build().toArray();
        });
  }

  @Override
  public void export(@Nullable String owner, Sink sink) throws IOException {
    try {
      database.scan(session -> export(session, owner, sink));
    } catch (StreamFailure carrier) {
      throw carrier.getCause();
    }
  }

  /** A single statement sees one snapshot. The driver fetches row by row, so memory stays small. */
  private static long export(Session session, @Nullable String owner, Sink sink)
      throws SQLException {
    long count = 0;
    try (ResultSet row =
        owner == null
            ? session.query(WHOLE + ALL, System.currentTimeMillis())
            : session.query(WHOLE + OWNED + " AND owner = ?", System.currentTimeMillis(), owner)) {
      for (; row.next(); count++) {
        Resource resource =
            new Resource(
                row.getLong(1), row.getBytes(6), row.getBytes(7), row.getLong(3), row.getString(2));
        sink.accept(new PortableRecord(resource, Records.time(row, 4), Records.time(row, 5)));
      }
    } catch (IOException e) {
      throw new StreamFailure(e);
    }
    return count;
  }

  /** An import is one transaction, so every other write waits for it. */
  @Override
  public void importAll(Source source) throws IOException {
    try {
      database.write(0, session -> importAll(session, source));
    } catch (StreamFailure carrier) {
      throw carrier.getCause();
    }
  }

  private static long importAll(Session session, Source source) throws SQLException {
    JournalTable entries = new JournalTable(session, Instant.now());
    long count = 0;
    try {
      for (PortableRecord next = source.next(); next != null; next = source.next(), count++) {
        Resource resource = next.resource();
        Instant writtenAt = next.writtenAt();
        if (!Records.insert(
            session,
            resource,
            writtenAt == null ? 0 : writtenAt.toEpochMilli(),
            next.expiresAt())) {
          throw StorageException.rolledBack(
              "nothing was imported: one of the records exists already");
        }
        UsageTable.add(session, resource.owner(), 1, resource.payload().length);
        entries.add(commit -> commit.addImport(resource));
        entries.writeIfLarge();
      }
      entries.write();
    } catch (IOException e) {
      throw new StreamFailure(e);
    }
    return count;
  }

  private static RecordInfo info(ResultSet row) throws SQLException {
    return new RecordInfo(
            row.getLong(1), row.getString(2), row.getLong(6), row.getLong(3), Records.time(row, 4))
        .expiringAt(Records.time(row, 5));
  }

  /**
   * Carries a stream's IOException out of a session. It has its own type so that an
   * UncheckedIOException from the stream itself is not unwrapped too.
   */
  private static final class StreamFailure extends UncheckedIOException {
    private static final long serialVersionUID = 1;

    StreamFailure(IOException cause) {
      super(cause);
    }
  }
}

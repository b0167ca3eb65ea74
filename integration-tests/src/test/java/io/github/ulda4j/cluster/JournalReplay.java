package io.github.ulda4j.cluster;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.JournalConsumer;
import io.github.ulda4j.JournalEntry;
import io.github.ulda4j.admin.Administration;
import io.github.ulda4j.admin.Journal;
import io.github.ulda4j.postgres.PostgresStorage;
import io.github.ulda4j.postgres.TestDatabase;
import io.github.ulda4j.postgres.TransactionalConsumer;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;

/**
 * Checks that the journal replayed equals the stored records. The cluster's servers are not told of
 * its consumers. Two rivals run each, in this process and over links that the faults strike.
 *
 * <p>One consumer copies each entry into a table, exactly once. The other keeps what it is shown in
 * memory, where no failover can take it back.
 */
final class JournalReplay implements AutoCloseable {
  private static final String TABLE =
      """
      DROP TABLE IF EXISTS replayed;
      CREATE TABLE replayed (n bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
        action text, id bigint, version bigint, owner text, size bigint, old_size bigint, millis bigint)""";
  private static final String COPY =
      "INSERT INTO %s.replayed VALUES (DEFAULT, ?, ?, ?, ?, ?, ?, ?)";
  private static final String OUT_OF_ORDER =
      """
      (SELECT *, lag(version, 1, -1::bigint) OVER w AS before, lag(size, 1, 0::bigint) OVER w AS had
       FROM replayed WINDOW w AS (PARTITION BY id ORDER BY n)) e
      WHERE version <> before + 1 OR old_size <> had""";
  private static final String DIFFERENT =
      """
      (SELECT * FROM (SELECT DISTINCT ON (id) * FROM replayed ORDER BY id, n DESC) l
       WHERE action <> 'DELETE') j
      FULL JOIN ulda_resources r USING (id)
      WHERE (j.version, j.owner, j.size) IS DISTINCT FROM (r.version, r.owner, octet_length(r.payload)::bigint)""";

  private final Cluster cluster;
  private final List<PostgresStorage> storages = new ArrayList<>();
  private final List<Thread> threads = new ArrayList<>();
  private final Set<JournalEntry> shown = ConcurrentHashMap.newKeySet();
  private final Map<String, JournalConsumer> consumers =
      Map.of(
          "copying",
          (TransactionalConsumer) this::copy,
          "remembering",
          entries -> shown.addAll(checked(entries)));
  private volatile boolean closed;

  /** The cluster must have no records yet. */
  JournalReplay(Cluster cluster) {
    this.cluster = cluster;
    cluster.database.execute(TABLE);
    for (Server server : cluster.servers.subList(0, 2)) {
      PostgresStorage storage = PostgresStorage.open(server.databaseUrl());
      storages.add(storage);
      Journal journal = Administration.of(storage).journal();
      consumers.keySet().forEach(name -> journal.register(name, JournalConsumer.DEFAULT_MAX_LAG));
      consumers.keySet().forEach(name -> threads.add(new Thread(() -> consume(journal, name))));
    }
    threads.forEach(Thread::start);
  }

  /** Call this once the writes have ended. It returns how many entries there were. */
  long check() {
    TestDatabase database = cluster.database;
    cluster.awaitThat("the journal is consumed", () -> database.count("ulda_journal") == 0);
    assertThat(database.count(OUT_OF_ORDER)).as("entries lost, repeated or out of order").isZero();
    assertThat(database.count(DIFFERENT)).as("records that the replay has otherwise").isZero();
    assertThat(
            shown.size() + " " + shown.stream().mapToLong(one -> one.time().toEpochMilli()).sum())
        .as("the count and the times of the entries that were shown, against those that were kept")
        .isEqualTo(database.query("SELECT count(*) || ' ' || sum(millis) FROM replayed"));
    return shown.size();
  }

  private void consume(Journal journal, String name) {
    while (!closed) {
      try {
        journal.deliver(name, consumers.get(name));
      } catch (Exception fault) {
        // The next delivery begins at the same position.
      }
      LockSupport.parkNanos(MILLISECONDS.toNanos(100));
    }
  }

  private void copy(List<JournalEntry> entries, Connection connection) throws SQLException {
    try (PreparedStatement insert =
        connection.prepareStatement(COPY.formatted(cluster.database.schema()))) {
      for (JournalEntry entry : checked(entries)) {
        insert.setString(1, entry.action().name());
        insert.setLong(2, entry.id());
        insert.setLong(3, entry.version());
        insert.setString(4, entry.owner());
        insert.setLong(5, entry.size());
        insert.setLong(6, entry.previousSize());
        insert.setLong(7, entry.time().toEpochMilli());
        insert.addBatch();
      }
      insert.executeBatch();
    }
  }

  /** A lossy failover takes a commit of the bystander's on purpose. */
  private static List<JournalEntry> checked(List<JournalEntry> entries) {
    return entries.stream().filter(entry -> !Failovers.OWNER.equals(entry.owner())).toList();
  }

  @Override
  public void close() {
    closed = true;
    storages.forEach(PostgresStorage::close);
    cluster.awaitThat("the consumers end", () -> threads.stream().noneMatch(Thread::isAlive));
    cluster.database.execute("DELETE FROM ulda_consumers; UPDATE ulda_schema SET journal = NULL");
  }
}

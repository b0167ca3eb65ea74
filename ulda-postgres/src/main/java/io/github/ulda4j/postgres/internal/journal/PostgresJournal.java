package io.github.ulda4j.postgres.internal.journal;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.github.ulda4j.JournalConsumer;
import io.github.ulda4j.JournalEntry;
import io.github.ulda4j.postgres.internal.connection.Database;
import io.github.ulda4j.postgres.internal.connection.HostFailure;
import io.github.ulda4j.postgres.internal.connection.Lease;
import io.github.ulda4j.postgres.internal.connection.Replica;
import io.github.ulda4j.postgres.internal.connection.Settings;
import io.github.ulda4j.postgres.internal.connection.Threads;
import io.github.ulda4j.storage.JournalStorage;
import io.github.ulda4j.storage.StorageException;
import java.io.IOException;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * The consumers of the journal. A delivery is one transaction, which holds a lock on the consumer's
 * name and moves its position. So another server takes over as soon as this one has died.
 */
public final class PostgresJournal implements JournalStorage {
  private static final String ADD = "CALL @schema@.ulda_add_consumer(NULL, ?, ?)";
  private static final String REMOVE = "CALL @schema@.ulda_remove_consumer(NULL, ?)";
  private static final String WRITES = "SELECT ARRAY(SELECT @schema@.ulda_running_writes())";
  private static final String WRITES_AMONG =
      "SELECT FROM @schema@.ulda_running_writes() w WHERE w = ANY (?)";
  private static final String STARTED =
      "UPDATE @schema@.ulda_schema SET journal = 'on' WHERE journal = 'starting'";
  private static final String LAGS = "SELECT * FROM @schema@.ulda_journal_lags()";
  private static final String PREPARE =
      "CALL @schema@.ulda_prepare_delivery(NULL, NULL, NULL, ?, ?)";
  private static final String BEGIN = "SELECT @schema@.ulda_begin_delivery(?, ?)";
  private static final String READ = "SELECT * FROM @schema@.ulda_read_journal(?, ?, ?)";
  private static final String MOVE =
      "UPDATE @schema@.ulda_consumers SET position = ? WHERE name = ? AND position = ? RETURNING 1";

  /**
   * Unlike a query, this leaves the transaction with no snapshot, which would hold up vacuuming.
   */
  private static final String SIGN_OF_LIFE = "SHOW server_version";

  /** A consumer that writes in the delivery's transaction. */
  public interface InTransaction {
    void accept(List<JournalEntry> entries, Connection connection) throws Exception;

    void missed(long count, Connection connection) throws Exception;
  }

  private interface ConsumerCall {
    void run() throws Exception;
  }

  private record Standing(boolean isRegistered, long position, long newest, boolean isUntidy) {
    static Standing read(ResultSet row) throws SQLException {
      return new Standing(
          row.getObject(1) != null, row.getLong(1), row.getLong(2), row.getBoolean(3));
    }
  }

  private final Database database;
  private final Replica replica;
  private final Threads threads;
  private final Settings settings;
  private final Function<JournalConsumer, Optional<InTransaction>> asTransactional;

  /** Each of these names has had a connection added to the pool. */
  private final Set<String> served = ConcurrentHashMap.newKeySet();

  public PostgresJournal(
      Database database,
      Replica replica,
      Threads threads,
      Settings settings,
      Function<JournalConsumer, Optional<InTransaction>> asTransactional) {
    this.asTransactional = asTransactional;
    this.database = database;
    this.replica = replica;
    this.threads = threads;
    this.settings = settings;
  }

  @Override
  public void register(String name, long maxLag) {
    replica.requirePresent();
    database.run(
        lease -> {
          if (lease.queryRow(ADD, row -> row.getBoolean(1), name, maxLag)) {
            awaitRunningWrites(lease);
            lease.execute(STARTED);
          }
        });
  }

  /** They may have found the journal off, and must not commit unseen after the registration. */
  private void awaitRunningWrites(Lease lease) throws SQLException {
    Object writes = lease.queryRow(WRITES, row -> row.getArray(1).getArray());
    lease.allow(settings.timeout());
    if (!lease.awaitNoRow(settings.timeout(), WRITES_AMONG, writes)) {
      throw StorageException.unavailable(
          "the journal cannot begin while an import or another long write is running; try again");
    }
  }

  @Override
  public boolean remove(String name) {
    replica.requirePresent();
    boolean existed =
        database.call(lease -> lease.queryRow(REMOVE, row -> row.getBoolean(1), name));
    for (boolean untidy = true; untidy; ) {
      untidy = prepare(name).isUntidy();
    }
    return existed;
  }

  @Override
  public Map<String, Long> lags() {
    return database
        .call(lease -> lease.queryRows(LAGS, row -> Map.entry(row.getString(1), row.getLong(2))))
        .stream()
        .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
  }

  @Override
  public Delivery deliver(String name, JournalConsumer consumer) throws Exception {
    Standing standing = prepare(name);
    if (!standing.isRegistered()) {
      return Delivery.UNREGISTERED;
    } else if (standing.position() == standing.newest()) {
      return Delivery.NOTHING;
    }
    if (served.add(name)) {
      database.addConnection();
    }
    Delivery delivery;
    try {
      delivery =
          database.call(
              lease ->
                  lease.transaction("READ COMMITTED", t -> deliver(t, name, standing, consumer)));
    } catch (HostFailure carrier) {
      IOException wrapper = carrier.unwrap();
      throw wrapper.getCause() instanceof Exception thrown ? thrown : wrapper;
    }
    if (delivery == Delivery.CAUGHT_UP) {
      // The entries must go now, since this may be the consumer's last call for a long time.
      prepare(name);
    }
    return delivery;
  }

  private Standing prepare(String name) {
    return database.call(lease -> lease.queryRow(PREPARE, Standing::read, name, replica.mayWait()));
  }

  private Delivery deliver(Lease transaction, String name, Standing at, JournalConsumer consumer)
      throws SQLException {
    if (!transaction.queryRow(BEGIN, row -> row.getBoolean(1), name, at.position())) {
      return Delivery.BUSY;
    }
    List<JournalRow> rows =
        transaction.queryRows(READ, JournalRow::read, at.position(), at.newest(), DELIVERY_ENTRIES);
    if (rows.isEmpty()) {
      // They were dropped a moment ago, and the next delivery finds out how many.
      return Delivery.MORE;
    }
    long missed = rows.get(0).start() - at.position();
    List<JournalEntry> entries =
        missed > 0 ? List.of() : rows.stream().flatMap(row -> row.entries().stream()).toList();
    call(transaction, consumer, missed, entries);
    long position = at.position() + missed + entries.size();
    if (!transaction.query(MOVE, ResultSet::next, position, name, at.position())) {
      throw StorageException.rolledBack("the consumer was removed during its call");
    }
    return position < at.newest() ? Delivery.MORE : Delivery.CAUGHT_UP;
  }

  /**
   * PostgreSQL ends a transaction that falls silent, which is how a frozen server loses the lock.
   * Signs of life keep that from happening to a slow consumer. One that writes in the transaction
   * gets none, because it holds locks of its own, and what it wrote is undone with the position.
   */
  private void call(
      Lease transaction, JournalConsumer consumer, long missed, List<JournalEntry> entries) {
    InTransaction writer = asTransactional.apply(consumer).orElse(null);
    if (writer != null) {
      Connection lent = LentConnection.of(transaction.connection());
      untimed(
          transaction,
          missed > 0 ? () -> writer.missed(missed, lent) : () -> writer.accept(entries, lent));
      return;
    }
    CountDownLatch returned = new CountDownLatch(1);
    CompletableFuture<?> signs =
        CompletableFuture.runAsync(() -> showLife(transaction, returned), threads::execute);
    try {
      untimed(
          transaction, missed > 0 ? () -> consumer.missed(missed) : () -> consumer.accept(entries));
    } finally {
      returned.countDown();
      signs.join();
    }
  }

  private void showLife(Lease transaction, CountDownLatch until) {
    try {
      while (!until.await(settings.timeout().toNanos() / 4, NANOSECONDS)) {
        transaction.script(SIGN_OF_LIFE);
      }
    } catch (SQLException | InterruptedException lost) {
      // The connection broke or the storage is closing, which moving the position will report.
    }
  }

  private static void untimed(Lease transaction, ConsumerCall call) {
    transaction.untimed(
        () -> {
          try {
            call.run();
            return true;
          } catch (Exception thrown) {
            throw new IOException(thrown);
          }
        });
  }
}

package io.github.ulda4j.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.github.ulda4j.Quota;
import io.github.ulda4j.admin.Administration;
import io.github.ulda4j.jetty.UldaServer;
import io.github.ulda4j.storage.Change;
import io.github.ulda4j.storage.ChangeFeed;
import io.github.ulda4j.storage.Mutation;
import io.github.ulda4j.storage.NewResource;
import io.github.ulda4j.storage.OwnerUsage;
import io.github.ulda4j.storage.OwnershipStorage;
import io.github.ulda4j.storage.PortableRecord;
import io.github.ulda4j.storage.ReadResult;
import io.github.ulda4j.storage.Resource;
import io.github.ulda4j.storage.StorageAdapter;
import io.github.ulda4j.storage.StorageException;
import io.github.ulda4j.testkit.UldaClient;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Timeout;

/** What the adapter's tests share. All that a test opens is closed after it, in reverse order. */
@Timeout(120)
public abstract class Fixtures {
  static final PostgresOptions DEFAULTS = PostgresOptions.defaults();
  static final PostgresOptions SHORT_CALLS = DEFAULTS.withTimeout(Duration.ofSeconds(3));
  static final PostgresOptions SHORT_FEED = DEFAULTS.withFeedTimeout(Duration.ofSeconds(1));

  private final Deque<AutoCloseable> opened = new ArrayDeque<>();
  final TestDatabase database = closeLater(TestDatabase.create());

  @AfterEach
  void closeEverything() throws Exception {
    while (!opened.isEmpty()) {
      opened.pop().close();
    }
  }

  synchronized <T extends AutoCloseable> T closeLater(T resource) {
    opened.push(resource);
    return resource;
  }

  PostgresStorage open() {
    return open(database.url(), DEFAULTS);
  }

  PostgresStorage open(String url, PostgresOptions options) {
    return closeLater(PostgresStorage.open(url, options));
  }

  PostgresStorage openWithShortCalls(String url) {
    return openWithShortCalls(url, () -> PostgresStorage.open(url, SHORT_CALLS));
  }

  /** Keeps a cold login and the migration, which are not under test, from racing a short limit. */
  PostgresStorage openWithShortCalls(String url, Callable<PostgresStorage> opening) {
    PostgresStorage.open(url, DEFAULTS.withTimeout(Duration.ofMinutes(1))).close();
    return closeLater(
        await()
            .pollInSameThread()
            .ignoreException(StorageException.class)
            .until(opening, Objects::nonNull));
  }

  UldaServer serve(String url, PostgresOptions options) {
    return serve(open(url, options));
  }

  UldaServer serve(StorageAdapter storage) {
    return closeLater(UldaServer.builder().storage(storage).build()).listen("127.0.0.1", 0);
  }

  UldaClient connect(UldaServer server) {
    URI uri = URI.create("http://127.0.0.1:" + server.port());
    return closeLater(UldaClient.builder(uri).timeout(Duration.ofSeconds(60)).connect());
  }

  TcpProxy proxy() {
    return closeLater(new TcpProxy(database.address()));
  }

  String urlVia(TcpProxy proxy) {
    return database.urlVia(proxy.port()) + "&sslmode=disable";
  }

  /** Runs {@code sql} in a transaction that lasts until the connection is closed. */
  Connection hold(String sql) throws SQLException {
    Connection connection = closeLater(database.dataSource().getConnection());
    connection.setAutoCommit(false);
    try (Statement statement = connection.createStatement()) {
      statement.execute(sql);
    }
    return connection;
  }

  /** Runs PL/pgSQL after each {@code event} on a row of ulda_resources. */
  void trigger(String event, String body) {
    database.execute(
        "CREATE FUNCTION probe() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT"
            + (" AS $$ BEGIN " + body + "; RETURN NULL; END $$;")
            + (" CREATE TRIGGER probe AFTER " + event + " ON ulda_resources")
            + " FOR EACH ROW EXECUTE FUNCTION probe()");
  }

  /** Makes a write of that payload wait just before its commit, until the result is closed. */
  Connection holdCommitOf(String payload) throws SQLException {
    database.execute(
        """
        CREATE TABLE gate ();
        CREATE FUNCTION pause() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT
          SET lock_timeout = 0 AS $$ BEGIN LOCK gate; RETURN NULL; END $$;
        CREATE CONSTRAINT TRIGGER at_commit AFTER UPDATE ON ulda_resources INITIALLY DEFERRED
          FOR EACH ROW WHEN (new.payload = '%s') EXECUTE FUNCTION pause()"""
            .formatted(payload));
    return hold("LOCK gate");
  }

  void awaitHeldCommit() {
    await().until(() -> database.count("pg_locks WHERE relation = 'gate'::regclass") == 2);
  }

  long runningWrites() {
    return database.count(
        "pg_locks WHERE relation = 'ulda_resources'::regclass AND mode = 'RowExclusiveLock'");
  }

  /** Counts the sessions that wait for a row, with a lock on one of this schema's tables. */
  long waitingForLocks() {
    return database.count(
        """
        pg_stat_activity a WHERE wait_event_type = 'Lock' AND EXISTS (
          SELECT FROM pg_locks l JOIN pg_class c ON c.oid = l.relation
          WHERE l.pid = a.pid AND c.relnamespace = current_schema()::regnamespace)""");
  }

  static ConditionFactory await() {
    return Awaitility.await().atMost(Duration.ofSeconds(30)).pollInterval(Duration.ofMillis(20));
  }

  static <T> Future<T> inBackground(Callable<T> task) {
    FutureTask<T> future = new FutureTask<>(task);
    new Thread(future).start();
    return future;
  }

  static byte[] bytes(String text) {
    return text.getBytes(UTF_8);
  }

  static long create(PostgresStorage storage, String payload) {
    return storage.create(List.of(new NewResource(bytes("witness"), bytes(payload))))[0];
  }

  static long create(PostgresStorage storage, String payload, String owner) {
    return storage
        .create(List.of(new NewResource(bytes("witness"), bytes(payload), owner, Quota.UNLIMITED)))[
        0];
  }

  static OwnershipStorage owned(PostgresStorage storage) {
    return storage.ownership().orElseThrow();
  }

  static OwnerUsage usage(PostgresStorage storage, String owner) {
    return Administration.of(storage).usage(owner);
  }

  static List<PortableRecord> export(PostgresStorage storage, String owner) throws Exception {
    List<PortableRecord> records = new ArrayList<>();
    owned(storage).export(owner, records::add);
    return records;
  }

  static OwnershipStorage.Source source(Stream<PortableRecord> records) {
    Iterator<PortableRecord> next = records.iterator();
    return () -> next.hasNext() ? next.next() : null;
  }

  static PortableRecord portable(long id, int size, String owner) {
    return new PortableRecord(
        new Resource(id, bytes("witness"), new byte[size], 7, owner),
        owner == null ? null : Instant.ofEpochMilli(id));
  }

  /** Fills a schema from the dump of a database that a release has written. */
  static void load(TestDatabase target, int format) throws IOException {
    try (InputStream dump = Fixtures.class.getResourceAsStream("format-" + format + ".sql")) {
      target.execute(
          new String(dump.readAllBytes(), UTF_8)
              .replaceAll("\\bstored_format\\b", target.schema()));
    }
  }

  static Mutation update(PostgresStorage storage, long id, String payload) {
    return update(storage, id, bytes(payload));
  }

  static Mutation update(PostgresStorage storage, long id, byte[] payload) {
    var stored = storage.readWitnesses(new long[] {id}).get(0);
    return new Mutation.Update(id, stored, bytes("witness " + stored.version()), payload);
  }

  static void write(PostgresStorage storage, long id, String payload) {
    assertThat(storage.apply(List.of(update(storage, id, payload)))).isTrue();
  }

  static Resource read(PostgresStorage storage, long id) {
    return ((ReadResult.Rows) storage.read(new long[] {id}, Long.MAX_VALUE)).resources().get(0);
  }

  static String payload(PostgresStorage storage, long id) {
    return new String(read(storage, id).payload(), UTF_8);
  }

  static void awaitPayload(PostgresStorage storage, long id, String expected) {
    await()
        .ignoreException(StorageException.class)
        .untilAsserted(() -> assertThat(payload(storage, id)).isEqualTo(expected));
  }

  public static StorageException failure(ThrowingCallable call) {
    StorageException failure = catchThrowableOfType(StorageException.class, call);
    assertThat(failure).isNotNull().hasNoCause().hasNoSuppressedExceptions();
    assertThat(failure.getMessage()).hasLineCount(1);
    return failure;
  }

  static Watcher watch(PostgresStorage storage) {
    Watcher watcher = new Watcher();
    watcher.feed = storage.openFeed(watcher).orElseThrow();
    return watcher;
  }

  /** Watches every record, and takes every write to its storage for its own. */
  static class Watcher implements ChangeFeed.Listener {
    final Queue<Change> changes = new ConcurrentLinkedQueue<>();
    final AtomicInteger losses = new AtomicInteger();
    final Queue<String> revoked = new ConcurrentLinkedQueue<>();
    final AtomicInteger revocationLosses = new AtomicInteger();
    volatile boolean hasWatchers = true;
    volatile boolean hasConnections = true;
    ChangeFeed feed;

    @Override
    public long[] watched(long[] ids) {
      return ids;
    }

    @Override
    public void committed(List<Change> batch) {
      changes.addAll(batch);
    }

    @Override
    public void lost() {
      losses.incrementAndGet();
    }

    @Override
    public boolean isOwn(List<Mutation> batch) {
      return true;
    }

    @Override
    public void revoked(String principalName) {
      revoked.add(principalName);
    }

    @Override
    public void revocationsLost() {
      revocationLosses.incrementAndGet();
    }

    @Override
    public boolean hasWatchers() {
      return hasWatchers;
    }

    @Override
    public boolean hasConnections() {
      return hasConnections;
    }

    /** A feed may repeat itself. */
    void awaitVersions(Long... versions) {
      await()
          .untilAsserted(
              () ->
                  assertThat(changes.stream().map(Change::version).distinct())
                      .containsExactly(versions));
    }
  }
}

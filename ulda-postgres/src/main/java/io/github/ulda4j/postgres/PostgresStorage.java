package io.github.ulda4j.postgres;

import static java.util.Objects.requireNonNull;

import io.github.ulda4j.postgres.internal.admin.PostgresOwnership;
import io.github.ulda4j.postgres.internal.connection.Connections;
import io.github.ulda4j.postgres.internal.connection.Database;
import io.github.ulda4j.postgres.internal.connection.Failures;
import io.github.ulda4j.postgres.internal.connection.HostConnections;
import io.github.ulda4j.postgres.internal.connection.HostFailure;
import io.github.ulda4j.postgres.internal.connection.OwnPool;
import io.github.ulda4j.postgres.internal.connection.Replica;
import io.github.ulda4j.postgres.internal.connection.Settings;
import io.github.ulda4j.postgres.internal.connection.Threads;
import io.github.ulda4j.postgres.internal.feed.Feed;
import io.github.ulda4j.postgres.internal.feed.Membership;
import io.github.ulda4j.postgres.internal.journal.PostgresJournal;
import io.github.ulda4j.postgres.internal.read.Reads;
import io.github.ulda4j.postgres.internal.schema.Indexes;
import io.github.ulda4j.postgres.internal.schema.Schema;
import io.github.ulda4j.postgres.internal.url.DatabaseUrl;
import io.github.ulda4j.postgres.internal.write.Fence;
import io.github.ulda4j.postgres.internal.write.PostgresExpiry;
import io.github.ulda4j.postgres.internal.write.Vacuum;
import io.github.ulda4j.postgres.internal.write.WriteBuffer;
import io.github.ulda4j.postgres.internal.write.Writes;
import io.github.ulda4j.storage.ChangeFeed;
import io.github.ulda4j.storage.ExpiryStorage;
import io.github.ulda4j.storage.GroupCommitStorage;
import io.github.ulda4j.storage.HiddenFeeds;
import io.github.ulda4j.storage.JournalStorage;
import io.github.ulda4j.storage.Mutation;
import io.github.ulda4j.storage.NewResource;
import io.github.ulda4j.storage.OwnershipStorage;
import io.github.ulda4j.storage.PiecewiseStorage;
import io.github.ulda4j.storage.ReadResult;
import io.github.ulda4j.storage.ResourceIds;
import io.github.ulda4j.storage.StorageException;
import io.github.ulda4j.storage.StoredWitness;
import java.io.IOException;
import java.io.OutputStream;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Future;
import java.util.function.Function;
import java.util.function.LongSupplier;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Durable storage on PostgreSQL 14 or later, which any number of servers can share.
 *
 * <pre>{@code
 * StorageAdapter storage = PostgresStorage.open("postgres://ulda:secret@localhost/ulda");
 * }</pre>
 *
 * <p>It keeps its tables and routines, all named {@code ulda_*}, in the connection's current
 * schema, and creates or migrates them when it opens. Once they are current, its user needs only to
 * read and write those tables. It works through PgBouncer in transaction mode, commits
 * synchronously even where {@code synchronous_commit} is off, and reconnects by itself.
 *
 * <p>Every failure is a {@link StorageException} of one line, with no password or stored value.
 */
public final class PostgresStorage implements GroupCommitStorage, PiecewiseStorage {
  private static final Logger LOG = LoggerFactory.getLogger(PostgresStorage.class);
  private static final String UNSAFE_SETTINGS =
      "SELECT name FROM unnest('{fsync,full_page_writes}'::text[]) name WHERE current_setting(name) = 'off'";

  private final Settings settings;
  private final Threads threads;
  private final Database database;
  private final Replica replica;
  private final Fence fence;
  private final Reads reads;
  private final Writes writes;
  private final OwnershipStorage ownership;
  private final ExpiryStorage expiry;
  private final JournalStorage journal;
  private final Future<?> upkeep;
  private volatile @Nullable Feed feed;

  private PostgresStorage(
      Settings settings, Threads threads, Database database, LongSupplier newIds) {
    this.settings = settings;
    this.threads = threads;
    this.database = database;
    replica = new Replica(database, settings.waitTimeout());
    fence = new Fence(database, replica);
    reads = new Reads(replica);
    writes =
        new Writes(fence, new Vacuum(database, threads), settings, newIds, this::readWitnesses);
    ownership = new PostgresOwnership(database, replica, fence, settings);
    expiry = new PostgresExpiry(database, fence, settings);
    journal = new PostgresJournal(database, replica, threads, settings, TransactionalCalls::of);
    upkeep = threads.every(settings.upkeepInterval(), this::keepUp);
  }

  /**
   * Opens storage with a connection pool of its own.
   *
   * @param url {@code postgres://user:password@host:port/database?parameters}, or a JDBC URL. The
   *     first means what it means to psql, with the {@code PG*} variables. Both take libpq's and
   *     the driver's parameters, such as {@code sslmode} and {@code currentSchema}, and refuse one
   *     that is unknown or cannot be honoured. It may list several hosts: {@code targetServerType}
   *     is {@code primary} by default.
   * @throws StorageException if the URL is invalid, the database cannot be reached, is read-only or
   *     refuses the user, or its schema is newer than this version knows
   */
  public static PostgresStorage open(String url) {
    return open(url, PostgresOptions.defaults());
  }

  /** Does what {@link #open(String)} does, with other settings. */
  public static PostgresStorage open(String url, PostgresOptions options) {
    return open(url, options, ResourceIds::random);
  }

  /**
   * Does what {@link #open(String, PostgresOptions)} does, but neither creates nor migrates the
   * tables. It is for a tool, to which a mistyped URL must not look like empty storage.
   *
   * @throws StorageException also if the schema has no tables, or those of an earlier release
   */
  public static PostgresStorage openExisting(String url, PostgresOptions options) {
    return open(url, options.withoutUpgrade(), ResourceIds::random, Schema.IfAbsent.FAIL);
  }

  /**
   * Opens storage on the host's connections. It holds none between calls, gives each back with its
   * settings unchanged, and never closes the data source.
   *
   * <p>Three things remain the host's to set. Its connections must reach the primary, as with
   * {@code targetServerType=primary}, or every call on a standby fails. Its pool's own checks of a
   * connection need {@code prepareThreshold=0} behind a PgBouncer that does not track prepared
   * statements. And a send that is blocked over TLS can be timed out only if its socket has a
   * linger time.
   *
   * @throws StorageException if the database cannot be reached or refuses the user, or its schema
   *     is newer than this version knows
   */
  public static PostgresStorage open(DataSource dataSource) {
    return open(dataSource, PostgresOptions.defaults());
  }

  /** Does what {@link #open(DataSource)} does, with other settings. */
  public static PostgresStorage open(DataSource dataSource, PostgresOptions options) {
    requireNonNull(dataSource, "dataSource");
    return open(
        threads -> new HostConnections(dataSource, options.settings.waitTimeout(), threads),
        null,
        options,
        ResourceIds::random,
        Schema.IfAbsent.CREATE);
  }

  static PostgresStorage open(String url, PostgresOptions options, LongSupplier newIds) {
    return open(url, options, newIds, Schema.IfAbsent.CREATE);
  }

  private static PostgresStorage open(
      String url, PostgresOptions options, LongSupplier newIds, Schema.IfAbsent ifAbsent) {
    DatabaseUrl parsed = DatabaseUrl.parse(url);
    return open(
        threads -> new OwnPool(parsed, options.settings, threads),
        parsed.searchPath(),
        options,
        newIds,
        ifAbsent);
  }

  private static PostgresStorage open(
      Function<Threads, Connections> connections,
      @Nullable String searchPath,
      PostgresOptions options,
      LongSupplier newIds,
      Schema.IfAbsent ifAbsent) {
    Threads threads = new Threads();
    Database database = new Database(connections.apply(threads), options.timeout(), threads);
    try {
      database.bindSchema(searchPath);
      database.run(
          lease -> {
            Schema.migrate(lease, database.binding(), ifAbsent, options.upgrades);
            for (String setting : lease.queryRows(UNSAFE_SETTINGS, row -> row.getString(1))) {
              LOG.warn(
                  "PostgreSQL runs with {} off: unless its storage makes up for that, a power cut can lose acknowledged writes",
                  setting);
            }
          });
      Indexes.BY_OWNER.buildIfMissing(database);
      return new PostgresStorage(options.settings, threads, database, newIds);
    } catch (RuntimeException e) {
      database.close();
      threads.stop(options.timeout());
      throw e;
    }
  }

  @Override
  public ReadResult read(long[] ids, long maxBytes) {
    prepareForWatchers();
    fence.requireSettled(ids, ids.length > 1);
    return database.call(lease -> reads.resources(lease, ids, maxBytes));
  }

  @Override
  public @Nullable StoredWitness readInPieces(long id, OutputStream payload) throws IOException {
    prepareForWatchers();
    fence.requireSettled(new long[] {id}, false);
    try {
      return database.call(lease -> reads.inPieces(lease, id, payload)).orElse(null);
    } catch (HostFailure e) {
      throw e.unwrap();
    }
  }

  @Override
  public List<@Nullable StoredWitness> readWitnesses(long[] ids) {
    HiddenFeeds.reveal(this, ids);
    prepareForWatchers();
    fence.requireSettled(ids, ids.length > 1);
    return database.call(lease -> reads.witnesses(lease, ids));
  }

  @Override
  public long[] create(List<NewResource> batch) {
    prepareForWatchers();
    return writes.create(batch);
  }

  /** Does what the default does, but declares no checked exception. */
  @Override
  public boolean apply(List<Mutation> batch) {
    return applyGroup(List.of(batch))[0];
  }

  @Override
  public boolean[] applyGroup(List<List<Mutation>> batches) {
    prepareForWatchers();
    Feed current = feed;
    return writes.applyGroup(batches, current != null && current.areOwn(batches) ? current : null);
  }

  @Override
  public Optional<OwnershipStorage> ownership() {
    return Optional.of(ownership);
  }

  @Override
  public Optional<ExpiryStorage> expiry() {
    return Optional.of(expiry);
  }

  /** Its consumers may be {@link TransactionalConsumer}s. */
  @Override
  public Optional<JournalStorage> journal() {
    return Optional.of(journal);
  }

  @Override
  public int maxConcurrency() {
    return settings.connections();
  }

  @Override
  public long maxRecordBytes() {
    return WriteBuffer.MAX_PAYLOAD_BYTES;
  }

  /** Makes an empty commit, which fails on a standby and without the synchronous replica. */
  @Override
  public void checkReady() {
    replica.probe();
  }

  /**
   * Joins the servers that share this database, and starts reporting what they commit, and what the
   * host itself writes through this object.
   *
   * @throws IllegalStateException if a feed is open already: each server needs its own storage
   */
  @Override
  public synchronized Optional<ChangeFeed> openFeed(ChangeFeed.Listener listener) {
    Feed previous = feed;
    if (previous != null && previous.isOpen()) {
      throw new IllegalStateException("another server uses this PostgresStorage: open one each");
    }
    Feed opened = new Feed(database, fence, replica, settings, threads, listener);
    feed = opened;
    return Optional.of(opened);
  }

  /** Closes the feed, ends the calls that are still running, and stops the adapter's threads. */
  @Override
  public synchronized void close() {
    upkeep.cancel(true);
    if (feed != null) {
      feed.close();
    }
    database.close();
    threads.stop(settings.timeout());
  }

  private void prepareForWatchers() {
    Feed current = feed;
    if (current != null) {
      current.prepareForWatchers();
    }
  }

  /**
   * Sends nothing once the storage has been idle for a while. Sweeping goes on for longer than a
   * lease, and without a feed too, because a write may have been logged for a server that has died.
   */
  private void keepUp() {
    Feed current = feed;
    Duration idle = replica.idleTime();
    try {
      if (idle.compareTo(settings.patience().plus(settings.feedTimeout())) < 0
          && (current == null || !current.sweepsByItself())) {
        Membership.sweep(database);
      }
      if (idle.compareTo(settings.upkeepInterval().multipliedBy(2)) < 0 || replica.isMissing()) {
        replica.probe();
      }
      fence.settle();
    } catch (RuntimeException e) {
      LOG.debug("Upkeep failed, and runs again shortly: {}", Failures.summarize(e));
    }
  }
}

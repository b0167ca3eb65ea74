package io.github.ulda4j.postgres.internal.write;

import io.github.ulda4j.postgres.internal.connection.Database;
import io.github.ulda4j.postgres.internal.connection.Lease;
import io.github.ulda4j.postgres.internal.connection.Threads;
import io.github.ulda4j.storage.StorageException;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Frees the space of replaced payloads soon, so that the next ones reuse it.
 *
 * <p>A small record is replaced on its own page, but a larger one takes new pages until the table
 * is vacuumed. Autovacuum looks once a minute, by when a small, busy table has grown by gigabytes,
 * and PostgreSQL spends from a sixth more to twice the processor time on each update. A large table
 * is left to autovacuum, which paces itself.
 */
public final class Vacuum {
  /** This is a quarter of PostgreSQL's default cache, so the freed pages are still cached. */
  public static final long EVERY_BYTES = 32 << 20;

  private static final Logger LOG = LoggerFactory.getLogger(Vacuum.class);
  private static final long SMALL_PAYLOAD_BYTES = 2000;
  private static final long LARGE_TABLE_BYTES = 1 << 30;
  private static final String IS_SMALL_AND_OURS =
      """
      SELECT FROM pg_class WHERE oid = @schema@.ulda_table(NULL::@schema@.ulda_resources)
        AND pg_total_relation_size(oid) < ? AND pg_has_role(relowner, 'USAGE')""";

  /** It does not shrink the file, because that would lock writers out. */
  private static final String VACUUM =
      "VACUUM (SKIP_LOCKED, TRUNCATE false) @schema@.ulda_resources";

  private final Database database;
  private final Threads threads;
  private final AtomicLong replacedBytes = new AtomicLong();
  private final AtomicBoolean running = new AtomicBoolean();

  public Vacuum(Database database, Threads threads) {
    this.database = database;
    this.threads = threads;
  }

  /** Takes the sizes of the payloads that a commit has replaced or deleted. It does not block. */
  void replaced(long[] sizes) {
    long bytes = Arrays.stream(sizes).filter(size -> size > SMALL_PAYLOAD_BYTES).sum();
    if (bytes > 0
        && replacedBytes.addAndGet(bytes) >= EVERY_BYTES
        && running.compareAndSet(false, true)) {
      replacedBytes.set(0);
      try {
        threads.execute(this::run);
      } catch (RejectedExecutionException closed) {
        LOG.debug("The storage has closed, so nothing is vacuumed");
      }
    }
  }

  private void run() {
    try {
      database.run(Vacuum::vacuumIfSmall);
    } catch (StorageException e) {
      LOG.debug("The records are left to autovacuum for now: {}", e.getMessage());
    } finally {
      running.set(false);
    }
  }

  private static void vacuumIfSmall(Lease lease) throws SQLException {
    if (lease.query(IS_SMALL_AND_OURS, ResultSet::next, LARGE_TABLE_BYTES)) {
      lease.allow(0, LARGE_TABLE_BYTES);
      lease.script(VACUUM);
    }
  }
}

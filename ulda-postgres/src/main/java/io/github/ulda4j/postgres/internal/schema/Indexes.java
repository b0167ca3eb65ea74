package io.github.ulda4j.postgres.internal.schema;

import io.github.ulda4j.postgres.internal.connection.Database;
import io.github.ulda4j.postgres.internal.connection.Lease;
import io.github.ulda4j.storage.StorageException;
import java.sql.ResultSet;
import java.sql.SQLException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The indexes of the records that have an owner. Only listings need them.
 *
 * <p>Building one reads the whole table. Inside a migration that would stop every running server
 * meanwhile, so they are built concurrently, and again later if that was cut short.
 */
public enum Indexes {
  /** Every start builds this index if it is missing. */
  BY_OWNER(
      "ulda_resources_by_owner",
      "(@schema@.ulda_owner_key(owner, owner_rank)) WHERE owner IS NOT NULL"),

  /**
   * An update that changes an indexed column has to write to every index, which costs it a quarter
   * of its speed. So this index is not built until a listing needs it. It holds only the minute of
   * the last write, so that a busy record pays that cost once a minute.
   */
  BY_MINUTE("ulda_resources_by_minute", "(written_minute) WHERE written_minute IS NOT NULL");

  private static final Logger LOG = LoggerFactory.getLogger(Indexes.class);
  private static final String RECORDS = "@schema@.ulda_table(NULL::@schema@.ulda_resources)";
  private static final String IS_VALID =
      "SELECT FROM pg_index i JOIN pg_class c ON c.oid = i.indexrelid"
          + (" WHERE c.relname = ? AND i.indisvalid AND i.indrelid = " + RECORDS);

  /**
   * Only one server may build, since two builds would deadlock. A builder shows up in the progress
   * view a moment after it has begun, and the time in indexing_since covers that moment.
   */
  private static final String CLAIM =
      """
      UPDATE @schema@.ulda_schema SET indexing_since = clock_timestamp()
      WHERE (indexing_since > clock_timestamp() - interval '5 s') IS NOT TRUE
        AND pg_has_role((SELECT relowner FROM pg_class WHERE oid = %1$s), 'USAGE')
        AND NOT EXISTS (SELECT FROM pg_stat_progress_create_index WHERE relid = %1$s)
      RETURNING true"""
          .formatted(RECORDS);

  private final String indexName;
  private final String definition;

  Indexes(String indexName, String columns) {
    this.indexName = indexName;
    definition = indexName + " ON @schema@.ulda_resources " + columns;
  }

  void createOnEmptyTable(Lease transaction) throws SQLException {
    transaction.script("CREATE INDEX " + definition);
  }

  /** Builds it if it is missing, the user owns the table, and nobody else is at it. */
  public void buildIfMissing(Database database) {
    try {
      database.run(this::buildIfMissing);
    } catch (StorageException e) {
      LOG.warn("Listings are slow until {} has been built: {}", indexName, e.getMessage());
    }
  }

  private void buildIfMissing(Lease lease) throws SQLException {
    if (lease.query(IS_VALID, ResultSet::next, indexName)
        || !lease.transaction("READ COMMITTED", claim -> claim.query(CLAIM, ResultSet::next))) {
      return;
    }
    LOG.info("Building {}, while servers go on serving", indexName);
    lease.allowScanOfRecords();
    lease.script("DROP INDEX CONCURRENTLY IF EXISTS @schema@." + indexName);
    lease.script("CREATE INDEX CONCURRENTLY " + definition);
  }
}

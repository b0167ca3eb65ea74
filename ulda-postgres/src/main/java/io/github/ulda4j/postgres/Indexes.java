package io.github.ulda4j.postgres;

import io.github.ulda4j.storage.StorageException;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The indexes of the records that have an owner. Only listings need them.
 *
 * <p>Building one reads the whole table. Inside a migration that would stop every running server
 * meanwhile, so they are built concurrently after it, or by a later start if that was cut short.
 */
enum Indexes {
  BY_OWNER(
      "ulda_resources_by_owner", "(@schema@.ulda_owner_key(owner, id)) WHERE owner IS NOT NULL"),

  /**
   * An update that changes an indexed column has to write to every index. With only the minute of
   * the last write indexed, a busy record pays for that once a minute.
   */
  BY_MINUTE("ulda_resources_by_minute", "(written_minute) WHERE written_minute IS NOT NULL");

  private static final Logger LOG = LoggerFactory.getLogger(Indexes.class);
  private static final String RECORDS = "@schema@.ulda_table(NULL::@schema@.ulda_resources)";
  private static final String VALID =
      "SELECT c.relname FROM pg_index i JOIN pg_class c ON c.oid = i.indexrelid"
          + (" WHERE i.indisvalid AND i.indrelid = " + RECORDS);

  /**
   * Two builds would deadlock. The time covers the moments in which a builder shows no progress.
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

  static void createOnEmptyTable(Lease transaction) throws SQLException {
    for (Indexes index : values()) {
      transaction.script("CREATE INDEX " + index.definition);
    }
  }

  /** Builds those that are missing, if the user owns the table and nobody else is at it. */
  static void buildMissing(Database database) {
    try {
      database.run(Indexes::buildMissing);
    } catch (StorageException e) {
      LOG.warn(
          "Listings by owner are slow until a later start builds their indexes: {}",
          e.getMessage());
    }
  }

  private static void buildMissing(Lease lease) throws SQLException {
    List<String> valid = lease.queryRows(VALID, row -> row.getString(1));
    List<Indexes> missing =
        Arrays.stream(values()).filter(index -> !valid.contains(index.indexName)).toList();
    if (missing.isEmpty()
        || !lease.transaction("READ COMMITTED", claim -> claim.query(CLAIM, ResultSet::next))) {
      return;
    }
    LOG.info("Indexing the owners of records, while other servers go on serving");
    for (Indexes index : missing) {
      lease.allowScanOfRecords();
      lease.script("DROP INDEX CONCURRENTLY IF EXISTS @schema@." + index.indexName);
      lease.script("CREATE INDEX CONCURRENTLY " + index.definition);
    }
  }
}

package io.github.ulda4j.cluster;

import static io.github.ulda4j.cluster.Ledger.require;

import io.github.ulda4j.postgres.TestDatabase;

/** Checks that usage equals the sum of each owner's rows, and never passes the quota. */
final class Quotas {
  /** Each owner's quota. */
  static final int BYTES = 4 << 20;

  /** The trigger's row commits with the write, so even an excess of one moment leaves a trace. */
  private static final String WATCH =
      """
      CREATE TABLE IF NOT EXISTS overdrafts (bytes bigint);
      CREATE OR REPLACE FUNCTION note_overdraft() RETURNS trigger
        LANGUAGE plpgsql SET search_path FROM CURRENT
        AS $$ BEGIN INSERT INTO overdrafts VALUES (new.bytes); RETURN NULL; END $$;
      CREATE OR REPLACE TRIGGER note_overdraft AFTER INSERT OR UPDATE ON ulda_usage
        FOR EACH ROW WHEN (new.bytes > %d) EXECUTE FUNCTION note_overdraft();
      DELETE FROM overdrafts"""
          .formatted(BYTES);

  private Quotas() {}

  static void watch(TestDatabase database) {
    database.execute(WATCH);
  }

  static void check(TestDatabase database) {
    String miscounted = database.miscountedOwners();
    require(miscounted == null, "usage is not the sum of the rows", String.valueOf(miscounted));
    String most = database.query("SELECT max(bytes) FROM overdrafts");
    require(most == null, "usage passed the quota", String.valueOf(most));
  }
}

-- Format 2: owners and their usage. No record is rewritten.

-- Restoring a dump of format 1 with pg_restore --clean leaves the later tables behind. If one of our
-- later routines is there too, then those tables are ours and not the host's.
DO $ulda$
BEGIN
  PERFORM FROM pg_proc p JOIN pg_type t ON t.typnamespace = p.pronamespace
  WHERE t.oid = pg_typeof(NULL::@schema@.ulda_schema) AND p.proname = 'ulda_recount';
  IF FOUND THEN
    DROP TABLE IF EXISTS @schema@.ulda_usage, @schema@.ulda_imported_usage, @schema@.ulda_muted CASCADE;
  END IF;
END $ulda$;

-- A table needs a replica identity, or it cannot be changed under a publication FOR ALL TABLES.
-- privileges.sql explains the column "secured", and Indexes.java explains "indexing_since".
ALTER TABLE @schema@.ulda_schema
  REPLICA IDENTITY FULL,
  ADD secured oid,
  ADD indexing_since timestamptz;

-- These columns are null in a record that has no owner, where they take no space.
ALTER TABLE @schema@.ulda_resources
  ADD owner text COLLATE "C",
  ADD written_millis bigint,
  ADD written_minute bigint,
  ADD owner_rank integer;

-- A row that fits a page stays whole. By default its payload would be cut into chunks from 2 kB on.
ALTER TABLE @schema@.ulda_resources SET (toast_tuple_target = 8160);

-- This has one row for each owner who has a record.
CREATE TABLE @schema@.ulda_usage (
  owner text COLLATE "C" PRIMARY KEY,
  records bigint NOT NULL,
  bytes bigint NOT NULL
);

-- A running import notes here what it will add to ulda_usage. No row is ever committed.
CREATE TABLE @schema@.ulda_imported_usage (LIKE @schema@.ulda_usage);
ALTER TABLE @schema@.ulda_imported_usage REPLICA IDENTITY FULL;

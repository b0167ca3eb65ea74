-- Where owners and their usage are kept. Routines keep usage, and no trigger does: a trigger would
-- slow down records that have no owner, and could not lock the usage rows last and in one order.

-- Running servers queue behind the wait for these tables, so it must end before they give up.
SET LOCAL lock_timeout = '3s';

-- A restore of the step before leaves our tables too. The routine shows that they are not the host's.
DO $ulda$
BEGIN
  PERFORM FROM pg_proc p JOIN pg_class c ON c.relnamespace = p.pronamespace
  WHERE c.oid = @schema@.ulda_table(NULL::@schema@.ulda_resources) AND p.proname = 'ulda_recount';
  IF FOUND THEN
    DROP TABLE IF EXISTS @schema@.ulda_usage, @schema@.ulda_imported_usage CASCADE;
  END IF;
END $ulda$;

-- The columns are null without an owner, which takes no space and rewrites no row. Indexes.java
-- indexes them.
ALTER TABLE @schema@.ulda_resources
  ADD owner text COLLATE "C",
  ADD written_millis bigint,
  ADD written_minute bigint;

-- A notice is 'reassigned', of the ids, or 'revoked', of the name in data. It has no batches, so a
-- server of the step before passes over it.
ALTER TABLE @schema@.ulda_log ADD notice text;
CREATE INDEX ulda_log_reassignments ON @schema@.ulda_log (seq) WHERE notice = 'reassigned';

-- One row for each owner who has a record.
CREATE TABLE @schema@.ulda_usage (
  owner text COLLATE "C" PRIMARY KEY,
  records bigint NOT NULL,
  bytes bigint NOT NULL
) WITH (fillfactor = 50);

-- What a running import will add to ulda_usage. No row of it is ever committed.
CREATE TABLE @schema@.ulda_imported_usage (LIKE @schema@.ulda_usage);
ALTER TABLE @schema@.ulda_imported_usage REPLICA IDENTITY FULL;

-- Whoever may write records must be able to count them, also where the grants were made by hand.
DO $ulda$
DECLARE
  _grant record;
BEGIN
  FOR _grant IN
    SELECT a.privilege_type, coalesce(quote_ident(r.rolname), 'PUBLIC') AS grantee
    FROM pg_class c
    CROSS JOIN aclexplode(coalesce(c.relacl, acldefault('r', c.relowner))) a
    LEFT JOIN pg_roles r ON r.oid = a.grantee
    WHERE c.oid = @schema@.ulda_table(NULL::@schema@.ulda_resources)
  LOOP
    EXECUTE format('GRANT %s ON %s, %s TO %s', _grant.privilege_type,
      pg_typeof(NULL::@schema@.ulda_usage), pg_typeof(NULL::@schema@.ulda_imported_usage),
      _grant.grantee);
  END LOOP;
END $ulda$;

CREATE OR REPLACE FUNCTION @schema@.ulda_now_millis() RETURNS bigint
LANGUAGE sql AS $ulda$ SELECT floor(1000 * date_part('epoch', clock_timestamp()))::bigint $ulda$;

CREATE OR REPLACE FUNCTION @schema@.ulda_minute(_millis bigint) RETURNS bigint
LANGUAGE sql IMMUTABLE AS $ulda$ SELECT _millis / 60000 $ulda$;

-- Adds to the usage of owners, who may be named more than once. A transaction calls this once, when
-- it has all its other locks. The rows are locked in the order of their names, so none deadlocks.
CREATE OR REPLACE FUNCTION @schema@.ulda_count(_owners text[], _records bigint[], _bytes bigint[])
RETURNS void LANGUAGE plpgsql AS $ulda$
DECLARE
  _emptied text[];
BEGIN
  WITH counted AS (
    INSERT INTO @schema@.ulda_usage AS u (owner, records, bytes)
    SELECT e.owner COLLATE "C", sum(e.records), sum(e.bytes)
    FROM (SELECT unnest(_owners), unnest(_records), unnest(_bytes)) e (owner, records, bytes)
    GROUP BY 1 ORDER BY 1
    ON CONFLICT (owner) DO UPDATE
    SET records = u.records + excluded.records, bytes = u.bytes + excluded.bytes
    RETURNING u.owner, u.records)
  SELECT array_agg(c.owner) INTO _emptied FROM counted c WHERE c.records = 0;
  IF _emptied IS NOT NULL THEN
    DELETE FROM @schema@.ulda_usage u WHERE u.owner = ANY (_emptied);
  END IF;
END $ulda$;

-- Counts, and returns the owners who are then past a ceiling, or null if there is none.
CREATE OR REPLACE FUNCTION @schema@.ulda_charge(
  _owners text[], _records bigint[], _bytes bigint[], _max_records bigint[], _max_bytes bigint[])
RETURNS text[] LANGUAGE plpgsql AS $ulda$
DECLARE
  _ignored text := @schema@.ulda_count(_owners, _records, _bytes);
BEGIN
  RETURN (
    SELECT array_agg(e.owner)
    FROM (SELECT unnest(_owners), unnest(_max_records), unnest(_max_bytes))
      e (owner, max_records, max_bytes)
    WHERE (SELECT u.records > e.max_records OR u.bytes > e.max_bytes
           FROM @schema@.ulda_usage u WHERE u.owner = e.owner));
END $ulda$;

-- Counts all usage afresh. An administrator calls it after changing records with SQL.
CREATE OR REPLACE PROCEDURE @schema@.ulda_recount()
LANGUAGE plpgsql AS $ulda$
BEGIN
  LOCK @schema@.ulda_resources IN SHARE ROW EXCLUSIVE MODE;
  DELETE FROM @schema@.ulda_usage;
  INSERT INTO @schema@.ulda_usage (owner, records, bytes)
  SELECT r.owner, count(*), sum(octet_length(r.payload))
  FROM @schema@.ulda_resources r WHERE r.owner IS NOT NULL GROUP BY r.owner;
END $ulda$;

-- This step's columns and tables, and how usage is counted. Routines keep it, and no trigger does:
-- a trigger would slow down records that have no owner, and could not lock the usage rows last and
-- in one order.

-- Running servers queue behind the wait for these tables, so it must end before they give up.
SET LOCAL lock_timeout = '3s';

-- A restore of the step before leaves our tables too. The routine shows that they are not the host's.
DO $ulda$
BEGIN
  PERFORM FROM pg_proc p JOIN pg_class c ON c.relnamespace = p.pronamespace
  WHERE c.oid = @schema@.ulda_table(NULL::@schema@.ulda_resources) AND p.proname = 'ulda_recount';
  IF FOUND THEN
    DROP TABLE IF EXISTS
      @schema@.ulda_usage, @schema@.ulda_imported_usage, @schema@.ulda_muted CASCADE;
  END IF;
END $ulda$;

-- The columns are null without an owner, which takes no space and rewrites no row. Indexes.java
-- indexes them.
ALTER TABLE @schema@.ulda_resources
  ADD owner text COLLATE "C",
  ADD written_millis bigint,
  ADD written_minute bigint,
  ADD owner_rank integer;

-- A row that fits a page stays whole. By default its payload would be cut into chunks from 2 kB on.
ALTER TABLE @schema@.ulda_resources SET (toast_tuple_target = 8160);

-- Running servers lock the members before the log, and so must this.
ALTER TABLE @schema@.ulda_members ADD unmutings bigint NOT NULL DEFAULT 0;

-- Which member needs no commit to which record. A crash empties it, which only logs more.
CREATE UNLOGGED TABLE @schema@.ulda_muted (id bigint, member bigint, PRIMARY KEY (id, member));

-- A notice is 'reassigned', of the ids, or 'revoked', of the name in data. It has no batches, so a
-- server of the step before passes over it.
ALTER TABLE @schema@.ulda_log ADD notice text;
CREATE INDEX ulda_log_reassignments ON @schema@.ulda_log (seq) WHERE notice = 'reassigned';

-- One row for each owner who has a record.
CREATE TABLE @schema@.ulda_usage (
  owner text COLLATE "C" PRIMARY KEY,
  records bigint NOT NULL,
  bytes bigint NOT NULL
);

-- What a running import will add to ulda_usage. No row of it is ever committed.
CREATE TABLE @schema@.ulda_imported_usage (LIKE @schema@.ulda_usage);
ALTER TABLE @schema@.ulda_imported_usage REPLICA IDENTITY FULL;

-- Whoever may write records needs the new tables too, also where the grants were made by hand.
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
    EXECUTE format('GRANT %s ON %s, %s, %s TO %s', _grant.privilege_type,
      pg_typeof(NULL::@schema@.ulda_usage), pg_typeof(NULL::@schema@.ulda_imported_usage),
      pg_typeof(NULL::@schema@.ulda_muted), _grant.grantee);
  END LOOP;
END $ulda$;

CREATE OR REPLACE FUNCTION @schema@.ulda_now_millis() RETURNS bigint
LANGUAGE sql AS $ulda$ SELECT floor(1000 * date_part('epoch', clock_timestamp()))::bigint $ulda$;

CREATE OR REPLACE FUNCTION @schema@.ulda_minute(_millis bigint) RETURNS bigint
LANGUAGE sql IMMUTABLE AS $ulda$ SELECT _millis / 60000 $ulda$;

-- A record's rank is the quarter of a second in which its owner got it, so an owner's new records
-- go to one page of the index. That the ranks begin again every 17 years does no harm.
CREATE OR REPLACE FUNCTION @schema@.ulda_rank(_millis bigint) RETURNS integer
LANGUAGE sql IMMUTABLE AS $ulda$ SELECT ((_millis >> 8) & 2147483647)::integer $ulda$;

-- The key of the index by owner: a hash of the name, then the rank. One integer is far cheaper to
-- index than the name. A record whose owner was set with SQL has no rank.
CREATE OR REPLACE FUNCTION @schema@.ulda_owner_key(_owner text, _rank integer) RETURNS bigint
LANGUAGE sql IMMUTABLE AS $ulda$
  SELECT (hashtextextended(_owner, 0) & -2147483648) | coalesce(_rank, 0)
$ulda$;

-- Adds to the usage of owners, each named once, and returns those who are then past a ceiling, or
-- null if there is none. A transaction calls this once, when it has all its other locks. The rows
-- are locked in the order of their names, so none deadlocks.
CREATE OR REPLACE FUNCTION @schema@.ulda_charge(
  _owners text[], _records bigint[], _bytes bigint[], _max_records bigint[], _max_bytes bigint[])
RETURNS text[] LANGUAGE plpgsql AS $ulda$
DECLARE
  _charged integer;
  _emptied text[];
  _over text[];
BEGIN
  -- Usually every owner has a row, keeps it and is below the ceilings. An UPDATE then costs a third
  -- less than the upsert. Otherwise it is undone, or the rows it skipped would be locked out of order.
  BEGIN
    UPDATE @schema@.ulda_usage u SET records = u.records + e.records, bytes = u.bytes + e.bytes
    FROM (SELECT unnest(_owners) COLLATE "C", unnest(_records), unnest(_bytes),
            unnest(_max_records), unnest(_max_bytes) ORDER BY 1)
      e (owner, records, bytes, max_records, max_bytes)
    WHERE u.owner = ANY (ARRAY[e.owner]) AND u.records + e.records > 0
      AND (u.records + e.records > e.max_records OR u.bytes + e.bytes > e.max_bytes) IS NOT TRUE;
    GET DIAGNOSTICS _charged = ROW_COUNT;
    IF _charged = cardinality(_owners) THEN
      RETURN NULL;
    END IF;
    RAISE no_data_found;
  EXCEPTION WHEN no_data_found THEN
  END;

  WITH counted AS (
    INSERT INTO @schema@.ulda_usage AS u (owner, records, bytes)
    SELECT unnest(_owners) COLLATE "C", unnest(_records), unnest(_bytes) ORDER BY 1
    ON CONFLICT (owner) DO UPDATE
    SET records = u.records + excluded.records, bytes = u.bytes + excluded.bytes
    RETURNING u.owner, u.records, u.bytes)
  SELECT array_agg(c.owner) FILTER (WHERE c.records = 0),
    -- Most owners are below every ceiling, and need no search for their own.
    array_agg(c.owner) FILTER (WHERE
      (c.records > (SELECT min(m) FROM unnest(_max_records) m)
        OR c.bytes > (SELECT min(m) FROM unnest(_max_bytes) m))
      AND (c.records > _max_records[array_position(_owners, c.owner)]
        OR c.bytes > _max_bytes[array_position(_owners, c.owner)]))
  INTO _emptied, _over FROM counted c;
  IF _emptied IS NOT NULL THEN
    DELETE FROM @schema@.ulda_usage u WHERE u.owner = ANY (_emptied);
  END IF;
  RETURN _over;
END $ulda$;

-- Charges owners, who may be named more than once, with no ceiling.
CREATE OR REPLACE FUNCTION @schema@.ulda_count(_owners text[], _records bigint[], _bytes bigint[])
RETURNS void LANGUAGE plpgsql AS $ulda$
BEGIN
  PERFORM @schema@.ulda_charge(array_agg(s.owner), array_agg(s.records), array_agg(s.bytes), NULL, NULL)
  FROM (SELECT e.owner, sum(e.records)::bigint, sum(e.bytes)::bigint
        FROM unnest(_owners, _records, _bytes) e (owner, records, bytes) GROUP BY e.owner)
    s (owner, records, bytes);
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

-- What OwnershipStorage asks for.

-- Listings

-- Returns whether a record belongs to _wanted and has at least the rank _least, in terms that the
-- index by owner can answer.
CREATE OR REPLACE FUNCTION @schema@.ulda_is_owned(_owner text, _rank integer, _wanted text, _least integer)
RETURNS boolean LANGUAGE sql IMMUTABLE AS $ulda$
  SELECT _owner = _wanted AND @schema@.ulda_owner_key(_owner, _rank)
    BETWEEN @schema@.ulda_owner_key(_wanted, _least) AND @schema@.ulda_owner_key(_wanted, 2147483647)
$ulda$;

CREATE OR REPLACE FUNCTION @schema@.ulda_read_usage(_owners text[], _may_wait boolean)
RETURNS SETOF @schema@.ulda_usage
LANGUAGE plpgsql STABLE
SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off SET lock_timeout = '5s'
AS $ulda$
BEGIN
  PERFORM @schema@.ulda_confirm_all(_may_wait);
  RETURN QUERY SELECT * FROM @schema@.ulda_usage u WHERE u.owner = ANY (_owners);
END $ulda$;

CREATE OR REPLACE FUNCTION @schema@.ulda_list_usage(_after text, _limit integer, _may_wait boolean)
RETURNS SETOF @schema@.ulda_usage
LANGUAGE plpgsql STABLE
SET enable_sort = off SET jit = off SET lock_timeout = '5s'
AS $ulda$
BEGIN
  PERFORM @schema@.ulda_confirm_all(_may_wait);
  RETURN QUERY
  SELECT * FROM @schema@.ulda_usage u WHERE u.owner > _after ORDER BY u.owner LIMIT _limit;
END $ulda$;

-- The index gives an owner's ranks in order, so only the ranks that the page reaches are sorted.
CREATE OR REPLACE FUNCTION @schema@.ulda_list_by_owner(
  _owner text, _after_rank bigint, _after_id bigint, _limit integer, _may_wait boolean)
RETURNS TABLE (
  id bigint, owner text, size integer, version bigint, written_millis bigint, rank integer, expires_millis bigint)
LANGUAGE plpgsql STABLE
SET enable_sort = off SET jit = off SET lock_timeout = '5s'
AS $ulda$
DECLARE
  _least integer := least(greatest(_after_rank, 0), 2147483647);
BEGIN
  PERFORM @schema@.ulda_confirm_all(_may_wait);
  IF _owner IS NULL THEN
    RETURN QUERY
    SELECT r.id, r.owner, octet_length(r.payload), r.version, r.written_millis, 0, r.expires_millis
    FROM @schema@.ulda_resources r WHERE r.owner IS NULL AND r.id > _after_id
      AND @schema@.ulda_is_live(r.expires_millis, @schema@.ulda_statement_millis())
    ORDER BY r.id LIMIT _limit;
  ELSE
    RETURN QUERY
    SELECT r.id, r.owner, octet_length(r.payload), r.version, r.written_millis, coalesce(r.owner_rank, 0),
      r.expires_millis
    FROM @schema@.ulda_resources r
    WHERE @schema@.ulda_is_owned(r.owner, r.owner_rank, _owner, _least)
      AND (coalesce(r.owner_rank, 0), r.id) > (_after_rank, _after_id)
      AND @schema@.ulda_is_live(r.expires_millis, @schema@.ulda_statement_millis())
    ORDER BY @schema@.ulda_owner_key(r.owner, r.owner_rank), r.id LIMIT _limit;
  END IF;
END $ulda$;

-- The index gives the minutes in order, so only the minutes that the page reaches are sorted.
CREATE OR REPLACE FUNCTION @schema@.ulda_list_by_last_write(
  _after_millis bigint, _after_id bigint, _limit integer, _may_wait boolean)
RETURNS TABLE (
  id bigint, owner text, size integer, version bigint, written_millis bigint, rank integer, expires_millis bigint)
LANGUAGE plpgsql STABLE
SET enable_sort = off SET jit = off SET lock_timeout = '5s'
AS $ulda$
BEGIN
  PERFORM @schema@.ulda_confirm_all(_may_wait);
  RETURN QUERY
  SELECT r.id, r.owner, octet_length(r.payload), r.version, r.written_millis, 0, r.expires_millis
  FROM @schema@.ulda_resources r
  WHERE r.written_minute >= @schema@.ulda_minute(_after_millis)
    AND (r.written_millis, r.id) > (_after_millis, _after_id)
    AND @schema@.ulda_is_live(r.expires_millis, @schema@.ulda_statement_millis())
  ORDER BY r.written_minute, r.written_millis, r.id LIMIT _limit;
END $ulda$;

-- Notices. They are rare, so they are logged without asking whether anybody will read them.

CREATE OR REPLACE PROCEDURE @schema@.ulda_assign(
  _call bigint, _lock_timeout text, _ids bigint[], _owner text, INOUT _changed bigint[])
LANGUAGE plpgsql AS $ulda$
DECLARE
  _now bigint := @schema@.ulda_now_millis();
  _old record;
BEGIN
  CALL @schema@.ulda_begin(_lock_timeout, @schema@.ulda_durable());
  PERFORM pg_advisory_xact_lock_shared(_call);
  SELECT coalesce(array_agg(l.id), '{}') AS ids, coalesce(sum(l.size), 0) AS bytes,
    array_agg(l.version) AS versions, array_agg(l.owner) AS owners, array_agg(l.size::bigint) AS sizes,
    array_agg(l.owner) FILTER (WHERE l.owner IS NOT NULL) AS losers,
    array_agg(-1::bigint) FILTER (WHERE l.owner IS NOT NULL) AS lost_records,
    array_agg(-l.size::bigint) FILTER (WHERE l.owner IS NOT NULL) AS lost_bytes
  INTO _old
  FROM (SELECT r.id, r.version, r.owner, octet_length(r.payload) AS size FROM @schema@.ulda_resources r
        WHERE r.id = ANY (_ids) AND r.owner IS DISTINCT FROM _owner
          AND @schema@.ulda_is_live(r.expires_millis, _now)
        ORDER BY r.id FOR NO KEY UPDATE) l;
  _changed := _old.ids;
  IF _changed = '{}' THEN
    -- The commit that left nothing to do may not have reached the replica yet.
    PERFORM @schema@.ulda_confirm_all(true);
    RETURN;
  END IF;
  PERFORM @schema@.ulda_keep_unread(_changed);
  UPDATE @schema@.ulda_resources r
  SET owner = _owner, owner_rank = @schema@.ulda_rank(_now),
    written_millis = _now, written_minute = @schema@.ulda_minute(_now)
  WHERE r.id = ANY (_changed);
  INSERT INTO @schema@.ulda_log (notice, ids) VALUES ('reassigned', _changed);
  PERFORM @schema@.ulda_journal_commit(
    'assign', _changed, _old.versions, _old.owners, NULL, NULL, _old.sizes, _owner);
  PERFORM @schema@.ulda_count(
    array_append(_old.losers, _owner),
    array_append(_old.lost_records, cardinality(_changed)::bigint),
    array_append(_old.lost_bytes, _old.bytes));
END $ulda$;

CREATE OR REPLACE PROCEDURE @schema@.ulda_revoke(_call bigint, _lock_timeout text, _name bytea)
LANGUAGE plpgsql AS $ulda$
BEGIN
  CALL @schema@.ulda_begin(_lock_timeout, @schema@.ulda_durable());
  PERFORM pg_advisory_xact_lock_shared(_call);
  UPDATE @schema@.ulda_schema SET revoked_at = clock_timestamp();
  INSERT INTO @schema@.ulda_log (notice, name) VALUES ('revoked', _name);
END $ulda$;

-- Export and import. Each is one transaction of many calls.

-- Opens the cursor ulda_export, and returns whether the replica has to confirm its snapshot. A
-- payload of more than _max_bytes is left out.
CREATE OR REPLACE FUNCTION @schema@.ulda_open_export(_owner text, _max_bytes integer) RETURNS boolean
LANGUAGE plpgsql
SET cursor_tuple_fraction = 1 SET jit = off SET plan_cache_mode = force_custom_plan
SET lock_timeout = '5s'
AS $ulda$
DECLARE
  _cursor refcursor := 'ulda_export';
  _now bigint := @schema@.ulda_statement_millis();
BEGIN
  IF pg_is_in_recovery() THEN
    RAISE read_only_sql_transaction USING MESSAGE = 'this host is a standby';
  END IF;
  OPEN _cursor NO SCROLL FOR
  SELECT r.id, r.version, r.witness, octet_length(r.payload),
    CASE WHEN octet_length(r.payload) <= _max_bytes THEN r.payload END, r.owner, r.written_millis,
    r.expires_millis
  FROM @schema@.ulda_resources r
  WHERE (_owner IS NULL OR @schema@.ulda_is_owned(r.owner, r.owner_rank, _owner, 0))
    AND @schema@.ulda_is_live(r.expires_millis, _now);
  RETURN @schema@.ulda_must_confirm();
END $ulda$;

-- Adds records. Their usage is only noted, because locking it now would stop these owners' writes
-- until the import ends.
CREATE OR REPLACE PROCEDURE @schema@.ulda_import(
  _lock_timeout text, _ids bigint[], _versions bigint[], _owners text[], _written_millis bigint[],
  _ends bigint[], _starts integer[], _witness_sizes integer[], _payload_sizes integer[], _data bytea)
LANGUAGE plpgsql AS $ulda$
DECLARE
  _rank integer := @schema@.ulda_rank(@schema@.ulda_now_millis());
BEGIN
  PERFORM set_config('lock_timeout', _lock_timeout, true);
  INSERT INTO @schema@.ulda_resources
    (id, version, witness, payload, owner, written_millis, written_minute, owner_rank,
      expires_millis, expiry_check)
  SELECT e.id, e.version, substr(_data, e.start + 1, e.witness_size),
    substr(_data, e.start + 1 + e.witness_size, e.payload_size),
    e.owner, e.millis, @schema@.ulda_minute(e.millis), CASE WHEN e.owner IS NOT NULL THEN _rank END,
    e.ends, e.ends
  FROM (SELECT unnest(_ids), unnest(_versions), unnest(_owners), unnest(_written_millis), unnest(_ends),
          unnest(_starts), unnest(_witness_sizes), unnest(_payload_sizes))
    e (id, version, owner, millis, ends, start, witness_size, payload_size);
  PERFORM @schema@.ulda_journal_commit('import', _ids, _versions, _owners, NULL, _payload_sizes, NULL);
  INSERT INTO @schema@.ulda_imported_usage (owner, records, bytes)
  SELECT e.owner, count(*), sum(e.size) FROM unnest(_owners, _payload_sizes) e (owner, size)
  WHERE e.owner IS NOT NULL GROUP BY e.owner;
END $ulda$;

-- Returns the transactions in the log that deleted a record which exists again, as it does in the
-- transaction that imports it.
CREATE OR REPLACE FUNCTION @schema@.ulda_undone_deletions() RETURNS bigint[]
LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $ulda$
BEGIN
  RETURN ARRAY(
    SELECT l.xid::text::bigint FROM @schema@.ulda_log l
    WHERE -1 = ANY (l.payload_sizes) AND EXISTS (
      SELECT FROM unnest(l.ids, l.payload_sizes) e (id, size)
      JOIN @schema@.ulda_resources r ON r.id = ANY (ARRAY[e.id]) WHERE e.size = -1));
END $ulda$;

-- Returns the members that may still tell their watchers of one of these transactions.
CREATE OR REPLACE FUNCTION @schema@.ulda_members_before(_xids bigint[]) RETURNS SETOF bigint
LANGUAGE plpgsql AS $ulda$
BEGIN
  RETURN QUERY
  SELECT m.id FROM @schema@.ulda_members m
  WHERE m.watching AND @schema@.ulda_holds_lease(m.beats, m.expires_at, 0) AND EXISTS (
    SELECT FROM unnest(_xids::text[]::xid8[]) x WHERE NOT pg_visible_in_snapshot(x, m.finished));
END $ulda$;

-- Charges the imported records. The import can commit only after this, so only this takes the lock
-- by which an abandoned write is found.
CREATE OR REPLACE PROCEDURE @schema@.ulda_end_import(_call bigint, _lock_timeout text)
LANGUAGE plpgsql AS $ulda$
DECLARE
  _sum record;
BEGIN
  PERFORM @schema@.ulda_configure(_lock_timeout, @schema@.ulda_durable());
  PERFORM pg_advisory_xact_lock_shared(_call);
  WITH noted AS (DELETE FROM @schema@.ulda_imported_usage RETURNING *)
  SELECT array_agg(s.owner) AS owners, array_agg(s.records) AS records, array_agg(s.bytes) AS bytes
  INTO _sum
  FROM (SELECT n.owner, sum(n.records)::bigint, sum(n.bytes)::bigint FROM noted n GROUP BY n.owner)
    s (owner, records, bytes);
  PERFORM @schema@.ulda_charge(_sum.owners, _sum.records, _sum.bytes, NULL, NULL);
END $ulda$;

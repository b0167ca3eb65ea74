-- A pg_dump of schema version 2, with an unread notice for a server that died. Every later
-- version must open it whole, so it is never edited.

SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

CREATE PROCEDURE stored_format.ulda_acknowledge(IN _member bigint, IN _seqs bigint[])
    LANGUAGE plpgsql
    AS $$
BEGIN
  CALL stored_format.ulda_begin('5s', 'off');
  DELETE FROM stored_format.ulda_inbox i WHERE i.member = _member AND i.seq = ANY (_seqs);
END $$;

CREATE FUNCTION stored_format.ulda_announce(_readers bigint[], _notice text, _batch_sizes integer[], _ids bigint[], _versions bigint[], _witness_sizes integer[], _payload_sizes integer[], _data bytea) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
  WITH logged AS (
    INSERT INTO stored_format.ulda_log
      (notice, batch_sizes, ids, versions, witness_sizes, payload_sizes, data)
    SELECT _notice, _batch_sizes, _ids, _versions, _witness_sizes, _payload_sizes, _data
    WHERE _readers <> '{}'
    RETURNING seq)
  INSERT INTO stored_format.ulda_inbox (member, seq, bytes, logged_at)
  SELECT unnest(_readers), logged.seq, octet_length(_data) + 64::bigint * cardinality(_ids),
    clock_timestamp()
  FROM logged;
END $$;

CREATE FUNCTION stored_format.ulda_announce_commit(_readers bigint[], _batch_sizes integer[], _ids bigint[], _versions bigint[], _starts integer[], _witness_sizes integer[], _payload_sizes integer[], _data bytea) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
  _ignored text;
  _muted bigint[];
BEGIN
  -- An unmuting waits for these locks, and so for this commit. One that came first is skipped.
  _muted := ARRAY(
    SELECT u.id FROM stored_format.ulda_muted u WHERE u.id = ANY (_ids) AND u.member = ANY (_readers)
    FOR KEY SHARE SKIP LOCKED);
  IF cardinality(_muted) = cardinality(_ids)::bigint * cardinality(_readers) THEN
    RETURN;
  END IF;
  IF cardinality(_readers) > 1 THEN
    _muted := ARRAY(SELECT id FROM unnest(_muted) id GROUP BY id HAVING count(*) = cardinality(_readers));
  END IF;
  IF _muted <> '{}' THEN
    SELECT array_agg(CASE WHEN e.muted THEN 0 ELSE e.witness_size END),
      array_agg(CASE WHEN e.muted THEN -2 ELSE e.payload_size END),
      string_agg(substr(_data, e.start + 1, e.witness_size + greatest(e.payload_size, 0)), '')
        FILTER (WHERE NOT e.muted)
    INTO _witness_sizes, _payload_sizes, _data
    FROM (SELECT x.id IN (SELECT unnest(_muted)) AS muted, x.*
          FROM unnest(_ids, _starts, _witness_sizes, _payload_sizes)
            x (id, start, witness_size, payload_size)) e;
  END IF;
  _ignored := stored_format.ulda_announce(
    _readers, NULL, _batch_sizes, _ids, _versions, _witness_sizes, _payload_sizes, _data);
END $$;

CREATE PROCEDURE stored_format.ulda_apply(IN _call bigint, IN _lock_timeout text, IN _server bigint, IN _epoch bigint, IN _batch_sizes integer[], IN _ids bigint[], IN _versions bigint[], IN _expected bytea[], IN _starts integer[], IN _witness_sizes integer[], IN _payload_sizes integer[], IN _data bytea, INOUT _stale bigint[])
    LANGUAGE plpgsql
    AS $$
DECLARE
  _old record;
  _over_quota text[];
  _reassigned bigint[];
BEGIN
  CALL stored_format.ulda_begin(_lock_timeout, stored_format.ulda_durable());
  PERFORM pg_advisory_xact_lock_shared(_call);
  PERFORM FROM stored_format.ulda_resources r WHERE r.id = ANY (_ids) ORDER BY r.id FOR NO KEY UPDATE;
  WITH entries AS (
    SELECT e.n, e.size, r.owner, octet_length(r.payload)::bigint AS old_size
    FROM unnest(_ids, _payload_sizes) WITH ORDINALITY e (id, size, n)
    LEFT JOIN stored_format.ulda_resources r ON r.id = ANY (ARRAY[e.id])),
  charges (owner, records, bytes) AS (
    SELECT e.owner, sum(least(e.size, 0)), sum(greatest(e.size, 0) - e.old_size)::bigint
    FROM entries e WHERE e.owner IS NOT NULL AND e.size <> e.old_size GROUP BY e.owner)
  SELECT (SELECT array_agg(e.owner ORDER BY e.n) FROM entries e HAVING count(e.owner) > 0) AS owners,
    ARRAY(SELECT e.old_size FROM entries e ORDER BY e.n) AS sizes,
    array_agg(c.owner) AS charged, array_agg(c.records) AS records, array_agg(c.bytes) AS bytes
  INTO _old FROM charges c;
  CALL stored_format.ulda_replace(
    _over_quota, _stale, _reassigned, _call, _lock_timeout, _server, _epoch, _batch_sizes,
    _ids, _versions, _expected, _old.sizes, _starts, _witness_sizes, _payload_sizes, _data,
    _old.owners, _old.charged, _old.records, _old.bytes);
END $$;

CREATE PROCEDURE stored_format.ulda_assign(IN _call bigint, IN _lock_timeout text, IN _ids bigint[], IN _owner text, INOUT _changed bigint[])
    LANGUAGE plpgsql
    AS $$
DECLARE
  _now bigint := stored_format.ulda_now_millis();
  _old record;
BEGIN
  CALL stored_format.ulda_begin(_lock_timeout, stored_format.ulda_durable());
  PERFORM pg_advisory_xact_lock_shared(_call);
  SELECT coalesce(array_agg(l.id), '{}') AS ids, coalesce(sum(l.size), 0) AS bytes,
    array_agg(l.owner) FILTER (WHERE l.owner IS NOT NULL) AS losers,
    array_agg(-1::bigint) FILTER (WHERE l.owner IS NOT NULL) AS lost_records,
    array_agg(-l.size::bigint) FILTER (WHERE l.owner IS NOT NULL) AS lost_bytes
  INTO _old
  FROM (SELECT r.id, r.owner, octet_length(r.payload) AS size FROM stored_format.ulda_resources r
        WHERE r.id = ANY (_ids) AND r.owner IS DISTINCT FROM _owner
        ORDER BY r.id FOR NO KEY UPDATE) l;
  _changed := _old.ids;
  IF _changed = '{}' THEN
    -- That nothing is left to do may rest on a commit that the replica lacks.
    PERFORM stored_format.ulda_confirm_all(true);
    RETURN;
  END IF;
  UPDATE stored_format.ulda_resources r
  SET owner = _owner, owner_rank = stored_format.ulda_rank(_now),
    written_millis = _now, written_minute = stored_format.ulda_minute(_now)
  WHERE r.id = ANY (_changed);
  PERFORM stored_format.ulda_announce(
    stored_format.ulda_readers(0, 0), 'reassigned', '{}', _changed, '{}', '{}', '{}', '');
  PERFORM stored_format.ulda_count(
    array_append(_old.losers, _owner),
    array_append(_old.lost_records, cardinality(_changed)::bigint),
    array_append(_old.lost_bytes, _old.bytes));
END $$;

CREATE PROCEDURE stored_format.ulda_begin(IN _lock_timeout text, IN _synchronous_commit text)
    LANGUAGE plpgsql
    AS $$
BEGIN
  IF current_setting('transaction_isolation') <> 'read committed' THEN
    COMMIT;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
  END IF;
  PERFORM stored_format.ulda_configure(_lock_timeout, _synchronous_commit);
END $$;

CREATE FUNCTION stored_format.ulda_charge(_owners text[], _records bigint[], _bytes bigint[], _max_records bigint[], _max_bytes bigint[]) RETURNS text[]
    LANGUAGE plpgsql
    AS $$
DECLARE
  _charged integer;
  _emptied text[];
  _over text[];
BEGIN
  -- Usually every owner has a row, keeps it and is below the ceilings. An UPDATE then costs a third
  -- less than the upsert. Otherwise it is undone, or the rows it skipped would be locked out of order.
  BEGIN
    UPDATE stored_format.ulda_usage u SET records = u.records + e.records, bytes = u.bytes + e.bytes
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
    INSERT INTO stored_format.ulda_usage AS u (owner, records, bytes)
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
    DELETE FROM stored_format.ulda_usage u WHERE u.owner = ANY (_emptied);
  END IF;
  RETURN _over;
END $$;

CREATE FUNCTION stored_format.ulda_commit_durably() RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
  PERFORM stored_format.ulda_configure('5s', stored_format.ulda_durable());
  PERFORM FROM stored_format.ulda_schema FOR KEY SHARE;
END $$;

CREATE FUNCTION stored_format.ulda_configure(_lock_timeout text, _synchronous_commit text) RETURNS text
    LANGUAGE sql
    AS $$
  SELECT set_config('enable_seqscan', 'off', true)
    || set_config('enable_bitmapscan', 'off', true)
    || set_config('jit', 'off', true)
    || set_config('plan_cache_mode', 'force_generic_plan', true)
    || set_config('client_min_messages', 'warning', true)
    || set_config('lock_timeout', _lock_timeout, true)
    || set_config('synchronous_commit', _synchronous_commit, true)
$$;

CREATE FUNCTION stored_format.ulda_confirm(_writers xid[], _replicated text, _may_wait boolean) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
  _known pg_snapshot := _replicated;
  _next bigint := pg_snapshot_xmax(pg_current_snapshot())::text;
BEGIN
  -- A pooler or a host's DataSource may lead to a standby, which can lack acknowledged writes.
  IF pg_is_in_recovery() THEN
    RAISE read_only_sql_transaction USING MESSAGE = 'this host is a standby';
  END IF;
  -- A row holds the low 32 bits of its writer, who came before _next.
  IF pg_snapshot_xmax(_known)::text::bigint <= _next AND NOT EXISTS (
    SELECT FROM unnest(_writers) w
    WHERE w IS NULL OR NOT pg_visible_in_snapshot(
      (_next - ((_next - w::text::bigint) & 4294967295))::text::xid8, _known))
  THEN
    RETURN;
  END IF;
  IF NOT _may_wait THEN
    RAISE SQLSTATE 'UL001' USING MESSAGE = 'the synchronous replica may lack what was read';
  END IF;
  PERFORM stored_format.ulda_commit_durably();
END $$;

CREATE FUNCTION stored_format.ulda_confirm_all(_may_wait boolean) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
  IF stored_format.ulda_must_confirm() THEN
    PERFORM stored_format.ulda_confirm('{NULL}', NULL, _may_wait);
  END IF;
END $$;

CREATE FUNCTION stored_format.ulda_count(_owners text[], _records bigint[], _bytes bigint[]) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
  PERFORM stored_format.ulda_charge(array_agg(s.owner), array_agg(s.records), array_agg(s.bytes), NULL, NULL)
  FROM (SELECT e.owner, sum(e.records)::bigint, sum(e.bytes)::bigint
        FROM unnest(_owners, _records, _bytes) e (owner, records, bytes) GROUP BY e.owner)
    s (owner, records, bytes);
END $$;

CREATE PROCEDURE stored_format.ulda_create(IN _call bigint, IN _lock_timeout text, IN _ids bigint[], IN _starts integer[], IN _witness_sizes integer[], IN _payload_sizes integer[], IN _data bytea)
    LANGUAGE plpgsql
    AS $$
DECLARE
  _ignored text;
BEGIN
  _ignored := stored_format.ulda_configure(_lock_timeout, stored_format.ulda_durable());
  _ignored := pg_advisory_xact_lock_shared(_call);
  INSERT INTO stored_format.ulda_resources (id, version, witness, payload)
  SELECT e.id, 0, substr(_data, e.start + 1, e.witness_size),
    substr(_data, e.start + 1 + e.witness_size, e.payload_size)
  FROM (SELECT unnest(_ids), unnest(_starts), unnest(_witness_sizes), unnest(_payload_sizes))
    e (id, start, witness_size, payload_size);
END $$;

CREATE FUNCTION stored_format.ulda_durable() RETURNS text
    LANGUAGE sql STABLE
    AS $$
  SELECT replace(current_setting('synchronous_commit'), 'off', 'on')
$$;

CREATE PROCEDURE stored_format.ulda_end_import(IN _call bigint, IN _lock_timeout text)
    LANGUAGE plpgsql
    AS $$
DECLARE
  _sum record;
BEGIN
  PERFORM stored_format.ulda_configure(_lock_timeout, stored_format.ulda_durable());
  PERFORM pg_advisory_xact_lock_shared(_call);
  WITH noted AS (DELETE FROM stored_format.ulda_imported_usage RETURNING *)
  SELECT array_agg(s.owner) AS owners, array_agg(s.records) AS records, array_agg(s.bytes) AS bytes
  INTO _sum
  FROM (SELECT n.owner, sum(n.records)::bigint, sum(n.bytes)::bigint FROM noted n GROUP BY n.owner)
    s (owner, records, bytes);
  PERFORM stored_format.ulda_charge(_sum.owners, _sum.records, _sum.bytes, NULL, NULL);
END $$;

CREATE PROCEDURE stored_format.ulda_fence(IN _server bigint, IN _epoch bigint)
    LANGUAGE plpgsql
    AS $$
BEGIN
  CALL stored_format.ulda_begin('5s', 'local');
  UPDATE stored_format.ulda_members m SET epoch = _epoch WHERE m.server = _server AND m.epoch < _epoch;
END $$;

CREATE FUNCTION stored_format.ulda_history() RETURNS text
    LANGUAGE plpgsql STABLE
    AS $$
DECLARE
  _resources oid := stored_format.ulda_table(NULL::stored_format.ulda_resources);
BEGIN
  RETURN _resources || ' ' || left(pg_walfile_name(pg_current_wal_lsn()), 8);
EXCEPTION WHEN OTHERS THEN
  RETURN _resources || ' ' || extract(epoch FROM pg_postmaster_start_time());
END $$;

CREATE PROCEDURE stored_format.ulda_import(IN _lock_timeout text, IN _ids bigint[], IN _versions bigint[], IN _owners text[], IN _written_millis bigint[], IN _starts integer[], IN _witness_sizes integer[], IN _payload_sizes integer[], IN _data bytea)
    LANGUAGE plpgsql
    AS $$
DECLARE
  _rank integer := stored_format.ulda_rank(stored_format.ulda_now_millis());
BEGIN
  PERFORM set_config('lock_timeout', _lock_timeout, true);
  INSERT INTO stored_format.ulda_resources
    (id, version, witness, payload, owner, written_millis, written_minute, owner_rank)
  SELECT e.id, e.version, substr(_data, e.start + 1, e.witness_size),
    substr(_data, e.start + 1 + e.witness_size, e.payload_size),
    e.owner, e.millis, stored_format.ulda_minute(e.millis), CASE WHEN e.owner IS NOT NULL THEN _rank END
  FROM (SELECT unnest(_ids), unnest(_versions), unnest(_owners), unnest(_written_millis),
          unnest(_starts), unnest(_witness_sizes), unnest(_payload_sizes))
    e (id, version, owner, millis, start, witness_size, payload_size);
  INSERT INTO stored_format.ulda_imported_usage (owner, records, bytes)
  SELECT e.owner, count(*), sum(e.size) FROM unnest(_owners, _payload_sizes) e (owner, size)
  WHERE e.owner IS NOT NULL GROUP BY e.owner;
END $$;

CREATE PROCEDURE stored_format.ulda_insert(INOUT _over_quota text[], IN _call bigint, IN _lock_timeout text, IN _ids bigint[], IN _starts integer[], IN _witness_sizes integer[], IN _payload_sizes integer[], IN _data bytea, IN _owners text[] DEFAULT NULL::text[], IN _charged text[] DEFAULT NULL::text[], IN _records bigint[] DEFAULT NULL::bigint[], IN _bytes bigint[] DEFAULT NULL::bigint[], IN _max_records bigint[] DEFAULT NULL::bigint[], IN _max_bytes bigint[] DEFAULT NULL::bigint[])
    LANGUAGE plpgsql
    AS $$
DECLARE
  _ignored text;
  _now bigint := stored_format.ulda_now_millis();
BEGIN
  -- The CALL would slow a lone write down, so it is made only where needed.
  IF current_setting('transaction_isolation') <> 'read committed' THEN
    CALL stored_format.ulda_begin(_lock_timeout, stored_format.ulda_durable());
  END IF;
  _ignored := stored_format.ulda_configure(_lock_timeout, stored_format.ulda_durable());
  _ignored := pg_advisory_xact_lock_shared(_call);

  INSERT INTO stored_format.ulda_resources
    (id, version, witness, payload, owner, written_millis, written_minute, owner_rank)
  SELECT e.id, 0, substr(_data, e.start + 1, e.witness_size),
    substr(_data, e.start + 1 + e.witness_size, e.payload_size), e.owner,
    CASE WHEN e.owner IS NOT NULL THEN _now END,
    CASE WHEN e.owner IS NOT NULL THEN stored_format.ulda_minute(_now) END,
    CASE WHEN e.owner IS NOT NULL THEN stored_format.ulda_rank(_now) END
  FROM (SELECT unnest(_ids), unnest(_owners),
          unnest(_starts), unnest(_witness_sizes), unnest(_payload_sizes))
    e (id, owner, start, witness_size, payload_size);

  IF _charged IS NOT NULL THEN
    _over_quota := stored_format.ulda_charge(_charged, _records, _bytes, _max_records, _max_bytes);
    IF _over_quota IS NOT NULL THEN
      ROLLBACK;
    END IF;
  END IF;
END $$;

CREATE FUNCTION stored_format.ulda_is_owned(_owner text, _rank integer, _wanted text, _least integer) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    AS $$
  SELECT _owner = _wanted AND stored_format.ulda_owner_key(_owner, _rank)
    BETWEEN stored_format.ulda_owner_key(_wanted, _least) AND stored_format.ulda_owner_key(_wanted, 2147483647)
$$;

CREATE PROCEDURE stored_format.ulda_join(IN _member bigint, IN _server bigint, IN _epoch bigint, IN _patience_millis bigint)
    LANGUAGE plpgsql
    AS $$
DECLARE
  _seq bigint;
BEGIN
  CALL stored_format.ulda_begin('5s', 'local');
  -- A copy made by logical replication has the floor, but its sequence starts again.
  IF (SELECT log_mark > 0 FROM stored_format.ulda_schema) THEN
    INSERT INTO stored_format.ulda_log (batch_sizes, ids, versions, witness_sizes, payload_sizes, data)
    VALUES ('{}', '{}', '{}', '{}', '{}', '') RETURNING seq INTO _seq;
    DELETE FROM stored_format.ulda_log WHERE seq = _seq;
    UPDATE stored_format.ulda_schema SET log_floor = 0, log_mark = 0
    WHERE _seq < log_floor;
  END IF;
  INSERT INTO stored_format.ulda_members (id, server, epoch, beats, renewed_at, patience)
  VALUES (_member, _server, _epoch, 0, clock_timestamp(), _patience_millis * interval '1 ms');
END $$;

CREATE FUNCTION stored_format.ulda_list_by_last_write(_after_millis bigint, _after_id bigint, _limit integer, _may_wait boolean) RETURNS TABLE(id bigint, owner text, size integer, version bigint, written_millis bigint, rank integer)
    LANGUAGE plpgsql STABLE
    SET enable_sort TO 'off'
    SET jit TO 'off'
    SET lock_timeout TO '5s'
    AS $$
BEGIN
  PERFORM stored_format.ulda_confirm_all(_may_wait);
  RETURN QUERY
  SELECT r.id, r.owner, octet_length(r.payload), r.version, r.written_millis, 0
  FROM stored_format.ulda_resources r
  WHERE r.written_minute >= stored_format.ulda_minute(_after_millis)
    AND (r.written_millis, r.id) > (_after_millis, _after_id)
  ORDER BY r.written_minute, r.written_millis, r.id LIMIT _limit;
END $$;

CREATE FUNCTION stored_format.ulda_list_by_owner(_owner text, _after_rank bigint, _after_id bigint, _limit integer, _may_wait boolean) RETURNS TABLE(id bigint, owner text, size integer, version bigint, written_millis bigint, rank integer)
    LANGUAGE plpgsql STABLE
    SET enable_sort TO 'off'
    SET jit TO 'off'
    SET lock_timeout TO '5s'
    AS $$
DECLARE
  _least integer := least(greatest(_after_rank, 0), 2147483647);
BEGIN
  PERFORM stored_format.ulda_confirm_all(_may_wait);
  IF _owner IS NULL THEN
    RETURN QUERY
    SELECT r.id, r.owner, octet_length(r.payload), r.version, r.written_millis, 0
    FROM stored_format.ulda_resources r WHERE r.owner IS NULL AND r.id > _after_id
    ORDER BY r.id LIMIT _limit;
  ELSE
    RETURN QUERY
    SELECT r.id, r.owner, octet_length(r.payload), r.version, r.written_millis, coalesce(r.owner_rank, 0)
    FROM stored_format.ulda_resources r
    WHERE stored_format.ulda_is_owned(r.owner, r.owner_rank, _owner, _least)
      AND (coalesce(r.owner_rank, 0), r.id) > (_after_rank, _after_id)
    ORDER BY stored_format.ulda_owner_key(r.owner, r.owner_rank), r.id LIMIT _limit;
  END IF;
END $$;

SET default_tablespace = '';

SET default_table_access_method = heap;

CREATE TABLE stored_format.ulda_usage (
    owner text NOT NULL COLLATE pg_catalog."C",
    records bigint NOT NULL,
    bytes bigint NOT NULL
);

CREATE FUNCTION stored_format.ulda_list_usage(_after text, _limit integer, _may_wait boolean) RETURNS SETOF stored_format.ulda_usage
    LANGUAGE plpgsql STABLE
    SET enable_sort TO 'off'
    SET jit TO 'off'
    SET lock_timeout TO '5s'
    AS $$
BEGIN
  PERFORM stored_format.ulda_confirm_all(_may_wait);
  RETURN QUERY
  SELECT * FROM stored_format.ulda_usage u WHERE u.owner > _after ORDER BY u.owner LIMIT _limit;
END $$;

CREATE FUNCTION stored_format.ulda_log_pieces(_seqs bigint[], _starts integer[], _sizes integer[]) RETURNS SETOF bytea
    LANGUAGE plpgsql STABLE
    SET enable_seqscan TO 'off'
    SET jit TO 'off'
    SET work_mem TO '16MB'
    SET lock_timeout TO '5s'
    AS $$
BEGIN
  RETURN QUERY
  SELECT (SELECT substr(l.data, p.start + 1, p.size) FROM stored_format.ulda_log l WHERE l.seq = p.seq)
  FROM unnest(_seqs, _starts, _sizes) p (seq, start, size);
END $$;

CREATE FUNCTION stored_format.ulda_log_writers() RETURNS text[]
    LANGUAGE plpgsql
    AS $$
BEGIN
  RETURN ARRAY(
    SELECT l.virtualtransaction FROM pg_locks l
    WHERE l.relation = stored_format.ulda_table(NULL::stored_format.ulda_log)
      AND l.database = (SELECT oid FROM pg_database WHERE datname = current_database())
      AND l.mode = 'RowExclusiveLock' AND l.pid IS DISTINCT FROM pg_backend_pid());
END $$;

CREATE FUNCTION stored_format.ulda_minute(_millis bigint) RETURNS bigint
    LANGUAGE sql IMMUTABLE
    AS $$ SELECT _millis / 60000 $$;

CREATE FUNCTION stored_format.ulda_must_confirm() RETURNS boolean
    LANGUAGE sql
    AS $$
  SELECT current_setting('synchronous_standby_names') <> ''
    AND current_setting('synchronous_commit') <> 'local'
    OR pg_is_in_recovery()
$$;

CREATE PROCEDURE stored_format.ulda_mute(IN _member bigint, IN _unmutings bigint, IN _ids bigint[], INOUT _accepted boolean)
    LANGUAGE plpgsql
    AS $$
BEGIN
  CALL stored_format.ulda_begin('5s', 'off');
  PERFORM FROM stored_format.ulda_members m WHERE m.id = _member AND m.unmutings <= _unmutings FOR SHARE;
  _accepted := FOUND;
  IF _accepted THEN
    INSERT INTO stored_format.ulda_muted (id, member) SELECT unnest(_ids), _member ON CONFLICT DO NOTHING;
  END IF;
END $$;

CREATE FUNCTION stored_format.ulda_now_millis() RETURNS bigint
    LANGUAGE sql
    AS $$ SELECT floor(1000 * date_part('epoch', clock_timestamp()))::bigint $$;

CREATE FUNCTION stored_format.ulda_open_export(_owner text, _max_bytes integer) RETURNS boolean
    LANGUAGE plpgsql
    SET cursor_tuple_fraction TO '1'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_custom_plan'
    SET lock_timeout TO '5s'
    AS $$
DECLARE
  _cursor refcursor := 'ulda_export';
BEGIN
  IF pg_is_in_recovery() THEN
    RAISE read_only_sql_transaction USING MESSAGE = 'this host is a standby';
  END IF;
  OPEN _cursor NO SCROLL FOR
  SELECT r.id, r.version, r.witness, octet_length(r.payload),
    CASE WHEN octet_length(r.payload) <= _max_bytes THEN r.payload END, r.owner, r.written_millis
  FROM stored_format.ulda_resources r
  WHERE _owner IS NULL OR stored_format.ulda_is_owned(r.owner, r.owner_rank, _owner, 0);
  RETURN stored_format.ulda_must_confirm();
END $$;

CREATE FUNCTION stored_format.ulda_outsiders(_lock_space integer) RETURNS SETOF text
    LANGUAGE plpgsql
    AS $$
BEGIN
  RETURN QUERY
  SELECT l.virtualtransaction FROM pg_locks l
  WHERE l.database = (SELECT oid FROM pg_database WHERE datname = current_database())
  GROUP BY l.virtualtransaction
  HAVING NOT bool_or(l.locktype = 'advisory' AND l.objsubid = 1 AND l.classid::bigint = _lock_space)
    AND bool_or(l.mode NOT IN ('AccessShareLock', 'ShareUpdateExclusiveLock') AND l.relation IN (
      stored_format.ulda_table(NULL::stored_format.ulda_resources), stored_format.ulda_table(NULL::stored_format.ulda_usage)));
END $$;

CREATE FUNCTION stored_format.ulda_owner_key(_owner text, _rank integer) RETURNS bigint
    LANGUAGE sql IMMUTABLE
    AS $$
  SELECT (hashtextextended(_owner, 0) & -2147483648) | coalesce(_rank, 0)
$$;

CREATE FUNCTION stored_format.ulda_payload_pieces(_ids bigint[], _starts integer[], _sizes integer[]) RETURNS SETOF bytea
    LANGUAGE plpgsql STABLE
    SET enable_seqscan TO 'off'
    SET jit TO 'off'
    SET work_mem TO '16MB'
    SET lock_timeout TO '5s'
    AS $$
BEGIN
  RETURN QUERY
  SELECT (SELECT substr(r.payload, p.start + 1, p.size)
          FROM stored_format.ulda_resources r WHERE r.id = p.id)
  FROM unnest(_ids, _starts, _sizes) p (id, start, size);
END $$;

CREATE FUNCTION stored_format.ulda_poll(_member bigint, _beats bigint, _max_bytes bigint) RETURNS TABLE(alone boolean, more boolean, seq bigint, batch_sizes integer[], ids bigint[], versions bigint[], witness_sizes integer[], payload_sizes integer[])
    LANGUAGE plpgsql STABLE
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET lock_timeout TO '5s'
    AS $$
DECLARE
  _next record;
BEGIN
  SELECT count(*) = 1 INTO alone FROM stored_format.ulda_members m
  HAVING bool_or(m.id = _member AND m.beats >= _beats);
  IF NOT FOUND THEN
    RETURN;
  END IF;
  more := false;
  FOR _next IN
    SELECT i.seq, i.bytes FROM stored_format.ulda_inbox i WHERE i.member = _member ORDER BY i.seq
  LOOP
    _max_bytes := _max_bytes - _next.bytes;
    more := _max_bytes <= 0;
    SELECT l.seq, l.batch_sizes, l.ids, l.versions, l.witness_sizes, l.payload_sizes
    INTO STRICT seq, batch_sizes, ids, versions, witness_sizes, payload_sizes
    FROM stored_format.ulda_log l WHERE l.seq = _next.seq;
    RETURN NEXT;
    EXIT WHEN more;
  END LOOP;
  IF seq IS NULL THEN
    RETURN NEXT;
  END IF;
END $$;

CREATE FUNCTION stored_format.ulda_poll(_member bigint, _beats bigint, _max_bytes bigint, _history text, _replicated text, _may_wait boolean) RETURNS TABLE(alone boolean, more boolean, seq bigint, batch_sizes integer[], ids bigint[], versions bigint[], witness_sizes integer[], payload_sizes integer[], notice text, name bytea)
    LANGUAGE plpgsql STABLE
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET lock_timeout TO '5s'
    AS $$
DECLARE
  _next record;
  _writers xid[];
BEGIN
  SELECT count(*) = 1 INTO alone FROM stored_format.ulda_members m
  HAVING bool_or(m.id = _member AND m.beats >= _beats);
  IF NOT FOUND OR stored_format.ulda_history() <> _history THEN
    RETURN;
  END IF;
  more := false;
  FOR _next IN
    SELECT i.seq, i.bytes, i.xmin AS writer FROM stored_format.ulda_inbox i
    WHERE i.member = _member AND i.seq >= (SELECT s.log_floor FROM stored_format.ulda_schema s)
    ORDER BY i.seq
  LOOP
    _max_bytes := _max_bytes - _next.bytes;
    _writers := array_append(_writers, _next.writer);
    more := _max_bytes <= 0;
    SELECT l.seq, l.batch_sizes, l.ids, l.versions, l.witness_sizes, l.payload_sizes,
      l.notice, CASE WHEN l.notice IS NOT NULL THEN l.data END
    INTO STRICT seq, batch_sizes, ids, versions, witness_sizes, payload_sizes, notice, name
    FROM stored_format.ulda_log l WHERE l.seq = _next.seq;
    RETURN NEXT;
    EXIT WHEN more;
  END LOOP;
  IF seq IS NULL THEN
    RETURN NEXT;
  ELSIF stored_format.ulda_must_confirm() THEN
    PERFORM stored_format.ulda_confirm(_writers, _replicated, _may_wait);
  END IF;
END $$;

CREATE FUNCTION stored_format.ulda_probe(_lock_space integer, _prober integer) RETURNS text
    LANGUAGE plpgsql
    AS $$
BEGIN
  IF NOT pg_try_advisory_xact_lock(_lock_space, _prober) THEN
    RAISE SQLSTATE 'UL001' USING MESSAGE = 'the last probe still waits for the synchronous replica';
  END IF;
  PERFORM stored_format.ulda_commit_durably();
  RETURN pg_current_snapshot();
END $$;

CREATE FUNCTION stored_format.ulda_rank(_millis bigint) RETURNS integer
    LANGUAGE sql IMMUTABLE
    AS $$ SELECT ((_millis >> 8) & 2147483647)::integer $$;

CREATE FUNCTION stored_format.ulda_read(_ids bigint[], _max_bytes bigint) RETURNS TABLE(id bigint, version bigint, witness bytea, size integer, payload bytea)
    LANGUAGE plpgsql STABLE
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET lock_timeout TO '5s'
    AS $$
BEGIN
  RETURN QUERY
  SELECT r.id, r.version, r.witness, octet_length(r.payload),
    CASE WHEN sum(octet_length(r.payload)) OVER () <= _max_bytes THEN r.payload END
  FROM stored_format.ulda_resources r WHERE r.id = ANY (_ids);
END $$;

CREATE FUNCTION stored_format.ulda_read(_ids bigint[], _max_bytes bigint, _replicated text, _may_wait boolean) RETURNS TABLE(id bigint, version bigint, witness bytea, size integer, payload bytea, owner text)
    LANGUAGE plpgsql STABLE
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET lock_timeout TO '5s'
    AS $$
BEGIN
  IF stored_format.ulda_must_confirm() THEN
    PERFORM stored_format.ulda_confirm(stored_format.ulda_writers(_ids), _replicated, _may_wait);
  END IF;
  RETURN QUERY
  SELECT r.id, r.version, r.witness, octet_length(r.payload),
    CASE WHEN sum(octet_length(r.payload)) OVER () <= _max_bytes THEN r.payload END, r.owner
  FROM stored_format.ulda_resources r WHERE r.id = ANY (_ids);
END $$;

CREATE FUNCTION stored_format.ulda_read_usage(_owners text[], _may_wait boolean) RETURNS SETOF stored_format.ulda_usage
    LANGUAGE plpgsql STABLE
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET jit TO 'off'
    SET lock_timeout TO '5s'
    AS $$
BEGIN
  PERFORM stored_format.ulda_confirm_all(_may_wait);
  RETURN QUERY SELECT * FROM stored_format.ulda_usage u WHERE u.owner = ANY (_owners);
END $$;

CREATE FUNCTION stored_format.ulda_read_witnesses(_ids bigint[]) RETURNS TABLE(id bigint, version bigint, witness bytea)
    LANGUAGE plpgsql STABLE
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET lock_timeout TO '5s'
    AS $$
BEGIN
  RETURN QUERY
  SELECT r.id, r.version, r.witness FROM stored_format.ulda_resources r WHERE r.id = ANY (_ids);
END $$;

CREATE FUNCTION stored_format.ulda_read_witnesses(_ids bigint[], _replicated text, _may_wait boolean) RETURNS TABLE(id bigint, version bigint, witness bytea, size integer, owner text)
    LANGUAGE plpgsql STABLE
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET lock_timeout TO '5s'
    AS $$
BEGIN
  IF stored_format.ulda_must_confirm() THEN
    PERFORM stored_format.ulda_confirm(stored_format.ulda_writers(_ids), _replicated, _may_wait);
  END IF;
  RETURN QUERY
  SELECT r.id, r.version, r.witness, octet_length(r.payload), r.owner
  FROM stored_format.ulda_resources r WHERE r.id = ANY (_ids);
END $$;

CREATE FUNCTION stored_format.ulda_readers(_server bigint, _epoch bigint) RETURNS bigint[]
    LANGUAGE plpgsql
    AS $$
BEGIN
  RETURN ARRAY(SELECT m.id FROM stored_format.ulda_members m WHERE (m.server, m.epoch) <> (_server, _epoch));
END $$;

CREATE PROCEDURE stored_format.ulda_recount()
    LANGUAGE plpgsql
    AS $$
BEGIN
  LOCK stored_format.ulda_resources IN SHARE ROW EXCLUSIVE MODE;
  DELETE FROM stored_format.ulda_usage;
  INSERT INTO stored_format.ulda_usage (owner, records, bytes)
  SELECT r.owner, count(*), sum(octet_length(r.payload))
  FROM stored_format.ulda_resources r WHERE r.owner IS NOT NULL GROUP BY r.owner;
END $$;

CREATE PROCEDURE stored_format.ulda_renew(IN _member bigint, IN _epoch bigint, INOUT _beats bigint)
    LANGUAGE plpgsql
    AS $$
BEGIN
  CALL stored_format.ulda_begin('5s', 'local');
  UPDATE stored_format.ulda_members m
  SET beats = m.beats + 1, renewed_at = clock_timestamp(), epoch = greatest(m.epoch, _epoch)
  WHERE m.id = _member AND m.beats >= _beats
  RETURNING m.beats INTO _beats;
END $$;

CREATE PROCEDURE stored_format.ulda_replace(INOUT _over_quota text[], INOUT _stale bigint[], INOUT _reassigned bigint[], IN _call bigint, IN _lock_timeout text, IN _server bigint, IN _epoch bigint, IN _batch_sizes integer[], IN _ids bigint[], IN _versions bigint[], IN _expected bytea[], IN _old_sizes bigint[], IN _starts integer[], IN _witness_sizes integer[], IN _payload_sizes integer[], IN _data bytea, IN _owners text[] DEFAULT NULL::text[], IN _charged text[] DEFAULT NULL::text[], IN _records bigint[] DEFAULT NULL::bigint[], IN _bytes bigint[] DEFAULT NULL::bigint[], IN _max_records bigint[] DEFAULT NULL::bigint[], IN _max_bytes bigint[] DEFAULT NULL::bigint[])
    LANGUAGE plpgsql
    AS $$
DECLARE
  _ignored text;
  _applied integer;
  _now bigint := CASE WHEN _owners IS NOT NULL THEN stored_format.ulda_now_millis() END;
BEGIN
  IF current_setting('transaction_isolation') <> 'read committed' THEN
    CALL stored_format.ulda_begin(_lock_timeout, stored_format.ulda_durable());
  END IF;
  _ignored := stored_format.ulda_configure(_lock_timeout, stored_format.ulda_durable());
  _ignored := pg_advisory_xact_lock_shared(_call);

  IF cardinality(_ids) = 1 THEN
    UPDATE stored_format.ulda_resources r
    SET version = r.version + 1,
      witness = substr(_data, 1, _witness_sizes[1]),
      payload = substr(_data, 1 + _witness_sizes[1]),
      written_millis = _now, written_minute = stored_format.ulda_minute(_now)
    WHERE r.id = _ids[1] AND r.version = _versions[1] AND r.witness = _expected[1]
      AND r.owner IS NOT DISTINCT FROM _owners[1] AND octet_length(r.payload) = _old_sizes[1];
  ELSE
    -- Rows to be deleted are updated too, so that all locks are taken in the order of their IDs.
    -- "= ANY" cannot be hashed or merged: the only plan left looks each entry up in turn.
    UPDATE stored_format.ulda_resources r
    SET version = r.version + 1,
      witness = substr(_data, e.start + 1, e.witness_size),
      payload = substr(_data, e.start + 1 + e.witness_size, greatest(e.payload_size, 0)),
      written_millis = CASE WHEN r.owner IS NOT NULL THEN _now END,
      written_minute = CASE WHEN r.owner IS NOT NULL THEN stored_format.ulda_minute(_now) END
    FROM (SELECT unnest(_ids), unnest(_versions), unnest(_expected), unnest(_owners),
            unnest(_old_sizes), unnest(_starts), unnest(_witness_sizes), unnest(_payload_sizes)
          ORDER BY 1)
      e (id, version, expected, owner, old_size, start, witness_size, payload_size)
    WHERE r.id = ANY (ARRAY[e.id]) AND r.version = e.version AND r.witness = e.expected
      AND r.owner IS NOT DISTINCT FROM e.owner AND octet_length(r.payload) = e.old_size;
  END IF;
  GET DIAGNOSTICS _applied = ROW_COUNT;

  IF _applied < cardinality(_ids) THEN
    ROLLBACK;
    CALL stored_format.ulda_begin(_lock_timeout, 'off');
    _stale := ARRAY(
      SELECT e.id FROM unnest(_ids, _versions, _expected, _owners, _old_sizes)
        e (id, version, expected, owner, old_size)
      WHERE (SELECT r.version = e.version AND r.witness = e.expected
               AND r.owner IS NOT DISTINCT FROM e.owner AND octet_length(r.payload) = e.old_size
             FROM stored_format.ulda_resources r WHERE r.id = e.id) IS NOT TRUE);
    IF _stale = '{}' THEN
      RAISE serialization_failure USING MESSAGE = 'a row was skipped that is not stale';
    END IF;
    RETURN;
  END IF;

  IF -1 = ANY (_payload_sizes) THEN
    DELETE FROM stored_format.ulda_resources r WHERE r.id = ANY (ARRAY(
      SELECT e.id FROM unnest(_ids, _payload_sizes) e (id, size) WHERE e.size = -1));
  END IF;

  -- The row locks are held by now, so the log's numbers follow each record's versions.
  -- A server that is alone pays only for this look, which is quicker than listing the readers.
  PERFORM FROM stored_format.ulda_members m WHERE (m.server, m.epoch) <> (_server, _epoch);
  IF FOUND THEN
    _ignored := stored_format.ulda_announce_commit(stored_format.ulda_readers(_server, _epoch),
      _batch_sizes, _ids, _versions, _starts, _witness_sizes, _payload_sizes, _data);
  END IF;

  IF _owners IS NULL THEN
    RETURN;
  END IF;
  PERFORM FROM stored_format.ulda_log l WHERE l.notice = 'reassigned';
  IF FOUND THEN
    _reassigned := stored_format.ulda_unread_reassignments(_server, _ids);
  END IF;
  IF _charged IS NOT NULL THEN
    _over_quota := stored_format.ulda_charge(_charged, _records, _bytes, _max_records, _max_bytes);
    IF _over_quota IS NOT NULL THEN
      ROLLBACK;
    END IF;
  END IF;
END $$;

CREATE PROCEDURE stored_format.ulda_revoke(IN _call bigint, IN _lock_timeout text, IN _name bytea)
    LANGUAGE plpgsql
    AS $$
BEGIN
  CALL stored_format.ulda_begin(_lock_timeout, stored_format.ulda_durable());
  PERFORM pg_advisory_xact_lock_shared(_call);
  PERFORM stored_format.ulda_announce(
    stored_format.ulda_readers(0, 0), 'revoked', '{}', '{}', '{}', '{}', '{}', _name);
END $$;

CREATE PROCEDURE stored_format.ulda_revoke_default_grants()
    LANGUAGE plpgsql
    AS $$
DECLARE
  _resources oid := stored_format.ulda_table(NULL::stored_format.ulda_resources);
  _schema regnamespace := (SELECT relnamespace FROM pg_class WHERE oid = _resources);
  _grant record;
BEGIN
  IF NOT pg_has_role((SELECT relowner FROM pg_class WHERE oid = _resources), 'USAGE')
    OR (SELECT secured = _resources FROM stored_format.ulda_schema)
  THEN
    RETURN;
  END IF;
  CALL stored_format.ulda_begin('5s', stored_format.ulda_durable());
  UPDATE stored_format.ulda_schema SET secured = _resources WHERE secured IS DISTINCT FROM _resources;
  IF NOT FOUND THEN
    RETURN;
  END IF;
  FOR _grant IN
    SELECT DISTINCT ours.oid::regclass AS relation,
      coalesce(quote_ident(r.rolname), 'PUBLIC') AS grantee
    FROM pg_class ours
    JOIN pg_default_acl d ON d.defaclrole = ours.relowner AND d.defaclobjtype = ours.relkind
      AND d.defaclnamespace IN (0, _schema)
    CROSS JOIN aclexplode(d.defaclacl) a
    LEFT JOIN pg_roles r ON r.oid = a.grantee
    WHERE ours.relnamespace = _schema AND a.grantee <> ours.relowner
      AND ours.relname IN (
        'ulda_schema', 'ulda_resources', 'ulda_members', 'ulda_log', 'ulda_log_seq_seq', 'ulda_inbox',
        'ulda_usage', 'ulda_imported_usage', 'ulda_muted')
      AND (d.defaclnamespace = 0 OR _schema::text = 'public' OR r.oid IS NULL
        OR NOT r.rolcanlogin AND EXISTS (
          SELECT FROM pg_class c WHERE c.relnamespace = _schema AND NOT starts_with(c.relname, 'ulda_')))
  LOOP
    EXECUTE format('REVOKE ALL ON %s FROM %s CASCADE', _grant.relation, _grant.grantee);
  END LOOP;
END $$;

CREATE PROCEDURE stored_format.ulda_sweep(IN _lock_space integer, IN _leaver bigint)
    LANGUAGE plpgsql
    AS $$
DECLARE
  _floor bigint;
  _mark bigint;
  _writers text[];
  _settled boolean;
  _swept bigint;
BEGIN
  CALL stored_format.ulda_begin('5s', 'local');
  -- The tables' sizes change by the second, so no plan may count on one being small.
  SET LOCAL enable_nestloop = off;
  PERFORM pg_advisory_xact_lock(_lock_space, 1);
  SELECT log_floor, log_mark, log_writers INTO _floor, _mark, _writers FROM stored_format.ulda_schema;
  DELETE FROM stored_format.ulda_members m
  WHERE m.id = _leaver OR clock_timestamp() - m.patience > least(m.renewed_at, (
    SELECT min(i.logged_at) FROM stored_format.ulda_inbox i WHERE i.member = m.id AND i.seq >= _floor));
  IF FOUND THEN
    DELETE FROM stored_format.ulda_muted WHERE ctid = ANY (ARRAY(
      SELECT u.ctid FROM stored_format.ulda_muted u
      WHERE u.member NOT IN (SELECT m.id FROM stored_format.ulda_members m) FOR UPDATE SKIP LOCKED));
  END IF;
  IF (_mark = 0 OR _floor > _mark)
    AND NOT EXISTS (SELECT FROM stored_format.ulda_log l WHERE l.seq >= _floor)
  THEN
    RETURN;
  END IF;

  _settled := NOT _writers && stored_format.ulda_log_writers();
  DELETE FROM stored_format.ulda_inbox i
  WHERE i.seq >= _floor AND NOT EXISTS (SELECT FROM stored_format.ulda_members m WHERE m.id = i.member);
  WITH swept AS (
    DELETE FROM stored_format.ulda_log l
    WHERE l.seq >= _floor AND NOT EXISTS (
      SELECT FROM stored_format.ulda_inbox i WHERE i.seq >= _floor AND i.seq = l.seq)
    RETURNING l.seq)
  SELECT max(seq) INTO _swept FROM swept;
  IF _settled THEN
    _floor := least(_mark + 1, (SELECT min(l.seq) FROM stored_format.ulda_log l WHERE l.seq >= _floor));
  END IF;
  UPDATE stored_format.ulda_schema
  SET log_floor = _floor, log_mark = greatest(_mark, _swept), log_writers = stored_format.ulda_log_writers()
  WHERE log_mark = _mark;
END $$;

CREATE FUNCTION stored_format.ulda_table(_row anyelement) RETURNS oid
    LANGUAGE sql STABLE
    AS $$ SELECT pg_typeof(_row)::text::regclass::oid $$;

CREATE PROCEDURE stored_format.ulda_unmute(IN _lock_timeout text, IN _member bigint, IN _unmutings bigint, IN _ids bigint[])
    LANGUAGE plpgsql
    AS $$
BEGIN
  CALL stored_format.ulda_begin(_lock_timeout, 'local');
  UPDATE stored_format.ulda_members m SET unmutings = greatest(m.unmutings, _unmutings) WHERE m.id = _member;
  COMMIT;
  CALL stored_format.ulda_begin(_lock_timeout, 'local');
  DELETE FROM stored_format.ulda_muted u WHERE u.id = ANY (_ids) AND u.member = _member;
END $$;

CREATE FUNCTION stored_format.ulda_unread_reassignments(_server bigint, _ids bigint[]) RETURNS bigint[]
    LANGUAGE plpgsql
    AS $$
BEGIN
  RETURN ARRAY(
    SELECT unnest(l.ids) FROM stored_format.ulda_log l
    WHERE l.notice = 'reassigned' AND EXISTS (
      SELECT FROM stored_format.ulda_members m JOIN stored_format.ulda_inbox i ON i.member = m.id
      WHERE m.server = _server AND i.seq = l.seq)
    INTERSECT SELECT unnest(_ids));
END $$;

CREATE FUNCTION stored_format.ulda_writers(_ids bigint[]) RETURNS xid[]
    LANGUAGE plpgsql STABLE
    AS $$
BEGIN
  RETURN ARRAY(
    SELECT (SELECT r.xmin FROM stored_format.ulda_resources r WHERE r.id = e.id) FROM unnest(_ids) e (id));
END $$;

CREATE TABLE stored_format.ulda_imported_usage (
    owner text NOT NULL COLLATE pg_catalog."C",
    records bigint NOT NULL,
    bytes bigint NOT NULL
);

ALTER TABLE ONLY stored_format.ulda_imported_usage REPLICA IDENTITY FULL;

CREATE TABLE stored_format.ulda_inbox (
    member bigint NOT NULL,
    seq bigint NOT NULL,
    bytes bigint NOT NULL,
    logged_at timestamp with time zone NOT NULL
);

CREATE TABLE stored_format.ulda_log (
    seq bigint NOT NULL,
    batch_sizes integer[] NOT NULL,
    ids bigint[] NOT NULL,
    versions bigint[] NOT NULL,
    witness_sizes integer[] NOT NULL,
    payload_sizes integer[] NOT NULL,
    data bytea NOT NULL,
    notice text
);
ALTER TABLE ONLY stored_format.ulda_log ALTER COLUMN data SET STORAGE EXTERNAL;

ALTER TABLE stored_format.ulda_log ALTER COLUMN seq ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME stored_format.ulda_log_seq_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE stored_format.ulda_members (
    id bigint NOT NULL,
    server bigint NOT NULL,
    epoch bigint NOT NULL,
    beats bigint NOT NULL,
    renewed_at timestamp with time zone NOT NULL,
    patience interval NOT NULL,
    unmutings bigint DEFAULT 0 NOT NULL
);

CREATE UNLOGGED TABLE stored_format.ulda_muted (
    id bigint NOT NULL,
    member bigint NOT NULL
);

CREATE TABLE stored_format.ulda_resources (
    id bigint NOT NULL,
    version bigint NOT NULL,
    witness bytea NOT NULL,
    payload bytea NOT NULL,
    owner text COLLATE pg_catalog."C",
    written_millis bigint,
    written_minute bigint,
    owner_rank integer
)
WITH (fillfactor='80', toast_tuple_target='8160');
ALTER TABLE ONLY stored_format.ulda_resources ALTER COLUMN witness SET STORAGE EXTERNAL;
ALTER TABLE ONLY stored_format.ulda_resources ALTER COLUMN payload SET STORAGE EXTERNAL;

CREATE TABLE stored_format.ulda_schema (
    version integer NOT NULL,
    secured oid,
    indexing_since timestamp with time zone,
    log_floor bigint DEFAULT 0 NOT NULL,
    log_mark bigint DEFAULT 0 NOT NULL,
    log_writers text[] DEFAULT '{}'::text[] NOT NULL
);

ALTER TABLE ONLY stored_format.ulda_schema REPLICA IDENTITY FULL;

INSERT INTO stored_format.ulda_inbox VALUES (11, 1, 3, '2020-01-02 00:00:00+00');

INSERT INTO stored_format.ulda_log OVERRIDING SYSTEM VALUE VALUES (1, '{}', '{}', '{}', '{}', '{}', '\x616e6e', 'revoked');

INSERT INTO stored_format.ulda_members VALUES (11, 12, 0, 0, '2020-01-02 00:00:00+00', '00:00:03', 0);

INSERT INTO stored_format.ulda_resources VALUES (1, 0, '\x7769746e657373', '\x', NULL, NULL, NULL, NULL);
INSERT INTO stored_format.ulda_resources VALUES (2, 2, '\x7769746e657373', '\x6f776e6564', 'ann', 1577836800001, 26297280, 7);
INSERT INTO stored_format.ulda_resources VALUES (9223372036854775807, 0, '\x7769746e657373', '\x6c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c61726765', 'Zoë', 1577923200000, 26298720, 7);

INSERT INTO stored_format.ulda_schema VALUES (2, NULL, NULL, 0, 0, '{}');

INSERT INTO stored_format.ulda_usage VALUES ('Zoë', 1, 3000);
INSERT INTO stored_format.ulda_usage VALUES ('ann', 1, 5);

SELECT pg_catalog.setval('stored_format.ulda_log_seq_seq', 1, true);

ALTER TABLE ONLY stored_format.ulda_inbox
    ADD CONSTRAINT ulda_inbox_pkey PRIMARY KEY (member, seq);

ALTER TABLE ONLY stored_format.ulda_log
    ADD CONSTRAINT ulda_log_pkey PRIMARY KEY (seq);

ALTER TABLE ONLY stored_format.ulda_members
    ADD CONSTRAINT ulda_members_pkey PRIMARY KEY (id);

ALTER TABLE ONLY stored_format.ulda_muted
    ADD CONSTRAINT ulda_muted_pkey PRIMARY KEY (id, member);

ALTER TABLE ONLY stored_format.ulda_resources
    ADD CONSTRAINT ulda_resources_pkey PRIMARY KEY (id);

ALTER TABLE ONLY stored_format.ulda_usage
    ADD CONSTRAINT ulda_usage_pkey PRIMARY KEY (owner);

CREATE INDEX ulda_log_reassignments ON stored_format.ulda_log USING btree (seq) WHERE (notice = 'reassigned'::text);

CREATE INDEX ulda_resources_by_owner ON stored_format.ulda_resources USING btree (stored_format.ulda_owner_key(owner, owner_rank)) WHERE (owner IS NOT NULL);


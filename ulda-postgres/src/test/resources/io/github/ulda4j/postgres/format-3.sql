-- A pg_dump of schema version 3, with an unread notice for a server that died. Every later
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

CREATE PROCEDURE stored_format.ulda_add_consumer(INOUT _is_starting boolean, IN _name text, IN _max_lag bigint)
    LANGUAGE plpgsql
    AS $$
BEGIN
  CALL stored_format.ulda_lock_journal(stored_format.ulda_durable());
  INSERT INTO stored_format.ulda_journal_head (newest, trimmed, numbered, written_by)
  SELECT 0, 0, '1:1:', pg_current_xact_id() WHERE NOT EXISTS (SELECT FROM stored_format.ulda_journal_head);
  PERFORM stored_format.ulda_tidy_journal();
  INSERT INTO stored_format.ulda_consumers (name, position, max_lag)
  SELECT _name, h.newest, _max_lag FROM stored_format.ulda_journal_head h
  ON CONFLICT (name) DO UPDATE SET max_lag = excluded.max_lag;
  UPDATE stored_format.ulda_schema SET journal = 'starting' WHERE journal IS NULL;
  _is_starting := (SELECT journal = 'starting' FROM stored_format.ulda_schema);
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
    array_agg(l.version) AS versions, array_agg(l.owner) AS owners, array_agg(l.size::bigint) AS sizes,
    array_agg(l.owner) FILTER (WHERE l.owner IS NOT NULL) AS losers,
    array_agg(-1::bigint) FILTER (WHERE l.owner IS NOT NULL) AS lost_records,
    array_agg(-l.size::bigint) FILTER (WHERE l.owner IS NOT NULL) AS lost_bytes
  INTO _old
  FROM (SELECT r.id, r.version, r.owner, octet_length(r.payload) AS size FROM stored_format.ulda_resources r
        WHERE r.id = ANY (_ids) AND r.owner IS DISTINCT FROM _owner
          AND stored_format.ulda_is_live(r.expires_millis, _now)
        ORDER BY r.id FOR NO KEY UPDATE) l;
  _changed := _old.ids;
  IF _changed = '{}' THEN
    -- The commit that left nothing to do may not have reached the replica yet.
    PERFORM stored_format.ulda_confirm_all(true);
    RETURN;
  END IF;
  PERFORM stored_format.ulda_keep_unread(_changed);
  UPDATE stored_format.ulda_resources r
  SET owner = _owner, owner_rank = stored_format.ulda_rank(_now),
    written_millis = _now, written_minute = stored_format.ulda_minute(_now)
  WHERE r.id = ANY (_changed);
  INSERT INTO stored_format.ulda_log (notice, ids) VALUES ('reassigned', _changed);
  PERFORM stored_format.ulda_journal_commit(
    'assign', _changed, _old.versions, _old.owners, NULL, NULL, _old.sizes, _owner);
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

CREATE FUNCTION stored_format.ulda_begin_delivery(_name text, _position bigint) RETURNS boolean
    LANGUAGE plpgsql
    AS $$
BEGIN
  IF NOT pg_try_advisory_xact_lock(stored_format.ulda_journal_locks(), hashtext(_name) | 1) THEN
    RETURN false;
  END IF;
  RETURN EXISTS (SELECT FROM stored_format.ulda_consumers c WHERE c.name = _name AND c.position = _position);
END $$;

CREATE FUNCTION stored_format.ulda_charge(_owners text[], _records bigint[], _bytes bigint[], _max_records bigint[], _max_bytes bigint[]) RETURNS text[]
    LANGUAGE plpgsql
    AS $$
DECLARE
  _charged integer;
  _emptied text[];
  _over text[];
BEGIN
  -- Usually every owner has a row, keeps it and stays below the ceilings, and then this UPDATE costs
  -- a third less than the upsert below. If it skips a row, it is undone, because the upsert would
  -- otherwise lock that row out of order.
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
    -- Most owners are below the lowest ceiling, which spares the search for their own.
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

CREATE FUNCTION stored_format.ulda_check(_end bigint, _previous bigint) RETURNS bigint
    LANGUAGE sql IMMUTABLE
    AS $$ SELECT CASE WHEN _end IS NOT NULL THEN least(_end, _previous) END $$;

CREATE FUNCTION stored_format.ulda_commit_durably() RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
  _row tid;
BEGIN
  PERFORM stored_format.ulda_configure('5s', stored_format.ulda_durable());
  INSERT INTO stored_format.ulda_confirmations DEFAULT VALUES RETURNING ctid INTO _row;
  DELETE FROM stored_format.ulda_confirmations WHERE ctid = _row;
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
  -- A row holds only the low 32 bits of its writer's number. The rest follows from _next, which is
  -- higher.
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

CREATE FUNCTION stored_format.ulda_current_generation() RETURNS text
    LANGUAGE plpgsql STABLE
    AS $$
BEGIN
  RETURN (
    SELECT g.name FROM stored_format.ulda_generation g
    WHERE g.xmin = g.written_by::xid AND g.history = stored_format.ulda_history());
END $$;

CREATE FUNCTION stored_format.ulda_decided_writes(_lock_space integer) RETURNS SETOF text
    LANGUAGE plpgsql
    AS $$
BEGIN
  RETURN QUERY
  SELECT l.virtualtransaction FROM pg_locks l
  WHERE l.database = (SELECT oid FROM pg_database WHERE datname = current_database())
  GROUP BY l.virtualtransaction
  HAVING bool_or(l.locktype = 'advisory' AND l.objsubid = 1 AND l.classid::bigint = _lock_space)
    AND bool_or(l.relation = stored_format.ulda_table(NULL::stored_format.ulda_members));
END $$;

CREATE PROCEDURE stored_format.ulda_due(INOUT _ids bigint[], INOUT _versions bigint[], INOUT _witnesses bytea[], INOUT _sizes bigint[], INOUT _owners text[], INOUT _next_in bigint, IN _limit integer)
    LANGUAGE plpgsql
    AS $$
DECLARE
  _now bigint := stored_format.ulda_now_millis();
  _renewed bigint[];
  _locked bigint[];
  _moved integer;
BEGIN
  CALL stored_format.ulda_begin('5s', 'off');
  SELECT coalesce(array_agg(c.id) FILTER (WHERE NOT c.live), '{}'),
    coalesce(array_agg(c.version) FILTER (WHERE NOT c.live), '{}'),
    coalesce(array_agg(c.witness) FILTER (WHERE NOT c.live), '{}'),
    coalesce(array_agg(c.size) FILTER (WHERE NOT c.live), '{}'),
    coalesce(array_agg(c.owner) FILTER (WHERE NOT c.live), '{}'),
    coalesce(array_agg(c.id) FILTER (WHERE c.live), '{}')
  INTO _ids, _versions, _witnesses, _sizes, _owners, _renewed
  FROM (SELECT r.id, r.version, r.witness, octet_length(r.payload)::bigint AS size, r.owner,
          stored_format.ulda_is_live(r.expires_millis, _now) AS live
        FROM stored_format.ulda_resources r WHERE r.expiry_check <= _now
        ORDER BY r.expiry_check LIMIT _limit) c;

  -- A row that is being written is left for the next call, so this waits for nobody.
  _locked := ARRAY(
    SELECT l.id FROM stored_format.ulda_resources l WHERE l.id = ANY (_renewed) FOR NO KEY UPDATE SKIP LOCKED);
  PERFORM stored_format.ulda_keep_unread(_locked);
  UPDATE stored_format.ulda_resources r SET expiry_check = r.expires_millis WHERE r.id = ANY (_locked);
  GET DIAGNOSTICS _moved = ROW_COUNT;

  IF cardinality(_ids) + cardinality(_renewed) = _limit AND cardinality(_ids) + _moved > 0 THEN
    _next_in := 0;
  ELSIF _moved < cardinality(_renewed) THEN
    _next_in := 500;
  ELSE
    _next_in := (SELECT min(r.expiry_check) FROM stored_format.ulda_resources r WHERE r.expiry_check > _now) - _now;
  END IF;
END $$;

CREATE FUNCTION stored_format.ulda_durable() RETURNS text
    LANGUAGE sql STABLE
    AS $$
  SELECT replace(current_setting('synchronous_commit'), 'off', 'on')
$$;

CREATE FUNCTION stored_format.ulda_end(_lifetime bigint, _previous bigint, _now bigint) RETURNS bigint
    LANGUAGE sql IMMUTABLE
    AS $$
  SELECT CASE WHEN _lifetime IS NULL THEN _previous WHEN _lifetime < 0 THEN _now - _lifetime
    ELSE nullif(_lifetime, 9223372036854775807) END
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

CREATE FUNCTION stored_format.ulda_end_of_commit(_entry bigint) RETURNS bigint
    LANGUAGE sql STABLE
    AS $$ SELECT min(j.last) FROM stored_format.ulda_journal j WHERE j.last >= _entry $$;

CREATE FUNCTION stored_format.ulda_end_of_log(_position pg_snapshot) RETURNS pg_snapshot
    LANGUAGE plpgsql STABLE
    AS $$
DECLARE
  _newest bigint := (SELECT max(u.xid::text::bigint) FROM stored_format.ulda_unread(_position) u);
BEGIN
  RETURN stored_format.ulda_position(
    greatest(pg_snapshot_xmax(_position), (_newest + 1)::text::xid8),
    ARRAY(SELECT pg_snapshot_xip(pg_current_snapshot())));
END $$;

CREATE PROCEDURE stored_format.ulda_erase(INOUT _stale bigint[], IN _call bigint, IN _lock_timeout text, IN _batch_sizes integer[], IN _ids bigint[], IN _owners text[], IN _expired boolean)
    LANGUAGE plpgsql
    AS $$
DECLARE
  _gone record;
BEGIN
  CALL stored_format.ulda_begin(_lock_timeout, stored_format.ulda_durable());
  PERFORM pg_advisory_xact_lock_shared(_call);
  _stale := ARRAY(
    SELECT s.id FROM (
      SELECT unnest(_ids), unnest(_owners) COLLATE "C"
      EXCEPT
      SELECT * FROM (
        SELECT r.id, r.owner FROM stored_format.ulda_resources r WHERE r.id = ANY (_ids)
          AND stored_format.ulda_is_live(r.expires_millis, stored_format.ulda_now_millis()) <> _expired
        ORDER BY r.id FOR UPDATE) locked) s (id, owner));
  IF _stale <> '{}' THEN
    -- The commit that removed such a record may not have reached the replica yet.
    PERFORM stored_format.ulda_confirm_all(true);
    RETURN;
  END IF;
  PERFORM stored_format.ulda_keep_unread(_ids);
  WITH gone AS (
    DELETE FROM stored_format.ulda_resources r USING unnest(_ids) WITH ORDINALITY e (id, n)
    WHERE r.id = ANY (ARRAY[e.id])
    RETURNING e.n, r.version, r.owner, octet_length(r.payload)::bigint AS size)
  SELECT array_agg(version ORDER BY n) AS versions, array_agg(size ORDER BY n) AS sizes,
    array_agg(0) AS witness_sizes, array_agg(-1) AS payload_sizes,
    array_agg(owner) FILTER (WHERE owner IS NOT NULL) AS losers,
    array_agg(-1::bigint) FILTER (WHERE owner IS NOT NULL) AS lost_records,
    array_agg(-size) FILTER (WHERE owner IS NOT NULL) AS lost_bytes
  INTO _gone FROM gone;
  IF stored_format.ulda_must_log(0, 0) THEN
    INSERT INTO stored_format.ulda_log (batch_sizes, ids, versions, witness_sizes, payload_sizes)
    VALUES (_batch_sizes, _ids, _gone.versions, _gone.witness_sizes, _gone.payload_sizes);
  END IF;
  PERFORM stored_format.ulda_journal_commit('erase', _ids, _gone.versions, _owners, NULL, NULL, _gone.sizes);
  PERFORM stored_format.ulda_count(_gone.losers, _gone.lost_records, _gone.lost_bytes);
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

CREATE FUNCTION stored_format.ulda_holds_lease(_beats bigint, _expires_at timestamp with time zone, _seen bigint) RETURNS boolean
    LANGUAGE sql
    AS $$
  SELECT _beats >= _seen AND _expires_at > clock_timestamp()
    AND stored_format.ulda_current_generation() IS NOT NULL
$$;

CREATE PROCEDURE stored_format.ulda_import(IN _lock_timeout text, IN _ids bigint[], IN _versions bigint[], IN _owners text[], IN _written_millis bigint[], IN _ends bigint[], IN _starts integer[], IN _witness_sizes integer[], IN _payload_sizes integer[], IN _data bytea)
    LANGUAGE plpgsql
    AS $$
DECLARE
  _rank integer := stored_format.ulda_rank(stored_format.ulda_now_millis());
BEGIN
  PERFORM set_config('lock_timeout', _lock_timeout, true);
  INSERT INTO stored_format.ulda_resources
    (id, version, witness, payload, owner, written_millis, written_minute, owner_rank,
      expires_millis, expiry_check)
  SELECT e.id, e.version, substr(_data, e.start + 1, e.witness_size),
    substr(_data, e.start + 1 + e.witness_size, e.payload_size),
    e.owner, e.millis, stored_format.ulda_minute(e.millis), CASE WHEN e.owner IS NOT NULL THEN _rank END,
    e.ends, e.ends
  FROM (SELECT unnest(_ids), unnest(_versions), unnest(_owners), unnest(_written_millis), unnest(_ends),
          unnest(_starts), unnest(_witness_sizes), unnest(_payload_sizes))
    e (id, version, owner, millis, ends, start, witness_size, payload_size);
  PERFORM stored_format.ulda_journal_commit('import', _ids, _versions, _owners, NULL, _payload_sizes, NULL);
  INSERT INTO stored_format.ulda_imported_usage (owner, records, bytes)
  SELECT e.owner, count(*), sum(e.size) FROM unnest(_owners, _payload_sizes) e (owner, size)
  WHERE e.owner IS NOT NULL GROUP BY e.owner;
END $$;

CREATE PROCEDURE stored_format.ulda_inherit_grants(IN _stored_format integer)
    LANGUAGE plpgsql
    AS $$
DECLARE
  _resources oid := stored_format.ulda_table(NULL::stored_format.ulda_resources);
  _statement text;
BEGIN
  FOR _statement IN
    SELECT format(
      CASE source.oid WHEN _resources THEN 'GRANT %s ON %s TO %s' ELSE 'REVOKE %s ON %s FROM %s' END,
      a.privilege_type, ours.relation, coalesce(quote_ident(r.rolname), 'PUBLIC'))
    FROM stored_format.ulda_relations() ours
    JOIN pg_class added ON added.oid = ours.relation
    JOIN pg_class source ON source.oid IN (_resources, added.oid)
    CROSS JOIN aclexplode(coalesce(source.relacl, acldefault('r', source.relowner))) a
    LEFT JOIN pg_roles r ON r.oid = a.grantee
    WHERE ours.format > _stored_format AND a.grantee <> added.relowner
      AND (source.relkind = added.relkind OR a.privilege_type = 'SELECT')
    ORDER BY source.oid = _resources
  LOOP
    EXECUTE _statement;
  END LOOP;
END $$;

CREATE PROCEDURE stored_format.ulda_insert(INOUT _over_quota text[], IN _call bigint, IN _lock_timeout text, IN _ids bigint[], IN _starts integer[], IN _witness_sizes integer[], IN _payload_sizes integer[], IN _data bytea, IN _owners text[] DEFAULT NULL::text[], IN _charged text[] DEFAULT NULL::text[], IN _records bigint[] DEFAULT NULL::bigint[], IN _bytes bigint[] DEFAULT NULL::bigint[], IN _max_records bigint[] DEFAULT NULL::bigint[], IN _max_bytes bigint[] DEFAULT NULL::bigint[], IN _lifetimes bigint[] DEFAULT NULL::bigint[], IN _principals bytea[] DEFAULT NULL::bytea[])
    LANGUAGE plpgsql
    AS $$
DECLARE
  _ignored text;
  _now bigint := stored_format.ulda_now_millis();
BEGIN
  -- Calling ulda_begin would slow a lone write down, so that is done only where it is needed.
  IF current_setting('transaction_isolation') <> 'read committed' THEN
    CALL stored_format.ulda_begin(_lock_timeout, stored_format.ulda_durable());
  END IF;
  _ignored := stored_format.ulda_configure(_lock_timeout, stored_format.ulda_durable());
  _ignored := pg_advisory_xact_lock_shared(_call);

  INSERT INTO stored_format.ulda_resources
    (id, version, witness, payload, owner, written_millis, written_minute, owner_rank,
      expires_millis, expiry_check)
  SELECT e.id, 0, substr(_data, e.start + 1, e.witness_size),
    substr(_data, e.start + 1 + e.witness_size, e.payload_size), e.owner,
    CASE WHEN e.owner IS NOT NULL THEN _now END,
    CASE WHEN e.owner IS NOT NULL THEN stored_format.ulda_minute(_now) END,
    CASE WHEN e.owner IS NOT NULL THEN stored_format.ulda_rank(_now) END,
    stored_format.ulda_end(e.lifetime, NULL, _now), stored_format.ulda_end(e.lifetime, NULL, _now)
  FROM (SELECT unnest(_ids), unnest(_owners), unnest(_lifetimes),
          unnest(_starts), unnest(_witness_sizes), unnest(_payload_sizes))
    e (id, owner, lifetime, start, witness_size, payload_size);
  _ignored := stored_format.ulda_journal_commit('create', _ids, NULL, _owners, _principals, _payload_sizes, NULL);

  IF _charged IS NOT NULL THEN
    _over_quota := stored_format.ulda_charge(_charged, _records, _bytes, _max_records, _max_bytes);
    IF _over_quota IS NOT NULL THEN
      ROLLBACK;
    END IF;
  END IF;
END $$;

CREATE FUNCTION stored_format.ulda_is_live(_end bigint, _now bigint) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    AS $$ SELECT _end IS NULL OR _end > _now $$;

CREATE FUNCTION stored_format.ulda_is_owned(_owner text, _rank integer, _wanted text, _least integer) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    AS $$
  SELECT _owner = _wanted AND stored_format.ulda_owner_key(_owner, _rank)
    BETWEEN stored_format.ulda_owner_key(_wanted, _least) AND stored_format.ulda_owner_key(_wanted, 2147483647)
$$;

CREATE PROCEDURE stored_format.ulda_join(INOUT _position text, INOUT _generation text, INOUT _millis_since_revocation bigint, IN _lock_space integer, IN _former bigint, IN _member bigint, IN _server bigint, IN _lease_millis bigint)
    LANGUAGE plpgsql
    AS $$
BEGIN
  CALL stored_format.ulda_sweep(_lock_space, _former);
  -- One snapshot serves both, so a revocation either counts here or lies after the position.
  SELECT pg_current_snapshot(), stored_format.ulda_current_generation(),
    floor(1000 * extract(epoch FROM clock_timestamp() - s.revoked_at))
  INTO _position, _generation, _millis_since_revocation FROM stored_format.ulda_schema s;
  INSERT INTO stored_format.ulda_members (id, server, epoch, expires_at, finished)
  VALUES (_member, _server, 0, clock_timestamp() + _lease_millis * interval '1 ms', _position::pg_snapshot);
END $$;

CREATE FUNCTION stored_format.ulda_journal_commit(_kind text, _ids bigint[], _versions bigint[], _owners text[], _principals bytea[], _sizes integer[], _old_sizes bigint[], _new_owner text DEFAULT NULL::text) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
  _seq bigint;
BEGIN
  PERFORM FROM stored_format.ulda_schema s WHERE s.journal IS NOT NULL;
  IF NOT FOUND OR _ids = '{}' THEN
    RETURN;
  END IF;
  INSERT INTO stored_format.ulda_journal
    (entries, kind, ids, versions, owners, principals, sizes, old_sizes, new_owner, written_millis)
  VALUES (cardinality(_ids) * CASE _kind WHEN 'assign' THEN 2 ELSE 1 END, _kind, _ids, _versions,
    _owners, _principals, _sizes, _old_sizes, _new_owner, stored_format.ulda_now_millis())
  RETURNING seq INTO _seq;
  IF _kind <> 'import' AND (_seq % 256 = 0 OR cardinality(_ids) > 4096) THEN
    IF pg_try_advisory_xact_lock(stored_format.ulda_journal_locks(), 0) THEN
      PERFORM stored_format.ulda_tidy_journal();
    END IF;
  END IF;
END $$;

CREATE FUNCTION stored_format.ulda_journal_lags() RETURNS TABLE(name text, lag bigint)
    LANGUAGE sql STABLE
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET jit TO 'off'
    SET lock_timeout TO '5s'
    AS $$
  SELECT c.name, h.newest + (SELECT coalesce(sum(u.entries), 0) FROM stored_format.ulda_unnumbered() u) - c.position
  FROM stored_format.ulda_consumers c, stored_format.ulda_journal_head h
$$;

CREATE FUNCTION stored_format.ulda_journal_locks() RETURNS integer
    LANGUAGE sql STABLE
    AS $$ SELECT stored_format.ulda_table(NULL::stored_format.ulda_journal)::integer $$;

CREATE FUNCTION stored_format.ulda_keep_unread(_ids bigint[]) RETURNS integer
    LANGUAGE plpgsql
    AS $$
DECLARE
  _oldest bigint;
  _newest bigint;
  _kept integer;
BEGIN
  SELECT pg_snapshot_xmin(g.trimmed)::text INTO _oldest FROM stored_format.ulda_generation g
  WHERE EXISTS (SELECT FROM stored_format.ulda_unread(g.trimmed));
  IF NOT FOUND THEN
    RETURN 0;
  END IF;
  -- A row holds only the low 32 bits of its writer's number. The rest follows from its age.
  _newest := pg_current_xact_id()::text::bigint + age(pg_current_xact_id()::xid);
  INSERT INTO stored_format.ulda_replaced (written_by, id, witness, payload)
  SELECT l.xid, r.id, r.witness, r.payload
  FROM stored_format.ulda_resources r, LATERAL (
    SELECT l.xid FROM stored_format.ulda_log l WHERE l.xid = (_newest - age(r.xmin))::text::xid8 LIMIT 1) l
  WHERE r.id = ANY (_ids) AND _newest - age(r.xmin) >= _oldest;
  GET DIAGNOSTICS _kept = ROW_COUNT;
  RETURN _kept;
END $$;

CREATE FUNCTION stored_format.ulda_list_by_last_write(_after_millis bigint, _after_id bigint, _limit integer, _may_wait boolean) RETURNS TABLE(id bigint, owner text, size integer, version bigint, written_millis bigint, rank integer, expires_millis bigint)
    LANGUAGE plpgsql STABLE
    SET enable_sort TO 'off'
    SET jit TO 'off'
    SET lock_timeout TO '5s'
    AS $$
BEGIN
  PERFORM stored_format.ulda_confirm_all(_may_wait);
  RETURN QUERY
  SELECT r.id, r.owner, octet_length(r.payload), r.version, r.written_millis, 0, r.expires_millis
  FROM stored_format.ulda_resources r
  WHERE r.written_minute >= stored_format.ulda_minute(_after_millis)
    AND (r.written_millis, r.id) > (_after_millis, _after_id)
    AND stored_format.ulda_is_live(r.expires_millis, stored_format.ulda_statement_millis())
  ORDER BY r.written_minute, r.written_millis, r.id LIMIT _limit;
END $$;

CREATE FUNCTION stored_format.ulda_list_by_owner(_owner text, _after_rank bigint, _after_id bigint, _limit integer, _may_wait boolean) RETURNS TABLE(id bigint, owner text, size integer, version bigint, written_millis bigint, rank integer, expires_millis bigint)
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
    SELECT r.id, r.owner, octet_length(r.payload), r.version, r.written_millis, 0, r.expires_millis
    FROM stored_format.ulda_resources r WHERE r.owner IS NULL AND r.id > _after_id
      AND stored_format.ulda_is_live(r.expires_millis, stored_format.ulda_statement_millis())
    ORDER BY r.id LIMIT _limit;
  ELSE
    RETURN QUERY
    SELECT r.id, r.owner, octet_length(r.payload), r.version, r.written_millis, coalesce(r.owner_rank, 0),
      r.expires_millis
    FROM stored_format.ulda_resources r
    WHERE stored_format.ulda_is_owned(r.owner, r.owner_rank, _owner, _least)
      AND (coalesce(r.owner_rank, 0), r.id) > (_after_rank, _after_id)
      AND stored_format.ulda_is_live(r.expires_millis, stored_format.ulda_statement_millis())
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

CREATE PROCEDURE stored_format.ulda_lock_journal(IN _synchronous_commit text)
    LANGUAGE plpgsql
    AS $$
BEGIN
  CALL stored_format.ulda_begin('5s', _synchronous_commit);
  PERFORM pg_advisory_xact_lock(stored_format.ulda_journal_locks(), 0);
END $$;

CREATE FUNCTION stored_format.ulda_log_pieces(_xids bigint[], _ids bigint[], _starts integer[], _sizes integer[]) RETURNS SETOF bytea
    LANGUAGE plpgsql STABLE
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET jit TO 'off'
    SET work_mem TO '16MB'
    SET plan_cache_mode TO 'force_generic_plan'
    SET lock_timeout TO '5s'
    AS $$
BEGIN
  RETURN QUERY
  SELECT (
    SELECT CASE WHEN p.start < octet_length(v.witness) THEN substr(v.witness, p.start + 1, p.size)
      ELSE substr(v.payload, p.start + 1 - octet_length(v.witness), p.size) END
    FROM (SELECT r.witness, r.payload FROM stored_format.ulda_resources r WHERE r.id = p.id AND r.xmin = p.xid::xid
          UNION ALL
          SELECT k.witness, k.payload FROM stored_format.ulda_replaced k WHERE k.id = p.id AND k.written_by = p.xid) v
    LIMIT 1)
  FROM unnest(_xids::text[]::xid8[], _ids, _starts, _sizes) p (xid, id, start, size);
END $$;

CREATE FUNCTION stored_format.ulda_members_before(_xids bigint[]) RETURNS SETOF bigint
    LANGUAGE plpgsql
    AS $$
BEGIN
  RETURN QUERY
  SELECT m.id FROM stored_format.ulda_members m
  WHERE m.watching AND stored_format.ulda_holds_lease(m.beats, m.expires_at, 0) AND EXISTS (
    SELECT FROM unnest(_xids::text[]::xid8[]) x WHERE NOT pg_visible_in_snapshot(x, m.finished));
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

CREATE FUNCTION stored_format.ulda_must_log(_server bigint, _epoch bigint) RETURNS boolean
    LANGUAGE plpgsql
    AS $$
BEGIN
  PERFORM FROM stored_format.ulda_members m WHERE m.watching AND (m.server, m.epoch) <> (_server, _epoch);
  RETURN FOUND;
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
  _now bigint := stored_format.ulda_statement_millis();
BEGIN
  IF pg_is_in_recovery() THEN
    RAISE read_only_sql_transaction USING MESSAGE = 'this host is a standby';
  END IF;
  OPEN _cursor NO SCROLL FOR
  SELECT r.id, r.version, r.witness, octet_length(r.payload),
    CASE WHEN octet_length(r.payload) <= _max_bytes THEN r.payload END, r.owner, r.written_millis,
    r.expires_millis
  FROM stored_format.ulda_resources r
  WHERE (_owner IS NULL OR stored_format.ulda_is_owned(r.owner, r.owner_rank, _owner, 0))
    AND stored_format.ulda_is_live(r.expires_millis, _now);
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

CREATE FUNCTION stored_format.ulda_poll(_member bigint, _beats bigint, _from text, _to text, _after bigint, _max_bytes bigint, _replicated text, _may_wait boolean) RETURNS TABLE(xid bigint, batch_sizes integer[], ids bigint[], versions bigint[], witness_sizes integer[], payload_sizes integer[], notice text, name bytea, target text, seq bigint, behind_millis bigint)
    LANGUAGE plpgsql STABLE
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET lock_timeout TO '5s'
    AS $$
DECLARE
  _start pg_snapshot := _from;
  _end pg_snapshot := _to;
  _me record;
  _next record;
  _row record;
  _writers xid[];
  _standing_at timestamptz;
  _go_on_after bigint;
BEGIN
  SELECT m.server, m.epoch INTO _me FROM stored_format.ulda_members m
  WHERE m.id = _member AND stored_format.ulda_holds_lease(m.beats, m.expires_at, _beats);
  -- A position in the future shows that the disk was set back.
  IF NOT FOUND OR pg_snapshot_xmax(_start) > pg_snapshot_xmax(pg_current_snapshot()) THEN
    RETURN;
  END IF;
  _end := coalesce(_end, stored_format.ulda_end_of_log(_start));
  FOR _next IN
    SELECT u.xid, u.seq FROM stored_format.ulda_unread(_start) u
    WHERE u.seq > _after AND pg_visible_in_snapshot(u.xid, _end) ORDER BY u.seq
  LOOP
    SELECT l.xmin AS writer, l.logged_at, l.bytes, l.batch_sizes, l.ids,
      l.versions, l.witness_sizes, l.payload_sizes, l.notice, l.name
    INTO _row FROM stored_format.ulda_log l
    WHERE l.xid = _next.xid AND (l.server, l.epoch) <> (_me.server, _me.epoch);
    CONTINUE WHEN NOT FOUND;
    _standing_at := _row.logged_at;
    IF _max_bytes <= 0 THEN
      _go_on_after := _after;
      EXIT;
    END IF;
    _max_bytes := _max_bytes - _row.bytes - 64::bigint * cardinality(_row.ids);
    _after := _next.seq;
    _writers := array_append(_writers, _row.writer);
    RETURN QUERY
    SELECT _next.xid::text::bigint, _row.batch_sizes, _row.ids, _row.versions, _row.witness_sizes,
      _row.payload_sizes, _row.notice, _row.name, NULL::text, NULL::bigint, NULL::bigint;
  END LOOP;

  target := _end;
  seq := _go_on_after;
  behind_millis := CASE WHEN _to IS NULL AND seq IS NULL THEN 0
    ELSE greatest(1, 1000 * extract(epoch FROM clock_timestamp() - _standing_at)) END;
  RETURN NEXT;
  IF _writers IS NOT NULL AND stored_format.ulda_must_confirm() THEN
    PERFORM stored_format.ulda_confirm(_writers, _replicated, _may_wait);
  END IF;
END $$;

CREATE FUNCTION stored_format.ulda_position(_next xid8, _open xid8[]) RETURNS pg_snapshot
    LANGUAGE plpgsql IMMUTABLE
    AS $$
BEGIN
  _open := ARRAY(SELECT DISTINCT x FROM unnest(_open) x WHERE x < _next ORDER BY x);
  RETURN format('%s:%s:%s', coalesce(_open[1], _next), _next, array_to_string(_open, ','));
END $$;

CREATE PROCEDURE stored_format.ulda_prepare_delivery(INOUT _position bigint, INOUT _newest bigint, INOUT _is_untidy boolean, IN _name text, IN _may_wait boolean)
    LANGUAGE plpgsql
    AS $$
DECLARE
  -- This is asked first, because the next call replaces the database's synchronous_commit.
  _must_confirm boolean := stored_format.ulda_must_confirm();
BEGIN
  CALL stored_format.ulda_lock_journal('off');
  _is_untidy := stored_format.ulda_tidy_journal();
  _position := (SELECT c.position FROM stored_format.ulda_consumers c WHERE c.name = _name);
  _newest := (SELECT h.newest FROM stored_format.ulda_journal_head h);
  IF _position < _newest AND _must_confirm THEN
    PERFORM stored_format.ulda_confirm_all(_may_wait);
  END IF;
END $$;

CREATE FUNCTION stored_format.ulda_probe_replica(_lock_space integer, _prober integer) RETURNS text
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
  FROM stored_format.ulda_resources r
  WHERE r.id = ANY (_ids) AND stored_format.ulda_is_live(r.expires_millis, stored_format.ulda_statement_millis());
END $$;

CREATE TABLE stored_format.ulda_journal (
    xid xid8 DEFAULT pg_current_xact_id() NOT NULL,
    seq bigint NOT NULL,
    last bigint,
    written_millis bigint NOT NULL,
    entries integer NOT NULL,
    kind text NOT NULL,
    ids bigint[] NOT NULL,
    versions bigint[],
    owners text[],
    principals bytea[],
    sizes integer[],
    old_sizes bigint[],
    new_owner text
)
WITH (toast_tuple_target='8000');
ALTER TABLE ONLY stored_format.ulda_journal ALTER COLUMN ids SET STORAGE EXTERNAL;
ALTER TABLE ONLY stored_format.ulda_journal ALTER COLUMN versions SET STORAGE EXTERNAL;
ALTER TABLE ONLY stored_format.ulda_journal ALTER COLUMN owners SET STORAGE EXTERNAL;
ALTER TABLE ONLY stored_format.ulda_journal ALTER COLUMN principals SET STORAGE EXTERNAL;
ALTER TABLE ONLY stored_format.ulda_journal ALTER COLUMN sizes SET STORAGE EXTERNAL;
ALTER TABLE ONLY stored_format.ulda_journal ALTER COLUMN old_sizes SET STORAGE EXTERNAL;

CREATE FUNCTION stored_format.ulda_read_journal(_position bigint, _newest bigint, _entries integer) RETURNS SETOF stored_format.ulda_journal
    LANGUAGE plpgsql STABLE
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET jit TO 'off'
    SET lock_timeout TO '5s'
    AS $$
DECLARE
  _end bigint := least(_newest, stored_format.ulda_end_of_commit(_position + _entries));
BEGIN
  RETURN QUERY
  SELECT * FROM stored_format.ulda_journal j WHERE j.last > _position AND j.last <= _end ORDER BY j.last;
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
  FROM stored_format.ulda_resources r
  WHERE r.id = ANY (_ids) AND stored_format.ulda_is_live(r.expires_millis, stored_format.ulda_statement_millis());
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
  UPDATE stored_format.ulda_schema SET journal = (SELECT 'on' FROM stored_format.ulda_consumers LIMIT 1);
END $$;

CREATE FUNCTION stored_format.ulda_relations() RETURNS TABLE(relation regclass, format integer)
    LANGUAGE sql STABLE
    AS $$
  SELECT c.oid, ours.format
  FROM (VALUES ('ulda_schema', 1), ('ulda_resources', 1), ('ulda_usage', 2), ('ulda_imported_usage', 2),
      ('ulda_confirmations', 3), ('ulda_generation', 3), ('ulda_members', 3), ('ulda_log', 3),
      ('ulda_log_seq_seq', 3), ('ulda_consumers', 3), ('ulda_journal', 3), ('ulda_journal_seq_seq', 3),
      ('ulda_journal_head', 3), ('ulda_replaced', 3))
    ours (name, format)
  JOIN pg_class c ON c.relname = ours.name
  WHERE c.relnamespace = (SELECT typnamespace FROM pg_type WHERE oid = pg_typeof(NULL::stored_format.ulda_schema))
$$;

CREATE PROCEDURE stored_format.ulda_remove_consumer(INOUT _existed boolean, IN _name text)
    LANGUAGE plpgsql
    AS $$
BEGIN
  CALL stored_format.ulda_lock_journal(stored_format.ulda_durable());
  DELETE FROM stored_format.ulda_consumers c WHERE c.name = _name;
  _existed := FOUND;
  UPDATE stored_format.ulda_schema SET journal = NULL WHERE NOT EXISTS (SELECT FROM stored_format.ulda_consumers);
END $$;

CREATE PROCEDURE stored_format.ulda_renew(INOUT _renewed boolean, INOUT _skipped_to text, INOUT _revoked bytea[], INOUT _expiry_due boolean, IN _lock_space integer, IN _member bigint, IN _seen bigint, IN _beat bigint, IN _epoch bigint, IN _lease_millis bigint, IN _watching boolean, IN _finished text, IN _skip_from text)
    LANGUAGE plpgsql
    AS $$
BEGIN
  CALL stored_format.ulda_begin('5s', 'local');
  IF NOT _watching THEN
    CALL stored_format.ulda_sweep(_lock_space, NULL);
  END IF;
  UPDATE stored_format.ulda_members m
  SET beats = _beat, epoch = greatest(m.epoch, _epoch), watching = _watching,
    expires_at = clock_timestamp() + _lease_millis * interval '1 ms', finished = _finished::pg_snapshot
  WHERE m.id = _member AND m.beats < _beat AND stored_format.ulda_holds_lease(m.beats, m.expires_at, _seen);
  _renewed := FOUND;
  _expiry_due := (SELECT min(r.expiry_check) FROM stored_format.ulda_resources r) <= stored_format.ulda_now_millis();
  IF _renewed AND _skip_from IS NOT NULL THEN
    SELECT pg_current_snapshot(), ARRAY(
      SELECT l.name FROM stored_format.ulda_log l
      WHERE l.xid = ANY (ARRAY(SELECT u.xid FROM stored_format.ulda_unread(_skip_from::pg_snapshot) u))
        AND l.notice = 'revoked')
    INTO _skipped_to, _revoked;
  END IF;
END $$;

CREATE PROCEDURE stored_format.ulda_replace(INOUT _over_quota text[], INOUT _stale bigint[], INOUT _reassigned bigint[], IN _call bigint, IN _lock_timeout text, IN _server bigint, IN _epoch bigint, IN _position text, IN _batch_sizes integer[], IN _ids bigint[], IN _versions bigint[], IN _expected bytea[], IN _old_sizes bigint[], IN _starts integer[], IN _witness_sizes integer[], IN _payload_sizes integer[], IN _data bytea, IN _owners text[] DEFAULT NULL::text[], IN _charged text[] DEFAULT NULL::text[], IN _records bigint[] DEFAULT NULL::bigint[], IN _bytes bigint[] DEFAULT NULL::bigint[], IN _max_records bigint[] DEFAULT NULL::bigint[], IN _max_bytes bigint[] DEFAULT NULL::bigint[], IN _lifetimes bigint[] DEFAULT NULL::bigint[], IN _principals bytea[] DEFAULT NULL::bytea[])
    LANGUAGE plpgsql
    AS $$
DECLARE
  _ignored text;
  _applied integer;
  _now bigint := CASE WHEN _owners IS NOT NULL THEN stored_format.ulda_now_millis() END;
  _renewed_at bigint := CASE WHEN _lifetimes IS NOT NULL THEN stored_format.ulda_now_millis() END;
BEGIN
  IF current_setting('transaction_isolation') <> 'read committed' THEN
    CALL stored_format.ulda_begin(_lock_timeout, stored_format.ulda_durable());
  END IF;
  _ignored := stored_format.ulda_configure(_lock_timeout, stored_format.ulda_durable());
  _ignored := pg_advisory_xact_lock_shared(_call);
  _ignored := stored_format.ulda_keep_unread(_ids);

  IF cardinality(_ids) = 1 THEN
    UPDATE stored_format.ulda_resources r
    SET version = r.version + 1,
      witness = substr(_data, 1, _witness_sizes[1]),
      payload = substr(_data, 1 + _witness_sizes[1]),
      written_millis = _now, written_minute = stored_format.ulda_minute(_now),
      expires_millis = stored_format.ulda_end(_lifetimes[1], r.expires_millis, _renewed_at),
      expiry_check = stored_format.ulda_check(
        stored_format.ulda_end(_lifetimes[1], r.expires_millis, _renewed_at), r.expiry_check)
    WHERE r.id = _ids[1] AND r.version = _versions[1] AND r.witness = _expected[1]
      AND r.owner IS NOT DISTINCT FROM _owners[1] AND octet_length(r.payload) = _old_sizes[1]
      AND stored_format.ulda_is_live(r.expires_millis, stored_format.ulda_now_millis());
  ELSE
    -- Rows to be deleted are updated too, so that all locks are taken in the order of their IDs.
    -- PostgreSQL cannot hash or merge a join on "= ANY", so it has to look each entry up in turn.
    UPDATE stored_format.ulda_resources r
    SET version = r.version + 1,
      witness = substr(_data, e.start + 1, e.witness_size),
      payload = substr(_data, e.start + 1 + e.witness_size, greatest(e.payload_size, 0)),
      written_millis = CASE WHEN r.owner IS NOT NULL THEN _now END,
      written_minute = CASE WHEN r.owner IS NOT NULL THEN stored_format.ulda_minute(_now) END,
      expires_millis = stored_format.ulda_end(e.lifetime, r.expires_millis, _renewed_at),
      expiry_check = stored_format.ulda_check(
        stored_format.ulda_end(e.lifetime, r.expires_millis, _renewed_at), r.expiry_check)
    FROM (SELECT unnest(_ids), unnest(_versions), unnest(_expected), unnest(_owners), unnest(_lifetimes),
            unnest(_old_sizes), unnest(_starts), unnest(_witness_sizes), unnest(_payload_sizes)
          ORDER BY 1)
      e (id, version, expected, owner, lifetime, old_size, start, witness_size, payload_size)
    WHERE r.id = ANY (ARRAY[e.id]) AND r.version = e.version AND r.witness = e.expected
      AND r.owner IS NOT DISTINCT FROM e.owner AND octet_length(r.payload) = e.old_size
      AND stored_format.ulda_is_live(r.expires_millis, stored_format.ulda_now_millis());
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
               AND stored_format.ulda_is_live(r.expires_millis, stored_format.ulda_now_millis())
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

  IF stored_format.ulda_must_log(_server, _epoch) THEN
    INSERT INTO stored_format.ulda_log
      (server, epoch, batch_sizes, ids, versions, witness_sizes, payload_sizes, bytes)
    VALUES (_server, _epoch, _batch_sizes, _ids, _versions, _witness_sizes, _payload_sizes, length(_data));
  END IF;
  _ignored := stored_format.ulda_journal_commit(
    'replace', _ids, _versions, _owners, _principals, _payload_sizes, _old_sizes);

  IF _owners IS NULL THEN
    RETURN;
  END IF;
  PERFORM FROM stored_format.ulda_log l WHERE l.notice = 'reassigned';
  IF FOUND THEN
    _reassigned := stored_format.ulda_unread_reassignments(_position, _ids);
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
  UPDATE stored_format.ulda_schema SET revoked_at = clock_timestamp();
  INSERT INTO stored_format.ulda_log (notice, name) VALUES ('revoked', _name);
END $$;

CREATE PROCEDURE stored_format.ulda_revoke_default_grants(INOUT _revoked text[])
    LANGUAGE plpgsql
    AS $$
DECLARE
  _resources oid := stored_format.ulda_table(NULL::stored_format.ulda_resources);
  _schema regnamespace := (SELECT relnamespace FROM pg_class WHERE oid = _resources);
  _grant record;
BEGIN
  _revoked := '{}';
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
    SELECT coalesce(quote_ident(r.rolname), 'PUBLIC') AS grantee,
      string_agg(DISTINCT ours.oid::regclass::text, ', ') AS tables
    FROM pg_class ours
    JOIN pg_default_acl d ON d.defaclrole = ours.relowner AND d.defaclobjtype = ours.relkind
      AND d.defaclnamespace IN (0, _schema)
    CROSS JOIN aclexplode(d.defaclacl) a
    LEFT JOIN pg_roles r ON r.oid = a.grantee
    WHERE ours.oid IN (SELECT relation FROM stored_format.ulda_relations()) AND a.grantee <> ours.relowner
      AND a.grantee IN (SELECT (aclexplode(ours.relacl)).grantee)
      AND NOT (r.rolcanlogin IS TRUE AND a.privilege_type IN ('SELECT', 'USAGE'))
      AND (d.defaclnamespace = 0 OR _schema::text = 'public' OR r.oid IS NULL
        OR NOT r.rolcanlogin AND EXISTS (
          SELECT FROM pg_class c WHERE c.relnamespace = _schema AND NOT starts_with(c.relname, 'ulda_')))
    GROUP BY 1 ORDER BY 1
  LOOP
    EXECUTE format('REVOKE ALL ON %s FROM %s CASCADE', _grant.tables, _grant.grantee);
    _revoked := array_append(_revoked, _grant.grantee || ' on ' || _grant.tables);
  END LOOP;
  FOR _grant IN
    SELECT ours.relation, coalesce(quote_ident(r.rolname), 'PUBLIC') AS grantee
    FROM stored_format.ulda_relations() ours
    JOIN pg_class c ON c.oid = ours.relation AND c.relkind = 'S'
    CROSS JOIN aclexplode((SELECT relacl FROM pg_class WHERE oid = _resources)) a
    LEFT JOIN pg_roles r ON r.oid = a.grantee
    WHERE a.privilege_type = 'SELECT'
  LOOP
    EXECUTE format('GRANT SELECT ON %s TO %s', _grant.relation, _grant.grantee);
  END LOOP;
END $$;

CREATE FUNCTION stored_format.ulda_running_writes() RETURNS SETOF text
    LANGUAGE sql
    AS $$
  SELECT l.virtualtransaction FROM pg_locks l
  WHERE l.database = (SELECT oid FROM pg_database WHERE datname = current_database())
    AND l.relation = stored_format.ulda_table(NULL::stored_format.ulda_resources) AND l.mode = 'RowExclusiveLock'
$$;

CREATE PROCEDURE stored_format.ulda_set_lifetime(INOUT _count integer, IN _call bigint, IN _lock_timeout text, IN _ids bigint[], IN _lifetime bigint)
    LANGUAGE plpgsql
    AS $$
DECLARE
  _now bigint := stored_format.ulda_now_millis();
  _locked bigint[];
BEGIN
  CALL stored_format.ulda_begin(_lock_timeout, stored_format.ulda_durable());
  PERFORM pg_advisory_xact_lock_shared(_call);
  _locked := ARRAY(
    SELECT l.id FROM stored_format.ulda_resources l
    WHERE l.id = ANY (_ids) AND stored_format.ulda_is_live(l.expires_millis, stored_format.ulda_now_millis())
    ORDER BY l.id FOR NO KEY UPDATE);
  PERFORM stored_format.ulda_keep_unread(_locked);
  UPDATE stored_format.ulda_resources r
  SET expires_millis = stored_format.ulda_end(_lifetime, r.expires_millis, _now),
    expiry_check = stored_format.ulda_end(_lifetime, r.expires_millis, _now)
  WHERE r.id = ANY (_locked);
  GET DIAGNOSTICS _count = ROW_COUNT;
  IF _count = 0 THEN
    -- The commit that left nothing to do may not have reached the replica yet.
    PERFORM stored_format.ulda_confirm_all(true);
  END IF;
END $$;

CREATE FUNCTION stored_format.ulda_statement_millis() RETURNS bigint
    LANGUAGE sql STABLE
    AS $$
  SELECT floor(1000 * date_part('epoch', statement_timestamp()))::bigint
$$;

CREATE PROCEDURE stored_format.ulda_sweep(IN _lock_space integer, IN _leaver bigint)
    LANGUAGE plpgsql
    AS $$
DECLARE
  _now pg_snapshot;
  _trimmed pg_snapshot;
  _read_by_all pg_snapshot;
BEGIN
  CALL stored_format.ulda_begin('5s', 'local');
  PERFORM pg_advisory_xact_lock(_lock_space, 1);
  _now := pg_current_snapshot();
  IF stored_format.ulda_current_generation() IS NULL THEN
    DELETE FROM stored_format.ulda_members;
    DELETE FROM stored_format.ulda_log;
    DELETE FROM stored_format.ulda_replaced;
    DELETE FROM stored_format.ulda_generation;
    INSERT INTO stored_format.ulda_generation (name, history, written_by, trimmed)
    VALUES (gen_random_uuid(), stored_format.ulda_history(), pg_current_xact_id(), _now);
    RETURN;
  END IF;

  DELETE FROM stored_format.ulda_members m WHERE m.id = _leaver OR m.expires_at <= clock_timestamp();
  WITH positions (p) AS (SELECT _now UNION ALL SELECT m.finished FROM stored_format.ulda_members m)
  SELECT g.trimmed, stored_format.ulda_position(
    (SELECT pg_snapshot_xmax(p) FROM positions ORDER BY 1 LIMIT 1),
    ARRAY(SELECT pg_snapshot_xip(p) FROM positions))
  INTO _trimmed, _read_by_all FROM stored_format.ulda_generation g;
  DELETE FROM stored_format.ulda_log l WHERE l.xid = ANY (ARRAY(
    SELECT u.xid FROM stored_format.ulda_unread(_trimmed) u WHERE pg_visible_in_snapshot(u.xid, _read_by_all)));
  IF FOUND THEN
    UPDATE stored_format.ulda_generation SET trimmed = _read_by_all, written_by = pg_current_xact_id();
  END IF;
  -- A copy can be committed just after its row of the log was deleted. So copies are found by the
  -- transaction that made them, which cannot have ended before the last trim.
  DELETE FROM stored_format.ulda_replaced k
  WHERE k.replaced_by = ANY (ARRAY(SELECT pg_snapshot_xip(_trimmed)))
    AND pg_visible_in_snapshot(k.written_by, _read_by_all);
  DELETE FROM stored_format.ulda_replaced k
  WHERE k.replaced_by >= pg_snapshot_xmax(_trimmed) AND pg_visible_in_snapshot(k.written_by, _read_by_all);
END $$;

CREATE FUNCTION stored_format.ulda_table(_row anyelement) RETURNS oid
    LANGUAGE sql STABLE
    AS $$ SELECT pg_typeof(_row)::text::regclass::oid $$;

CREATE FUNCTION stored_format.ulda_tidy_journal() RETURNS boolean
    LANGUAGE plpgsql
    AS $$
DECLARE
  _head record;
  _seen pg_snapshot;
  _newest bigint;
  _unwanted bigint;
  _bound bigint;
  _trimmed bigint;
BEGIN
  SELECT h.newest, h.trimmed INTO _head FROM stored_format.ulda_journal_head h;
  IF NOT FOUND THEN
    RETURN false;
  END IF;
  -- A copy's own rows come last, since its sequence may have started again. As in ulda_replace,
  -- the join has no plain "=", so that PostgreSQL has to look each row up in the index.
  WITH numbered AS (
    UPDATE stored_format.ulda_journal j SET last = n.last
    FROM (SELECT u.xid, u.seq, _head.newest + sum(u.entries) OVER (ORDER BY u.is_copied DESC, u.seq) AS last
          FROM stored_format.ulda_unnumbered() u) n
    WHERE j.xid = ANY (ARRAY[n.xid]) AND j.seq BETWEEN n.seq AND n.seq RETURNING j.last)
  SELECT coalesce(max(last), _head.newest), pg_current_snapshot() INTO _newest, _seen FROM numbered;

  SELECT coalesce(min(greatest(c.position, _newest - c.max_lag)), _newest) INTO _unwanted
  FROM stored_format.ulda_consumers c;
  _bound := least(_unwanted, stored_format.ulda_end_of_commit(
    _head.trimmed + 50000 + least(_newest - _head.newest, 2000000)));
  WITH gone AS (
    DELETE FROM stored_format.ulda_journal j WHERE j.last > _head.trimmed AND j.last <= _bound RETURNING j.last)
  SELECT coalesce(max(last), _head.trimmed) INTO _trimmed FROM gone;

  IF (_newest, _trimmed) <> (_head.newest, _head.trimmed) THEN
    -- A snapshot shows its own transaction as ended, but this one may yet add a row.
    UPDATE stored_format.ulda_journal_head
    SET newest = _newest, trimmed = _trimmed, written_by = pg_current_xact_id(),
      numbered = stored_format.ulda_position(
        pg_snapshot_xmax(_seen), ARRAY(SELECT pg_snapshot_xip(_seen)) || pg_current_xact_id());
  END IF;
  RETURN _bound < _unwanted;
END $$;

CREATE FUNCTION stored_format.ulda_undone_deletions() RETURNS bigint[]
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET jit TO 'off'
    AS $$
BEGIN
  RETURN ARRAY(
    SELECT l.xid::text::bigint FROM stored_format.ulda_log l
    WHERE -1 = ANY (l.payload_sizes) AND EXISTS (
      SELECT FROM unnest(l.ids, l.payload_sizes) e (id, size)
      JOIN stored_format.ulda_resources r ON r.id = ANY (ARRAY[e.id]) WHERE e.size = -1));
END $$;

CREATE FUNCTION stored_format.ulda_unnumbered() RETURNS TABLE(xid xid8, is_copied boolean, seq bigint, entries integer)
    LANGUAGE plpgsql STABLE
    AS $$
DECLARE
  _seen pg_snapshot := (
    SELECT h.numbered FROM stored_format.ulda_journal_head h WHERE h.xmin = h.written_by::xid);
BEGIN
  IF _seen IS NULL THEN
    RETURN QUERY
    SELECT j.xid, j.xmin <> j.xid::xid, j.seq, j.entries FROM stored_format.ulda_journal j WHERE j.last IS NULL;
    RETURN;
  END IF;
  RETURN QUERY
  SELECT j.xid, false, j.seq, j.entries FROM stored_format.ulda_journal j
  WHERE j.xid = ANY (ARRAY(SELECT pg_snapshot_xip(_seen))) AND j.last IS NULL
  UNION ALL
  SELECT j.xid, false, j.seq, j.entries FROM stored_format.ulda_journal j
  WHERE j.xid >= pg_snapshot_xmax(_seen) AND j.last IS NULL;
END $$;

CREATE FUNCTION stored_format.ulda_unread(_position pg_snapshot) RETURNS TABLE(xid xid8, seq bigint)
    LANGUAGE sql STABLE
    AS $$
  SELECT l.xid, l.seq FROM stored_format.ulda_log l WHERE l.xid = ANY (ARRAY(SELECT pg_snapshot_xip(_position)))
  UNION ALL
  SELECT l.xid, l.seq FROM stored_format.ulda_log l WHERE l.xid >= pg_snapshot_xmax(_position)
$$;

CREATE FUNCTION stored_format.ulda_unread_reassignments(_position text, _ids bigint[]) RETURNS bigint[]
    LANGUAGE plpgsql
    AS $$
BEGIN
  RETURN ARRAY(
    SELECT unnest(l.ids) FROM stored_format.ulda_log l
    WHERE l.notice = 'reassigned' AND NOT pg_visible_in_snapshot(l.xid, nullif(_position, '')::pg_snapshot)
    INTERSECT SELECT unnest(_ids));
END $$;

CREATE FUNCTION stored_format.ulda_writers(_ids bigint[]) RETURNS xid[]
    LANGUAGE plpgsql STABLE
    AS $$
BEGIN
  RETURN ARRAY(
    SELECT (SELECT r.xmin FROM stored_format.ulda_resources r WHERE r.id = e.id) FROM unnest(_ids) e (id));
END $$;

CREATE TABLE stored_format.ulda_confirmations (
    unused boolean
);

ALTER TABLE ONLY stored_format.ulda_confirmations REPLICA IDENTITY FULL;

CREATE TABLE stored_format.ulda_consumers (
    name text NOT NULL COLLATE pg_catalog."C",
    "position" bigint NOT NULL,
    max_lag bigint NOT NULL
);

CREATE TABLE stored_format.ulda_generation (
    name text NOT NULL,
    history text NOT NULL,
    written_by xid8 NOT NULL,
    trimmed pg_snapshot NOT NULL
);

CREATE TABLE stored_format.ulda_imported_usage (
    owner text NOT NULL COLLATE pg_catalog."C",
    records bigint NOT NULL,
    bytes bigint NOT NULL
);

ALTER TABLE ONLY stored_format.ulda_imported_usage REPLICA IDENTITY FULL;

CREATE TABLE stored_format.ulda_journal_head (
    newest bigint NOT NULL,
    trimmed bigint NOT NULL,
    numbered pg_snapshot NOT NULL,
    written_by xid8 NOT NULL
);

ALTER TABLE stored_format.ulda_journal ALTER COLUMN seq ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME stored_format.ulda_journal_seq_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE stored_format.ulda_log (
    xid xid8 DEFAULT pg_current_xact_id() NOT NULL,
    seq bigint NOT NULL,
    logged_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    server bigint DEFAULT 0 NOT NULL,
    epoch bigint DEFAULT 0 NOT NULL,
    notice text,
    batch_sizes integer[] DEFAULT '{}'::integer[] NOT NULL,
    ids bigint[] DEFAULT '{}'::bigint[] NOT NULL,
    versions bigint[] DEFAULT '{}'::bigint[] NOT NULL,
    witness_sizes integer[] DEFAULT '{}'::integer[] NOT NULL,
    payload_sizes integer[] DEFAULT '{}'::integer[] NOT NULL,
    bytes bigint DEFAULT 0 NOT NULL,
    name bytea
)
WITH (toast_tuple_target='8000');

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
    beats bigint DEFAULT 0 NOT NULL,
    watching boolean DEFAULT false NOT NULL,
    expires_at timestamp with time zone NOT NULL,
    finished pg_snapshot NOT NULL
);

CREATE TABLE stored_format.ulda_replaced (
    replaced_by xid8 DEFAULT pg_current_xact_id() NOT NULL,
    written_by xid8 NOT NULL,
    id bigint NOT NULL,
    witness bytea NOT NULL,
    payload bytea NOT NULL
)
WITH (toast_tuple_target='8160');
ALTER TABLE ONLY stored_format.ulda_replaced ALTER COLUMN witness SET STORAGE EXTERNAL;
ALTER TABLE ONLY stored_format.ulda_replaced ALTER COLUMN payload SET STORAGE EXTERNAL;

CREATE TABLE stored_format.ulda_resources (
    id bigint NOT NULL,
    version bigint NOT NULL,
    witness bytea NOT NULL,
    payload bytea NOT NULL,
    owner text COLLATE pg_catalog."C",
    written_millis bigint,
    written_minute bigint,
    owner_rank integer,
    expires_millis bigint,
    expiry_check bigint
)
WITH (fillfactor='80', toast_tuple_target='8160');
ALTER TABLE ONLY stored_format.ulda_resources ALTER COLUMN witness SET STORAGE EXTERNAL;
ALTER TABLE ONLY stored_format.ulda_resources ALTER COLUMN payload SET STORAGE EXTERNAL;

CREATE TABLE stored_format.ulda_schema (
    version integer NOT NULL,
    secured oid,
    indexing_since timestamp with time zone,
    revoked_at timestamp with time zone,
    journal text
);

ALTER TABLE ONLY stored_format.ulda_schema REPLICA IDENTITY FULL;

INSERT INTO stored_format.ulda_consumers VALUES ('billing', 0, 1000);

INSERT INTO stored_format.ulda_generation VALUES ('6bb9cb22-95a0-48bb-b581-3f63ee0a2f94', '16388 00000001', '726', '726:726:');

INSERT INTO stored_format.ulda_journal OVERRIDING SYSTEM VALUE VALUES ('740', 1, 1, 1700000000000, 1, 'replace', '{2}', '{0}', '{ann}', '{"\\x626f62"}', '{13}', '{12}', NULL);
INSERT INTO stored_format.ulda_journal OVERRIDING SYSTEM VALUE VALUES ('742', 2, NULL, 1700000000000, 1, 'replace', '{2}', '{1}', '{ann}', '{"\\x626f62"}', '{13}', '{12}', NULL);

INSERT INTO stored_format.ulda_journal_head VALUES (1, 0, '741:741:', '741');

INSERT INTO stored_format.ulda_log OVERRIDING SYSTEM VALUE VALUES ('744', 1, '2020-01-02 00:00:00+00', 0, 0, 'revoked', '{}', '{}', '{}', '{}', '{}', 0, '\x616e6e');

INSERT INTO stored_format.ulda_members VALUES (1080655769689366562, 7727419764824812485, 0, 8, false, '2020-01-02 00:00:00+00', '735:735:');

INSERT INTO stored_format.ulda_resources VALUES (1, 0, '\x7769746e657373', '\x', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO stored_format.ulda_resources VALUES (9223372036854775807, 0, '\x7769746e657373', '\x6c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c61726765', 'Zoë', 1577923200000, 26298720, 7, NULL, NULL);
INSERT INTO stored_format.ulda_resources VALUES (2, 2, '\x7769746e657373', '\x6f776e6564', 'ann', 1577836800001, 26297280, 7, 32472241445678, 32472241440000);

INSERT INTO stored_format.ulda_schema VALUES (3, NULL, NULL, '2020-01-02 00:00:00+00', 'on');

INSERT INTO stored_format.ulda_usage VALUES ('Zoë', 1, 3000);
INSERT INTO stored_format.ulda_usage VALUES ('ann', 1, 5);

SELECT pg_catalog.setval('stored_format.ulda_journal_seq_seq', 2, true);

SELECT pg_catalog.setval('stored_format.ulda_log_seq_seq', 1, true);

ALTER TABLE ONLY stored_format.ulda_consumers
    ADD CONSTRAINT ulda_consumers_pkey PRIMARY KEY (name);

ALTER TABLE ONLY stored_format.ulda_generation
    ADD CONSTRAINT ulda_generation_pkey PRIMARY KEY (name);

ALTER TABLE ONLY stored_format.ulda_journal_head
    ADD CONSTRAINT ulda_journal_head_pkey PRIMARY KEY (written_by);

ALTER TABLE ONLY stored_format.ulda_journal
    ADD CONSTRAINT ulda_journal_pkey PRIMARY KEY (xid, seq);

ALTER TABLE ONLY stored_format.ulda_log
    ADD CONSTRAINT ulda_log_pkey PRIMARY KEY (xid);

ALTER TABLE ONLY stored_format.ulda_members
    ADD CONSTRAINT ulda_members_pkey PRIMARY KEY (id);

ALTER TABLE ONLY stored_format.ulda_replaced
    ADD CONSTRAINT ulda_replaced_pkey PRIMARY KEY (replaced_by, id);

ALTER TABLE ONLY stored_format.ulda_resources
    ADD CONSTRAINT ulda_resources_pkey PRIMARY KEY (id);

ALTER TABLE ONLY stored_format.ulda_usage
    ADD CONSTRAINT ulda_usage_pkey PRIMARY KEY (owner);

CREATE UNIQUE INDEX ulda_journal_by_number ON stored_format.ulda_journal USING btree (last) WHERE (last IS NOT NULL);

CREATE INDEX ulda_log_reassignments ON stored_format.ulda_log USING btree (xid) WHERE (notice = 'reassigned'::text);

CREATE INDEX ulda_replaced_by_commit ON stored_format.ulda_replaced USING btree (written_by, id);

CREATE INDEX ulda_resources_by_expiry ON stored_format.ulda_resources USING btree (expiry_check) WHERE (expiry_check IS NOT NULL);

CREATE INDEX ulda_resources_by_owner ON stored_format.ulda_resources USING btree (stored_format.ulda_owner_key(owner, owner_rank)) WHERE (owner IS NOT NULL);

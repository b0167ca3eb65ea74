-- This step touches no record, and leaves in place the routines that running servers of the step
-- before still call. It may find its own routines, which pg_restore --clean leaves behind when it
-- restores a dump of the step before.

-- A publication FOR ALL TABLES refuses to update a table that has no identity.
ALTER TABLE @schema@.ulda_schema
  REPLICA IDENTITY FULL,
  ADD secured oid,
  ADD indexing_since timestamptz,
  ADD log_floor bigint NOT NULL DEFAULT 0,
  ADD log_mark bigint NOT NULL DEFAULT 0,
  ADD log_writers text[] NOT NULL DEFAULT '{}';

-- Returns the table of a row. A literal would not do, since the schema's name may hold a quote.
CREATE OR REPLACE FUNCTION @schema@.ulda_table(_row anyelement) RETURNS oid
LANGUAGE sql STABLE AS $ulda$ SELECT pg_typeof(_row)::text::regclass::oid $ulda$;

-- Privileges

-- Takes back what default privileges gave on our tables, since those are meant for the host's own.
-- They stand only where they were evidently meant for ours: set for a schema other than public,
-- and either for a role that logs in or in a schema that we have to ourselves.
--
-- It acts once on each copy of the tables. So it acts again after a restore, and leaves alone what
-- an administrator grants later.
CREATE OR REPLACE PROCEDURE @schema@.ulda_revoke_default_grants()
LANGUAGE plpgsql AS $ulda$
DECLARE
  _resources oid := @schema@.ulda_table(NULL::@schema@.ulda_resources);
  _schema regnamespace := (SELECT relnamespace FROM pg_class WHERE oid = _resources);
  _grant record;
BEGIN
  IF NOT pg_has_role((SELECT relowner FROM pg_class WHERE oid = _resources), 'USAGE')
    OR (SELECT secured = _resources FROM @schema@.ulda_schema)
  THEN
    RETURN;
  END IF;
  CALL @schema@.ulda_begin('5s', @schema@.ulda_durable());
  UPDATE @schema@.ulda_schema SET secured = _resources WHERE secured IS DISTINCT FROM _resources;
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
END $ulda$;

-- Synchronous replication. Replica.java explains the whole.

-- A warning is the only sign that a commit gave up on the replica, so none may be suppressed.
CREATE OR REPLACE FUNCTION @schema@.ulda_configure(_lock_timeout text, _synchronous_commit text)
RETURNS text LANGUAGE sql AS $ulda$
  SELECT set_config('enable_seqscan', 'off', true)
    || set_config('enable_bitmapscan', 'off', true)
    || set_config('jit', 'off', true)
    || set_config('plan_cache_mode', 'force_generic_plan', true)
    || set_config('client_min_messages', 'warning', true)
    || set_config('lock_timeout', _lock_timeout, true)
    || set_config('synchronous_commit', _synchronous_commit, true)
$ulda$;

-- Whether what a read finds here cannot be trusted as it is. It is as volatile as its last line:
-- otherwise PostgreSQL would not inline it, and would parse it again for every read.
CREATE OR REPLACE FUNCTION @schema@.ulda_must_confirm() RETURNS boolean
LANGUAGE sql VOLATILE AS $ulda$
  SELECT current_setting('synchronous_standby_names') <> ''
    AND current_setting('synchronous_commit') <> 'local'
    OR pg_is_in_recovery()
$ulda$;

-- Makes this transaction's commit wait as a write's does, and so for all that it can see. Only a
-- transaction that has written to the WAL waits, and this lock writes there but blocks nobody.
CREATE OR REPLACE FUNCTION @schema@.ulda_commit_durably() RETURNS void
LANGUAGE plpgsql AS $ulda$
BEGIN
  PERFORM @schema@.ulda_configure('5s', @schema@.ulda_durable());
  PERFORM FROM @schema@.ulda_schema FOR KEY SHARE;
END $ulda$;

-- Returns a snapshot that the replica has once this commits. The lock is kept during the wait, so
-- each server leaves at most one probe waiting, however long the replica is away.
CREATE OR REPLACE FUNCTION @schema@.ulda_probe(_lock_space integer, _prober integer) RETURNS text
LANGUAGE plpgsql AS $ulda$
BEGIN
  IF NOT pg_try_advisory_xact_lock(_lock_space, _prober) THEN
    RAISE SQLSTATE 'UL001' USING MESSAGE = 'the last probe still waits for the synchronous replica';
  END IF;
  PERFORM @schema@.ulda_commit_durably();
  RETURN pg_current_snapshot();
END $ulda$;

-- Makes this transaction wait for the replica, unless every writer is in the snapshot that the
-- replica is known to have. A null writer stands for an absent row, whose deleter is unknown.
CREATE OR REPLACE FUNCTION @schema@.ulda_confirm(_writers xid[], _replicated text, _may_wait boolean)
RETURNS void LANGUAGE plpgsql AS $ulda$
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
  PERFORM @schema@.ulda_commit_durably();
END $ulda$;

-- Being stable, it sees the rows that its caller reads.
CREATE OR REPLACE FUNCTION @schema@.ulda_writers(_ids bigint[]) RETURNS xid[]
LANGUAGE plpgsql STABLE AS $ulda$
BEGIN
  RETURN ARRAY(
    SELECT (SELECT r.xmin FROM @schema@.ulda_resources r WHERE r.id = e.id) FROM unnest(_ids) e (id));
END $ulda$;

-- Reading records

CREATE OR REPLACE FUNCTION @schema@.ulda_read_witnesses(_ids bigint[], _replicated text, _may_wait boolean)
RETURNS TABLE (id bigint, version bigint, witness bytea, size integer, owner text)
LANGUAGE plpgsql STABLE
SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off
SET plan_cache_mode = force_generic_plan SET lock_timeout = '5s'
AS $ulda$
BEGIN
  IF @schema@.ulda_must_confirm() THEN
    PERFORM @schema@.ulda_confirm(@schema@.ulda_writers(_ids), _replicated, _may_wait);
  END IF;
  RETURN QUERY
  SELECT r.id, r.version, r.witness, octet_length(r.payload), r.owner
  FROM @schema@.ulda_resources r WHERE r.id = ANY (_ids);
END $ulda$;

CREATE OR REPLACE FUNCTION @schema@.ulda_read(
  _ids bigint[], _max_bytes bigint, _replicated text, _may_wait boolean)
RETURNS TABLE (id bigint, version bigint, witness bytea, size integer, payload bytea, owner text)
LANGUAGE plpgsql STABLE
SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off
SET plan_cache_mode = force_generic_plan SET lock_timeout = '5s'
AS $ulda$
BEGIN
  IF @schema@.ulda_must_confirm() THEN
    PERFORM @schema@.ulda_confirm(@schema@.ulda_writers(_ids), _replicated, _may_wait);
  END IF;
  RETURN QUERY
  SELECT r.id, r.version, r.witness, octet_length(r.payload),
    CASE WHEN sum(octet_length(r.payload)) OVER () <= _max_bytes THEN r.payload END, r.owner
  FROM @schema@.ulda_resources r WHERE r.id = ANY (_ids);
END $ulda$;

-- The change log
--
-- No row of the log or the inbox lies below log_floor, and none ever will. Every scan starts there,
-- so it does not walk through the dead rows that an old snapshot, such as pg_dump's, keeps alive.
-- A write may commit after one with a higher number. So a sweep notes the highest number that it
-- has seen (log_mark) and who was writing then (log_writers), and the floor passes the mark only
-- once they have ended.

-- Names the line of history that the records are on. A failover or a point-in-time recovery begins
-- a new timeline, and a restore makes a new table. Where the timeline is hidden, as on Aurora,
-- every restart counts.
CREATE OR REPLACE FUNCTION @schema@.ulda_history() RETURNS text
LANGUAGE plpgsql STABLE AS $ulda$
DECLARE
  _resources oid := @schema@.ulda_table(NULL::@schema@.ulda_resources);
BEGIN
  RETURN _resources || ' ' || left(pg_walfile_name(pg_current_wal_lsn()), 8);
EXCEPTION WHEN OTHERS THEN
  RETURN _resources || ' ' || extract(epoch FROM pg_postmaster_start_time());
END $ulda$;

CREATE OR REPLACE PROCEDURE @schema@.ulda_join(
  _member bigint, _server bigint, _epoch bigint, _patience_millis bigint)
LANGUAGE plpgsql AS $ulda$
DECLARE
  _seq bigint;
BEGIN
  CALL @schema@.ulda_begin('5s', 'local');
  -- A copy made by logical replication has the floor, but its sequence starts again.
  IF (SELECT log_mark > 0 FROM @schema@.ulda_schema) THEN
    INSERT INTO @schema@.ulda_log (batch_sizes, ids, versions, witness_sizes, payload_sizes, data)
    VALUES ('{}', '{}', '{}', '{}', '{}', '') RETURNING seq INTO _seq;
    DELETE FROM @schema@.ulda_log WHERE seq = _seq;
    UPDATE @schema@.ulda_schema SET log_floor = 0, log_mark = 0
    WHERE _seq < log_floor;
  END IF;
  INSERT INTO @schema@.ulda_members (id, server, epoch, beats, renewed_at, patience)
  VALUES (_member, _server, _epoch, 0, clock_timestamp(), _patience_millis * interval '1 ms');
END $ulda$;

CREATE OR REPLACE FUNCTION @schema@.ulda_log_writers() RETURNS text[]
LANGUAGE plpgsql AS $ulda$
BEGIN
  RETURN ARRAY(
    SELECT l.virtualtransaction FROM pg_locks l
    WHERE l.relation = @schema@.ulda_table(NULL::@schema@.ulda_log)
      AND l.database = (SELECT oid FROM pg_database WHERE datname = current_database())
      AND l.mode = 'RowExclusiveLock' AND l.pid IS DISTINCT FROM pg_backend_pid());
END $ulda$;

-- Removes _leaver and each member that is silent or behind, then all that nobody is left to read.
CREATE OR REPLACE PROCEDURE @schema@.ulda_sweep(_lock_space integer, _leaver bigint)
LANGUAGE plpgsql AS $ulda$
DECLARE
  _floor bigint;
  _mark bigint;
  _writers text[];
  _settled boolean;
  _swept bigint;
BEGIN
  CALL @schema@.ulda_begin('5s', 'local');
  -- The tables' sizes change by the second, so no plan may count on one being small.
  SET LOCAL enable_nestloop = off;
  PERFORM pg_advisory_xact_lock(_lock_space, 1);
  SELECT log_floor, log_mark, log_writers INTO _floor, _mark, _writers FROM @schema@.ulda_schema;
  DELETE FROM @schema@.ulda_members m
  WHERE m.id = _leaver OR clock_timestamp() - m.patience > least(m.renewed_at, (
    SELECT min(i.logged_at) FROM @schema@.ulda_inbox i WHERE i.member = m.id AND i.seq >= _floor));
  IF FOUND THEN
    DELETE FROM @schema@.ulda_muted WHERE ctid = ANY (ARRAY(
      SELECT u.ctid FROM @schema@.ulda_muted u
      WHERE u.member NOT IN (SELECT m.id FROM @schema@.ulda_members m) FOR UPDATE SKIP LOCKED));
  END IF;
  IF (_mark = 0 OR _floor > _mark)
    AND NOT EXISTS (SELECT FROM @schema@.ulda_log l WHERE l.seq >= _floor)
  THEN
    RETURN;
  END IF;

  _settled := NOT _writers && @schema@.ulda_log_writers();
  DELETE FROM @schema@.ulda_inbox i
  WHERE i.seq >= _floor AND NOT EXISTS (SELECT FROM @schema@.ulda_members m WHERE m.id = i.member);
  WITH swept AS (
    DELETE FROM @schema@.ulda_log l
    WHERE l.seq >= _floor AND NOT EXISTS (
      SELECT FROM @schema@.ulda_inbox i WHERE i.seq >= _floor AND i.seq = l.seq)
    RETURNING l.seq)
  SELECT max(seq) INTO _swept FROM swept;
  IF _settled THEN
    _floor := least(_mark + 1, (SELECT min(l.seq) FROM @schema@.ulda_log l WHERE l.seq >= _floor));
  END IF;
  UPDATE @schema@.ulda_schema
  SET log_floor = _floor, log_mark = greatest(_mark, _swept), log_writers = @schema@.ulda_log_writers()
  WHERE log_mark = _mark;
END $ulda$;

-- Returns no row if the member is gone or history has gone back, and one with a null seq if its
-- inbox is empty. Otherwise the oldest commits, up to the first that reaches _max_bytes.
CREATE OR REPLACE FUNCTION @schema@.ulda_poll(
  _member bigint, _beats bigint, _max_bytes bigint, _history text,
  _replicated text, _may_wait boolean)
RETURNS TABLE (alone boolean, more boolean, seq bigint, batch_sizes integer[], ids bigint[],
  versions bigint[], witness_sizes integer[], payload_sizes integer[], notice text, name bytea)
LANGUAGE plpgsql STABLE
SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off
SET plan_cache_mode = force_generic_plan SET lock_timeout = '5s'
AS $ulda$
DECLARE
  _next record;
  _writers xid[];
BEGIN
  SELECT count(*) = 1 INTO alone FROM @schema@.ulda_members m
  HAVING bool_or(m.id = _member AND m.beats >= _beats);
  IF NOT FOUND OR @schema@.ulda_history() <> _history THEN
    RETURN;
  END IF;
  more := false;
  FOR _next IN
    SELECT i.seq, i.bytes, i.xmin AS writer FROM @schema@.ulda_inbox i
    WHERE i.member = _member AND i.seq >= (SELECT s.log_floor FROM @schema@.ulda_schema s)
    ORDER BY i.seq
  LOOP
    _max_bytes := _max_bytes - _next.bytes;
    _writers := array_append(_writers, _next.writer);
    more := _max_bytes <= 0;
    SELECT l.seq, l.batch_sizes, l.ids, l.versions, l.witness_sizes, l.payload_sizes,
      l.notice, CASE WHEN l.notice IS NOT NULL THEN l.data END
    INTO STRICT seq, batch_sizes, ids, versions, witness_sizes, payload_sizes, notice, name
    FROM @schema@.ulda_log l WHERE l.seq = _next.seq;
    RETURN NEXT;
    EXIT WHEN more;
  END LOOP;
  IF seq IS NULL THEN
    RETURN NEXT;
  ELSIF @schema@.ulda_must_confirm() THEN
    PERFORM @schema@.ulda_confirm(_writers, _replicated, _may_wait);
  END IF;
END $ulda$;

-- Every statement of the adapter lives in a routine. A routine keeps its plans behind PgBouncer
-- too, and its settings end with its transaction, so none reaches another user of the connection.
-- Sequential scans are off because a plan cached on a near-empty table would go on using them.

CREATE TABLE @schema@.ulda_schema (version integer NOT NULL);
INSERT INTO @schema@.ulda_schema VALUES (0);

-- The free space lets an update stay on its page. Ciphertext does not compress.
CREATE TABLE @schema@.ulda_resources (
  id bigint PRIMARY KEY,
  version bigint NOT NULL,
  witness bytea NOT NULL,
  payload bytea NOT NULL
) WITH (fillfactor = 80);
ALTER TABLE @schema@.ulda_resources
  ALTER witness SET STORAGE EXTERNAL,
  ALTER payload SET STORAGE EXTERNAL;

-- One row for each open change feed.
CREATE TABLE @schema@.ulda_members (
  id bigint PRIMARY KEY,
  server bigint NOT NULL,
  epoch bigint NOT NULL,
  beats bigint NOT NULL,
  renewed_at timestamptz NOT NULL,
  patience interval NOT NULL
);

-- The arguments of each ulda_apply that some member has yet to read.
CREATE TABLE @schema@.ulda_log (
  seq bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  batch_sizes integer[] NOT NULL,
  ids bigint[] NOT NULL,
  versions bigint[] NOT NULL,
  witness_sizes integer[] NOT NULL,
  payload_sizes integer[] NOT NULL,
  data bytea NOT NULL
);
ALTER TABLE @schema@.ulda_log ALTER data SET STORAGE EXTERNAL;

-- Which member has yet to read which row of the log.
CREATE TABLE @schema@.ulda_inbox (
  member bigint,
  seq bigint,
  bytes bigint NOT NULL,
  logged_at timestamptz NOT NULL,
  PRIMARY KEY (member, seq)
);

-- Reading records

CREATE FUNCTION @schema@.ulda_read_witnesses(_ids bigint[])
RETURNS TABLE (id bigint, version bigint, witness bytea)
LANGUAGE plpgsql STABLE
SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off
SET plan_cache_mode = force_generic_plan SET lock_timeout = '5s'
AS $ulda$
BEGIN
  RETURN QUERY
  SELECT r.id, r.version, r.witness FROM @schema@.ulda_resources r WHERE r.id = ANY (_ids);
END $ulda$;

CREATE FUNCTION @schema@.ulda_read(_ids bigint[], _max_bytes bigint)
RETURNS TABLE (id bigint, version bigint, witness bytea, size integer, payload bytea)
LANGUAGE plpgsql STABLE
SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off
SET plan_cache_mode = force_generic_plan SET lock_timeout = '5s'
AS $ulda$
BEGIN
  RETURN QUERY
  SELECT r.id, r.version, r.witness, octet_length(r.payload),
    CASE WHEN sum(octet_length(r.payload)) OVER () <= _max_bytes THEN r.payload END
  FROM @schema@.ulda_resources r WHERE r.id = ANY (_ids);
END $ulda$;

CREATE FUNCTION @schema@.ulda_payload_pieces(_ids bigint[], _starts integer[], _sizes integer[])
RETURNS SETOF bytea
LANGUAGE plpgsql STABLE
SET enable_seqscan = off SET jit = off SET work_mem = '16MB' SET lock_timeout = '5s'
AS $ulda$
BEGIN
  RETURN QUERY
  SELECT (SELECT substr(r.payload, p.start + 1, p.size)
          FROM @schema@.ulda_resources r WHERE r.id = p.id)
  FROM unnest(_ids, _starts, _sizes) p (id, start, size);
END $ulda$;

-- Writing records. In _data, each entry's witness lies at its start and its payload follows.

-- Callers assign the result, which is evaluated directly, where PERFORM would start an executor.
CREATE FUNCTION @schema@.ulda_configure(_lock_timeout text, _synchronous_commit text) RETURNS text
LANGUAGE sql AS $ulda$
  SELECT set_config('enable_seqscan', 'off', true)
    || set_config('enable_bitmapscan', 'off', true)
    || set_config('jit', 'off', true)
    || set_config('plan_cache_mode', 'force_generic_plan', true)
    || set_config('lock_timeout', _lock_timeout, true)
    || set_config('synchronous_commit', _synchronous_commit, true)
$ulda$;

-- Whatever the defaults of the connection, each later statement sees all that has been committed.
CREATE PROCEDURE @schema@.ulda_begin(_lock_timeout text, _synchronous_commit text)
LANGUAGE plpgsql AS $ulda$
BEGIN
  IF current_setting('transaction_isolation') <> 'read committed' THEN
    COMMIT;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
  END IF;
  PERFORM @schema@.ulda_configure(_lock_timeout, _synchronous_commit);
END $ulda$;

-- Raises "off" to "on", and keeps any other choice.
CREATE FUNCTION @schema@.ulda_durable() RETURNS text
LANGUAGE sql STABLE AS $ulda$
  SELECT replace(current_setting('synchronous_commit'), 'off', 'on')
$ulda$;

-- The advisory lock on _call blocks nobody. It shows in pg_locks for as long as the write runs.
CREATE PROCEDURE @schema@.ulda_create(
  _call bigint, _lock_timeout text,
  _ids bigint[], _starts integer[], _witness_sizes integer[], _payload_sizes integer[], _data bytea)
LANGUAGE plpgsql AS $ulda$
DECLARE
  _ignored text;
BEGIN
  _ignored := @schema@.ulda_configure(_lock_timeout, @schema@.ulda_durable());
  _ignored := pg_advisory_xact_lock_shared(_call);
  INSERT INTO @schema@.ulda_resources (id, version, witness, payload)
  SELECT e.id, 0, substr(_data, e.start + 1, e.witness_size),
    substr(_data, e.start + 1 + e.witness_size, e.payload_size)
  FROM (SELECT unnest(_ids), unnest(_starts), unnest(_witness_sizes), unnest(_payload_sizes))
    e (id, start, witness_size, payload_size);
END $ulda$;

-- Applies every entry, or none and returns the IDs that were stale. A payload size of -1 deletes.
CREATE PROCEDURE @schema@.ulda_apply(
  _call bigint, _lock_timeout text, _server bigint, _epoch bigint,
  _batch_sizes integer[], _ids bigint[], _versions bigint[], _expected bytea[],
  _starts integer[], _witness_sizes integer[], _payload_sizes integer[], _data bytea,
  INOUT _stale bigint[])
LANGUAGE plpgsql AS $ulda$
DECLARE
  _ignored text;
  _applied integer;
BEGIN
  -- The CALL would slow a lone write down, so it is made only where needed.
  IF current_setting('transaction_isolation') <> 'read committed' THEN
    CALL @schema@.ulda_begin(_lock_timeout, @schema@.ulda_durable());
  END IF;
  _ignored := @schema@.ulda_configure(_lock_timeout, @schema@.ulda_durable());
  _ignored := pg_advisory_xact_lock_shared(_call);

  IF cardinality(_ids) = 1 THEN
    UPDATE @schema@.ulda_resources r
    SET version = r.version + 1,
      witness = substr(_data, 1, _witness_sizes[1]),
      payload = substr(_data, 1 + _witness_sizes[1])
    WHERE r.id = _ids[1] AND r.version = _versions[1] AND r.witness = _expected[1];
  ELSE
    -- Rows to be deleted are updated too, so that all locks are taken in the order of their IDs.
    -- "= ANY" cannot be hashed or merged: the only plan left looks each entry up in turn.
    UPDATE @schema@.ulda_resources r
    SET version = r.version + 1,
      witness = substr(_data, e.start + 1, e.witness_size),
      payload = substr(_data, e.start + 1 + e.witness_size, greatest(e.payload_size, 0))
    FROM (SELECT unnest(_ids), unnest(_versions), unnest(_expected),
            unnest(_starts), unnest(_witness_sizes), unnest(_payload_sizes) ORDER BY 1)
      e (id, version, expected, start, witness_size, payload_size)
    WHERE r.id = ANY (ARRAY[e.id]) AND r.version = e.version AND r.witness = e.expected;
  END IF;
  GET DIAGNOSTICS _applied = ROW_COUNT;

  IF _applied < cardinality(_ids) THEN
    ROLLBACK;
    CALL @schema@.ulda_begin(_lock_timeout, 'off');
    _stale := ARRAY(
      SELECT e.id FROM unnest(_ids, _versions, _expected) e (id, version, expected)
      WHERE (SELECT r.version = e.version AND r.witness = e.expected
             FROM @schema@.ulda_resources r WHERE r.id = e.id) IS NOT TRUE);
    IF _stale = '{}' THEN
      RAISE serialization_failure USING MESSAGE = 'a row was skipped that is not stale';
    END IF;
    RETURN;
  END IF;

  IF -1 = ANY (_payload_sizes) THEN
    DELETE FROM @schema@.ulda_resources r WHERE r.id = ANY (ARRAY(
      SELECT e.id FROM unnest(_ids, _payload_sizes) e (id, size) WHERE e.size = -1));
  END IF;

  -- The row locks are held by now, so the log's numbers follow each record's versions.
  PERFORM FROM @schema@.ulda_members m WHERE (m.server, m.epoch) <> (_server, _epoch);
  IF FOUND THEN
    WITH logged AS (
      INSERT INTO @schema@.ulda_log (batch_sizes, ids, versions, witness_sizes, payload_sizes, data)
      VALUES (_batch_sizes, _ids, _versions, _witness_sizes, _payload_sizes, _data)
      RETURNING seq)
    INSERT INTO @schema@.ulda_inbox (member, seq, bytes, logged_at)
    SELECT m.id, logged.seq, octet_length(_data) + 64::bigint * _applied, clock_timestamp()
    FROM logged, @schema@.ulda_members m WHERE (m.server, m.epoch) <> (_server, _epoch);
  END IF;
END $ulda$;

-- Membership. None of it waits for a replica: a member whose row is lost notices, and joins again.

CREATE PROCEDURE @schema@.ulda_join(
  _member bigint, _server bigint, _epoch bigint, _patience_millis bigint)
LANGUAGE plpgsql AS $ulda$
BEGIN
  CALL @schema@.ulda_begin('5s', 'local');
  INSERT INTO @schema@.ulda_members (id, server, epoch, beats, renewed_at, patience)
  VALUES (_member, _server, _epoch, 0, clock_timestamp(), _patience_millis * interval '1 ms');
END $ulda$;

-- Returns the new count of beats, or null if the row is gone or has gone back in time.
CREATE PROCEDURE @schema@.ulda_renew(_member bigint, _epoch bigint, INOUT _beats bigint)
LANGUAGE plpgsql AS $ulda$
BEGIN
  CALL @schema@.ulda_begin('5s', 'local');
  UPDATE @schema@.ulda_members m
  SET beats = m.beats + 1, renewed_at = clock_timestamp(), epoch = greatest(m.epoch, _epoch)
  WHERE m.id = _member AND m.beats >= _beats
  RETURNING m.beats INTO _beats;
END $ulda$;

CREATE PROCEDURE @schema@.ulda_fence(_server bigint, _epoch bigint)
LANGUAGE plpgsql AS $ulda$
BEGIN
  CALL @schema@.ulda_begin('5s', 'local');
  UPDATE @schema@.ulda_members m SET epoch = _epoch WHERE m.server = _server AND m.epoch < _epoch;
END $ulda$;

-- Removes _leaver and each member that is silent or behind, then all that nobody is left to read.
CREATE PROCEDURE @schema@.ulda_sweep(_lock_space integer, _leaver bigint)
LANGUAGE plpgsql AS $ulda$
BEGIN
  CALL @schema@.ulda_begin('5s', 'local');
  -- These statements visit whole tables, whose sizes change by the second.
  SET LOCAL enable_seqscan = on;
  SET LOCAL enable_nestloop = off;
  PERFORM pg_advisory_xact_lock(_lock_space, 1);
  DELETE FROM @schema@.ulda_members m
  WHERE m.id = _leaver OR clock_timestamp() - m.patience > least(
    m.renewed_at, (SELECT min(i.logged_at) FROM @schema@.ulda_inbox i WHERE i.member = m.id));
  DELETE FROM @schema@.ulda_inbox i
  WHERE NOT EXISTS (SELECT FROM @schema@.ulda_members m WHERE m.id = i.member);
  DELETE FROM @schema@.ulda_log l
  WHERE NOT EXISTS (SELECT FROM @schema@.ulda_inbox i WHERE i.seq = l.seq);
END $ulda$;

-- Reading the log

-- Returns no row if the member is gone or has gone back in time, and one with a null seq if its
-- inbox is empty. Otherwise the oldest commits, up to the first that reaches _max_bytes.
CREATE FUNCTION @schema@.ulda_poll(_member bigint, _beats bigint, _max_bytes bigint)
RETURNS TABLE (alone boolean, more boolean, seq bigint, batch_sizes integer[], ids bigint[],
  versions bigint[], witness_sizes integer[], payload_sizes integer[])
LANGUAGE plpgsql STABLE
SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off
SET plan_cache_mode = force_generic_plan SET lock_timeout = '5s'
AS $ulda$
DECLARE
  _next record;
BEGIN
  SELECT count(*) = 1 INTO alone FROM @schema@.ulda_members m
  HAVING bool_or(m.id = _member AND m.beats >= _beats);
  IF NOT FOUND THEN
    RETURN;
  END IF;
  more := false;
  FOR _next IN
    SELECT i.seq, i.bytes FROM @schema@.ulda_inbox i WHERE i.member = _member ORDER BY i.seq
  LOOP
    _max_bytes := _max_bytes - _next.bytes;
    more := _max_bytes <= 0;
    SELECT l.seq, l.batch_sizes, l.ids, l.versions, l.witness_sizes, l.payload_sizes
    INTO STRICT seq, batch_sizes, ids, versions, witness_sizes, payload_sizes
    FROM @schema@.ulda_log l WHERE l.seq = _next.seq;
    RETURN NEXT;
    EXIT WHEN more;
  END LOOP;
  IF seq IS NULL THEN
    RETURN NEXT;
  END IF;
END $ulda$;

CREATE FUNCTION @schema@.ulda_log_pieces(_seqs bigint[], _starts integer[], _sizes integer[])
RETURNS SETOF bytea
LANGUAGE plpgsql STABLE
SET enable_seqscan = off SET jit = off SET work_mem = '16MB' SET lock_timeout = '5s'
AS $ulda$
BEGIN
  RETURN QUERY
  SELECT (SELECT substr(l.data, p.start + 1, p.size) FROM @schema@.ulda_log l WHERE l.seq = p.seq)
  FROM unnest(_seqs, _starts, _sizes) p (seq, start, size);
END $ulda$;

-- If a crash undoes this, the commits are reported again, which is allowed.
CREATE PROCEDURE @schema@.ulda_acknowledge(_member bigint, _seqs bigint[])
LANGUAGE plpgsql AS $ulda$
BEGIN
  CALL @schema@.ulda_begin('5s', 'off');
  DELETE FROM @schema@.ulda_inbox i WHERE i.member = _member AND i.seq = ANY (_seqs);
END $ulda$;

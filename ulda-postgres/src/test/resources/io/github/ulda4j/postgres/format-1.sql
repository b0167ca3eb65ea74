-- A pg_dump of schema version 1, with an unread commit for a server that died. Every later
-- version must open it whole, so it is never edited.

SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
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

CREATE PROCEDURE stored_format.ulda_apply(IN _call bigint, IN _lock_timeout text, IN _server bigint, IN _epoch bigint, IN _batch_sizes integer[], IN _ids bigint[], IN _versions bigint[], IN _expected bytea[], IN _starts integer[], IN _witness_sizes integer[], IN _payload_sizes integer[], IN _data bytea, INOUT _stale bigint[])
    LANGUAGE plpgsql
    AS $$
DECLARE
  _ignored text;
  _applied integer;
BEGIN
  -- The CALL would slow a lone write down, so it is made only where needed.
  IF current_setting('transaction_isolation') <> 'read committed' THEN
    CALL stored_format.ulda_begin(_lock_timeout, stored_format.ulda_durable());
  END IF;
  _ignored := stored_format.ulda_configure(_lock_timeout, stored_format.ulda_durable());
  _ignored := pg_advisory_xact_lock_shared(_call);

  IF cardinality(_ids) = 1 THEN
    UPDATE stored_format.ulda_resources r
    SET version = r.version + 1,
      witness = substr(_data, 1, _witness_sizes[1]),
      payload = substr(_data, 1 + _witness_sizes[1])
    WHERE r.id = _ids[1] AND r.version = _versions[1] AND r.witness = _expected[1];
  ELSE
    -- Rows to be deleted are updated too, so that all locks are taken in the order of their IDs.
    -- "= ANY" cannot be hashed or merged: the only plan left looks each entry up in turn.
    UPDATE stored_format.ulda_resources r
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
    CALL stored_format.ulda_begin(_lock_timeout, 'off');
    _stale := ARRAY(
      SELECT e.id FROM unnest(_ids, _versions, _expected) e (id, version, expected)
      WHERE (SELECT r.version = e.version AND r.witness = e.expected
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
  PERFORM FROM stored_format.ulda_members m WHERE (m.server, m.epoch) <> (_server, _epoch);
  IF FOUND THEN
    WITH logged AS (
      INSERT INTO stored_format.ulda_log (batch_sizes, ids, versions, witness_sizes, payload_sizes, data)
      VALUES (_batch_sizes, _ids, _versions, _witness_sizes, _payload_sizes, _data)
      RETURNING seq)
    INSERT INTO stored_format.ulda_inbox (member, seq, bytes, logged_at)
    SELECT m.id, logged.seq, octet_length(_data) + 64::bigint * _applied, clock_timestamp()
    FROM logged, stored_format.ulda_members m WHERE (m.server, m.epoch) <> (_server, _epoch);
  END IF;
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

CREATE FUNCTION stored_format.ulda_configure(_lock_timeout text, _synchronous_commit text) RETURNS text
    LANGUAGE sql
    AS $$
  SELECT set_config('enable_seqscan', 'off', true)
    || set_config('enable_bitmapscan', 'off', true)
    || set_config('jit', 'off', true)
    || set_config('plan_cache_mode', 'force_generic_plan', true)
    || set_config('lock_timeout', _lock_timeout, true)
    || set_config('synchronous_commit', _synchronous_commit, true)
$$;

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

CREATE PROCEDURE stored_format.ulda_fence(IN _server bigint, IN _epoch bigint)
    LANGUAGE plpgsql
    AS $$
BEGIN
  CALL stored_format.ulda_begin('5s', 'local');
  UPDATE stored_format.ulda_members m SET epoch = _epoch WHERE m.server = _server AND m.epoch < _epoch;
END $$;

CREATE PROCEDURE stored_format.ulda_join(IN _member bigint, IN _server bigint, IN _epoch bigint, IN _patience_millis bigint)
    LANGUAGE plpgsql
    AS $$
BEGIN
  CALL stored_format.ulda_begin('5s', 'local');
  INSERT INTO stored_format.ulda_members (id, server, epoch, beats, renewed_at, patience)
  VALUES (_member, _server, _epoch, 0, clock_timestamp(), _patience_millis * interval '1 ms');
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

CREATE PROCEDURE stored_format.ulda_sweep(IN _lock_space integer, IN _leaver bigint)
    LANGUAGE plpgsql
    AS $$
BEGIN
  CALL stored_format.ulda_begin('5s', 'local');
  -- These statements visit whole tables, whose sizes change by the second.
  SET LOCAL enable_seqscan = on;
  SET LOCAL enable_nestloop = off;
  PERFORM pg_advisory_xact_lock(_lock_space, 1);
  DELETE FROM stored_format.ulda_members m
  WHERE m.id = _leaver OR clock_timestamp() - m.patience > least(
    m.renewed_at, (SELECT min(i.logged_at) FROM stored_format.ulda_inbox i WHERE i.member = m.id));
  DELETE FROM stored_format.ulda_inbox i
  WHERE NOT EXISTS (SELECT FROM stored_format.ulda_members m WHERE m.id = i.member);
  DELETE FROM stored_format.ulda_log l
  WHERE NOT EXISTS (SELECT FROM stored_format.ulda_inbox i WHERE i.seq = l.seq);
END $$;

SET default_tablespace = '';

SET default_table_access_method = heap;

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
    data bytea NOT NULL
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
    patience interval NOT NULL
);

CREATE TABLE stored_format.ulda_resources (
    id bigint NOT NULL,
    version bigint NOT NULL,
    witness bytea NOT NULL,
    payload bytea NOT NULL
)
WITH (fillfactor='80');
ALTER TABLE ONLY stored_format.ulda_resources ALTER COLUMN witness SET STORAGE EXTERNAL;
ALTER TABLE ONLY stored_format.ulda_resources ALTER COLUMN payload SET STORAGE EXTERNAL;

CREATE TABLE stored_format.ulda_schema (
    version integer NOT NULL
);

INSERT INTO stored_format.ulda_inbox VALUES (9052178396441114536, 1, 86, '2020-01-01 04:06:12.268449+00');

INSERT INTO stored_format.ulda_log OVERRIDING SYSTEM VALUE VALUES (1, '{1}', '{2}', '{1}', '{9}', '{13}', '\x7769746e657373203175706461746564207477696365');

INSERT INTO stored_format.ulda_members VALUES (9052178396441114536, 6430483764162958387, 0, 1, '2020-01-01 04:06:12.238774+00', '00:00:03');

INSERT INTO stored_format.ulda_resources VALUES (1, 0, '\x7769746e657373', '\x');
INSERT INTO stored_format.ulda_resources VALUES (9223372036854775807, 0, '\x7769746e657373', '\x6c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c617267656c61726765');
INSERT INTO stored_format.ulda_resources VALUES (2, 2, '\x7769746e6573732031', '\x75706461746564207477696365');

INSERT INTO stored_format.ulda_schema VALUES (1);

SELECT pg_catalog.setval('stored_format.ulda_log_seq_seq', 1, true);

ALTER TABLE ONLY stored_format.ulda_inbox
    ADD CONSTRAINT ulda_inbox_pkey PRIMARY KEY (member, seq);

ALTER TABLE ONLY stored_format.ulda_log
    ADD CONSTRAINT ulda_log_pkey PRIMARY KEY (seq);

ALTER TABLE ONLY stored_format.ulda_members
    ADD CONSTRAINT ulda_members_pkey PRIMARY KEY (id);

ALTER TABLE ONLY stored_format.ulda_resources
    ADD CONSTRAINT ulda_resources_pkey PRIMARY KEY (id);


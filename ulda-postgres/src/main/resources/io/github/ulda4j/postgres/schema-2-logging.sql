-- What goes into the change log, and for whom. MutedRecords.java explains muting.

-- Returns every member but those of this server and epoch.
CREATE OR REPLACE FUNCTION @schema@.ulda_readers(_server bigint, _epoch bigint) RETURNS bigint[]
LANGUAGE plpgsql AS $ulda$
BEGIN
  RETURN ARRAY(SELECT m.id FROM @schema@.ulda_members m WHERE (m.server, m.epoch) <> (_server, _epoch));
END $ulda$;

-- Puts a row into the log, unless there is nobody to read it.
CREATE OR REPLACE FUNCTION @schema@.ulda_announce(
  _readers bigint[], _notice text, _batch_sizes integer[], _ids bigint[],
  _versions bigint[], _witness_sizes integer[], _payload_sizes integer[], _data bytea)
RETURNS void LANGUAGE plpgsql AS $ulda$
BEGIN
  WITH logged AS (
    INSERT INTO @schema@.ulda_log
      (notice, batch_sizes, ids, versions, witness_sizes, payload_sizes, data)
    SELECT _notice, _batch_sizes, _ids, _versions, _witness_sizes, _payload_sizes, _data
    WHERE _readers <> '{}'
    RETURNING seq)
  INSERT INTO @schema@.ulda_inbox (member, seq, bytes, logged_at)
  SELECT unnest(_readers), logged.seq, octet_length(_data) + 64::bigint * cardinality(_ids),
    clock_timestamp()
  FROM logged;
END $ulda$;

-- Logs the entries of a commit, except those that every reader has muted. Beside others they keep
-- their places, with no data and a payload size of -2.
CREATE OR REPLACE FUNCTION @schema@.ulda_announce_commit(
  _readers bigint[], _batch_sizes integer[], _ids bigint[], _versions bigint[],
  _starts integer[], _witness_sizes integer[], _payload_sizes integer[], _data bytea)
RETURNS void LANGUAGE plpgsql AS $ulda$
DECLARE
  _ignored text;
  _muted bigint[];
BEGIN
  -- An unmuting waits for these locks, and so for this commit. One that came first is skipped.
  _muted := ARRAY(
    SELECT u.id FROM @schema@.ulda_muted u WHERE u.id = ANY (_ids) AND u.member = ANY (_readers)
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
  _ignored := @schema@.ulda_announce(
    _readers, NULL, _batch_sizes, _ids, _versions, _witness_sizes, _payload_sizes, _data);
END $ulda$;

-- Mutes nothing if the member is gone, or has begun more than _unmutings.
CREATE OR REPLACE PROCEDURE @schema@.ulda_mute(
  _member bigint, _unmutings bigint, _ids bigint[], INOUT _accepted boolean)
LANGUAGE plpgsql AS $ulda$
BEGIN
  CALL @schema@.ulda_begin('5s', 'off');
  PERFORM FROM @schema@.ulda_members m WHERE m.id = _member AND m.unmutings <= _unmutings FOR SHARE;
  _accepted := FOUND;
  IF _accepted THEN
    INSERT INTO @schema@.ulda_muted (id, member) SELECT unnest(_ids), _member ON CONFLICT DO NOTHING;
  END IF;
END $ulda$;

-- The count is committed first, so that the member's row is not locked while this waits for a write.
CREATE OR REPLACE PROCEDURE @schema@.ulda_unmute(
  _lock_timeout text, _member bigint, _unmutings bigint, _ids bigint[])
LANGUAGE plpgsql AS $ulda$
BEGIN
  CALL @schema@.ulda_begin(_lock_timeout, 'local');
  UPDATE @schema@.ulda_members m SET unmutings = greatest(m.unmutings, _unmutings) WHERE m.id = _member;
  COMMIT;
  CALL @schema@.ulda_begin(_lock_timeout, 'local');
  DELETE FROM @schema@.ulda_muted u WHERE u.id = ANY (_ids) AND u.member = _member;
END $ulda$;

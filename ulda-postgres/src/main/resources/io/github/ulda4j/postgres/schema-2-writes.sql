-- Writing records that may have owners. In _data, each entry's witness lies at its start and its
-- payload follows. The five arrays from _charged on are the arguments of ulda_charge. If it names
-- an owner, nothing is written, and _over_quota returns the names. Each array costs a lone write a
-- hundredth of its time, so a caller leaves out those that would say nothing.

-- Returns the transactions that may hold locks on records or usage, and are no write of ours.
CREATE OR REPLACE FUNCTION @schema@.ulda_outsiders(_lock_space integer) RETURNS SETOF text
LANGUAGE plpgsql AS $ulda$
BEGIN
  RETURN QUERY
  SELECT l.virtualtransaction FROM pg_locks l
  WHERE l.database = (SELECT oid FROM pg_database WHERE datname = current_database())
  GROUP BY l.virtualtransaction
  HAVING NOT bool_or(l.locktype = 'advisory' AND l.objsubid = 1 AND l.classid::bigint = _lock_space)
    AND bool_or(l.mode NOT IN ('AccessShareLock', 'ShareUpdateExclusiveLock') AND l.relation IN (
      @schema@.ulda_table(NULL::@schema@.ulda_resources), @schema@.ulda_table(NULL::@schema@.ulda_usage)));
END $ulda$;

CREATE OR REPLACE FUNCTION @schema@.ulda_unread_reassignments(_server bigint, _ids bigint[])
RETURNS bigint[] LANGUAGE plpgsql AS $ulda$
BEGIN
  RETURN ARRAY(
    SELECT unnest(l.ids) FROM @schema@.ulda_log l
    WHERE l.notice = 'reassigned' AND EXISTS (
      SELECT FROM @schema@.ulda_members m JOIN @schema@.ulda_inbox i ON i.member = m.id
      WHERE m.server = _server AND i.seq = l.seq)
    INTERSECT SELECT unnest(_ids));
END $ulda$;

-- The advisory lock on _call blocks nobody. It shows in pg_locks for as long as the write runs.
CREATE OR REPLACE PROCEDURE @schema@.ulda_insert(
  INOUT _over_quota text[], _call bigint, _lock_timeout text, _ids bigint[],
  _starts integer[], _witness_sizes integer[], _payload_sizes integer[], _data bytea,
  _owners text[] = NULL, _charged text[] = NULL, _records bigint[] = NULL, _bytes bigint[] = NULL,
  _max_records bigint[] = NULL, _max_bytes bigint[] = NULL)
LANGUAGE plpgsql AS $ulda$
DECLARE
  _ignored text;
  _now bigint := @schema@.ulda_now_millis();
BEGIN
  -- The CALL would slow a lone write down, so it is made only where needed.
  IF current_setting('transaction_isolation') <> 'read committed' THEN
    CALL @schema@.ulda_begin(_lock_timeout, @schema@.ulda_durable());
  END IF;
  _ignored := @schema@.ulda_configure(_lock_timeout, @schema@.ulda_durable());
  _ignored := pg_advisory_xact_lock_shared(_call);

  INSERT INTO @schema@.ulda_resources
    (id, version, witness, payload, owner, written_millis, written_minute, owner_rank)
  SELECT e.id, 0, substr(_data, e.start + 1, e.witness_size),
    substr(_data, e.start + 1 + e.witness_size, e.payload_size), e.owner,
    CASE WHEN e.owner IS NOT NULL THEN _now END,
    CASE WHEN e.owner IS NOT NULL THEN @schema@.ulda_minute(_now) END,
    CASE WHEN e.owner IS NOT NULL THEN @schema@.ulda_rank(_now) END
  FROM (SELECT unnest(_ids), unnest(_owners),
          unnest(_starts), unnest(_witness_sizes), unnest(_payload_sizes))
    e (id, owner, start, witness_size, payload_size);

  IF _charged IS NOT NULL THEN
    _over_quota := @schema@.ulda_charge(_charged, _records, _bytes, _max_records, _max_bytes);
    IF _over_quota IS NOT NULL THEN
      ROLLBACK;
    END IF;
  END IF;
END $ulda$;

-- Applies every entry, or none and returns the IDs that were stale. A payload size of -1 deletes.
-- The caller's charges are right because an entry with another owner or size is stale.
-- _reassigned returns the IDs whose change of hands this server's feed has yet to report.
CREATE OR REPLACE PROCEDURE @schema@.ulda_replace(
  INOUT _over_quota text[], INOUT _stale bigint[], INOUT _reassigned bigint[],
  _call bigint, _lock_timeout text, _server bigint, _epoch bigint, _batch_sizes integer[],
  _ids bigint[], _versions bigint[], _expected bytea[], _old_sizes bigint[],
  _starts integer[], _witness_sizes integer[], _payload_sizes integer[], _data bytea,
  _owners text[] = NULL, _charged text[] = NULL, _records bigint[] = NULL, _bytes bigint[] = NULL,
  _max_records bigint[] = NULL, _max_bytes bigint[] = NULL)
LANGUAGE plpgsql AS $ulda$
DECLARE
  _ignored text;
  _applied integer;
  _now bigint := CASE WHEN _owners IS NOT NULL THEN @schema@.ulda_now_millis() END;
BEGIN
  IF current_setting('transaction_isolation') <> 'read committed' THEN
    CALL @schema@.ulda_begin(_lock_timeout, @schema@.ulda_durable());
  END IF;
  _ignored := @schema@.ulda_configure(_lock_timeout, @schema@.ulda_durable());
  _ignored := pg_advisory_xact_lock_shared(_call);

  IF cardinality(_ids) = 1 THEN
    UPDATE @schema@.ulda_resources r
    SET version = r.version + 1,
      witness = substr(_data, 1, _witness_sizes[1]),
      payload = substr(_data, 1 + _witness_sizes[1]),
      written_millis = _now, written_minute = @schema@.ulda_minute(_now)
    WHERE r.id = _ids[1] AND r.version = _versions[1] AND r.witness = _expected[1]
      AND r.owner IS NOT DISTINCT FROM _owners[1] AND octet_length(r.payload) = _old_sizes[1];
  ELSE
    -- Rows to be deleted are updated too, so that all locks are taken in the order of their IDs.
    -- "= ANY" cannot be hashed or merged: the only plan left looks each entry up in turn.
    UPDATE @schema@.ulda_resources r
    SET version = r.version + 1,
      witness = substr(_data, e.start + 1, e.witness_size),
      payload = substr(_data, e.start + 1 + e.witness_size, greatest(e.payload_size, 0)),
      written_millis = CASE WHEN r.owner IS NOT NULL THEN _now END,
      written_minute = CASE WHEN r.owner IS NOT NULL THEN @schema@.ulda_minute(_now) END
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
    CALL @schema@.ulda_begin(_lock_timeout, 'off');
    _stale := ARRAY(
      SELECT e.id FROM unnest(_ids, _versions, _expected, _owners, _old_sizes)
        e (id, version, expected, owner, old_size)
      WHERE (SELECT r.version = e.version AND r.witness = e.expected
               AND r.owner IS NOT DISTINCT FROM e.owner AND octet_length(r.payload) = e.old_size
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
  -- A server that is alone pays only for this look, which is quicker than listing the readers.
  PERFORM FROM @schema@.ulda_members m WHERE (m.server, m.epoch) <> (_server, _epoch);
  IF FOUND THEN
    _ignored := @schema@.ulda_announce_commit(@schema@.ulda_readers(_server, _epoch),
      _batch_sizes, _ids, _versions, _starts, _witness_sizes, _payload_sizes, _data);
  END IF;

  IF _owners IS NULL THEN
    RETURN;
  END IF;
  PERFORM FROM @schema@.ulda_log l WHERE l.notice = 'reassigned';
  IF FOUND THEN
    _reassigned := @schema@.ulda_unread_reassignments(_server, _ids);
  END IF;
  IF _charged IS NOT NULL THEN
    _over_quota := @schema@.ulda_charge(_charged, _records, _bytes, _max_records, _max_bytes);
    IF _over_quota IS NOT NULL THEN
      ROLLBACK;
    END IF;
  END IF;
END $ulda$;

-- Running servers of the step before call this. They know no owners and no quotas, so it looks up
-- what their write does to usage, and charges that with no ceiling.
CREATE OR REPLACE PROCEDURE @schema@.ulda_apply(
  _call bigint, _lock_timeout text, _server bigint, _epoch bigint,
  _batch_sizes integer[], _ids bigint[], _versions bigint[], _expected bytea[],
  _starts integer[], _witness_sizes integer[], _payload_sizes integer[], _data bytea,
  INOUT _stale bigint[])
LANGUAGE plpgsql AS $ulda$
DECLARE
  _old record;
  _over_quota text[];
  _reassigned bigint[];
BEGIN
  CALL @schema@.ulda_begin(_lock_timeout, @schema@.ulda_durable());
  PERFORM pg_advisory_xact_lock_shared(_call);
  PERFORM FROM @schema@.ulda_resources r WHERE r.id = ANY (_ids) ORDER BY r.id FOR NO KEY UPDATE;
  WITH entries AS (
    SELECT e.n, e.size, r.owner, octet_length(r.payload)::bigint AS old_size
    FROM unnest(_ids, _payload_sizes) WITH ORDINALITY e (id, size, n)
    LEFT JOIN @schema@.ulda_resources r ON r.id = ANY (ARRAY[e.id])),
  charges (owner, records, bytes) AS (
    SELECT e.owner, sum(least(e.size, 0)), sum(greatest(e.size, 0) - e.old_size)::bigint
    FROM entries e WHERE e.owner IS NOT NULL AND e.size <> e.old_size GROUP BY e.owner)
  SELECT (SELECT array_agg(e.owner ORDER BY e.n) FROM entries e HAVING count(e.owner) > 0) AS owners,
    ARRAY(SELECT e.old_size FROM entries e ORDER BY e.n) AS sizes,
    array_agg(c.owner) AS charged, array_agg(c.records) AS records, array_agg(c.bytes) AS bytes
  INTO _old FROM charges c;
  CALL @schema@.ulda_replace(
    _over_quota, _stale, _reassigned, _call, _lock_timeout, _server, _epoch, _batch_sizes,
    _ids, _versions, _expected, _old.sizes, _starts, _witness_sizes, _payload_sizes, _data,
    _old.owners, _old.charged, _old.records, _old.bytes);
END $ulda$;

-- Writing records.
--
-- In _data, each entry's witness lies at its start, and its payload follows. The five arrays from
-- _charged on are the arguments of ulda_charge. If that finds owners past their ceilings, nothing is
-- written, and _over_quota returns their names. Each array costs a lone write a hundredth of its
-- time, so a caller leaves out those that it does not need. expiry.sql explains _lifetimes,
-- and _principals is for the journal.
--
-- Every write takes a shared advisory lock on _call. The lock blocks nobody. It shows in pg_locks
-- while the write runs, which is how Fence.java finds a write whose caller has given up.

CREATE OR REPLACE PROCEDURE @schema@.ulda_insert(
  INOUT _over_quota text[], _call bigint, _lock_timeout text, _ids bigint[],
  _starts integer[], _witness_sizes integer[], _payload_sizes integer[], _data bytea,
  _owners text[] = NULL, _charged text[] = NULL, _records bigint[] = NULL, _bytes bigint[] = NULL,
  _max_records bigint[] = NULL, _max_bytes bigint[] = NULL, _lifetimes bigint[] = NULL,
  _principals bytea[] = NULL)
LANGUAGE plpgsql AS $ulda$
DECLARE
  _ignored text;
  _now bigint := @schema@.ulda_now_millis();
BEGIN
  -- Calling ulda_begin would slow a lone write down, so that is done only where it is needed.
  IF current_setting('transaction_isolation') <> 'read committed' THEN
    CALL @schema@.ulda_begin(_lock_timeout, @schema@.ulda_durable());
  END IF;
  _ignored := @schema@.ulda_configure(_lock_timeout, @schema@.ulda_durable());
  _ignored := pg_advisory_xact_lock_shared(_call);

  INSERT INTO @schema@.ulda_resources
    (id, version, witness, payload, owner, written_millis, written_minute, owner_rank,
      expires_millis, expiry_check)
  SELECT e.id, 0, substr(_data, e.start + 1, e.witness_size),
    substr(_data, e.start + 1 + e.witness_size, e.payload_size), e.owner,
    CASE WHEN e.owner IS NOT NULL THEN _now END,
    CASE WHEN e.owner IS NOT NULL THEN @schema@.ulda_minute(_now) END,
    CASE WHEN e.owner IS NOT NULL THEN @schema@.ulda_rank(_now) END,
    @schema@.ulda_end(e.lifetime, NULL, _now), @schema@.ulda_end(e.lifetime, NULL, _now)
  FROM (SELECT unnest(_ids), unnest(_owners), unnest(_lifetimes),
          unnest(_starts), unnest(_witness_sizes), unnest(_payload_sizes))
    e (id, owner, lifetime, start, witness_size, payload_size);
  _ignored := @schema@.ulda_journal_commit('create', _ids, NULL, _owners, _principals, _payload_sizes, NULL);

  IF _charged IS NOT NULL THEN
    _over_quota := @schema@.ulda_charge(_charged, _records, _bytes, _max_records, _max_bytes);
    IF _over_quota IS NOT NULL THEN
      ROLLBACK;
    END IF;
  END IF;
END $ulda$;

-- Applies every entry, or applies none and returns the stale IDs. A payload size of -1 deletes. An
-- entry is also stale if the record has expired, and if its owner or size has changed, so the
-- caller's charges are right.
-- _reassigned returns the IDs that changed hands after _position, where the caller's feed stands.
CREATE OR REPLACE PROCEDURE @schema@.ulda_replace(
  INOUT _over_quota text[], INOUT _stale bigint[], INOUT _reassigned bigint[],
  _call bigint, _lock_timeout text, _server bigint, _epoch bigint, _position text,
  _batch_sizes integer[], _ids bigint[], _versions bigint[], _expected bytea[], _old_sizes bigint[],
  _starts integer[], _witness_sizes integer[], _payload_sizes integer[], _data bytea,
  _owners text[] = NULL, _charged text[] = NULL, _records bigint[] = NULL, _bytes bigint[] = NULL,
  _max_records bigint[] = NULL, _max_bytes bigint[] = NULL, _lifetimes bigint[] = NULL,
  _principals bytea[] = NULL)
LANGUAGE plpgsql AS $ulda$
DECLARE
  _ignored text;
  _applied integer;
  _now bigint := CASE WHEN _owners IS NOT NULL THEN @schema@.ulda_now_millis() END;
  _renewed_at bigint := CASE WHEN _lifetimes IS NOT NULL THEN @schema@.ulda_now_millis() END;
BEGIN
  IF current_setting('transaction_isolation') <> 'read committed' THEN
    CALL @schema@.ulda_begin(_lock_timeout, @schema@.ulda_durable());
  END IF;
  _ignored := @schema@.ulda_configure(_lock_timeout, @schema@.ulda_durable());
  _ignored := pg_advisory_xact_lock_shared(_call);
  _ignored := @schema@.ulda_keep_unread(_ids);

  IF cardinality(_ids) = 1 THEN
    UPDATE @schema@.ulda_resources r
    SET version = r.version + 1,
      witness = substr(_data, 1, _witness_sizes[1]),
      payload = substr(_data, 1 + _witness_sizes[1]),
      written_millis = _now, written_minute = @schema@.ulda_minute(_now),
      expires_millis = @schema@.ulda_end(_lifetimes[1], r.expires_millis, _renewed_at),
      expiry_check = @schema@.ulda_check(
        @schema@.ulda_end(_lifetimes[1], r.expires_millis, _renewed_at), r.expiry_check)
    WHERE r.id = _ids[1] AND r.version = _versions[1] AND r.witness = _expected[1]
      AND r.owner IS NOT DISTINCT FROM _owners[1] AND octet_length(r.payload) = _old_sizes[1]
      AND @schema@.ulda_is_live(r.expires_millis, @schema@.ulda_now_millis());
  ELSE
    -- Rows to be deleted are updated too, so that all locks are taken in the order of their IDs.
    -- PostgreSQL cannot hash or merge a join on "= ANY", so it has to look each entry up in turn.
    UPDATE @schema@.ulda_resources r
    SET version = r.version + 1,
      witness = substr(_data, e.start + 1, e.witness_size),
      payload = substr(_data, e.start + 1 + e.witness_size, greatest(e.payload_size, 0)),
      written_millis = CASE WHEN r.owner IS NOT NULL THEN _now END,
      written_minute = CASE WHEN r.owner IS NOT NULL THEN @schema@.ulda_minute(_now) END,
      expires_millis = @schema@.ulda_end(e.lifetime, r.expires_millis, _renewed_at),
      expiry_check = @schema@.ulda_check(
        @schema@.ulda_end(e.lifetime, r.expires_millis, _renewed_at), r.expiry_check)
    FROM (SELECT unnest(_ids), unnest(_versions), unnest(_expected), unnest(_owners), unnest(_lifetimes),
            unnest(_old_sizes), unnest(_starts), unnest(_witness_sizes), unnest(_payload_sizes)
          ORDER BY 1)
      e (id, version, expected, owner, lifetime, old_size, start, witness_size, payload_size)
    WHERE r.id = ANY (ARRAY[e.id]) AND r.version = e.version AND r.witness = e.expected
      AND r.owner IS NOT DISTINCT FROM e.owner AND octet_length(r.payload) = e.old_size
      AND @schema@.ulda_is_live(r.expires_millis, @schema@.ulda_now_millis());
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
               AND @schema@.ulda_is_live(r.expires_millis, @schema@.ulda_now_millis())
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

  IF @schema@.ulda_must_log(_server, _epoch) THEN
    INSERT INTO @schema@.ulda_log
      (server, epoch, batch_sizes, ids, versions, witness_sizes, payload_sizes, bytes)
    VALUES (_server, _epoch, _batch_sizes, _ids, _versions, _witness_sizes, _payload_sizes, length(_data));
  END IF;
  _ignored := @schema@.ulda_journal_commit(
    'replace', _ids, _versions, _owners, _principals, _payload_sizes, _old_sizes);

  IF _owners IS NULL THEN
    RETURN;
  END IF;
  PERFORM FROM @schema@.ulda_log l WHERE l.notice = 'reassigned';
  IF FOUND THEN
    _reassigned := @schema@.ulda_unread_reassignments(_position, _ids);
  END IF;
  IF _charged IS NOT NULL THEN
    _over_quota := @schema@.ulda_charge(_charged, _records, _bytes, _max_records, _max_bytes);
    IF _over_quota IS NOT NULL THEN
      ROLLBACK;
    END IF;
  END IF;
END $ulda$;

-- Deletes records whatever their versions are now, so that other writers cannot hold an
-- administrator off. If any is absent or has another owner, it deletes none and returns those IDs.
-- With _expired it is the live records that count as absent. PostgreSQL judges a row again once it
-- has its lock, so a renewal that was under way is seen.
CREATE OR REPLACE PROCEDURE @schema@.ulda_erase(
  INOUT _stale bigint[], _call bigint, _lock_timeout text,
  _batch_sizes integer[], _ids bigint[], _owners text[], _expired boolean)
LANGUAGE plpgsql AS $ulda$
DECLARE
  _gone record;
BEGIN
  CALL @schema@.ulda_begin(_lock_timeout, @schema@.ulda_durable());
  PERFORM pg_advisory_xact_lock_shared(_call);
  _stale := ARRAY(
    SELECT s.id FROM (
      SELECT unnest(_ids), unnest(_owners) COLLATE "C"
      EXCEPT
      SELECT * FROM (
        SELECT r.id, r.owner FROM @schema@.ulda_resources r WHERE r.id = ANY (_ids)
          AND @schema@.ulda_is_live(r.expires_millis, @schema@.ulda_now_millis()) <> _expired
        ORDER BY r.id FOR UPDATE) locked) s (id, owner));
  IF _stale <> '{}' THEN
    -- The commit that removed such a record may not have reached the replica yet.
    PERFORM @schema@.ulda_confirm_all(true);
    RETURN;
  END IF;
  PERFORM @schema@.ulda_keep_unread(_ids);
  WITH gone AS (
    DELETE FROM @schema@.ulda_resources r USING unnest(_ids) WITH ORDINALITY e (id, n)
    WHERE r.id = ANY (ARRAY[e.id])
    RETURNING e.n, r.version, r.owner, octet_length(r.payload)::bigint AS size)
  SELECT array_agg(version ORDER BY n) AS versions, array_agg(size ORDER BY n) AS sizes,
    array_agg(0) AS witness_sizes, array_agg(-1) AS payload_sizes,
    array_agg(owner) FILTER (WHERE owner IS NOT NULL) AS losers,
    array_agg(-1::bigint) FILTER (WHERE owner IS NOT NULL) AS lost_records,
    array_agg(-size) FILTER (WHERE owner IS NOT NULL) AS lost_bytes
  INTO _gone FROM gone;
  IF @schema@.ulda_must_log(0, 0) THEN
    INSERT INTO @schema@.ulda_log (batch_sizes, ids, versions, witness_sizes, payload_sizes)
    VALUES (_batch_sizes, _ids, _gone.versions, _gone.witness_sizes, _gone.payload_sizes);
  END IF;
  PERFORM @schema@.ulda_journal_commit('erase', _ids, _gone.versions, _owners, NULL, NULL, _gone.sizes);
  PERFORM @schema@.ulda_count(_gone.losers, _gone.lost_records, _gone.lost_bytes);
END $ulda$;

-- Returns the transactions that may hold locks on records or on usage, and are not writes of ours.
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

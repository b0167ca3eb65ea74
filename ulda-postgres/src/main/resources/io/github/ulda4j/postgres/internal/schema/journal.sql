-- The journal.
--
-- A transaction adds one row for all its entries, so writers never wait for each other here. Later
-- somebody numbers the entries of the rows that have been committed, in bulk and without gaps. A
-- consumer's position is the number of the last entry that it has had. Unlike a position in the
-- change log, it keeps its meaning in a copy of the database.
--
-- Rows that are numbered together take the order of seq. A writer takes that value once it holds
-- its row locks, so it follows each record's versions.

-- Returns the key of the advisory locks: with 0 for numbering and trimming, and with the hash of a
-- consumer's name for delivering.
CREATE OR REPLACE FUNCTION @schema@.ulda_journal_locks() RETURNS integer
LANGUAGE sql STABLE AS $ulda$ SELECT @schema@.ulda_table(NULL::@schema@.ulda_journal)::integer $ulda$;

-- Returns the rows that have no numbers yet. As in the change log, a snapshot leads straight to
-- them, past whatever a long transaction keeps in the index. If the head was not written by the
-- transaction that it names, the database is a copy, and that snapshot means nothing. Only then is
-- a row tested in the same way, because one that was written after a savepoint fails that test too.
CREATE OR REPLACE FUNCTION @schema@.ulda_unnumbered()
RETURNS TABLE (xid xid8, is_copied boolean, seq bigint, entries integer)
LANGUAGE plpgsql STABLE AS $ulda$
DECLARE
  _seen pg_snapshot := (
    SELECT h.numbered FROM @schema@.ulda_journal_head h WHERE h.xmin = h.written_by::xid);
BEGIN
  IF _seen IS NULL THEN
    RETURN QUERY
    SELECT j.xid, j.xmin <> j.xid::xid, j.seq, j.entries FROM @schema@.ulda_journal j WHERE j.last IS NULL;
    RETURN;
  END IF;
  RETURN QUERY
  SELECT j.xid, false, j.seq, j.entries FROM @schema@.ulda_journal j
  WHERE j.xid = ANY (ARRAY(SELECT pg_snapshot_xip(_seen))) AND j.last IS NULL
  UNION ALL
  SELECT j.xid, false, j.seq, j.entries FROM @schema@.ulda_journal j
  WHERE j.xid >= pg_snapshot_xmax(_seen) AND j.last IS NULL;
END $ulda$;

-- Returns the number at which the commit that holds an entry ends, or null beyond the last one.
CREATE OR REPLACE FUNCTION @schema@.ulda_end_of_commit(_entry bigint) RETURNS bigint
LANGUAGE sql STABLE AS $ulda$ SELECT min(j.last) FROM @schema@.ulda_journal j WHERE j.last >= _entry $ulda$;

-- Numbers the new rows, and deletes those that no consumer is owed. It deletes a bounded number,
-- because a client's write may be waiting, and returns whether more are left. The bound grows with
-- what was added, or large commits would outrun it. The caller holds the lock for numbering.
CREATE OR REPLACE FUNCTION @schema@.ulda_tidy_journal() RETURNS boolean
LANGUAGE plpgsql AS $ulda$
DECLARE
  _head record;
  _seen pg_snapshot;
  _newest bigint;
  _unwanted bigint;
  _bound bigint;
  _trimmed bigint;
BEGIN
  SELECT h.newest, h.trimmed INTO _head FROM @schema@.ulda_journal_head h;
  IF NOT FOUND THEN
    RETURN false;
  END IF;
  -- A copy's own rows come last, since its sequence may have started again. As in ulda_replace,
  -- the join has no plain "=", so that PostgreSQL has to look each row up in the index.
  WITH numbered AS (
    UPDATE @schema@.ulda_journal j SET last = n.last
    FROM (SELECT u.xid, u.seq, _head.newest + sum(u.entries) OVER (ORDER BY u.is_copied DESC, u.seq) AS last
          FROM @schema@.ulda_unnumbered() u) n
    WHERE j.xid = ANY (ARRAY[n.xid]) AND j.seq BETWEEN n.seq AND n.seq RETURNING j.last)
  SELECT coalesce(max(last), _head.newest), pg_current_snapshot() INTO _newest, _seen FROM numbered;

  SELECT coalesce(min(greatest(c.position, _newest - c.max_lag)), _newest) INTO _unwanted
  FROM @schema@.ulda_consumers c;
  _bound := least(_unwanted, @schema@.ulda_end_of_commit(
    _head.trimmed + 50000 + least(_newest - _head.newest, 2000000)));
  WITH gone AS (
    DELETE FROM @schema@.ulda_journal j WHERE j.last > _head.trimmed AND j.last <= _bound RETURNING j.last)
  SELECT coalesce(max(last), _head.trimmed) INTO _trimmed FROM gone;

  IF (_newest, _trimmed) <> (_head.newest, _head.trimmed) THEN
    -- A snapshot shows its own transaction as ended, but this one may yet add a row.
    UPDATE @schema@.ulda_journal_head
    SET newest = _newest, trimmed = _trimmed, written_by = pg_current_xact_id(),
      numbered = @schema@.ulda_position(
        pg_snapshot_xmax(_seen), ARRAY(SELECT pg_snapshot_xip(_seen)) || pg_current_xact_id());
  END IF;
  RETURN _bound < _unwanted;
END $ulda$;

-- Adds a transaction's entries, if there is a consumer. format-3.sql explains the arguments. Now
-- and then a write also tidies up, because it may be that no consumer runs. An import does not,
-- since it would hold the lock for long.
CREATE OR REPLACE FUNCTION @schema@.ulda_journal_commit(
  _kind text, _ids bigint[], _versions bigint[], _owners text[], _principals bytea[],
  _sizes integer[], _old_sizes bigint[], _new_owner text = NULL)
RETURNS void LANGUAGE plpgsql AS $ulda$
DECLARE
  _seq bigint;
BEGIN
  PERFORM FROM @schema@.ulda_schema s WHERE s.journal IS NOT NULL;
  IF NOT FOUND OR _ids = '{}' THEN
    RETURN;
  END IF;
  INSERT INTO @schema@.ulda_journal
    (entries, kind, ids, versions, owners, principals, sizes, old_sizes, new_owner, written_millis)
  VALUES (cardinality(_ids) * CASE _kind WHEN 'assign' THEN 2 ELSE 1 END, _kind, _ids, _versions,
    _owners, _principals, _sizes, _old_sizes, _new_owner, @schema@.ulda_now_millis())
  RETURNING seq INTO _seq;
  IF _kind <> 'import' AND (_seq % 256 = 0 OR cardinality(_ids) > 4096) THEN
    IF pg_try_advisory_xact_lock(@schema@.ulda_journal_locks(), 0) THEN
      PERFORM @schema@.ulda_tidy_journal();
    END IF;
  END IF;
END $ulda$;

-- Begins a transaction that may number entries and change the list of consumers.
CREATE OR REPLACE PROCEDURE @schema@.ulda_lock_journal(_synchronous_commit text)
LANGUAGE plpgsql AS $ulda$
BEGIN
  CALL @schema@.ulda_begin('5s', _synchronous_commit);
  PERFORM pg_advisory_xact_lock(@schema@.ulda_journal_locks(), 0);
END $ulda$;

-- Adds a consumer, or changes its limit. _is_starting returns whether writes may still be running
-- that found the journal off.
CREATE OR REPLACE PROCEDURE @schema@.ulda_add_consumer(INOUT _is_starting boolean, _name text, _max_lag bigint)
LANGUAGE plpgsql AS $ulda$
BEGIN
  CALL @schema@.ulda_lock_journal(@schema@.ulda_durable());
  INSERT INTO @schema@.ulda_journal_head (newest, trimmed, numbered, written_by)
  SELECT 0, 0, '1:1:', pg_current_xact_id() WHERE NOT EXISTS (SELECT FROM @schema@.ulda_journal_head);
  PERFORM @schema@.ulda_tidy_journal();
  INSERT INTO @schema@.ulda_consumers (name, position, max_lag)
  SELECT _name, h.newest, _max_lag FROM @schema@.ulda_journal_head h
  ON CONFLICT (name) DO UPDATE SET max_lag = excluded.max_lag;
  UPDATE @schema@.ulda_schema SET journal = 'starting' WHERE journal IS NULL;
  _is_starting := (SELECT journal = 'starting' FROM @schema@.ulda_schema);
END $ulda$;

CREATE OR REPLACE PROCEDURE @schema@.ulda_remove_consumer(INOUT _existed boolean, _name text)
LANGUAGE plpgsql AS $ulda$
BEGIN
  CALL @schema@.ulda_lock_journal(@schema@.ulda_durable());
  DELETE FROM @schema@.ulda_consumers c WHERE c.name = _name;
  _existed := FOUND;
  UPDATE @schema@.ulda_schema SET journal = NULL WHERE NOT EXISTS (SELECT FROM @schema@.ulda_consumers);
END $ulda$;

-- Returns the transactions that are changing records.
CREATE OR REPLACE FUNCTION @schema@.ulda_running_writes() RETURNS SETOF text
LANGUAGE sql AS $ulda$
  SELECT l.virtualtransaction FROM pg_locks l
  WHERE l.database = (SELECT oid FROM pg_database WHERE datname = current_database())
    AND l.relation = @schema@.ulda_table(NULL::@schema@.ulda_resources) AND l.mode = 'RowExclusiveLock'
$ulda$;

-- Tidies up, and returns where a consumer stands, which is null for an unknown name. Once this has
-- committed, the synchronous replica has every entry up to _newest.
CREATE OR REPLACE PROCEDURE @schema@.ulda_prepare_delivery(
  INOUT _position bigint, INOUT _newest bigint, INOUT _is_untidy boolean, _name text, _may_wait boolean)
LANGUAGE plpgsql AS $ulda$
DECLARE
  -- This is asked first, because the next call replaces the database's synchronous_commit.
  _must_confirm boolean := @schema@.ulda_must_confirm();
BEGIN
  CALL @schema@.ulda_lock_journal('off');
  _is_untidy := @schema@.ulda_tidy_journal();
  _position := (SELECT c.position FROM @schema@.ulda_consumers c WHERE c.name = _name);
  _newest := (SELECT h.newest FROM @schema@.ulda_journal_head h);
  IF _position < _newest AND _must_confirm THEN
    PERFORM @schema@.ulda_confirm_all(_may_wait);
  END IF;
END $ulda$;

-- Takes the right to deliver under a name until this transaction ends. Returns false if somebody
-- else has it, or has just moved the position. The lock gives the transaction no number, so it does
-- not hold up vacuuming, however long the consumer takes.
CREATE OR REPLACE FUNCTION @schema@.ulda_begin_delivery(_name text, _position bigint) RETURNS boolean
LANGUAGE plpgsql AS $ulda$
BEGIN
  IF NOT pg_try_advisory_xact_lock(@schema@.ulda_journal_locks(), hashtext(_name) | 1) THEN
    RETURN false;
  END IF;
  RETURN EXISTS (SELECT FROM @schema@.ulda_consumers c WHERE c.name = _name AND c.position = _position);
END $ulda$;

-- Returns the whole commits that hold the next _entries entries after _position, up to _newest.
CREATE OR REPLACE FUNCTION @schema@.ulda_read_journal(_position bigint, _newest bigint, _entries integer)
RETURNS SETOF @schema@.ulda_journal
LANGUAGE plpgsql STABLE
SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off SET lock_timeout = '5s'
AS $ulda$
DECLARE
  _end bigint := least(_newest, @schema@.ulda_end_of_commit(_position + _entries));
BEGIN
  RETURN QUERY
  SELECT * FROM @schema@.ulda_journal j WHERE j.last > _position AND j.last <= _end ORDER BY j.last;
END $ulda$;

CREATE OR REPLACE FUNCTION @schema@.ulda_journal_lags() RETURNS TABLE (name text, lag bigint)
LANGUAGE sql STABLE
SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off SET lock_timeout = '5s'
AS $ulda$
  SELECT c.name, h.newest + (SELECT coalesce(sum(u.entries), 0) FROM @schema@.ulda_unnumbered() u) - c.position
  FROM @schema@.ulda_consumers c, @schema@.ulda_journal_head h
$ulda$;

-- The change log, and how it is read.
--
-- A transaction adds at most one row, however many servers read it. A reader's position is a
-- pg_snapshot: it has read the rows of exactly those transactions that the snapshot shows as ended.
-- So a transaction that ends late is never passed over, and one that stays open for hours is just
-- one number in the position, and holds nobody back.
--
-- The rows between two positions are read in the order of seq. A writer takes that number once it
-- holds its row locks, so the numbers follow each record's versions. They only order rows that are
-- in the log together, and no stored position holds one, so the sequence may start again in a copy.
--
-- The log holds no witness or payload. A reader takes those that it needs from the records. So
-- whoever changes a record while its last commit is still in the log first copies that version to
-- ulda_replaced. A record that has rested for a second or two is thus written only once.

-- Returns the position at which every transaction before _next has been read, except _open.
CREATE OR REPLACE FUNCTION @schema@.ulda_position(_next xid8, _open xid8[]) RETURNS pg_snapshot
LANGUAGE plpgsql IMMUTABLE AS $ulda$
BEGIN
  _open := ARRAY(SELECT DISTINCT x FROM unnest(_open) x WHERE x < _next ORDER BY x);
  RETURN format('%s:%s:%s', coalesce(_open[1], _next), _next, array_to_string(_open, ','));
END $ulda$;

-- Returns the rows after a position. Both halves go straight to them in the index, so neither walks
-- through the deleted rows that an old snapshot, such as pg_dump's, keeps there.
CREATE OR REPLACE FUNCTION @schema@.ulda_unread(_position pg_snapshot) RETURNS TABLE (xid xid8, seq bigint)
LANGUAGE sql STABLE AS $ulda$
  SELECT l.xid, l.seq FROM @schema@.ulda_log l WHERE l.xid = ANY (ARRAY(SELECT pg_snapshot_xip(_position)))
  UNION ALL
  SELECT l.xid, l.seq FROM @schema@.ulda_log l WHERE l.xid >= pg_snapshot_xmax(_position)
$ulda$;

-- Returns the position after every row that the caller can see. That is the caller's snapshot, cut
-- off behind the newest row. The numbers beyond it may not be on the disk yet, so after a crash
-- PostgreSQL could give them to new transactions, which the reader would then pass over.
CREATE OR REPLACE FUNCTION @schema@.ulda_end_of_log(_position pg_snapshot) RETURNS pg_snapshot
LANGUAGE plpgsql STABLE AS $ulda$
DECLARE
  _newest bigint := (SELECT max(u.xid::text::bigint) FROM @schema@.ulda_unread(_position) u);
BEGIN
  RETURN @schema@.ulda_position(
    greatest(pg_snapshot_xmax(_position), (_newest + 1)::text::xid8),
    ARRAY(SELECT pg_snapshot_xip(pg_current_snapshot())));
END $ulda$;

-- Returns whether a commit must be logged, which it must if any member but its author has watchers.
-- The look at ulda_members leaves a lock on that table until the commit, by which
-- ulda_decided_writes finds this transaction.
CREATE OR REPLACE FUNCTION @schema@.ulda_must_log(_server bigint, _epoch bigint) RETURNS boolean
LANGUAGE plpgsql AS $ulda$
BEGIN
  PERFORM FROM @schema@.ulda_members m WHERE m.watching AND (m.server, m.epoch) <> (_server, _epoch);
  RETURN FOUND;
END $ulda$;

-- Copies those of these records whose last commit is still in the log, and returns how many. Every
-- statement that updates or deletes records must follow a call of this, in the same transaction.
-- The caller either holds their locks, or goes on only if their versions have not changed.
CREATE OR REPLACE FUNCTION @schema@.ulda_keep_unread(_ids bigint[]) RETURNS integer
LANGUAGE plpgsql AS $ulda$
DECLARE
  _oldest bigint;
  _newest bigint;
  _kept integer;
BEGIN
  SELECT pg_snapshot_xmin(g.trimmed)::text INTO _oldest FROM @schema@.ulda_generation g
  WHERE EXISTS (SELECT FROM @schema@.ulda_unread(g.trimmed));
  IF NOT FOUND THEN
    RETURN 0;
  END IF;
  -- A row holds only the low 32 bits of its writer's number. The rest follows from its age.
  _newest := pg_current_xact_id()::text::bigint + age(pg_current_xact_id()::xid);
  INSERT INTO @schema@.ulda_replaced (written_by, id, witness, payload)
  SELECT l.xid, r.id, r.witness, r.payload
  FROM @schema@.ulda_resources r, LATERAL (
    SELECT l.xid FROM @schema@.ulda_log l WHERE l.xid = (_newest - age(r.xmin))::text::xid8 LIMIT 1) l
  WHERE r.id = ANY (_ids) AND _newest - age(r.xmin) >= _oldest;
  GET DIAGNOSTICS _kept = ROW_COUNT;
  RETURN _kept;
END $ulda$;

-- Returns the running writes that have already decided whether to log their commits.
CREATE OR REPLACE FUNCTION @schema@.ulda_decided_writes(_lock_space integer) RETURNS SETOF text
LANGUAGE plpgsql AS $ulda$
BEGIN
  RETURN QUERY
  SELECT l.virtualtransaction FROM pg_locks l
  WHERE l.database = (SELECT oid FROM pg_database WHERE datname = current_database())
  GROUP BY l.virtualtransaction
  HAVING bool_or(l.locktype = 'advisory' AND l.objsubid = 1 AND l.classid::bigint = _lock_space)
    AND bool_or(l.relation = @schema@.ulda_table(NULL::@schema@.ulda_members));
END $ulda$;

-- Returns a member's next rows, without its own server's commits. They
-- lie between the positions _from and _to, and have a seq above _after. A null _to stands for the
-- end of the log. It stops once they have written _max_bytes.
--
-- One more row follows, which has no xid. It gives _to in "target", and in "seq" the value of _after
-- with which to go on, or null if the target has been reached. "behind_millis" is the age of the
-- row at which the reader now stands, or 0 at the end of the log. If the member has lost its lease,
-- there are no rows at all.
CREATE OR REPLACE FUNCTION @schema@.ulda_poll(
  _member bigint, _beats bigint, _from text, _to text, _after bigint, _max_bytes bigint,
  _replicated text, _may_wait boolean)
RETURNS TABLE (xid bigint, batch_sizes integer[], ids bigint[], versions bigint[],
  witness_sizes integer[], payload_sizes integer[], notice text, name bytea,
  target text, seq bigint, behind_millis bigint)
LANGUAGE plpgsql STABLE
SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off
SET plan_cache_mode = force_generic_plan SET lock_timeout = '5s'
AS $ulda$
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
  SELECT m.server, m.epoch INTO _me FROM @schema@.ulda_members m
  WHERE m.id = _member AND @schema@.ulda_holds_lease(m.beats, m.expires_at, _beats);
  -- A position in the future shows that the disk was set back.
  IF NOT FOUND OR pg_snapshot_xmax(_start) > pg_snapshot_xmax(pg_current_snapshot()) THEN
    RETURN;
  END IF;
  _end := coalesce(_end, @schema@.ulda_end_of_log(_start));
  FOR _next IN
    SELECT u.xid, u.seq FROM @schema@.ulda_unread(_start) u
    WHERE u.seq > _after AND pg_visible_in_snapshot(u.xid, _end) ORDER BY u.seq
  LOOP
    SELECT l.xmin AS writer, l.logged_at, l.bytes, l.batch_sizes, l.ids,
      l.versions, l.witness_sizes, l.payload_sizes, l.notice, l.name
    INTO _row FROM @schema@.ulda_log l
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
  IF _writers IS NOT NULL AND @schema@.ulda_must_confirm() THEN
    PERFORM @schema@.ulda_confirm(_writers, _replicated, _may_wait);
  END IF;
END $ulda$;

-- Returns one row for each range of a version, in the order of the arguments. A version is named by
-- its commit and its record, and its payload counts as following its witness. No range spans both.
CREATE OR REPLACE FUNCTION @schema@.ulda_log_pieces(
  _xids bigint[], _ids bigint[], _starts integer[], _sizes integer[])
RETURNS SETOF bytea
LANGUAGE plpgsql STABLE
SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off SET work_mem = '16MB'
SET plan_cache_mode = force_generic_plan SET lock_timeout = '5s'
AS $ulda$
BEGIN
  RETURN QUERY
  SELECT (
    SELECT CASE WHEN p.start < octet_length(v.witness) THEN substr(v.witness, p.start + 1, p.size)
      ELSE substr(v.payload, p.start + 1 - octet_length(v.witness), p.size) END
    FROM (SELECT r.witness, r.payload FROM @schema@.ulda_resources r WHERE r.id = p.id AND r.xmin = p.xid::xid
          UNION ALL
          SELECT k.witness, k.payload FROM @schema@.ulda_replaced k WHERE k.id = p.id AND k.written_by = p.xid) v
    LIMIT 1)
  FROM unnest(_xids::text[]::xid8[], _ids, _starts, _sizes) p (xid, id, start, size);
END $ulda$;

-- Returns those of _ids that were given to another owner after a position. A caller that has no
-- position passes an empty one, and gets none.
CREATE OR REPLACE FUNCTION @schema@.ulda_unread_reassignments(_position text, _ids bigint[])
RETURNS bigint[] LANGUAGE plpgsql AS $ulda$
BEGIN
  RETURN ARRAY(
    SELECT unnest(l.ids) FROM @schema@.ulda_log l
    WHERE l.notice = 'reassigned' AND NOT pg_visible_in_snapshot(l.xid, nullif(_position, '')::pg_snapshot)
    INTERSECT SELECT unnest(_ids));
END $ulda$;

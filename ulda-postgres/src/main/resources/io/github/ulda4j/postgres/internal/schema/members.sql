-- The servers that follow the log. Membership.java explains their life.
--
-- None of these routines waits for a replica. If a failover loses a member's row, the member
-- notices, and joins again.

-- Names the line of history that the records are on. A failover or a point-in-time recovery begins
-- a new timeline, and a restore makes a new table. Where the timeline is hidden, as on Aurora,
-- every restart counts as a new history.
CREATE OR REPLACE FUNCTION @schema@.ulda_history() RETURNS text
LANGUAGE plpgsql STABLE AS $ulda$
DECLARE
  _resources oid := @schema@.ulda_table(NULL::@schema@.ulda_resources);
BEGIN
  RETURN _resources || ' ' || left(pg_walfile_name(pg_current_wal_lsn()), 8);
EXCEPTION WHEN OTHERS THEN
  RETURN _resources || ' ' || extract(epoch FROM pg_postmaster_start_time());
END $ulda$;

-- Names the log's generation, or returns null if the database has been copied or set back since
-- that began. The log and the positions hold numbers of transactions, which mean nothing in a copy.
-- The row therefore says which transaction wrote it, and in a logical copy another one did.
CREATE OR REPLACE FUNCTION @schema@.ulda_current_generation() RETURNS text
LANGUAGE plpgsql STABLE AS $ulda$
BEGIN
  RETURN (
    SELECT g.name FROM @schema@.ulda_generation g
    WHERE g.xmin = g.written_by::xid AND g.history = @schema@.ulda_history());
END $ulda$;

-- Returns whether a member's row shows that the log has been kept for it all along. A row with fewer
-- beats than the member has seen there was restored from the past.
CREATE OR REPLACE FUNCTION @schema@.ulda_holds_lease(_beats bigint, _expires_at timestamptz, _seen bigint)
RETURNS boolean LANGUAGE sql AS $ulda$
  SELECT _beats >= _seen AND _expires_at > clock_timestamp()
    AND @schema@.ulda_current_generation() IS NOT NULL
$ulda$;

-- Removes _leaver and the members whose leases have ended, and then deletes the rows of the log that
-- all the others have read, with the versions that were kept for them. In a database that was copied
-- or set back, it begins a new generation, which has no members and an empty log.
CREATE OR REPLACE PROCEDURE @schema@.ulda_sweep(_lock_space integer, _leaver bigint)
LANGUAGE plpgsql AS $ulda$
DECLARE
  _now pg_snapshot;
  _trimmed pg_snapshot;
  _read_by_all pg_snapshot;
BEGIN
  CALL @schema@.ulda_begin('5s', 'local');
  PERFORM pg_advisory_xact_lock(_lock_space, 1);
  _now := pg_current_snapshot();
  IF @schema@.ulda_current_generation() IS NULL THEN
    DELETE FROM @schema@.ulda_members;
    DELETE FROM @schema@.ulda_log;
    DELETE FROM @schema@.ulda_replaced;
    DELETE FROM @schema@.ulda_generation;
    INSERT INTO @schema@.ulda_generation (name, history, written_by, trimmed)
    VALUES (gen_random_uuid(), @schema@.ulda_history(), pg_current_xact_id(), _now);
    RETURN;
  END IF;

  DELETE FROM @schema@.ulda_members m WHERE m.id = _leaver OR m.expires_at <= clock_timestamp();
  WITH positions (p) AS (SELECT _now UNION ALL SELECT m.finished FROM @schema@.ulda_members m)
  SELECT g.trimmed, @schema@.ulda_position(
    (SELECT pg_snapshot_xmax(p) FROM positions ORDER BY 1 LIMIT 1),
    ARRAY(SELECT pg_snapshot_xip(p) FROM positions))
  INTO _trimmed, _read_by_all FROM @schema@.ulda_generation g;
  DELETE FROM @schema@.ulda_log l WHERE l.xid = ANY (ARRAY(
    SELECT u.xid FROM @schema@.ulda_unread(_trimmed) u WHERE pg_visible_in_snapshot(u.xid, _read_by_all)));
  IF FOUND THEN
    UPDATE @schema@.ulda_generation SET trimmed = _read_by_all, written_by = pg_current_xact_id();
  END IF;
  -- A copy can be committed just after its row of the log was deleted. So copies are found by the
  -- transaction that made them, which cannot have ended before the last trim.
  DELETE FROM @schema@.ulda_replaced k
  WHERE k.replaced_by = ANY (ARRAY(SELECT pg_snapshot_xip(_trimmed)))
    AND pg_visible_in_snapshot(k.written_by, _read_by_all);
  DELETE FROM @schema@.ulda_replaced k
  WHERE k.replaced_by >= pg_snapshot_xmax(_trimmed) AND pg_visible_in_snapshot(k.written_by, _read_by_all);
END $ulda$;

-- Adds a member, in place of _former, and returns the position at which it begins. The sweep's lock
-- is held until the commit, so no row after that position is deleted before the member is visible.
CREATE OR REPLACE PROCEDURE @schema@.ulda_join(
  INOUT _position text, INOUT _generation text, INOUT _millis_since_revocation bigint,
  _lock_space integer, _former bigint, _member bigint, _server bigint, _lease_millis bigint)
LANGUAGE plpgsql AS $ulda$
BEGIN
  CALL @schema@.ulda_sweep(_lock_space, _former);
  -- One snapshot serves both, so a revocation either counts here or lies after the position.
  SELECT pg_current_snapshot(), @schema@.ulda_current_generation(),
    floor(1000 * extract(epoch FROM clock_timestamp() - s.revoked_at))
  INTO _position, _generation, _millis_since_revocation FROM @schema@.ulda_schema s;
  INSERT INTO @schema@.ulda_members (id, server, epoch, expires_at, finished)
  VALUES (_member, _server, 0, clock_timestamp() + _lease_millis * interval '1 ms', _position::pg_snapshot);
END $ulda$;

-- Renews a lease, and notes whether the member has watchers and which position it has finished with.
-- _renewed is false if the lease is lost. Each attempt has a higher _beat, so one that the member has
-- given up on changes nothing if it arrives after a later one.
--
-- A member that needs no commits gives its position in _skip_from. It gets the revocations since
-- then, and the position at the end of the log. A member without watchers sends no other statement,
-- so this one sweeps for it too.
--
-- _expiry_due tells the member of lifetimes that others have written, at no statement of its own.
CREATE OR REPLACE PROCEDURE @schema@.ulda_renew(
  INOUT _renewed boolean, INOUT _skipped_to text, INOUT _revoked bytea[], INOUT _expiry_due boolean,
  _lock_space integer, _member bigint, _seen bigint, _beat bigint, _epoch bigint,
  _lease_millis bigint, _watching boolean, _finished text, _skip_from text)
LANGUAGE plpgsql AS $ulda$
BEGIN
  CALL @schema@.ulda_begin('5s', 'local');
  IF NOT _watching THEN
    CALL @schema@.ulda_sweep(_lock_space, NULL);
  END IF;
  UPDATE @schema@.ulda_members m
  SET beats = _beat, epoch = greatest(m.epoch, _epoch), watching = _watching,
    expires_at = clock_timestamp() + _lease_millis * interval '1 ms', finished = _finished::pg_snapshot
  WHERE m.id = _member AND m.beats < _beat AND @schema@.ulda_holds_lease(m.beats, m.expires_at, _seen);
  _renewed := FOUND;
  _expiry_due := (SELECT min(r.expiry_check) FROM @schema@.ulda_resources r) <= @schema@.ulda_now_millis();
  IF _renewed AND _skip_from IS NOT NULL THEN
    SELECT pg_current_snapshot(), ARRAY(
      SELECT l.name FROM @schema@.ulda_log l
      WHERE l.xid = ANY (ARRAY(SELECT u.xid FROM @schema@.ulda_unread(_skip_from::pg_snapshot) u))
        AND l.notice = 'revoked')
    INTO _skipped_to, _revoked;
  END IF;
END $ulda$;

-- Raises a server's epoch, after which its earlier writes are logged for it like another server's.
CREATE OR REPLACE PROCEDURE @schema@.ulda_fence(_server bigint, _epoch bigint)
LANGUAGE plpgsql AS $ulda$
BEGIN
  CALL @schema@.ulda_begin('5s', 'local');
  UPDATE @schema@.ulda_members m SET epoch = _epoch WHERE m.server = _server AND m.epoch < _epoch;
END $ulda$;

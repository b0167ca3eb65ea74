-- Keeps readers from seeing what the synchronous replica lacks. Replica.java explains the design.

-- Returns whether the results of a read need ulda_confirm. It is declared as volatile as
-- pg_is_in_recovery is, because PostgreSQL would otherwise not inline it, and parse it for each read.
CREATE OR REPLACE FUNCTION @schema@.ulda_must_confirm() RETURNS boolean
LANGUAGE sql VOLATILE AS $ulda$
  SELECT current_setting('synchronous_standby_names') <> ''
    AND current_setting('synchronous_commit') <> 'local'
    OR pg_is_in_recovery()
$ulda$;

-- Makes this transaction's commit wait for the replica as a write's does. PostgreSQL waits only if
-- the transaction has written to the WAL. A row of its own does that and blocks nobody, whereas a
-- lock that several transactions share would use up the database's multixact numbers.
CREATE OR REPLACE FUNCTION @schema@.ulda_commit_durably() RETURNS void
LANGUAGE plpgsql AS $ulda$
DECLARE
  _row tid;
BEGIN
  PERFORM @schema@.ulda_configure('5s', @schema@.ulda_durable());
  INSERT INTO @schema@.ulda_confirmations DEFAULT VALUES RETURNING ctid INTO _row;
  DELETE FROM @schema@.ulda_confirmations WHERE ctid = _row;
END $ulda$;

-- Returns a snapshot that the replica has once this transaction has committed. The lock is held
-- during the wait, so each server has at most one probe waiting, however long the replica is away.
CREATE OR REPLACE FUNCTION @schema@.ulda_probe_replica(_lock_space integer, _prober integer) RETURNS text
LANGUAGE plpgsql AS $ulda$
BEGIN
  IF NOT pg_try_advisory_xact_lock(_lock_space, _prober) THEN
    RAISE SQLSTATE 'UL001' USING MESSAGE = 'the last probe still waits for the synchronous replica';
  END IF;
  PERFORM @schema@.ulda_commit_durably();
  RETURN pg_current_snapshot();
END $ulda$;

-- Makes this transaction wait for the replica, unless the snapshot _replicated, which the replica is
-- known to have, includes every one of _writers. A null writer stands for an absent row, because
-- nothing tells which transaction deleted it.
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
  PERFORM @schema@.ulda_commit_durably();
END $ulda$;

-- Waits for the replica whatever was found. A listing needs this, because it also shows what is
-- absent.
CREATE OR REPLACE FUNCTION @schema@.ulda_confirm_all(_may_wait boolean) RETURNS void
LANGUAGE plpgsql AS $ulda$
BEGIN
  IF @schema@.ulda_must_confirm() THEN
    PERFORM @schema@.ulda_confirm('{NULL}', NULL, _may_wait);
  END IF;
END $ulda$;

-- Returns the transaction that last wrote each record. The function is stable so that it sees the
-- same rows as its caller.
CREATE OR REPLACE FUNCTION @schema@.ulda_writers(_ids bigint[]) RETURNS xid[]
LANGUAGE plpgsql STABLE AS $ulda$
BEGIN
  RETURN ARRAY(
    SELECT (SELECT r.xmin FROM @schema@.ulda_resources r WHERE r.id = e.id) FROM unnest(_ids) e (id));
END $ulda$;

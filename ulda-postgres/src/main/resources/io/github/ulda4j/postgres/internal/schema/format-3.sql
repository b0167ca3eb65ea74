-- Format 3: one change log for all servers. No record is rewritten.

DO $ulda$
DECLARE
  _schema oid := (SELECT typnamespace FROM pg_type WHERE oid = pg_typeof(NULL::@schema@.ulda_schema));
  _routine regprocedure;
BEGIN
  -- As in format 2, restoring an older dump may have left this format's tables behind.
  PERFORM FROM pg_proc WHERE pronamespace = _schema AND proname = 'ulda_current_generation';
  IF FOUND THEN
    DROP TABLE IF EXISTS @schema@.ulda_generation, @schema@.ulda_confirmations, @schema@.ulda_replaced,
      @schema@.ulda_consumers, @schema@.ulda_journal, @schema@.ulda_journal_head CASCADE;
  END IF;

  -- These routines are gone or take other arguments now. A server of an earlier format that is
  -- still running can then neither update a record nor pass its readiness check.
  FOR _routine IN
    SELECT oid FROM pg_proc WHERE pronamespace = _schema AND proname IN (
      'ulda_acknowledge', 'ulda_announce', 'ulda_announce_commit', 'ulda_apply', 'ulda_create',
      'ulda_import', 'ulda_insert', 'ulda_list_by_last_write', 'ulda_list_by_owner',
      'ulda_join', 'ulda_log_pieces', 'ulda_log_writers', 'ulda_mute', 'ulda_poll', 'ulda_probe',
      'ulda_read', 'ulda_read_witnesses', 'ulda_readers', 'ulda_renew', 'ulda_replace',
      'ulda_revoke_default_grants', 'ulda_sweep', 'ulda_unmute', 'ulda_unread_reassignments')
  LOOP
    EXECUTE 'DROP ROUTINE ' || _routine;
  END LOOP;

  -- A database that passes through format 2 only now has never had this table or these columns.
  PERFORM FROM @schema@.ulda_schema WHERE version = 2;
  IF FOUND THEN
    DROP TABLE @schema@.ulda_muted;
    ALTER TABLE @schema@.ulda_schema DROP log_floor, DROP log_mark, DROP log_writers;
  END IF;
END $ulda$;

DROP TABLE @schema@.ulda_members, @schema@.ulda_log, @schema@.ulda_inbox;

-- These columns are null in a record that never expires. expiry.sql explains them. The index begins
-- empty, but building it reads the table once.
ALTER TABLE @schema@.ulda_resources ADD expires_millis bigint, ADD expiry_check bigint;
CREATE INDEX ulda_resources_by_expiry ON @schema@.ulda_resources (expiry_check)
WHERE expiry_check IS NOT NULL;

-- This is when a principal was last revoked, which a server asks when it wakes from its sleep.
ALTER TABLE @schema@.ulda_schema ADD revoked_at timestamptz;

-- A transaction adds a row here and deletes it again, to have something to commit. See replica.sql.
CREATE TABLE @schema@.ulda_confirmations (unused boolean);
ALTER TABLE @schema@.ulda_confirmations REPLICA IDENTITY FULL;

-- This has one row for each transaction that some server may not have read yet. See log.sql.
--
-- A commit has no notice. Its arrays describe its entries, its versions are those that it replaced,
-- and "bytes" is the size of all that it wrote. A notice is either 'reassigned', with the records in
-- ids, or 'revoked', with the principal in name. The server and the epoch name the member that
-- publishes the commit by itself, and are 0 if there is none.
CREATE TABLE @schema@.ulda_log (
  xid xid8 PRIMARY KEY DEFAULT pg_current_xact_id(),
  seq bigint GENERATED ALWAYS AS IDENTITY,
  logged_at timestamptz NOT NULL DEFAULT clock_timestamp(),
  server bigint NOT NULL DEFAULT 0,
  epoch bigint NOT NULL DEFAULT 0,
  notice text,
  batch_sizes integer[] NOT NULL DEFAULT '{}',
  ids bigint[] NOT NULL DEFAULT '{}',
  versions bigint[] NOT NULL DEFAULT '{}',
  witness_sizes integer[] NOT NULL DEFAULT '{}',
  payload_sizes integer[] NOT NULL DEFAULT '{}',
  bytes bigint NOT NULL DEFAULT 0,
  name bytea
);
-- A row that fits a page stays whole. The target is below the page's 8160 bytes, because PostgreSQL
-- underestimates a row with arrays from PL/pgSQL, and then refuses it as too big.
ALTER TABLE @schema@.ulda_log SET (toast_tuple_target = 8000);
CREATE INDEX ulda_log_reassignments ON @schema@.ulda_log (xid) WHERE notice = 'reassigned';

-- This keeps the versions that were replaced while their commits were still in the log. See log.sql.
CREATE TABLE @schema@.ulda_replaced (
  replaced_by xid8 NOT NULL DEFAULT pg_current_xact_id(),
  written_by xid8 NOT NULL,
  id bigint NOT NULL,
  witness bytea NOT NULL,
  payload bytea NOT NULL,
  PRIMARY KEY (replaced_by, id)
) WITH (toast_tuple_target = 8160);
ALTER TABLE @schema@.ulda_replaced ALTER witness SET STORAGE EXTERNAL, ALTER payload SET STORAGE EXTERNAL;
CREATE INDEX ulda_replaced_by_commit ON @schema@.ulda_replaced (written_by, id);

-- This has one row for each server that follows the log. See members.sql.
CREATE TABLE @schema@.ulda_members (
  id bigint PRIMARY KEY,
  server bigint NOT NULL,
  epoch bigint NOT NULL,
  beats bigint NOT NULL DEFAULT 0,
  watching boolean NOT NULL DEFAULT false,
  expires_at timestamptz NOT NULL,
  finished pg_snapshot NOT NULL
);

-- The one row here says which database the log and the members belong to, and up to which position
-- the log has been deleted. See members.sql.
CREATE TABLE @schema@.ulda_generation (
  name text PRIMARY KEY,
  history text NOT NULL,
  written_by xid8 NOT NULL,
  trimmed pg_snapshot NOT NULL
);

-- The journal; see journal.sql. This column is null while there is no consumer. Every write reads
-- it, so it is kept apart from the positions, whose old versions a long transaction would pile up.
ALTER TABLE @schema@.ulda_schema ADD journal text;

CREATE TABLE @schema@.ulda_consumers (
  name text COLLATE "C" PRIMARY KEY,
  position bigint NOT NULL,
  max_lag bigint NOT NULL
);

-- This has one row for each transaction, or for each piece of an import. "last" is the number of
-- its last entry, once it has one.
--
-- The arrays describe the records. The kind is 'create', 'replace', 'erase', 'assign' or 'import'.
-- The versions are those that were found, and a size of -1 deletes. An array that is null stands for
-- zeros or nulls, except that a client's principals are then the same as the owners.
CREATE TABLE @schema@.ulda_journal (
  xid xid8 NOT NULL DEFAULT pg_current_xact_id(),
  seq bigint GENERATED ALWAYS AS IDENTITY,
  last bigint,
  written_millis bigint NOT NULL,
  entries integer NOT NULL,
  kind text NOT NULL,
  ids bigint[] NOT NULL,
  versions bigint[],
  owners text[],
  principals bytea[],
  sizes integer[],
  old_sizes bigint[],
  new_owner text,
  PRIMARY KEY (xid, seq)
) WITH (toast_tuple_target = 8000);
-- Compressing a large row would cost its commit more time than writing it does.
ALTER TABLE @schema@.ulda_journal
  ALTER ids SET STORAGE EXTERNAL, ALTER versions SET STORAGE EXTERNAL, ALTER owners SET STORAGE EXTERNAL,
  ALTER principals SET STORAGE EXTERNAL, ALTER sizes SET STORAGE EXTERNAL, ALTER old_sizes SET STORAGE EXTERNAL;
CREATE UNIQUE INDEX ulda_journal_by_number ON @schema@.ulda_journal (last) WHERE last IS NOT NULL;

-- The one row here has the numbers of the newest entry and of the last one that was deleted. The
-- snapshot shows the transactions whose entries have been numbered. The first consumer adds the row,
-- so that another database can be copied into these tables without doubling it.
CREATE TABLE @schema@.ulda_journal_head (
  newest bigint NOT NULL,
  trimmed bigint NOT NULL,
  numbered pg_snapshot NOT NULL,
  written_by xid8 PRIMARY KEY
);

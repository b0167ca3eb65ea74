-- What the other routines share.
--
-- The adapter's statements live in routines for two reasons. A routine keeps its plans behind
-- PgBouncer too. And its settings end with its transaction, so none reaches the next user of the
-- connection. Sequential scans are turned off because a plan that was made while a table was nearly
-- empty would go on using them.

-- Returns the table that a row belongs to. A name in a literal would break on a schema whose name
-- holds a quote.
CREATE OR REPLACE FUNCTION @schema@.ulda_table(_row anyelement) RETURNS oid
LANGUAGE sql STABLE AS $ulda$ SELECT pg_typeof(_row)::text::regclass::oid $ulda$;

-- Applies our settings to this transaction. Warnings are let through, because a warning is the only
-- sign that a commit has stopped waiting for the replica. A caller in a hurry assigns the result to
-- a variable, which costs less than PERFORM.
CREATE OR REPLACE FUNCTION @schema@.ulda_configure(_lock_timeout text, _synchronous_commit text)
RETURNS text LANGUAGE sql AS $ulda$
  SELECT set_config('enable_seqscan', 'off', true)
    || set_config('enable_bitmapscan', 'off', true)
    || set_config('jit', 'off', true)
    || set_config('plan_cache_mode', 'force_generic_plan', true)
    || set_config('client_min_messages', 'warning', true)
    || set_config('lock_timeout', _lock_timeout, true)
    || set_config('synchronous_commit', _synchronous_commit, true)
$ulda$;

-- Begins a transaction in which each statement sees all that has been committed, whichever
-- isolation level the connection has by default.
CREATE OR REPLACE PROCEDURE @schema@.ulda_begin(_lock_timeout text, _synchronous_commit text)
LANGUAGE plpgsql AS $ulda$
BEGIN
  IF current_setting('transaction_isolation') <> 'read committed' THEN
    COMMIT;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
  END IF;
  PERFORM @schema@.ulda_configure(_lock_timeout, _synchronous_commit);
END $ulda$;

-- Returns the synchronous_commit for a write: the database's own, unless that is "off".
CREATE OR REPLACE FUNCTION @schema@.ulda_durable() RETURNS text
LANGUAGE sql STABLE AS $ulda$
  SELECT replace(current_setting('synchronous_commit'), 'off', 'on')
$ulda$;

CREATE OR REPLACE FUNCTION @schema@.ulda_now_millis() RETURNS bigint
LANGUAGE sql AS $ulda$ SELECT floor(1000 * date_part('epoch', clock_timestamp()))::bigint $ulda$;

CREATE OR REPLACE FUNCTION @schema@.ulda_minute(_millis bigint) RETURNS bigint
LANGUAGE sql IMMUTABLE AS $ulda$ SELECT _millis / 60000 $ulda$;

-- A record's rank is the quarter of a second in which its owner got it. An owner's new records thus
-- go to one page of the index by owner, where random IDs would scatter them. With an index on
-- (owner, id), a create took a fifth more of PostgreSQL's processor time. The ranks begin again
-- every 17 years, which changes only the order of a listing.
CREATE OR REPLACE FUNCTION @schema@.ulda_rank(_millis bigint) RETURNS integer
LANGUAGE sql IMMUTABLE AS $ulda$ SELECT ((_millis >> 8) & 2147483647)::integer $ulda$;

-- Returns the key of the index by owner: a hash of the name, followed by the rank. One integer is
-- far cheaper to index than the name. A record whose owner was set with SQL has no rank.
CREATE OR REPLACE FUNCTION @schema@.ulda_owner_key(_owner text, _rank integer) RETURNS bigint
LANGUAGE sql IMMUTABLE AS $ulda$
  SELECT (hashtextextended(_owner, 0) & -2147483648) | coalesce(_rank, 0)
$ulda$;

-- Lifetimes.
--
-- A record is absent from expires_millis on. That column has no index, because an update that
-- changes an indexed column has to write to every index, and a host may renew a record with each
-- write. The index is on expiry_check, which is never later than the end and which a renewal leaves
-- alone. When that time comes, ulda_due finds the record either expired or renewed, and then moves
-- the check to its end. So a busy record pays for the index once in each lifetime.

CREATE OR REPLACE FUNCTION @schema@.ulda_is_live(_end bigint, _now bigint) RETURNS boolean
LANGUAGE sql IMMUTABLE AS $ulda$ SELECT _end IS NULL OR _end > _now $ulda$;

-- A read judges by this time, which precedes its snapshot. By a later one, it could take a record
-- for expired that was renewed just after the snapshot.
CREATE OR REPLACE FUNCTION @schema@.ulda_statement_millis() RETURNS bigint
LANGUAGE sql STABLE AS $ulda$
  SELECT floor(1000 * date_part('epoch', statement_timestamp()))::bigint
$ulda$;

-- Returns the end that a write leaves. Lifetimes.java says how a lifetime becomes one number.
CREATE OR REPLACE FUNCTION @schema@.ulda_end(_lifetime bigint, _previous bigint, _now bigint)
RETURNS bigint LANGUAGE sql IMMUTABLE AS $ulda$
  SELECT CASE WHEN _lifetime IS NULL THEN _previous WHEN _lifetime < 0 THEN _now - _lifetime
    ELSE nullif(_lifetime, 9223372036854775807) END
$ulda$;

-- Returns the expiry_check that goes with a new end.
CREATE OR REPLACE FUNCTION @schema@.ulda_check(_end bigint, _previous bigint) RETURNS bigint
LANGUAGE sql IMMUTABLE AS $ulda$ SELECT CASE WHEN _end IS NOT NULL THEN least(_end, _previous) END $ulda$;

CREATE OR REPLACE PROCEDURE @schema@.ulda_set_lifetime(
  INOUT _count integer, _call bigint, _lock_timeout text, _ids bigint[], _lifetime bigint)
LANGUAGE plpgsql AS $ulda$
DECLARE
  _now bigint := @schema@.ulda_now_millis();
  _locked bigint[];
BEGIN
  CALL @schema@.ulda_begin(_lock_timeout, @schema@.ulda_durable());
  PERFORM pg_advisory_xact_lock_shared(_call);
  _locked := ARRAY(
    SELECT l.id FROM @schema@.ulda_resources l
    WHERE l.id = ANY (_ids) AND @schema@.ulda_is_live(l.expires_millis, @schema@.ulda_now_millis())
    ORDER BY l.id FOR NO KEY UPDATE);
  PERFORM @schema@.ulda_keep_unread(_locked);
  UPDATE @schema@.ulda_resources r
  SET expires_millis = @schema@.ulda_end(_lifetime, r.expires_millis, _now),
    expiry_check = @schema@.ulda_end(_lifetime, r.expires_millis, _now)
  WHERE r.id = ANY (_locked);
  GET DIAGNOSTICS _count = ROW_COUNT;
  IF _count = 0 THEN
    -- The commit that left nothing to do may not have reached the replica yet.
    PERFORM @schema@.ulda_confirm_all(true);
  END IF;
END $ulda$;

-- Looks at the first _limit records whose check has come. It returns those that have expired, moves
-- the checks of the others, and says in how many milliseconds to call again. Its commit need not be
-- durable, because a check that is too early is only made again.
CREATE OR REPLACE PROCEDURE @schema@.ulda_due(
  INOUT _ids bigint[], INOUT _versions bigint[], INOUT _witnesses bytea[], INOUT _sizes bigint[],
  INOUT _owners text[], INOUT _next_in bigint, _limit integer)
LANGUAGE plpgsql AS $ulda$
DECLARE
  _now bigint := @schema@.ulda_now_millis();
  _renewed bigint[];
  _locked bigint[];
  _moved integer;
BEGIN
  CALL @schema@.ulda_begin('5s', 'off');
  SELECT coalesce(array_agg(c.id) FILTER (WHERE NOT c.live), '{}'),
    coalesce(array_agg(c.version) FILTER (WHERE NOT c.live), '{}'),
    coalesce(array_agg(c.witness) FILTER (WHERE NOT c.live), '{}'),
    coalesce(array_agg(c.size) FILTER (WHERE NOT c.live), '{}'),
    coalesce(array_agg(c.owner) FILTER (WHERE NOT c.live), '{}'),
    coalesce(array_agg(c.id) FILTER (WHERE c.live), '{}')
  INTO _ids, _versions, _witnesses, _sizes, _owners, _renewed
  FROM (SELECT r.id, r.version, r.witness, octet_length(r.payload)::bigint AS size, r.owner,
          @schema@.ulda_is_live(r.expires_millis, _now) AS live
        FROM @schema@.ulda_resources r WHERE r.expiry_check <= _now
        ORDER BY r.expiry_check LIMIT _limit) c;

  -- A row that is being written is left for the next call, so this waits for nobody.
  _locked := ARRAY(
    SELECT l.id FROM @schema@.ulda_resources l WHERE l.id = ANY (_renewed) FOR NO KEY UPDATE SKIP LOCKED);
  PERFORM @schema@.ulda_keep_unread(_locked);
  UPDATE @schema@.ulda_resources r SET expiry_check = r.expires_millis WHERE r.id = ANY (_locked);
  GET DIAGNOSTICS _moved = ROW_COUNT;

  IF cardinality(_ids) + cardinality(_renewed) = _limit AND cardinality(_ids) + _moved > 0 THEN
    _next_in := 0;
  ELSIF _moved < cardinality(_renewed) THEN
    _next_in := 500;
  ELSE
    _next_in := (SELECT min(r.expiry_check) FROM @schema@.ulda_resources r WHERE r.expiry_check > _now) - _now;
  END IF;
END $ulda$;

-- Reading records. The arguments _replicated and _may_wait are those of ulda_confirm.

CREATE OR REPLACE FUNCTION @schema@.ulda_read_witnesses(_ids bigint[], _replicated text, _may_wait boolean)
RETURNS TABLE (id bigint, version bigint, witness bytea, size integer, owner text)
LANGUAGE plpgsql STABLE
SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off
SET plan_cache_mode = force_generic_plan SET lock_timeout = '5s'
AS $ulda$
BEGIN
  IF @schema@.ulda_must_confirm() THEN
    PERFORM @schema@.ulda_confirm(@schema@.ulda_writers(_ids), _replicated, _may_wait);
  END IF;
  RETURN QUERY
  SELECT r.id, r.version, r.witness, octet_length(r.payload), r.owner
  FROM @schema@.ulda_resources r
  WHERE r.id = ANY (_ids) AND @schema@.ulda_is_live(r.expires_millis, @schema@.ulda_statement_millis());
END $ulda$;

-- Leaves every payload out if together they are larger than _max_bytes.
CREATE OR REPLACE FUNCTION @schema@.ulda_read(
  _ids bigint[], _max_bytes bigint, _replicated text, _may_wait boolean)
RETURNS TABLE (id bigint, version bigint, witness bytea, size integer, payload bytea, owner text)
LANGUAGE plpgsql STABLE
SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off
SET plan_cache_mode = force_generic_plan SET lock_timeout = '5s'
AS $ulda$
BEGIN
  IF @schema@.ulda_must_confirm() THEN
    PERFORM @schema@.ulda_confirm(@schema@.ulda_writers(_ids), _replicated, _may_wait);
  END IF;
  RETURN QUERY
  SELECT r.id, r.version, r.witness, octet_length(r.payload),
    CASE WHEN sum(octet_length(r.payload)) OVER () <= _max_bytes THEN r.payload END, r.owner
  FROM @schema@.ulda_resources r
  WHERE r.id = ANY (_ids) AND @schema@.ulda_is_live(r.expires_millis, @schema@.ulda_statement_millis());
END $ulda$;

-- Returns one row for each range of a payload, in the order of the arguments.
CREATE OR REPLACE FUNCTION @schema@.ulda_payload_pieces(_ids bigint[], _starts integer[], _sizes integer[])
RETURNS SETOF bytea
LANGUAGE plpgsql STABLE
SET enable_seqscan = off SET jit = off SET work_mem = '16MB' SET lock_timeout = '5s'
AS $ulda$
BEGIN
  RETURN QUERY
  SELECT (SELECT substr(r.payload, p.start + 1, p.size)
          FROM @schema@.ulda_resources r WHERE r.id = p.id)
  FROM unnest(_ids, _starts, _sizes) p (id, start, size);
END $ulda$;

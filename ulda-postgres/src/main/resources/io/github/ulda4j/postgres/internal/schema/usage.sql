-- Counting each owner's usage. The routines that write records call these. A trigger would slow down
-- records that have no owner, and could not lock the usage rows last and in one order.

-- Adds to the usage of owners, of whom each is named once. Returns those who are then past their
-- ceiling, or null if there is none. A transaction calls this once, when it has all its other locks.
-- The rows are locked in the order of their names, so that no two transactions deadlock.
CREATE OR REPLACE FUNCTION @schema@.ulda_charge(
  _owners text[], _records bigint[], _bytes bigint[], _max_records bigint[], _max_bytes bigint[])
RETURNS text[] LANGUAGE plpgsql AS $ulda$
DECLARE
  _charged integer;
  _emptied text[];
  _over text[];
BEGIN
  -- Usually every owner has a row, keeps it and stays below the ceilings, and then this UPDATE costs
  -- a third less than the upsert below. If it skips a row, it is undone, because the upsert would
  -- otherwise lock that row out of order.
  BEGIN
    UPDATE @schema@.ulda_usage u SET records = u.records + e.records, bytes = u.bytes + e.bytes
    FROM (SELECT unnest(_owners) COLLATE "C", unnest(_records), unnest(_bytes),
            unnest(_max_records), unnest(_max_bytes) ORDER BY 1)
      e (owner, records, bytes, max_records, max_bytes)
    WHERE u.owner = ANY (ARRAY[e.owner]) AND u.records + e.records > 0
      AND (u.records + e.records > e.max_records OR u.bytes + e.bytes > e.max_bytes) IS NOT TRUE;
    GET DIAGNOSTICS _charged = ROW_COUNT;
    IF _charged = cardinality(_owners) THEN
      RETURN NULL;
    END IF;
    RAISE no_data_found;
  EXCEPTION WHEN no_data_found THEN
  END;

  WITH counted AS (
    INSERT INTO @schema@.ulda_usage AS u (owner, records, bytes)
    SELECT unnest(_owners) COLLATE "C", unnest(_records), unnest(_bytes) ORDER BY 1
    ON CONFLICT (owner) DO UPDATE
    SET records = u.records + excluded.records, bytes = u.bytes + excluded.bytes
    RETURNING u.owner, u.records, u.bytes)
  SELECT array_agg(c.owner) FILTER (WHERE c.records = 0),
    -- Most owners are below the lowest ceiling, which spares the search for their own.
    array_agg(c.owner) FILTER (WHERE
      (c.records > (SELECT min(m) FROM unnest(_max_records) m)
        OR c.bytes > (SELECT min(m) FROM unnest(_max_bytes) m))
      AND (c.records > _max_records[array_position(_owners, c.owner)]
        OR c.bytes > _max_bytes[array_position(_owners, c.owner)]))
  INTO _emptied, _over FROM counted c;
  IF _emptied IS NOT NULL THEN
    DELETE FROM @schema@.ulda_usage u WHERE u.owner = ANY (_emptied);
  END IF;
  RETURN _over;
END $ulda$;

-- Adds to the usage of owners without a ceiling. An owner may be named more than once.
CREATE OR REPLACE FUNCTION @schema@.ulda_count(_owners text[], _records bigint[], _bytes bigint[])
RETURNS void LANGUAGE plpgsql AS $ulda$
BEGIN
  PERFORM @schema@.ulda_charge(array_agg(s.owner), array_agg(s.records), array_agg(s.bytes), NULL, NULL)
  FROM (SELECT e.owner, sum(e.records)::bigint, sum(e.bytes)::bigint
        FROM unnest(_owners, _records, _bytes) e (owner, records, bytes) GROUP BY e.owner)
    s (owner, records, bytes);
END $ulda$;

-- Counts all usage afresh, and turns the journal on if it has consumers. An administrator calls it
-- after changing or copying tables with SQL.
CREATE OR REPLACE PROCEDURE @schema@.ulda_recount()
LANGUAGE plpgsql AS $ulda$
BEGIN
  LOCK @schema@.ulda_resources IN SHARE ROW EXCLUSIVE MODE;
  DELETE FROM @schema@.ulda_usage;
  INSERT INTO @schema@.ulda_usage (owner, records, bytes)
  SELECT r.owner, count(*), sum(octet_length(r.payload))
  FROM @schema@.ulda_resources r WHERE r.owner IS NOT NULL GROUP BY r.owner;
  UPDATE @schema@.ulda_schema SET journal = (SELECT 'on' FROM @schema@.ulda_consumers LIMIT 1);
END $ulda$;

-- A transaction adds a row here and deletes it again, to have something to commit.
CREATE TABLE IF NOT EXISTS @schema@.ulda_confirmations (unused boolean);
ALTER TABLE @schema@.ulda_confirmations REPLICA IDENTITY FULL;

-- The new table gets the grants of ulda_resources, and no others.
DO $ulda$
DECLARE
  _records regclass := pg_typeof(NULL::@schema@.ulda_resources)::text;
  _table regclass;
  _statement text;
BEGIN
  FOREACH _table IN ARRAY ARRAY[pg_typeof(NULL::@schema@.ulda_confirmations)]::text[] LOOP
    FOR _statement IN
      SELECT format(
        CASE c.oid WHEN _records THEN 'GRANT %s ON %s TO %s' ELSE 'REVOKE %s ON %s FROM %s' END,
        a.privilege_type, _table, coalesce(quote_ident(r.rolname), 'PUBLIC'))
      FROM pg_class c
      CROSS JOIN aclexplode(coalesce(c.relacl, acldefault('r', c.relowner))) a
      LEFT JOIN pg_roles r ON r.oid = a.grantee
      WHERE c.oid = _records OR c.oid = _table AND a.grantee <> c.relowner
      ORDER BY c.oid = _records
    LOOP
      EXECUTE _statement;
    END LOOP;
  END LOOP;
END $ulda$;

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

DROP ROUTINE IF EXISTS @schema@.ulda_revoke_default_grants();

-- Revokes what default privileges granted on our tables, because the host set them for its own.
-- _revoked returns one line for each role that lost something. A grant stays in two cases:
--
--   * Its role logs in and may only read. That is how backups are set up, and a pg_dump of the whole
--     database fails if one table is closed to it.
--   * It was evidently meant for our tables: it was set for a schema other than public, and either
--     its role logs in or the schema holds nothing but our tables.
--
-- This acts once on each copy of the tables. So it acts again after a restore, and it leaves alone
-- what an administrator grants later.
CREATE OR REPLACE PROCEDURE @schema@.ulda_revoke_default_grants(INOUT _revoked text[])
LANGUAGE plpgsql AS $ulda$
DECLARE
  _resources oid := @schema@.ulda_table(NULL::@schema@.ulda_resources);
  _schema regnamespace := (SELECT relnamespace FROM pg_class WHERE oid = _resources);
  _grant record;
BEGIN
  _revoked := '{}';
  IF NOT pg_has_role((SELECT relowner FROM pg_class WHERE oid = _resources), 'USAGE')
    OR (SELECT secured = _resources FROM @schema@.ulda_schema)
  THEN
    RETURN;
  END IF;
  CALL @schema@.ulda_begin('5s', @schema@.ulda_durable());
  UPDATE @schema@.ulda_schema SET secured = _resources WHERE secured IS DISTINCT FROM _resources;
  IF NOT FOUND THEN
    RETURN;
  END IF;
  FOR _grant IN
    SELECT coalesce(quote_ident(r.rolname), 'PUBLIC') AS grantee,
      string_agg(DISTINCT ours.oid::regclass::text, ', ') AS tables
    FROM pg_class ours
    JOIN pg_default_acl d ON d.defaclrole = ours.relowner AND d.defaclobjtype = ours.relkind
      AND d.defaclnamespace IN (0, _schema)
    CROSS JOIN aclexplode(d.defaclacl) a
    LEFT JOIN pg_roles r ON r.oid = a.grantee
    WHERE ours.relnamespace = _schema AND a.grantee <> ours.relowner
      AND ours.relname IN (
        'ulda_schema', 'ulda_resources', 'ulda_members', 'ulda_log', 'ulda_log_seq_seq', 'ulda_inbox',
        'ulda_usage', 'ulda_imported_usage', 'ulda_muted', 'ulda_confirmations')
      AND a.grantee IN (SELECT (aclexplode(ours.relacl)).grantee)
      AND NOT (r.rolcanlogin IS TRUE AND a.privilege_type = 'SELECT')
      AND (d.defaclnamespace = 0 OR _schema::text = 'public' OR r.oid IS NULL
        OR NOT r.rolcanlogin AND EXISTS (
          SELECT FROM pg_class c WHERE c.relnamespace = _schema AND NOT starts_with(c.relname, 'ulda_')))
    GROUP BY 1 ORDER BY 1
  LOOP
    EXECUTE format('REVOKE ALL ON %s FROM %s CASCADE', _grant.tables, _grant.grantee);
    _revoked := array_append(_revoked, _grant.grantee || ' on ' || _grant.tables);
  END LOOP;
END $ulda$;

-- Who may use our tables.

-- Returns our tables and their sequences, each with the format whose migration creates it.
CREATE OR REPLACE FUNCTION @schema@.ulda_relations() RETURNS TABLE (relation regclass, format integer)
LANGUAGE sql STABLE AS $ulda$
  SELECT c.oid, ours.format
  FROM (VALUES ('ulda_schema', 1), ('ulda_resources', 1), ('ulda_usage', 2), ('ulda_imported_usage', 2),
      ('ulda_confirmations', 3), ('ulda_generation', 3), ('ulda_members', 3), ('ulda_log', 3),
      ('ulda_log_seq_seq', 3), ('ulda_consumers', 3), ('ulda_journal', 3), ('ulda_journal_seq_seq', 3),
      ('ulda_journal_head', 3), ('ulda_replaced', 3))
    ours (name, format)
  JOIN pg_class c ON c.relname = ours.name
  WHERE c.relnamespace = (SELECT typnamespace FROM pg_type WHERE oid = pg_typeof(NULL::@schema@.ulda_schema))
$ulda$;

-- Gives the tables that a migration from _stored_format has added the grants of ulda_resources, and
-- no others. Whoever may write records needs them too, also where the grants were made by hand. A
-- sequence gets only SELECT, which pg_dump needs.
CREATE OR REPLACE PROCEDURE @schema@.ulda_inherit_grants(_stored_format integer)
LANGUAGE plpgsql AS $ulda$
DECLARE
  _resources oid := @schema@.ulda_table(NULL::@schema@.ulda_resources);
  _statement text;
BEGIN
  FOR _statement IN
    SELECT format(
      CASE source.oid WHEN _resources THEN 'GRANT %s ON %s TO %s' ELSE 'REVOKE %s ON %s FROM %s' END,
      a.privilege_type, ours.relation, coalesce(quote_ident(r.rolname), 'PUBLIC'))
    FROM @schema@.ulda_relations() ours
    JOIN pg_class added ON added.oid = ours.relation
    JOIN pg_class source ON source.oid IN (_resources, added.oid)
    CROSS JOIN aclexplode(coalesce(source.relacl, acldefault('r', source.relowner))) a
    LEFT JOIN pg_roles r ON r.oid = a.grantee
    WHERE ours.format > _stored_format AND a.grantee <> added.relowner
      AND (source.relkind = added.relkind OR a.privilege_type = 'SELECT')
    ORDER BY source.oid = _resources
  LOOP
    EXECUTE _statement;
  END LOOP;
END $ulda$;

-- Revokes what default privileges granted on our tables, because the host set them for its own.
-- _revoked returns one line for each role that lost something. A grant stays in two cases:
--
--   * Its role logs in and may only read. That is how backups are set up, and a pg_dump of the whole
--     database fails if one table is closed to it.
--   * It was evidently meant for our tables: it was set for a schema other than public, and either
--     its role logs in or the schema holds nothing but our tables.
--
-- pg_dump reads our sequences too, so whoever may then read the records gets SELECT on those.
--
-- This acts once on each copy of the tables, which ulda_schema.secured remembers. So it acts again
-- after a restore, and it leaves alone what an administrator grants later.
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
    WHERE ours.oid IN (SELECT relation FROM @schema@.ulda_relations()) AND a.grantee <> ours.relowner
      AND a.grantee IN (SELECT (aclexplode(ours.relacl)).grantee)
      AND NOT (r.rolcanlogin IS TRUE AND a.privilege_type IN ('SELECT', 'USAGE'))
      AND (d.defaclnamespace = 0 OR _schema::text = 'public' OR r.oid IS NULL
        OR NOT r.rolcanlogin AND EXISTS (
          SELECT FROM pg_class c WHERE c.relnamespace = _schema AND NOT starts_with(c.relname, 'ulda_')))
    GROUP BY 1 ORDER BY 1
  LOOP
    EXECUTE format('REVOKE ALL ON %s FROM %s CASCADE', _grant.tables, _grant.grantee);
    _revoked := array_append(_revoked, _grant.grantee || ' on ' || _grant.tables);
  END LOOP;
  FOR _grant IN
    SELECT ours.relation, coalesce(quote_ident(r.rolname), 'PUBLIC') AS grantee
    FROM @schema@.ulda_relations() ours
    JOIN pg_class c ON c.oid = ours.relation AND c.relkind = 'S'
    CROSS JOIN aclexplode((SELECT relacl FROM pg_class WHERE oid = _resources)) a
    LEFT JOIN pg_roles r ON r.oid = a.grantee
    WHERE a.privilege_type = 'SELECT'
  LOOP
    EXECUTE format('GRANT SELECT ON %s TO %s', _grant.relation, _grant.grantee);
  END LOOP;
END $ulda$;

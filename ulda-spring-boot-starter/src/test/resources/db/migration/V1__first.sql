CREATE TABLE first_migration AS SELECT to_regclass('ulda_resources')::text AS saw_ulda;

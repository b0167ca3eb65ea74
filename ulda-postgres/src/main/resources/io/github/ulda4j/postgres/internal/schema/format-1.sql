-- Format 1: the records, and the first change log.

CREATE TABLE @schema@.ulda_schema (version integer NOT NULL);
INSERT INTO @schema@.ulda_schema VALUES (0);

-- The free space on each page lets an update stay there. Ciphertext does not compress, so
-- PostgreSQL is told not to try.
CREATE TABLE @schema@.ulda_resources (
  id bigint PRIMARY KEY,
  version bigint NOT NULL,
  witness bytea NOT NULL,
  payload bytea NOT NULL
) WITH (fillfactor = 80);
ALTER TABLE @schema@.ulda_resources
  ALTER witness SET STORAGE EXTERNAL,
  ALTER payload SET STORAGE EXTERNAL;

-- Format 3 replaces these three. A new database passes through that step in the same transaction,
-- so here they only have to exist.
CREATE TABLE @schema@.ulda_members ();
CREATE TABLE @schema@.ulda_log ();
CREATE TABLE @schema@.ulda_inbox ();

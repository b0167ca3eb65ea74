-- The application's own tables. A record's ID is a plain column, because foreign keys to the
-- server's tables are not supported.

-- A tenant's ID is the owner of its records, and a member's ID is its principal's name. They are
-- random, so whoever takes a name that has become free inherits no session, record or share.
CREATE TABLE IF NOT EXISTS tenants (
  id text PRIMARY KEY DEFAULT gen_random_uuid(),
  quota_records bigint NOT NULL DEFAULT 10000,
  quota_bytes bigint NOT NULL DEFAULT 100 * 1024 * 1024,
  closed_at timestamptz
);

CREATE TABLE IF NOT EXISTS members (
  id text PRIMARY KEY DEFAULT gen_random_uuid(),
  tenant text NOT NULL REFERENCES tenants,
  name text NOT NULL UNIQUE,
  password_hash text NOT NULL,
  manager boolean NOT NULL
);
CREATE INDEX IF NOT EXISTS members_by_tenant ON members (tenant);

CREATE TABLE IF NOT EXISTS shares (
  record bigint NOT NULL,
  reader text NOT NULL REFERENCES members ON DELETE CASCADE,
  tenant text NOT NULL REFERENCES tenants,
  PRIMARY KEY (record, reader)
);
CREATE INDEX IF NOT EXISTS shares_by_reader ON shares (reader);

CREATE TABLE IF NOT EXISTS links (
  token_hash bytea PRIMARY KEY,
  record bigint NOT NULL,
  tenant text NOT NULL REFERENCES tenants,
  expires_at timestamptz NOT NULL
);
CREATE INDEX IF NOT EXISTS links_by_record ON links (record);

-- One row for each entry of the journal.
CREATE TABLE IF NOT EXISTS ledger (
  tenant text NOT NULL REFERENCES tenants ON DELETE CASCADE,
  member text,
  action text NOT NULL,
  record bigint NOT NULL,
  version bigint NOT NULL,
  size bigint NOT NULL,
  previous_size bigint NOT NULL,
  time timestamptz NOT NULL
);
CREATE INDEX IF NOT EXISTS ledger_by_record ON ledger (tenant, record);

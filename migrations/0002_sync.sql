-- Working state. Losing any of it costs a download, never data.

-- What servers were told on their command lines. Each renews its own, so that another server
-- carries on for a while if it dies.
CREATE TABLE sync_sources (
    host text NOT NULL,
    source text NOT NULL,
    expires_at timestamptz NOT NULL,
    PRIMARY KEY (host, source)
);

-- One for each repository, and one for each `owner/*`, which finds repositories. Whoever works
-- on one holds the advisory lock (this table's oid, id).
CREATE TABLE sync_jobs (
    id integer PRIMARY KEY GENERATED ALWAYS AS IDENTITY,
    -- The GitHub that is asked.
    host text NOT NULL,
    -- Lower case, as configured; it keeps working after a rename.
    source text NOT NULL,
    -- The `owner/*` that lists it.
    listed_by text,
    repo_id integer REFERENCES repos ON DELETE CASCADE,
    progress jsonb NOT NULL DEFAULT '{}',
    due_at timestamptz NOT NULL DEFAULT now(),
    succeeded_at timestamptz,
    -- In a row.
    failures integer NOT NULL DEFAULT 0,
    error text,
    failed_at timestamptz,
    paused_until timestamptz,
    teams_read_at timestamptz,
    -- The token was not allowed to read the owner's teams.
    lacks_teams boolean NOT NULL DEFAULT false,
    UNIQUE (host, source)
);

-- Webhook deliveries that were acknowledged and are not yet handled.
CREATE TABLE webhook_deliveries (
    id bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY,
    host text NOT NULL,
    -- Lower case.
    repo text NOT NULL,
    event text NOT NULL,
    payload bytea NOT NULL,
    received_at timestamptz NOT NULL DEFAULT now()
);

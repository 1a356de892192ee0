-- Commits, tags and deployments, and the shipments that follow from them.

-- `id` rises with each write, so a server loads only the commits that it lacks.
CREATE TABLE commits (
    repo_id integer NOT NULL REFERENCES repos ON DELETE CASCADE,
    hash text COLLATE "C" NOT NULL,
    parents text[] NOT NULL,
    at timestamptz NOT NULL,
    id bigint GENERATED ALWAYS AS IDENTITY,
    PRIMARY KEY (repo_id, hash)
);
CREATE INDEX ON commits (repo_id, id);

-- The parents that are not stored, each with the date of a child. Sync reads on from them.
CREATE TABLE missing_commits (
    repo_id integer NOT NULL REFERENCES repos ON DELETE CASCADE,
    hash text COLLATE "C" NOT NULL,
    at timestamptz NOT NULL,
    PRIMARY KEY (repo_id, hash)
);

CREATE TABLE deployments (
    repo_id integer NOT NULL REFERENCES repos ON DELETE CASCADE,
    id text NOT NULL,
    value jsonb NOT NULL,
    PRIMARY KEY (repo_id, id)
);

-- `digest` is the exclusive or of the commits' keys, and `stamp` changes with the shipments or the scheme.
CREATE TABLE repo_delivery (
    repo_id integer PRIMARY KEY REFERENCES repos ON DELETE CASCADE,
    tags jsonb,
    releases jsonb,
    scheme jsonb NOT NULL DEFAULT '{}',
    digest bigint NOT NULL DEFAULT 0,
    stamp bigint NOT NULL DEFAULT new_stamp()
);

-- These follow from the tags, the deployments and the settings. A repository's own service has no name.
CREATE TABLE shipments (
    repo_id integer NOT NULL REFERENCES repos ON DELETE CASCADE,
    service text NOT NULL,
    kind text NOT NULL,
    key text NOT NULL,
    name text NOT NULL,
    other_tags text[] NOT NULL,
    hash text COLLATE "C" NOT NULL,
    at timestamptz NOT NULL,
    is_estimate boolean NOT NULL,
    is_failed boolean NOT NULL,
    counts boolean NOT NULL,
    PRIMARY KEY (repo_id, service, kind, key)
);

CREATE VIEW v1_shipments AS
SELECT repos.host, repos.name AS repo, coalesce(nullif(service, ''), repos.name) AS service,
       kind, key AS id, shipments.name, hash AS commit_hash, at AS shipped_at,
       is_estimate AS time_is_estimate, is_failed AS reported_failed, counts
FROM shipments JOIN repos ON repos.id = repo_id;

-- Such a token records deployments, and reads nothing.
ALTER TABLE api_tokens ADD is_for_deployments boolean NOT NULL DEFAULT false;

-- Each `digest` is the SHA-256 of a secret that only its holder has.

CREATE TABLE sessions (
    digest text PRIMARY KEY,
    github_id bigint NOT NULL,
    login text NOT NULL,
    expires_at timestamptz NOT NULL,
    -- The person's GitHub tokens, under a key that only their cookie yields.
    sealed bytea NOT NULL,
    -- What GitHub last said they may read; when; under which options; and out of which repositories.
    repo_ids integer[] NOT NULL,
    checked_at timestamptz NOT NULL DEFAULT now(),
    policy text NOT NULL,
    stock text NOT NULL,
    -- One server at a time asks GitHub again, because a refresh token works once.
    claimed_until timestamptz,
    failed_at timestamptz
);

CREATE TABLE api_tokens (
    id text PRIMARY KEY,
    digest text NOT NULL UNIQUE,
    name text NOT NULL,
    -- NULL for every repository, future ones too.
    repo_ids integer[],
    created_at timestamptz NOT NULL DEFAULT now(),
    expires_at timestamptz,
    used_at timestamptz,
    -- The row stays, so that restoring an older export does not revive it.
    revoked_at timestamptz
);

CREATE TABLE share_links (
    id text PRIMARY KEY,
    digest text NOT NULL UNIQUE,
    chart text NOT NULL,
    query text NOT NULL,
    repo_ids integer[] NOT NULL,
    maker_id bigint NOT NULL,
    maker text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    expires_at timestamptz,
    -- As for tokens.
    revoked_at timestamptz
);

-- Boards, scheduled messages, nudges and alerts.

ALTER TABLE sessions ADD is_admin boolean NOT NULL DEFAULT false;
-- Who made it, by GitHub's id and by login. Both are NULL where nobody had signed in.
ALTER TABLE frozen_links ADD maker_id bigint, ADD maker text;

CREATE TABLE boards (
    id text PRIMARY KEY,
    name text NOT NULL,
    -- Both are NULL for a board that only admins manage.
    owner_id bigint,
    owner text,
    updated_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE board_charts (
    id text PRIMARY KEY,
    board_id text NOT NULL REFERENCES boards ON DELETE CASCADE,
    position integer NOT NULL,
    chart text NOT NULL,
    -- The filter, without its `?`.
    query text NOT NULL,
    note text NOT NULL,
    -- The repositories that the chart counted when it was pinned.
    repo_ids integer[] NOT NULL
);
CREATE INDEX ON board_charts (board_id);

-- Frozen links, boards and pinned charts that were removed, so that an older export cannot revive them.
CREATE TABLE withdrawn (id text PRIMARY KEY);

-- Links that name a team by an earlier name keep working.
CREATE TABLE team_renames (former text PRIMARY KEY, slug text NOT NULL);

-- Background work that any server may claim.
CREATE TABLE jobs (
    id bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY,
    kind text NOT NULL,
    -- Servers that plan the same work give it the same key, so it is done once.
    key text NOT NULL,
    payload jsonb NOT NULL,
    state text NOT NULL DEFAULT 'waiting',
    due_at timestamptz NOT NULL,
    -- The next attempt, or the end of the running one's lease.
    run_at timestamptz NOT NULL,
    expires_at timestamptz NOT NULL,
    attempts integer NOT NULL DEFAULT 0,
    outcome text NOT NULL DEFAULT '',
    UNIQUE (kind, key)
);
CREATE INDEX ON jobs (run_at) WHERE state IN ('waiting', 'running', 'sending');
CREATE INDEX ON jobs (due_at);

-- What an alert has reported and has not yet seen clear. The subject is a milestone, or empty.
CREATE TABLE firing_alerts (alert text, subject text, PRIMARY KEY (alert, subject));

-- Logins in the tables below are in lower case.
CREATE TABLE nudge_preferences (
    login text PRIMARY KEY,
    is_opted_out boolean NOT NULL DEFAULT false,
    away_from timestamptz,
    away_until timestamptz
);

CREATE TABLE snoozes (
    login text,
    repo_id integer,
    number integer,
    until timestamptz NOT NULL,
    PRIMARY KEY (login, repo_id, number)
);

-- Each pull request that a personal message was about.
CREATE TABLE nudges (
    login text,
    repo_id integer,
    number integer,
    sent_at timestamptz,
    -- One working day later.
    judged_at timestamptz NOT NULL,
    -- The hash of the key in the message's link.
    digest text NOT NULL,
    PRIMARY KEY (login, repo_id, number, sent_at)
);
CREATE INDEX ON nudges (digest);

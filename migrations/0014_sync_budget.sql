-- Surveys, the rate limit, and webhook deliveries that are tried again. All of it is working state.

ALTER TABLE sync_jobs
    -- When the next survey is due. It is null until the repository's first pass.
    ADD survey_at timestamptz,
    -- When a survey last found that every change was stored.
    ADD quiet_at timestamptz,
    -- What surveys remember about watching the open pull requests.
    ADD watch jsonb NOT NULL DEFAULT '{}',
    -- When a webhook last reported one of the repository's checks.
    ADD checks_heard_at timestamptz;

-- What GitHub last said of each rate limit.
CREATE TABLE sync_budgets (
    host text NOT NULL,
    -- Empty for a token, whose budget covers every owner.
    owner text NOT NULL,
    points integer NOT NULL,
    remaining integer NOT NULL,
    resets_at timestamptz NOT NULL,
    PRIMARY KEY (host, owner)
);

ALTER TABLE webhook_deliveries
    -- The header X-GitHub-Delivery, by which GitHub's log names it.
    ADD guid text,
    ADD attempts integer NOT NULL DEFAULT 0,
    ADD error text,
    ADD retry_at timestamptz;

-- When a delivery from each GitHub was last handled.
CREATE TABLE webhook_hosts (
    host text PRIMARY KEY,
    handled_at timestamptz NOT NULL
);

-- Changed files, CODEOWNERS, checks, and links between pull requests.

-- The writer derives the facts again before any report is made.
TRUNCATE pull_facts, review_facts, comment_facts, request_facts, milestone_facts;
TRUNCATE packs, dimension_packs, milestone_counts;
UPDATE state SET facts_fingerprint = 0 WHERE facts_fingerprint IS NOT NULL;

-- A check raises this and not `version`, so that only the replies that show checks are made again.
ALTER TABLE state ADD checks_version bigint NOT NULL DEFAULT 0;

-- `files_are_due` says that the pull request has changed since its files were read.
ALTER TABLE items ADD code jsonb, ADD files_are_due boolean NOT NULL DEFAULT true;
CREATE INDEX ON items (repo_id, number) WHERE files_are_due AND kind = 'pull';

CREATE TABLE code_owners (
    repo_id integer PRIMARY KEY,
    seen_at timestamptz NOT NULL,
    rules jsonb NOT NULL
);

-- Every check run and status that was seen on a commit.
CREATE TABLE commit_checks (
    repo_id integer NOT NULL,
    commit text NOT NULL,
    runs jsonb NOT NULL,
    PRIMARY KEY (repo_id, commit)
);

-- `marks` are hashes of its title and its commits, and `targets` those that a revert or a backport
-- names. A negative target is a number.
ALTER TABLE pull_facts
    ADD marks bigint[], ADD targets bigint[], ADD ai_threads jsonb, ADD has_conflict boolean;
CREATE INDEX ON pull_facts USING gin (marks) WITH (gin_pending_list_limit = 1024);
CREATE INDEX ON pull_facts (repo_id) WHERE targets IS NOT NULL;
CREATE INDEX ON pull_facts (opened_at) WHERE ai_threads IS NOT NULL;

-- Derived from a pull request and its commits' checks, apart from its other facts.
CREATE TABLE check_facts (
    repo_id integer NOT NULL,
    number integer NOT NULL,
    first_at timestamptz,
    last_at timestamptz,
    merged_at timestamptz,
    is_open boolean NOT NULL,
    -- Set while a failed required check passes an approved pull request back to its author.
    blocked_since timestamptz,
    failing text[] NOT NULL,
    summary bytea NOT NULL,
    pushes bytea NOT NULL,
    PRIMARY KEY (repo_id, number)
);
CREATE INDEX ON check_facts (last_at);
CREATE INDEX ON check_facts (repo_id) WHERE is_open;

CREATE OR REPLACE VIEW v1_pull_requests AS
SELECT repos.host, repos.name AS repo, facts.number,
       items.header -> 'title' ->> 'value' AS title,
       author.login AS author, facts.author_is_bot,
       facts.state, facts.base, facts.labels, facts.lines AS lines_changed,
       facts.opened_at,
       CASE WHEN facts.state = 'merged' THEN facts.ended_at END AS merged_at,
       facts.ended_at AS closed_at,
       CASE WHEN facts.state = 'merged' THEN facts.lifetime END AS open_to_merge,
       CASE WHEN facts.state = 'merged' THEN facts.lifetime - facts.draft - facts.closed END
           AS time_to_merge,
       facts.first_review, facts.first_response,
       CASE WHEN checks.blocked_since IS NULL THEN facts.waiting_on ELSE 'author' END AS waiting_on,
       coalesce(checks.blocked_since, facts.waiting_since) AS waiting_since,
       owner.login AS owner,
       ARRAY(SELECT DISTINCT slug FROM team_members JOIN actor_logins USING (login)
             WHERE actor_id IN (facts.author_id, facts.owner_id)
                 AND tstzrange(since, until) @> facts.opened_at ORDER BY slug) AS team,
       facts.draft, facts.awaiting_review,
       facts.lifetime - facts.draft - facts.closed - facts.awaiting_review - facts.approved
           AS in_review,
       facts.approved, facts.closed,
       facts.on_reviewers, facts.on_author,
       facts.lifetime - facts.draft - facts.closed - facts.on_reviewers - facts.on_author
           AS on_merge,
       facts.rounds,
       facts.dimensions -> 'head' ->> 0 AS head,
       facts.dimensions -> 'size' ->> 0 AS size,
       facts.dimensions -> 'kind' ->> 0 AS kind,
       facts.dimensions -> 'oversight' ->> 0 AS oversight,
       CASE WHEN repos.backfilling OR facts.owner_id = 0 THEN 'unknown'
            WHEN earliest.number = facts.number THEN 'first'
            ELSE 'returning' END AS contributor,
       CASE WHEN facts.owner_id <> 0 AND (mergers.id IS NOT NULL OR members.id IS NOT NULL)
                THEN 'member'
            WHEN facts.owner_id <> facts.author_id OR items.header -> 'association' IS NULL
                THEN 'unknown'
            WHEN items.header ->> 'association' = 'member' THEN 'member'
            ELSE 'outside' END AS affiliation,
       facts.dimensions
FROM pull_facts facts
JOIN repos ON repos.id = facts.repo_id
-- Outer joins on keys cost nothing when a query leaves their columns out.
LEFT JOIN items USING (repo_id, number)
LEFT JOIN check_facts checks USING (repo_id, number)
LEFT JOIN actors author ON author.id = facts.author_id
LEFT JOIN actors owner ON owner.id = facts.owner_id
LEFT JOIN (SELECT DISTINCT ON (repo_id, owner_id) repo_id AS repo, owner_id AS id, number
           FROM pull_facts ORDER BY repo_id, owner_id, opened_at, number) earliest
    ON (earliest.repo, earliest.id) = (facts.repo_id, facts.owner_id)
LEFT JOIN (SELECT DISTINCT repo_id AS repo, merged_by_id AS id FROM pull_facts) mergers
    ON (mergers.repo, mergers.id) = (facts.repo_id, facts.owner_id)
LEFT JOIN (SELECT DISTINCT actor_id AS id FROM team_members JOIN actor_logins USING (login)) members
    ON members.id = facts.owner_id;

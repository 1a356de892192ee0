-- Accounts, teams and the people who sign in each belong to a host.

-- A login without a host means the account on the host where that login was first seen.
ALTER TABLE actor_logins ADD is_first boolean NOT NULL DEFAULT true;
UPDATE actor_logins SET is_first = false FROM (
    SELECT actor_id, held.login, rank() OVER (
        PARTITION BY held.login ORDER BY (SELECT min(id) FROM repos WHERE host = actors.host), host)
    FROM actor_logins held JOIN actors ON id = actor_id) ranked
WHERE (ranked.actor_id, ranked.login) = (actor_logins.actor_id, actor_logins.login) AND rank > 1;
CREATE INDEX ON actor_logins (actor_id) WHERE NOT is_first;

-- `name` is the login as pages, filters and the settings write it.
CREATE VIEW account_names AS
SELECT actor_id, host, held.login, is_first, held.login = lower(actors.login) AS is_present,
       CASE WHEN is_first THEN held.login ELSE host || '/' || held.login END AS name
FROM actor_logins held JOIN actors ON id = actor_id;

-- Each membership with its accounts. A synced team's members are on its own host.
CREATE VIEW team_accounts AS
SELECT origin, slug, coalesce(account.name, member.login) AS name, since, until, actor_id
FROM team_members member LEFT JOIN account_names account
    ON account.login = split_part(member.login, '/', -1) AND CASE
        WHEN origin <> '' THEN host = split_part(origin, '/', 1)
        WHEN member.login LIKE '%/%' THEN host = split_part(member.login, '/', 1)
        ELSE is_first END;

-- The teams of a later host get their names when the facts are derived again.
UPDATE state SET facts_fingerprint = 0
WHERE facts_fingerprint IS NOT NULL AND (SELECT count(DISTINCT host) FROM repos) > 1;

-- A session's tokens go only to the host that gave them, which earlier releases did not record.
DELETE FROM sessions;
ALTER TABLE sessions ADD host text NOT NULL DEFAULT '';

-- NULL in a row of an earlier release, until someone signs in with GitHub.
ALTER TABLE boards ADD owner_host text;
ALTER TABLE share_links ADD maker_host text;
ALTER TABLE frozen_links ADD maker_host text;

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
       ARRAY(SELECT DISTINCT slug FROM team_accounts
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
LEFT JOIN (SELECT DISTINCT actor_id AS id FROM team_accounts) members
    ON members.id = facts.owner_id;

-- Dimensions, the history of teams, and search.

-- The writer derives the facts again before any report is made.
TRUNCATE pull_facts, review_facts, comment_facts, request_facts, milestone_facts;
TRUNCATE packs, milestone_counts;
UPDATE state SET facts_fingerprint = 0 WHERE facts_fingerprint IS NOT NULL;

-- One dimension's values for a run of 256 item numbers. A new dimension only adds rows.
CREATE TABLE dimension_packs (
    dimension text NOT NULL,
    repo_id integer NOT NULL,
    part integer NOT NULL,
    bytes bytea NOT NULL,
    PRIMARY KEY (repo_id, part, dimension)
) WITH (toast_tuple_target = 8160);
ALTER TABLE dimension_packs ALTER bytes SET STORAGE EXTERNAL;
CREATE INDEX ON dimension_packs (dimension, repo_id);

-- `dimensions` is for the views, and `words` are those of the title.
ALTER TABLE pull_facts ADD merged_by_id bigint, ADD dimensions jsonb, ADD words tsvector;
CREATE INDEX ON pull_facts USING gin (words) WITH (gin_pending_list_limit = 1024);

-- Each list of a GitHub team's members, at the time when sync first saw it.
CREATE TABLE team_history (LIKE teams, PRIMARY KEY (slug, origin, seen_at));
INSERT INTO team_history SELECT * FROM teams WHERE origin <> '';

-- Derived from the teams, their history and the settings. A member of a subteam is listed under
-- its parents too. NULL is no start, or no end; `until` is the first moment outside the team.
CREATE TABLE team_members (
    origin text NOT NULL,
    slug text NOT NULL,
    login text NOT NULL,
    since timestamptz,
    until timestamptz
);
CREATE INDEX ON team_members (slug);
CREATE INDEX ON team_members (login);
INSERT INTO team_members SELECT origin, slug, unnest(logins) FROM teams;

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
       facts.waiting_on, facts.waiting_since,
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
LEFT JOIN actors author ON author.id = facts.author_id
LEFT JOIN actors owner ON owner.id = facts.owner_id
LEFT JOIN (SELECT DISTINCT ON (repo_id, owner_id) repo_id AS repo, owner_id AS id, number
           FROM pull_facts ORDER BY repo_id, owner_id, opened_at, number) earliest
    ON (earliest.repo, earliest.id) = (facts.repo_id, facts.owner_id)
LEFT JOIN (SELECT DISTINCT repo_id AS repo, merged_by_id AS id FROM pull_facts) mergers
    ON (mergers.repo, mergers.id) = (facts.repo_id, facts.owner_id)
LEFT JOIN (SELECT DISTINCT actor_id AS id FROM team_members JOIN actor_logins USING (login)) members
    ON members.id = facts.owner_id;

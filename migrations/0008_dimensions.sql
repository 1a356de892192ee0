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

-- What the definitions of owners, passers-by, commands and holders need.

-- The writer derives the facts again before any report is made.
TRUNCATE pull_facts, review_facts, comment_facts, request_facts, milestone_facts;
TRUNCATE packs, milestone_counts;
UPDATE state SET facts_fingerprint = 0 WHERE facts_fingerprint IS NOT NULL;

-- A binary refuses facts of a higher version than its own. The first release does not look, but it
-- refuses a setting that it does not know, so one is added to stop a server that still runs it.
ALTER TABLE state ADD facts_version integer NOT NULL DEFAULT 1;
UPDATE state SET settings = settings || '{"drafts": {}}', version = version + 1;

ALTER TABLE repos ADD details jsonb NOT NULL DEFAULT '{}';
CREATE INDEX ON repo_names (repo_id);
CREATE INDEX ON actors (id) WHERE role IS NOT NULL;

-- The version of the decoders that last read all of the item's comments.
ALTER TABLE items ADD source_version smallint NOT NULL DEFAULT 0;
CREATE INDEX ON items (repo_id, source_version) WHERE kind = 'pull';
-- `as_of` replays the item only for a moment before this one.
ALTER TABLE items RENAME changed_at TO settled_at;

-- `mention` is a hash of the login that a comment begins by mentioning; `hints` is a set of bits.
ALTER TABLE events ADD association text, ADD mention bigint, ADD hints integer;
CREATE INDEX ON events (lower(subject)) WHERE kind = 'review_requested' AND subject IS NOT NULL;
CREATE INDEX ON events (mention) WHERE mention IS NOT NULL;
CREATE INDEX ON events (actor_id) WHERE association = 'stranger';

-- `owner_id` is NULL for a bot's pull request that no person owns.
ALTER TABLE pull_facts
    ADD owner_id bigint,
    -- These two are set while it is open.
    ADD last_active_at timestamptz,
    ADD holders jsonb,
    -- `ACK` or `LGTM`, when a reviewer wrote that and no approval counted.
    ADD uncounted_approval text,
    ADD relabelled_at timestamptz;
CREATE INDEX ON pull_facts (repo_id, uncounted_approval)
    WHERE uncounted_approval IS NOT NULL AND state = 'merged';
ALTER TABLE review_facts ADD owner_id bigint;
ALTER TABLE comment_facts ADD owner_id bigint;
ALTER TABLE request_facts ADD owner_id bigint, ADD is_inferred boolean NOT NULL;
CREATE INDEX ON request_facts (team) WHERE is_inferred;
-- `joined_title` is set where the milestone was renamed during the stay.
ALTER TABLE milestone_facts ADD owner_id bigint, ADD joined_title text, ADD relabelled_at timestamptz;

-- A pack holds the facts of 256 item numbers at most, so that a write to one item stays small.
ALTER TABLE packs
    ADD part integer NOT NULL,
    DROP CONSTRAINT packs_pkey,
    ADD PRIMARY KEY (repo_id, starts_at, part);

-- `stays` also counts the items that have left, whose titles tell what a milestone was once called.
ALTER TABLE milestone_counts ADD joined_title text, ADD stays bigint NOT NULL;
CREATE UNIQUE INDEX ON milestone_counts (repo_id, milestone, md5(title), md5(joined_title))
    NULLS NOT DISTINCT;
DROP INDEX milestone_counts_repo_id_idx;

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
       owner.login AS owner
FROM pull_facts facts
JOIN repos ON repos.id = facts.repo_id
LEFT JOIN items USING (repo_id, number)
LEFT JOIN actors author ON author.id = facts.author_id
LEFT JOIN actors owner ON owner.id = facts.owner_id;

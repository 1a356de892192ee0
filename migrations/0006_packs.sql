-- Reports read facts in packs: those of one repository and 30 days as one value. Each row of facts
-- carries its own bytes, so that a filter in SQL can make a pack of any rows.

-- The writer derives the facts again before any report is made.
TRUNCATE pull_facts, review_facts, comment_facts, request_facts, milestone_facts;
UPDATE state SET facts_fingerprint = 0 WHERE facts_fingerprint IS NOT NULL;

-- What is dropped was only ever summed up, and is in the packed bytes.
ALTER TABLE pull_facts ADD packed_opening bytea NOT NULL, ADD packed_merge bytea;
ALTER TABLE review_facts DROP lines, ADD packed bytea NOT NULL;
ALTER TABLE comment_facts DROP previous_at, DROP is_instant, ADD packed bytea NOT NULL;
ALTER TABLE request_facts DROP previous_at, DROP b_response, DROP slack, ADD packed bytea NOT NULL;
DROP INDEX pull_facts_ended_at_idx2, review_facts_at_idx1;

-- A pack is NULL from a change to its facts until it is made again; readers then use the rows.
CREATE TABLE packs (
    repo_id integer NOT NULL,
    starts_at timestamptz NOT NULL,
    openings bytea,
    merges bytea,
    bot_merges bytea,
    reviews bytea,
    comments bytea,
    requests bytea,
    PRIMARY KEY (repo_id, starts_at)
) WITH (toast_tuple_target = 8160);
-- Sending a pack is quicker than decompressing it.
ALTER TABLE packs
    ALTER openings SET STORAGE EXTERNAL,
    ALTER merges SET STORAGE EXTERNAL,
    ALTER bot_merges SET STORAGE EXTERNAL,
    ALTER reviews SET STORAGE EXTERNAL,
    ALTER comments SET STORAGE EXTERNAL,
    ALTER requests SET STORAGE EXTERNAL;
CREATE INDEX ON packs (starts_at);
CREATE INDEX ON packs (repo_id) WHERE openings IS NULL;

-- The items now in each milestone, which is known by its number or else by a title.
CREATE TABLE milestone_counts (
    repo_id integer NOT NULL,
    milestone integer,
    title text,
    open bigint NOT NULL,
    closed bigint NOT NULL,
    pulls bigint NOT NULL,
    open_pulls bigint NOT NULL
);
CREATE INDEX ON milestone_counts (repo_id);

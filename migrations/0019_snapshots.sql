-- Reports read a snapshot in memory, which is loaded from one value for each item. The other tables
-- of facts keep only what the SQL views, sync and the writer look up.

DROP TABLE packs, dimension_packs, milestone_counts, comment_facts, milestone_facts;
TRUNCATE pull_facts, review_facts, request_facts, check_facts;
UPDATE state SET facts_fingerprint = 0 WHERE facts_fingerprint IS NOT NULL;

ALTER TABLE pull_facts
    DROP slack, DROP b_lifetime, DROP b_draft, DROP b_closed, DROP b_awaiting_review, DROP b_approved,
    DROP b_first_review, DROP b_first_response, DROP b_on_reviewers, DROP b_on_author,
    DROP reviewed, DROP responded, DROP bot_reviewed, DROP drafts_known, DROP requests_known,
    DROP re_reviews, DROP b_re_reviews, DROP packed_opening, DROP packed_merge, DROP holders,
    DROP uncounted_approval, DROP relabelled_at, DROP words, DROP targets, DROP ai_threads;
ALTER TABLE review_facts DROP author_id, DROP previous_at, DROP author_is_bot, DROP packed, DROP owner_id;
ALTER TABLE request_facts DROP author_id, DROP author_is_bot, DROP packed, DROP owner_id;
ALTER TABLE check_facts DROP merged_at, DROP is_open;
ALTER TABLE items DROP opened_at, DROP settled_at;
DROP INDEX pull_facts_repo_id_opened_at_idx, review_facts_repo_id_at_idx,
    request_facts_repo_id_at_idx, request_facts_repo_id_idx, check_facts_last_at_idx;

CREATE TABLE item_facts (
    repo_id integer NOT NULL,
    number integer NOT NULL,
    -- The milestone of an open issue. Sync compares these with GitHub's counts.
    open_in_milestone integer,
    value bytea NOT NULL,
    PRIMARY KEY (repo_id, number)
);
CREATE INDEX ON item_facts (repo_id) WHERE open_in_milestone IS NOT NULL;
ALTER TABLE item_facts ALTER value SET STATISTICS 0;

-- A stamp is random, so a database that goes back in time never gives new data an old one.
CREATE FUNCTION new_stamp() RETURNS bigint LANGUAGE sql AS 'SELECT uuid_hash_extended(gen_random_uuid(), 0)';

-- A part is a run of 1,024 item numbers. It gets a new stamp when the facts of one of them change.
CREATE TABLE part_stamps (
    repo_id integer NOT NULL,
    part integer NOT NULL,
    stamp bigint NOT NULL,
    PRIMARY KEY (repo_id, part)
);

ALTER TABLE state DROP version, DROP checks_version, ADD stamp bigint NOT NULL DEFAULT new_stamp();

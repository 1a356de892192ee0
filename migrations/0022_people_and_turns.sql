-- Each of a person's other accounts, with the one that it counts as. It follows from the settings.
CREATE TABLE joined_accounts (
    actor_id bigint PRIMARY KEY REFERENCES actors ON DELETE CASCADE,
    main_id bigint NOT NULL REFERENCES actors ON DELETE CASCADE
);

CREATE OR REPLACE VIEW team_accounts AS
SELECT origin, slug, coalesce(account.name, member.login) AS name, since, until,
       coalesce(main_id, actor_id) AS actor_id
FROM team_members member LEFT JOIN account_names account
    ON account.login = split_part(member.login, '/', -1) AND CASE
        WHEN origin <> '' THEN host = split_part(origin, '/', 1)
        WHEN member.login LIKE '%/%' THEN host = split_part(member.login, '/', 1)
        ELSE is_first END
LEFT JOIN joined_accounts USING (actor_id);

-- The last two say how an open pull request stands if its owner is outside the project.
ALTER TABLE pull_facts
    ADD merger_id bigint,
    ADD outcome text,
    ADD outsider_waiting_on text,
    ADD outsider_waiting_since timestamptz;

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
       CASE WHEN checks.blocked_since IS NOT NULL AND turn.waiting_on = 'merge' THEN 'author'
            ELSE turn.waiting_on END AS waiting_on,
       CASE WHEN checks.blocked_since IS NOT NULL AND turn.waiting_on = 'merge' THEN checks.blocked_since
            ELSE turn.since END AS waiting_since,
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
            WHEN (earliest.repo, earliest.number) IS DISTINCT FROM (facts.repo_id, facts.number)
                THEN 'returning'
            WHEN earliest.is_incomplete THEN 'unknown'
            ELSE 'first' END AS contributor,
       CASE WHEN facts.owner_id <> 0 AND (mergers.id IS NOT NULL OR members.id IS NOT NULL)
                THEN 'member'
            WHEN facts.owner_id <> facts.author_id OR items.header -> 'association' IS NULL
                THEN 'unknown'
            WHEN items.header ->> 'association' = 'member' THEN 'member'
            ELSE 'outside' END AS affiliation,
       facts.dimensions,
       merger.login AS merger, facts.outcome
FROM pull_facts facts
JOIN repos ON repos.id = facts.repo_id
-- Outer joins on keys cost nothing when a query leaves their columns out.
LEFT JOIN items USING (repo_id, number)
LEFT JOIN check_facts checks USING (repo_id, number)
LEFT JOIN actors author ON author.id = facts.author_id
LEFT JOIN actors owner ON owner.id = facts.owner_id
LEFT JOIN actors merger ON merger.id = nullif(facts.merger_id, 0)
LEFT JOIN (SELECT DISTINCT ON (organisation, owner_id)
               organisation, owner_id AS id, repo_id AS repo, number, is_incomplete
           FROM pull_facts JOIN (
               SELECT id AS repo_id, host || '/' || lower(split_part(name, '/', 1)) AS organisation,
                      bool_or(backfilling) OVER (PARTITION BY host, lower(split_part(name, '/', 1)))
                          AS is_incomplete
               FROM repos) organisations USING (repo_id)
           ORDER BY organisation, owner_id, opened_at, repo_id, number) earliest
    ON (earliest.organisation, earliest.id)
        = (repos.host || '/' || lower(split_part(repos.name, '/', 1)), facts.owner_id)
LEFT JOIN (SELECT DISTINCT repo_id AS repo, merger_id AS id FROM pull_facts) mergers
    ON (mergers.repo, mergers.id) = (facts.repo_id, facts.owner_id)
LEFT JOIN (SELECT DISTINCT actor_id AS id FROM team_accounts) members
    ON members.id = facts.owner_id,
LATERAL (SELECT CASE WHEN is_outside THEN facts.outsider_waiting_on ELSE facts.waiting_on END AS waiting_on,
                CASE WHEN is_outside THEN facts.outsider_waiting_since ELSE facts.waiting_since END AS since
         FROM (SELECT facts.outsider_waiting_on IS NOT NULL AND mergers.id IS NULL AND members.id IS NULL
                   AS is_outside) owner) turn;

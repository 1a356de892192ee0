-- For Grafana, Metabase and the like. The tables may change from release to release; these views
-- only gain columns. Durations are seconds.

CREATE VIEW v1_pull_requests AS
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
       facts.waiting_on, facts.waiting_since
FROM pull_facts facts
JOIN repos ON repos.id = facts.repo_id
-- Outer joins on keys cost nothing when a query leaves their columns out.
LEFT JOIN items USING (repo_id, number)
LEFT JOIN actors author ON author.id = facts.author_id;

CREATE VIEW v1_reviews AS
SELECT repos.host, repos.name AS repo, facts.number,
       reviewer.login AS reviewer, facts.is_bot AS reviewer_is_bot, facts.at AS submitted_at
FROM review_facts facts
JOIN repos ON repos.id = facts.repo_id
LEFT JOIN actors reviewer ON reviewer.id = facts.actor_id;

CREATE VIEW v1_review_requests AS
SELECT repos.host, repos.name AS repo, facts.number,
       reviewer.login AS reviewer, facts.team, facts.at AS requested_at,
       facts.outcome, facts.response AS response_time
FROM request_facts facts
JOIN repos ON repos.id = facts.repo_id
LEFT JOIN actors reviewer ON reviewer.id = facts.actor_id;

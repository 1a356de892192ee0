-- Reviews and requests for each person, for the window $1 to $2. The period before begins at $4.
WITH reviews AS (
    SELECT e.actor_id, e.repo_id, e.number, e.at, coalesce(agents.owner, (i.header->>'author')::bigint) AS author_id
    FROM events e JOIN items i USING (repo_id, number) JOIN actors a ON a.id = e.actor_id
    LEFT JOIN baseline_owners agents USING (repo_id, number)
    WHERE (e.kind = 'reviewed' OR (e.kind = 'commented' AND e.tone = 'approval'))
        AND e.at >= $4 AND e.at < $2
        AND a.role IS NULL AND e.actor_id <> coalesce(agents.owner, (i.header->>'author')::bigint)
), reviewed AS (
    SELECT actor_id, count(*) AS reviews, count(DISTINCT (repo_id, number)) AS pulls
    FROM reviews WHERE at >= $1 GROUP BY 1
), requests AS (
    -- Those of the window, and those on open pull requests, which may be pending.
    SELECT r.person_id AS actor_id, r.at, i.header->'closed'->>'value' IS NULL AS is_open, ending.*
    FROM events r JOIN items i USING (repo_id, number)
    LEFT JOIN LATERAL (
        SELECT e.at AS ended_at, e.kind AS ended_by FROM events e
        WHERE e.repo_id = r.repo_id AND e.number = r.number AND e.position > r.position
            AND ((e.kind IN ('reviewed', 'commented') AND e.actor_id = r.person_id AND e.tone IS DISTINCT FROM 'command')
                OR (e.kind = 'review_request_removed' AND e.person_id = r.person_id) OR e.kind = 'merged')
        ORDER BY e.position LIMIT 1) ending ON true
    WHERE r.kind = 'review_requested' AND r.person_id IS NOT NULL
        AND (r.repo_id, r.number) IN (
            SELECT repo_id, number FROM events WHERE kind = 'review_requested' AND at >= $1 AND at < $2
            UNION SELECT repo_id, number FROM items WHERE kind = 'pull' AND header->'closed'->>'value' IS NULL)
), asked AS (
    SELECT actor_id, count(*) FILTER (WHERE at >= $1) AS requests,
        count(*) FILTER (WHERE is_open AND ended_at IS NULL) AS pending,
        count(*) FILTER (WHERE at >= $1 AND NOT is_open AND coalesce(ended_by, 'merged') = 'merged') AS unanswered,
        percentile_cont('{0.5,0.75,0.9}'::float[]) WITHIN GROUP (ORDER BY ended_at - at)
            FILTER (WHERE at >= $1 AND ended_by IN ('reviewed', 'commented')) AS response
    FROM requests GROUP BY 1
), busiest AS (
    SELECT actor_id FROM reviewed ORDER BY pulls DESC LIMIT 15
)
SELECT pulls::float AS proof, login, reviews, requests, pending, unanswered, response
FROM reviewed FULL JOIN asked USING (actor_id) JOIN actors ON id = actor_id
-- The rest of the report: the period before, the heat map, and who reviews whom.
UNION ALL
SELECT NULL, actor_id::text, count(DISTINCT (repo_id, number)), NULL, NULL, NULL, NULL
FROM reviews WHERE at < $1 GROUP BY actor_id
UNION ALL
SELECT NULL, concat(actor_id, date_trunc('week', at)), count(DISTINCT (repo_id, number)), NULL, NULL, NULL, NULL
FROM reviews JOIN busiest USING (actor_id) WHERE at >= greatest($1, $2 - interval '26 weeks')
GROUP BY actor_id, date_trunc('week', at)
UNION ALL
SELECT NULL, concat(actor_id, ' ', author_id), count(DISTINCT (repo_id, number)), NULL, NULL, NULL, NULL
FROM reviews JOIN busiest USING (actor_id) WHERE at >= $1 GROUP BY actor_id, author_id

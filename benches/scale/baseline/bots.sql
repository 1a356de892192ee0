-- What each bot and all people did, for the window $1 to $2 and for each period of length $3.
WITH activity AS (
    SELECT 'opened' AS kind, (header->>'author')::bigint AS actor_id, opened_at AS at, repo_id, number,
        header->>'merged' IS NOT NULL AS is_merged
    FROM items WHERE kind = 'pull' AND opened_at >= $1 AND opened_at < $2
    UNION ALL
    SELECT e.kind, e.actor_id, e.at, e.repo_id, e.number, false
    FROM events e JOIN items i USING (repo_id, number)
    WHERE e.kind IN ('reviewed', 'commented') AND e.at >= $1 AND e.at < $2
        AND (e.kind = 'commented' OR e.actor_id <> (i.header->>'author')::bigint)
), named AS (
    SELECT activity.*, date_trunc($3, at) AS period, role, CASE WHEN role IS NOT NULL THEN login END AS bot
    FROM activity JOIN actors ON id = actor_id
)
SELECT count(*) FILTER (WHERE kind = 'commented')::float AS proof, bot, NULL AS period,
    count(*) FILTER (WHERE kind = 'opened'), count(*) FILTER (WHERE is_merged),
    count(*) FILTER (WHERE kind = 'reviewed'), count(DISTINCT (repo_id, number, kind))
FROM named WHERE bot IS NOT NULL GROUP BY bot
UNION ALL
SELECT NULL, role, period, count(*), NULL, NULL, NULL FROM named GROUP BY role, period

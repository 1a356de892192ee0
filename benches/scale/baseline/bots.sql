-- What each bot and all people did, for the window $1 to $2 and for each period of length $3.
-- The period before begins at $4.
WITH activity AS (
    SELECT 'opened' AS kind, (header->>'author')::bigint AS actor_id, opened_at AS at, repo_id, number,
        header->>'merged' IS NOT NULL AS is_merged, NULL::bigint AS author_id, opened_at
    FROM items WHERE kind = 'pull' AND opened_at >= $4 AND opened_at < $2
    UNION ALL
    SELECT e.kind, e.actor_id, e.at, e.repo_id, e.number, false, (i.header->>'author')::bigint, i.opened_at
    FROM events e JOIN items i USING (repo_id, number)
    WHERE e.kind IN ('reviewed', 'commented') AND e.at >= $4 AND e.at < $2
        AND (e.kind = 'commented' OR e.actor_id <> (i.header->>'author')::bigint)
), named AS (
    SELECT activity.*, CASE WHEN at >= $1 THEN date_trunc($3, at) END AS period, role,
        CASE WHEN role IS NOT NULL THEN login END AS bot
    FROM activity JOIN actors ON id = actor_id
)
SELECT count(*) FILTER (WHERE kind = 'commented')::float AS proof, bot, NULL AS period,
    count(*) FILTER (WHERE kind = 'opened'), count(*) FILTER (WHERE is_merged),
    count(*) FILTER (WHERE kind = 'reviewed'), count(DISTINCT (repo_id, number, kind))
FROM named WHERE bot IS NOT NULL AND at >= $1 GROUP BY bot
UNION ALL
SELECT NULL, role, period, count(*), NULL, NULL, NULL FROM named GROUP BY role, period
-- The rest of the report: people's reviews of each bot, its time to merge, and who acts like a bot.
UNION ALL
SELECT NULL, author.login, NULL, count(*), count(DISTINCT (repo_id, number)), NULL, NULL
FROM named JOIN actors author ON author.id = author_id
WHERE kind = 'reviewed' AND at >= $1 AND bot IS NULL AND author.role IS NOT NULL GROUP BY author.login
UNION ALL
SELECT NULL, login, NULL, count(*),
    date_part('epoch', percentile_cont(0.5) WITHIN GROUP (ORDER BY e.at - i.opened_at))::bigint, NULL, NULL
FROM events e JOIN items i USING (repo_id, number) JOIN actors ON id = (i.header->>'author')::bigint
WHERE e.kind = 'merged' AND e.at >= $1 AND e.at < $2 AND role IS NOT NULL GROUP BY login
UNION ALL
SELECT NULL, actor_id::text, NULL, count(*), count(*) FILTER (WHERE wait <= interval '90 seconds'), NULL, NULL
FROM (SELECT actor_id, min(at - opened_at) AS wait FROM named
      WHERE kind = 'commented' AND at >= $1 AND bot IS NULL AND actor_id <> author_id
      GROUP BY actor_id, repo_id, number) first_comments
GROUP BY actor_id

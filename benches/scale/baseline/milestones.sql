-- Every milestone's open and closed items, and the burn-ups of the twelve next due.
WITH counts AS (
    SELECT repo_id, (header->'milestone'->>'value')::int AS number,
        count(*) FILTER (WHERE header->'closed'->>'value' IS NULL) AS open,
        count(*) FILTER (WHERE header->'closed'->>'value' IS NOT NULL) AS closed
    FROM items WHERE header->'milestone'->>'value' IS NOT NULL GROUP BY 1, 2
), next_due AS (
    SELECT * FROM milestones WHERE NOT (newest->>'is_closed')::boolean ORDER BY newest->>'due_on' LIMIT 12
), stays AS (
    SELECT m.repo_id, m.number, e.kind, e.at AS joined_at,
        lead(e.at) OVER (PARTITION BY e.repo_id, e.number, m.number ORDER BY e.position) AS left_at,
        (i.header->'closed'->'value'->>'earliest')::timestamptz AS closed_at
    FROM next_due m
    JOIN events e ON e.repo_id = m.repo_id AND e.subject = ANY(m.titles) AND e.kind IN ('milestoned', 'demilestoned')
    JOIN items i ON i.repo_id = e.repo_id AND i.number = e.number
), days AS (
    SELECT repo_id, number, generate_series(min(joined_at), now(), (now() - min(joined_at)) / 60) AS day
    FROM stays GROUP BY 1, 2
)
SELECT closed::float AS proof, newest->>'title', open, NULL::timestamptz, NULL::bigint
FROM milestones LEFT JOIN counts USING (repo_id, number)
UNION ALL
SELECT NULL, number::text, count(*), day, count(*) FILTER (WHERE closed_at <= day)
FROM days JOIN stays USING (repo_id, number)
WHERE kind = 'milestoned' AND joined_at <= day AND (left_at IS NULL OR left_at > day)
GROUP BY repo_id, number, day

-- Every milestone's open and closed items, and the burn-ups of the twelve next due.
WITH RECURSIVE counts AS (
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
), weeks AS (
    -- By how much the open items fell in each of the last twelve weeks, the milestone's first aside.
    SELECT repo_id, number, array_agg(progress) AS progress FROM (
        SELECT repo_id, number,
            count(*) FILTER (WHERE joined_at <= start AND coalesce(least(left_at, closed_at) > start, true))
            - count(*) FILTER (WHERE joined_at <= stop AND coalesce(least(left_at, closed_at) > stop, true)) AS progress
        FROM stays, (SELECT now() - (back + 1) * interval '1 week' AS start, now() - back * interval '1 week' AS stop
                     FROM generate_series(0, 11) back) week
        WHERE kind = 'milestoned' GROUP BY repo_id, number, start HAVING start >= min(joined_at) + interval '1 week'
    ) each_week GROUP BY 1, 2 HAVING count(*) >= 3
), runs AS (
    -- A thousand for each milestone. Each draws its own sample of weeks, and stops when it is done.
    SELECT repo_id, number, open AS remaining, 0 AS elapsed,
        ARRAY(SELECT progress[1 + floor(random() * cardinality(progress))] FROM unnest(progress) WHERE run > 0) AS sample
    FROM weeks JOIN counts USING (repo_id, number), generate_series(1, 1000) run WHERE open > 0
    UNION ALL
    SELECT repo_id, number, remaining - sample[1 + floor(random() * cardinality(sample))], elapsed + 1, sample
    FROM runs WHERE remaining > 0 AND elapsed < 104
)
SELECT closed::float AS proof, newest->>'title', open, NULL::timestamptz, NULL::bigint
FROM milestones LEFT JOIN counts USING (repo_id, number)
UNION ALL
SELECT NULL, number::text, count(*), day, count(*) FILTER (WHERE closed_at <= day)
FROM days JOIN stays USING (repo_id, number)
WHERE kind = 'milestoned' AND joined_at <= day AND (left_at IS NULL OR left_at > day)
GROUP BY repo_id, number, day
-- The rest of the report: the forecasts.
UNION ALL
SELECT NULL, number::text, percentile_disc(0.5) WITHIN GROUP (ORDER BY elapsed), NULL,
    percentile_disc(0.85) WITHIN GROUP (ORDER BY elapsed)
FROM runs WHERE remaining <= 0 OR elapsed = 104 GROUP BY repo_id, number

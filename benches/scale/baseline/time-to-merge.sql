-- Percentiles and stage totals, for the window $1 to $2 and for each period of length $3.
-- The period before begins at $4.
WITH merged AS (
    SELECT e.repo_id, e.number, i.opened_at, e.at AS merged_at, coalesce(agents.owner, a.id) AS author
    FROM events e JOIN items i USING (repo_id, number)
    JOIN actors a ON a.id = (i.header->>'author')::bigint LEFT JOIN baseline_owners agents USING (repo_id, number)
    WHERE e.kind = 'merged' AND e.at >= $4 AND e.at < $2 AND (a.role IS NULL OR agents.owner IS NOT NULL)
), steps AS (
    SELECT m.*, e.position, greatest(e.at, m.opened_at) AS at, e.kind,
        e.kind IN ('reviewed', 'commented') AND e.actor_id <> m.author AND a.role IS NULL
            AND (e.kind = 'reviewed' OR e.tone IS DISTINCT FROM 'command') AS is_response,
        CASE WHEN e.kind = 'review_dismissed' THEN (
            SELECT r.actor_id FROM events r WHERE r.repo_id = m.repo_id AND r.number = m.number
            AND r.kind = 'reviewed' AND r.github_id = e.review_id) ELSE e.actor_id END AS person,
        CASE WHEN e.kind = 'review_dismissed' THEN 'none'
            WHEN e.actor_id = m.author OR a.role IS NOT NULL THEN NULL
            WHEN e.verdict IN ('approved', 'changes_requested') THEN e.verdict
            WHEN e.tone = 'approval' THEN 'approved' END AS verdict,
        e.kind = 'reviewed' OR e.tone = 'approval' AS is_review
    FROM merged m JOIN events e USING (repo_id, number) LEFT JOIN actors a ON a.id = e.actor_id
    WHERE e.at <= m.merged_at AND e.kind IN ('reviewed', 'commented', 'review_dismissed',
        'ready_for_review', 'converted_to_draft', 'closed', 'reopened', 'merged')
), changes AS (
    SELECT *, lag(verdict) OVER (PARTITION BY repo_id, number, person, verdict IS NULL ORDER BY position) AS before
    FROM steps
), stretches AS (
    -- Each row is the stretch that its event ends.
    SELECT repo_id, number, opened_at, merged_at, is_response, is_response AND is_review AS is_review, at,
        date_part('epoch', at - coalesce(lag(at) OVER earlier, opened_at)) AS seconds,
        CASE
            WHEN sum((kind = 'closed')::int - (kind = 'reopened')::int) OVER earlier > 0
                AND bool_or(kind = 'reopened') OVER whole THEN 'closed'
            WHEN sum((kind = 'ready_for_review')::int - (kind = 'converted_to_draft')::int) OVER whole
                > coalesce(sum((kind = 'ready_for_review')::int - (kind = 'converted_to_draft')::int) OVER earlier, 0)
                THEN 'draft'
            WHEN sum((verdict = 'approved')::int - coalesce(before = 'approved', false)::int) OVER earlier > 0
                AND sum((verdict = 'changes_requested')::int - coalesce(before = 'changes_requested', false)::int) OVER earlier = 0
                THEN 'approved'
            WHEN bool_or(is_response) OVER earlier THEN 'in_review'
            ELSE 'awaiting_review' END AS stage,
        coalesce(bool_or(is_response AND is_review) OVER earlier, false) AS was_reviewed
    FROM changes
    WINDOW ordered AS (PARTITION BY repo_id, number ORDER BY position),
        earlier AS (ordered ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING),
        whole AS (ordered ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)
), pulls AS (
    SELECT repo_id, number, merged_at, date_trunc($3, merged_at) AS period, sum(seconds) AS open_to_merge,
        coalesce(sum(seconds) FILTER (WHERE stage NOT IN ('draft', 'closed')), 0) AS time_to_merge,
        CASE WHEN bool_or(is_response) THEN coalesce(sum(seconds) FILTER (WHERE stage = 'awaiting_review'), 0) END AS first_response,
        CASE WHEN bool_or(is_review) THEN
            coalesce(sum(seconds) FILTER (WHERE stage NOT IN ('draft', 'closed') AND NOT was_reviewed), 0) END AS first_review,
        sum(seconds) FILTER (WHERE stage = 'awaiting_review') AS awaiting_review,
        sum(seconds) FILTER (WHERE stage = 'in_review') AS in_review,
        sum(seconds) FILTER (WHERE stage = 'approved') AS approved,
        sum(seconds) FILTER (WHERE stage = 'draft') AS draft
    FROM stretches GROUP BY repo_id, number, merged_at
)
SELECT CASE WHEN period IS NULL THEN percentile_cont(0.5) WITHIN GROUP (ORDER BY time_to_merge) END AS proof,
    period, count(*), sum(awaiting_review), sum(in_review), sum(approved), sum(draft),
    percentile_cont('{0.5,0.75,0.9}'::float[]) WITHIN GROUP (ORDER BY time_to_merge),
    percentile_cont('{0.5,0.75,0.9}'::float[]) WITHIN GROUP (ORDER BY open_to_merge),
    percentile_cont('{0.5,0.75,0.9}'::float[]) WITHIN GROUP (ORDER BY first_response),
    percentile_cont('{0.5,0.75,0.9}'::float[]) WITHIN GROUP (ORDER BY first_review)
FROM pulls WHERE merged_at >= $1 GROUP BY ROLLUP (period)
-- The rest of the report: the period before, and the breakdowns.
UNION ALL
SELECT NULL, NULL, count(*), NULL, NULL, NULL, NULL,
    percentile_cont('{0.5,0.75,0.9}'::float[]) WITHIN GROUP (ORDER BY time_to_merge), NULL,
    percentile_cont('{0.5,0.75,0.9}'::float[]) WITHIN GROUP (ORDER BY first_response),
    percentile_cont('{0.5,0.75,0.9}'::float[]) WITHIN GROUP (ORDER BY first_review)
FROM pulls WHERE merged_at < $1
UNION ALL
SELECT NULL, NULL, count(*), NULL, NULL, NULL, NULL,
    percentile_cont('{0.5,0.75,0.9}'::float[]) WITHIN GROUP (ORDER BY time_to_merge), NULL, NULL, NULL
FROM pulls JOIN items USING (repo_id, number), LATERAL (
    VALUES ('repo', repo_id::text), ('base', header->'base'->>'value')
    UNION ALL SELECT 'label', jsonb_array_elements_text(header->'labels'->'value')) groups (sort, name)
WHERE merged_at >= $1 GROUP BY sort, name

-- What someone who queried the events directly would add.
CREATE FUNCTION baseline_opening(header jsonb) RETURNS timestamptz IMMUTABLE
    RETURN (header->'opened'->>'earliest')::timestamptz;
ALTER TABLE items ADD opened_at timestamptz GENERATED ALWAYS AS (baseline_opening(header)) STORED;
CREATE INDEX baseline_by_kind ON events (kind, at) INCLUDE (repo_id, number, actor_id);
CREATE INDEX baseline_by_opening ON items (opened_at) WHERE kind = 'pull';
CREATE INDEX baseline_by_milestone ON items (repo_id, (header->'milestone'->>'value'));
CREATE INDEX baseline_by_title ON events (repo_id, subject) WHERE kind IN ('milestoned', 'demilestoned');
CREATE INDEX baseline_open ON items (repo_id, number) WHERE kind = 'pull' AND header->'closed'->>'value' IS NULL;
-- The owners of coding agents' pull requests are worked out here, and not in the timed queries.
CREATE TABLE baseline_owners AS
SELECT DISTINCT ON (repo_id, number) repo_id, number, e.person_id AS owner
FROM events e JOIN items i USING (repo_id, number) JOIN actors a ON a.id = (i.header->>'author')::bigint
WHERE e.kind = 'assigned' AND a.role = 'ai_coding' ORDER BY repo_id, number, position;
ANALYZE events, items, baseline_owners;

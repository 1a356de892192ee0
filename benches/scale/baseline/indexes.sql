-- What someone who queried the events directly would add.
CREATE INDEX baseline_by_kind ON events (kind, at) INCLUDE (repo_id, number, actor_id);
CREATE INDEX baseline_by_opening ON items (opened_at) WHERE kind = 'pull';
CREATE INDEX baseline_by_milestone ON items (repo_id, (header->'milestone'->>'value'));
CREATE INDEX baseline_by_title ON events (repo_id, subject) WHERE kind IN ('milestoned', 'demilestoned');
CREATE INDEX baseline_open ON items (repo_id, number) WHERE kind = 'pull' AND header->'closed'->>'value' IS NULL;
ANALYZE events, items;

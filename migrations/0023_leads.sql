-- What each team lead could read when the forge last said. Their schedules send no more than that.
CREATE TABLE lead_access (
    login text PRIMARY KEY,
    host text NOT NULL,
    github_id bigint NOT NULL,
    repo_ids int[] NOT NULL,
    confirmed_at timestamptz NOT NULL DEFAULT now()
);

-- A chart exactly as it stood when someone froze it.
CREATE TABLE frozen_links (
    id text PRIMARY KEY,
    created_at timestamptz NOT NULL DEFAULT now(),
    -- The chart's name and query string, for the link to its live view.
    name text NOT NULL,
    query text NOT NULL,
    -- Only a viewer who may see all of these may open it.
    repo_ids integer[] NOT NULL,
    chart jsonb NOT NULL,
    svg text NOT NULL,
    csv text NOT NULL
);

-- A share link works only while its maker can read what it shows.
ALTER TABLE share_links
    -- When that was last confirmed, and when GitHub was last asked.
    ADD confirmed_at timestamptz NOT NULL DEFAULT now(),
    ADD asked_at timestamptz NOT NULL DEFAULT now(),
    -- The last answer was that they cannot.
    ADD is_denied boolean NOT NULL DEFAULT false;

-- What a board's owner could read when GitHub last said. A schedule sends no more than that.
ALTER TABLE boards
    ADD repo_ids integer[] NOT NULL DEFAULT '{}',
    ADD owner_is_admin boolean NOT NULL DEFAULT false;

ALTER TABLE frozen_links
    -- Whether a visitor of a public server made it. NULL if it is older than this column.
    ADD is_anonymous boolean,
    -- These let a list and the quota do without unpacking each chart.
    ADD title text, ADD scope text, ADD bytes integer;

-- A trigger, since a restore inserts every column and so cannot fill a generated one.
CREATE FUNCTION describe_frozen_link() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NEW.title := coalesce(NEW.chart->>'title', NEW.name);
    NEW.scope := coalesce(NEW.chart->>'scope', '');
    NEW.bytes := octet_length(NEW.chart::text) + octet_length(NEW.svg) + octet_length(NEW.csv)
        + octet_length(NEW.query);
    RETURN NEW;
END $$;
CREATE TRIGGER describe BEFORE INSERT OR UPDATE ON frozen_links
    FOR EACH ROW EXECUTE FUNCTION describe_frozen_link();
UPDATE frozen_links SET title = NULL;

-- The recipients and pictures that have been sent, which another attempt leaves out.
ALTER TABLE jobs ADD sent_parts text[] NOT NULL DEFAULT '{}';

-- The last check of each alert.
CREATE TABLE alert_checks (
    alert text PRIMARY KEY,
    -- A hash of the alert's settings. When it changes, the alert starts afresh.
    definition text NOT NULL,
    state text NOT NULL,
    -- Why it could not be measured.
    reason text NOT NULL
);
-- A faulty filter used to be recorded as a firing.
DELETE FROM firing_alerts WHERE subject = 'mistake';

-- Which private repositories a schedule or an alert may speak of.
CREATE TABLE message_coverage (
    kind text,
    name text,
    destination text NOT NULL,
    -- It has covered a private repository ever since it was first seen with data.
    takes_private boolean NOT NULL,
    -- Those that an admin has accepted for it.
    repo_ids integer[] NOT NULL DEFAULT '{}',
    seen_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (kind, name)
);

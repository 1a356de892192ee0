-- Settings and secrets that admins enter in the browser.

-- The settings in force are these sections, with the file's laid over them.
CREATE TABLE stored_settings (section text PRIMARY KEY, value jsonb NOT NULL);

-- What the last server, import or sync to apply a settings file found in it.
CREATE TABLE file_settings (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    source text NOT NULL DEFAULT '',
    sections jsonb NOT NULL DEFAULT '{}',
    -- Why a later version of the file is not in force.
    refusal text
);
INSERT INTO file_settings DEFAULT VALUES;

CREATE TABLE settings_changes (
    id bigint PRIMARY KEY,
    at timestamptz NOT NULL DEFAULT now(),
    -- NULL for the local user of a server without sign-in.
    author text,
    section text NOT NULL,
    -- NULL where the section has its default.
    before jsonb,
    after jsonb
);

-- By the names of their environment variables. The key that opens them is not in the database.
CREATE TABLE secrets (name text PRIMARY KEY, sealed bytea NOT NULL);

-- The state's version when the row was written. It tells a server which of its indexes are outdated.
ALTER TABLE dimension_packs ADD version bigint NOT NULL DEFAULT 0;
CREATE INDEX ON dimension_packs (version);

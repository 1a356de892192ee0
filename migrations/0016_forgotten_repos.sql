-- Repositories that `forget repo` removed, which stay out until someone asks for them again.
-- There is a row for each name that one has had.
CREATE TABLE forgotten_repos (
    host text NOT NULL,
    name_digest text NOT NULL,
    github_id bigint,
    UNIQUE NULLS NOT DISTINCT (host, name_digest, github_id)
);

CREATE FUNCTION repo_name_digest(name text) RETURNS text LANGUAGE sql STABLE
    RETURN encode(sha256(convert_to(lower(name), 'UTF8')), 'hex');

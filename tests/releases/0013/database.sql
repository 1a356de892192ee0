


SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

SET default_tablespace = '';

SET default_table_access_method = heap;


CREATE TABLE public._sqlx_migrations (
    version bigint NOT NULL,
    description text NOT NULL,
    installed_on timestamp with time zone DEFAULT now() NOT NULL,
    success boolean NOT NULL,
    checksum bytea NOT NULL,
    execution_time bigint NOT NULL
);



CREATE TABLE public.actor_logins (
    actor_id bigint NOT NULL,
    login text NOT NULL
);



CREATE TABLE public.actors (
    id bigint NOT NULL,
    host text NOT NULL,
    github_id bigint,
    login text NOT NULL,
    is_app boolean NOT NULL,
    seen_at timestamp with time zone NOT NULL,
    role text
);



CREATE TABLE public.api_tokens (
    id text NOT NULL,
    digest text NOT NULL,
    name text NOT NULL,
    repo_ids integer[],
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    expires_at timestamp with time zone,
    used_at timestamp with time zone,
    revoked_at timestamp with time zone
);



CREATE TABLE public.board_charts (
    id text NOT NULL,
    board_id text NOT NULL,
    "position" integer NOT NULL,
    chart text NOT NULL,
    query text NOT NULL,
    note text NOT NULL,
    repo_ids integer[] NOT NULL
);



CREATE TABLE public.boards (
    id text NOT NULL,
    name text NOT NULL,
    owner_id bigint,
    owner text,
    updated_at timestamp with time zone DEFAULT now() NOT NULL
);



CREATE TABLE public.check_facts (
    repo_id integer NOT NULL,
    number integer NOT NULL,
    first_at timestamp with time zone,
    last_at timestamp with time zone,
    merged_at timestamp with time zone,
    is_open boolean NOT NULL,
    blocked_since timestamp with time zone,
    failing text[] NOT NULL,
    summary bytea NOT NULL,
    pushes bytea NOT NULL
);



CREATE TABLE public.code_owners (
    repo_id integer NOT NULL,
    seen_at timestamp with time zone NOT NULL,
    rules jsonb NOT NULL
);



CREATE TABLE public.comment_facts (
    repo_id integer NOT NULL,
    number integer NOT NULL,
    author_id bigint NOT NULL,
    actor_id bigint NOT NULL,
    at timestamp with time zone NOT NULL,
    author_is_bot boolean NOT NULL,
    is_bot boolean NOT NULL,
    packed bytea NOT NULL,
    owner_id bigint
);



CREATE TABLE public.commit_checks (
    repo_id integer NOT NULL,
    commit text NOT NULL,
    runs jsonb NOT NULL
);



CREATE TABLE public.dimension_packs (
    dimension text NOT NULL,
    repo_id integer NOT NULL,
    part integer NOT NULL,
    bytes bytea NOT NULL,
    version bigint DEFAULT 0 NOT NULL
)
WITH (toast_tuple_target='8160');
ALTER TABLE ONLY public.dimension_packs ALTER COLUMN bytes SET STORAGE EXTERNAL;



CREATE TABLE public.events (
    repo_id integer NOT NULL,
    number integer NOT NULL,
    at timestamp with time zone NOT NULL,
    width integer NOT NULL,
    "position" integer NOT NULL,
    actor_id bigint,
    github_id bigint,
    review_id bigint,
    person_id bigint,
    milestone integer,
    tie smallint NOT NULL,
    kind text NOT NULL,
    verdict text,
    tone text,
    subject text,
    association text,
    mention bigint,
    hints integer
);



CREATE TABLE public.file_settings (
    only_row boolean DEFAULT true NOT NULL,
    source text DEFAULT ''::text NOT NULL,
    sections jsonb DEFAULT '{}'::jsonb NOT NULL,
    refusal text,
    CONSTRAINT file_settings_only_row_check CHECK (only_row)
);



CREATE TABLE public.firing_alerts (
    alert text NOT NULL,
    subject text NOT NULL
);



CREATE TABLE public.forgotten (
    digest bigint NOT NULL,
    alias_id bigint NOT NULL
);



CREATE TABLE public.frozen_links (
    id text NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    name text NOT NULL,
    query text NOT NULL,
    repo_ids integer[] NOT NULL,
    chart jsonb NOT NULL,
    svg text NOT NULL,
    csv text NOT NULL,
    maker_id bigint,
    maker text
);



CREATE TABLE public.items (
    repo_id integer NOT NULL,
    number integer NOT NULL,
    kind text NOT NULL,
    header jsonb,
    coverage jsonb NOT NULL,
    patterns bigint,
    opened_at timestamp with time zone,
    settled_at timestamp with time zone,
    source_version smallint DEFAULT 0 NOT NULL,
    code jsonb,
    files_are_due boolean DEFAULT true NOT NULL
);
ALTER TABLE ONLY public.items ALTER COLUMN header SET STATISTICS 0;
ALTER TABLE ONLY public.items ALTER COLUMN coverage SET STATISTICS 0;
ALTER TABLE ONLY public.items ALTER COLUMN code SET STATISTICS 0;



CREATE TABLE public.jobs (
    id bigint NOT NULL,
    kind text NOT NULL,
    key text NOT NULL,
    payload jsonb NOT NULL,
    state text DEFAULT 'waiting'::text NOT NULL,
    due_at timestamp with time zone NOT NULL,
    run_at timestamp with time zone NOT NULL,
    expires_at timestamp with time zone NOT NULL,
    attempts integer DEFAULT 0 NOT NULL,
    outcome text DEFAULT ''::text NOT NULL
);



ALTER TABLE public.jobs ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.jobs_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);



CREATE TABLE public.milestone_counts (
    repo_id integer NOT NULL,
    milestone integer,
    title text,
    open bigint NOT NULL,
    closed bigint NOT NULL,
    pulls bigint NOT NULL,
    open_pulls bigint NOT NULL,
    joined_title text,
    stays bigint NOT NULL
);



CREATE TABLE public.milestone_facts (
    repo_id integer NOT NULL,
    number integer NOT NULL,
    author_id bigint NOT NULL,
    joined_at timestamp with time zone NOT NULL,
    left_at timestamp with time zone,
    milestone integer,
    is_pull boolean NOT NULL,
    author_is_bot boolean NOT NULL,
    is_closed boolean NOT NULL,
    title text,
    labels text[] NOT NULL,
    toggles timestamp with time zone[] NOT NULL,
    owner_id bigint,
    joined_title text,
    relabelled_at timestamp with time zone
);



CREATE TABLE public.milestones (
    repo_id integer NOT NULL,
    number integer NOT NULL,
    seen_at timestamp with time zone NOT NULL,
    newest jsonb NOT NULL,
    titles text[] NOT NULL
);



CREATE TABLE public.nudge_preferences (
    login text NOT NULL,
    is_opted_out boolean DEFAULT false NOT NULL,
    away_from timestamp with time zone,
    away_until timestamp with time zone
);



CREATE TABLE public.nudges (
    login text NOT NULL,
    repo_id integer NOT NULL,
    number integer NOT NULL,
    sent_at timestamp with time zone NOT NULL,
    judged_at timestamp with time zone NOT NULL,
    digest text NOT NULL
);



CREATE TABLE public.packs (
    repo_id integer NOT NULL,
    starts_at timestamp with time zone NOT NULL,
    openings bytea,
    merges bytea,
    bot_merges bytea,
    reviews bytea,
    comments bytea,
    requests bytea,
    part integer NOT NULL
)
WITH (toast_tuple_target='8160');
ALTER TABLE ONLY public.packs ALTER COLUMN openings SET STORAGE EXTERNAL;
ALTER TABLE ONLY public.packs ALTER COLUMN merges SET STORAGE EXTERNAL;
ALTER TABLE ONLY public.packs ALTER COLUMN bot_merges SET STORAGE EXTERNAL;
ALTER TABLE ONLY public.packs ALTER COLUMN reviews SET STORAGE EXTERNAL;
ALTER TABLE ONLY public.packs ALTER COLUMN comments SET STORAGE EXTERNAL;
ALTER TABLE ONLY public.packs ALTER COLUMN requests SET STORAGE EXTERNAL;



CREATE TABLE public.pull_facts (
    repo_id integer NOT NULL,
    number integer NOT NULL,
    author_id bigint NOT NULL,
    opened_at timestamp with time zone NOT NULL,
    ended_at timestamp with time zone,
    waiting_since timestamp with time zone,
    slack integer NOT NULL,
    lines integer,
    rounds integer,
    lifetime integer,
    b_lifetime integer,
    draft integer,
    b_draft integer,
    closed integer,
    b_closed integer,
    awaiting_review integer,
    b_awaiting_review integer,
    approved integer,
    b_approved integer,
    first_review integer,
    b_first_review integer,
    first_response integer,
    b_first_response integer,
    on_reviewers integer,
    b_on_reviewers integer,
    on_author integer,
    b_on_author integer,
    author_is_bot boolean NOT NULL,
    reviewed boolean,
    responded boolean,
    bot_reviewed boolean NOT NULL,
    drafts_known boolean NOT NULL,
    requests_known boolean NOT NULL,
    state text NOT NULL,
    stage text,
    waiting_on text,
    base text,
    labels text[] NOT NULL,
    re_reviews integer[],
    b_re_reviews integer[],
    packed_opening bytea NOT NULL,
    packed_merge bytea,
    owner_id bigint,
    last_active_at timestamp with time zone,
    holders jsonb,
    uncounted_approval text,
    relabelled_at timestamp with time zone,
    merged_by_id bigint,
    dimensions jsonb,
    words tsvector,
    marks bigint[],
    targets bigint[],
    ai_threads jsonb,
    has_conflict boolean
);
ALTER TABLE ONLY public.pull_facts ALTER COLUMN re_reviews SET STATISTICS 0;
ALTER TABLE ONLY public.pull_facts ALTER COLUMN b_re_reviews SET STATISTICS 0;
ALTER TABLE ONLY public.pull_facts ALTER COLUMN packed_opening SET STATISTICS 0;
ALTER TABLE ONLY public.pull_facts ALTER COLUMN packed_merge SET STATISTICS 0;
ALTER TABLE ONLY public.pull_facts ALTER COLUMN holders SET STATISTICS 0;
ALTER TABLE ONLY public.pull_facts ALTER COLUMN dimensions SET STATISTICS 0;



CREATE TABLE public.repo_names (
    repo_id integer NOT NULL,
    name text NOT NULL
);



CREATE TABLE public.repos (
    id integer NOT NULL,
    host text NOT NULL,
    github_id bigint,
    name text NOT NULL,
    seen_at timestamp with time zone NOT NULL,
    backfilling boolean DEFAULT false NOT NULL,
    details jsonb DEFAULT '{}'::jsonb NOT NULL
);



ALTER TABLE public.repos ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.repos_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);



CREATE TABLE public.request_facts (
    repo_id integer NOT NULL,
    number integer NOT NULL,
    author_id bigint NOT NULL,
    actor_id bigint,
    at timestamp with time zone NOT NULL,
    response integer,
    author_is_bot boolean NOT NULL,
    outcome text NOT NULL,
    team text,
    packed bytea NOT NULL,
    owner_id bigint,
    is_inferred boolean NOT NULL
);



CREATE TABLE public.review_facts (
    repo_id integer NOT NULL,
    number integer NOT NULL,
    author_id bigint NOT NULL,
    actor_id bigint NOT NULL,
    at timestamp with time zone NOT NULL,
    previous_at timestamp with time zone,
    author_is_bot boolean NOT NULL,
    is_bot boolean NOT NULL,
    packed bytea NOT NULL,
    owner_id bigint
);



CREATE TABLE public.secrets (
    name text NOT NULL,
    sealed bytea NOT NULL
);



CREATE TABLE public.sessions (
    digest text NOT NULL,
    github_id bigint NOT NULL,
    login text NOT NULL,
    expires_at timestamp with time zone NOT NULL,
    sealed bytea NOT NULL,
    repo_ids integer[] NOT NULL,
    checked_at timestamp with time zone DEFAULT now() NOT NULL,
    policy text NOT NULL,
    stock text NOT NULL,
    claimed_until timestamp with time zone,
    failed_at timestamp with time zone,
    is_admin boolean DEFAULT false NOT NULL
);



CREATE TABLE public.settings_changes (
    id bigint NOT NULL,
    at timestamp with time zone DEFAULT now() NOT NULL,
    author text,
    section text NOT NULL,
    before jsonb,
    after jsonb
);



CREATE TABLE public.share_links (
    id text NOT NULL,
    digest text NOT NULL,
    chart text NOT NULL,
    query text NOT NULL,
    repo_ids integer[] NOT NULL,
    maker_id bigint NOT NULL,
    maker text NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    expires_at timestamp with time zone,
    revoked_at timestamp with time zone
);



CREATE TABLE public.snoozes (
    login text NOT NULL,
    repo_id integer NOT NULL,
    number integer NOT NULL,
    until timestamp with time zone NOT NULL
);



CREATE TABLE public.state (
    only_row boolean DEFAULT true NOT NULL,
    version bigint DEFAULT ((EXTRACT(epoch FROM now()) * (1000000)::numeric))::bigint NOT NULL,
    settings jsonb DEFAULT '{}'::jsonb NOT NULL,
    facts_fingerprint bigint,
    facts_version integer DEFAULT 1 NOT NULL,
    checks_version bigint DEFAULT 0 NOT NULL,
    CONSTRAINT state_only_row_check CHECK (only_row)
);



CREATE TABLE public.stored_settings (
    section text NOT NULL,
    value jsonb NOT NULL
);



CREATE TABLE public.sync_jobs (
    id integer NOT NULL,
    host text NOT NULL,
    source text NOT NULL,
    listed_by text,
    repo_id integer,
    progress jsonb DEFAULT '{}'::jsonb NOT NULL,
    due_at timestamp with time zone DEFAULT now() NOT NULL,
    succeeded_at timestamp with time zone,
    failures integer DEFAULT 0 NOT NULL,
    error text,
    failed_at timestamp with time zone,
    paused_until timestamp with time zone,
    teams_read_at timestamp with time zone,
    lacks_teams boolean DEFAULT false NOT NULL
);



ALTER TABLE public.sync_jobs ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.sync_jobs_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);



CREATE TABLE public.sync_sources (
    host text NOT NULL,
    source text NOT NULL,
    expires_at timestamp with time zone NOT NULL
);



CREATE TABLE public.team_history (
    origin text NOT NULL,
    slug text NOT NULL,
    seen_at timestamp with time zone NOT NULL,
    logins text[] NOT NULL
);



CREATE TABLE public.team_members (
    origin text NOT NULL,
    slug text NOT NULL,
    login text NOT NULL,
    since timestamp with time zone,
    until timestamp with time zone
);



CREATE TABLE public.team_renames (
    former text NOT NULL,
    slug text NOT NULL
);



CREATE TABLE public.teams (
    origin text NOT NULL,
    slug text NOT NULL,
    seen_at timestamp with time zone NOT NULL,
    logins text[] NOT NULL
);



CREATE VIEW public.v1_pull_requests AS
 SELECT repos.host,
    repos.name AS repo,
    facts.number,
    ((items.header -> 'title'::text) ->> 'value'::text) AS title,
    author.login AS author,
    facts.author_is_bot,
    facts.state,
    facts.base,
    facts.labels,
    facts.lines AS lines_changed,
    facts.opened_at,
        CASE
            WHEN (facts.state = 'merged'::text) THEN facts.ended_at
            ELSE NULL::timestamp with time zone
        END AS merged_at,
    facts.ended_at AS closed_at,
        CASE
            WHEN (facts.state = 'merged'::text) THEN facts.lifetime
            ELSE NULL::integer
        END AS open_to_merge,
        CASE
            WHEN (facts.state = 'merged'::text) THEN ((facts.lifetime - facts.draft) - facts.closed)
            ELSE NULL::integer
        END AS time_to_merge,
    facts.first_review,
    facts.first_response,
        CASE
            WHEN (checks.blocked_since IS NULL) THEN facts.waiting_on
            ELSE 'author'::text
        END AS waiting_on,
    COALESCE(checks.blocked_since, facts.waiting_since) AS waiting_since,
    owner.login AS owner,
    ARRAY( SELECT DISTINCT team_members.slug
           FROM (public.team_members
             JOIN public.actor_logins USING (login))
          WHERE ((actor_logins.actor_id = ANY (ARRAY[facts.author_id, facts.owner_id])) AND (tstzrange(team_members.since, team_members.until) @> facts.opened_at))
          ORDER BY team_members.slug) AS team,
    facts.draft,
    facts.awaiting_review,
    ((((facts.lifetime - facts.draft) - facts.closed) - facts.awaiting_review) - facts.approved) AS in_review,
    facts.approved,
    facts.closed,
    facts.on_reviewers,
    facts.on_author,
    ((((facts.lifetime - facts.draft) - facts.closed) - facts.on_reviewers) - facts.on_author) AS on_merge,
    facts.rounds,
    ((facts.dimensions -> 'head'::text) ->> 0) AS head,
    ((facts.dimensions -> 'size'::text) ->> 0) AS size,
    ((facts.dimensions -> 'kind'::text) ->> 0) AS kind,
    ((facts.dimensions -> 'oversight'::text) ->> 0) AS oversight,
        CASE
            WHEN (repos.backfilling OR (facts.owner_id = 0)) THEN 'unknown'::text
            WHEN (earliest.number = facts.number) THEN 'first'::text
            ELSE 'returning'::text
        END AS contributor,
        CASE
            WHEN ((facts.owner_id <> 0) AND ((mergers.id IS NOT NULL) OR (members.id IS NOT NULL))) THEN 'member'::text
            WHEN ((facts.owner_id <> facts.author_id) OR ((items.header -> 'association'::text) IS NULL)) THEN 'unknown'::text
            WHEN ((items.header ->> 'association'::text) = 'member'::text) THEN 'member'::text
            ELSE 'outside'::text
        END AS affiliation,
    facts.dimensions
   FROM ((((((((public.pull_facts facts
     JOIN public.repos ON ((repos.id = facts.repo_id)))
     LEFT JOIN public.items USING (repo_id, number))
     LEFT JOIN public.check_facts checks USING (repo_id, number))
     LEFT JOIN public.actors author ON ((author.id = facts.author_id)))
     LEFT JOIN public.actors owner ON ((owner.id = facts.owner_id)))
     LEFT JOIN ( SELECT DISTINCT ON (pull_facts.repo_id, pull_facts.owner_id) pull_facts.repo_id AS repo,
            pull_facts.owner_id AS id,
            pull_facts.number
           FROM public.pull_facts
          ORDER BY pull_facts.repo_id, pull_facts.owner_id, pull_facts.opened_at, pull_facts.number) earliest ON (((earliest.repo = facts.repo_id) AND (earliest.id = facts.owner_id))))
     LEFT JOIN ( SELECT DISTINCT pull_facts.repo_id AS repo,
            pull_facts.merged_by_id AS id
           FROM public.pull_facts) mergers ON (((mergers.repo = facts.repo_id) AND (mergers.id = facts.owner_id))))
     LEFT JOIN ( SELECT DISTINCT actor_logins.actor_id AS id
           FROM (public.team_members
             JOIN public.actor_logins USING (login))) members ON ((members.id = facts.owner_id)));



CREATE VIEW public.v1_review_requests AS
 SELECT repos.host,
    repos.name AS repo,
    facts.number,
    reviewer.login AS reviewer,
    facts.team,
    facts.at AS requested_at,
    facts.outcome,
    facts.response AS response_time
   FROM ((public.request_facts facts
     JOIN public.repos ON ((repos.id = facts.repo_id)))
     LEFT JOIN public.actors reviewer ON ((reviewer.id = facts.actor_id)));



CREATE VIEW public.v1_reviews AS
 SELECT repos.host,
    repos.name AS repo,
    facts.number,
    reviewer.login AS reviewer,
    facts.is_bot AS reviewer_is_bot,
    facts.at AS submitted_at
   FROM ((public.review_facts facts
     JOIN public.repos ON ((repos.id = facts.repo_id)))
     LEFT JOIN public.actors reviewer ON ((reviewer.id = facts.actor_id)));



CREATE TABLE public.webhook_deliveries (
    id bigint NOT NULL,
    host text NOT NULL,
    repo text NOT NULL,
    event text NOT NULL,
    payload bytea NOT NULL,
    received_at timestamp with time zone DEFAULT now() NOT NULL
);



ALTER TABLE public.webhook_deliveries ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.webhook_deliveries_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);



CREATE TABLE public.withdrawn (
    id text NOT NULL
);



INSERT INTO public._sqlx_migrations VALUES (1, 'history', '2027-01-01 05:32:35.925997+00', true, '\x0a7912427721147a55e0fef3878a5077704ff6ff03427716fc70bba5eff0068fe3abb0881f967da115afb186e1cb4563', 190058845);
INSERT INTO public._sqlx_migrations VALUES (2, 'sync', '2027-01-01 05:32:36.128113+00', true, '\x26f9f13e7564ed317cc84628050338bb06927d6a8a8ada46ca88a439c51d40ef63f96c9b9e74160b8073ef200f61f094', 31981662);
INSERT INTO public._sqlx_migrations VALUES (3, 'frozen links', '2027-01-01 05:32:36.172044+00', true, '\x677116596b63745c84872473e62b0c0d6531cbd3182a4f2b5a54ab9f6a95fdcf5fcef7c8a59d079a34a501cf83562f18', 15914111);
INSERT INTO public._sqlx_migrations VALUES (4, 'access', '2027-01-01 05:32:36.191943+00', true, '\x0835611a02629b89ddb2806a5384f72adcd996ff65dc20fe9c798fd68bd11500f16dd88f2d79858d815399b0af8d8441', 31936134);
INSERT INTO public._sqlx_migrations VALUES (5, 'views', '2027-01-01 05:32:36.228046+00', true, '\x084e5b147d47c3d0a5031b655a839098776e361cec9b9203a214be7b7e621b0d4c47c8c6af99d63678a7cb6b49c63d5d', 7891807);
INSERT INTO public._sqlx_migrations VALUES (6, 'packs', '2027-01-01 05:32:36.239923+00', true, '\x62aa49b7947a92616e0e24709c7da7880aac7da3d06398ba048b547f6cbc7741810a48f528e425a49a83a3183eb74e28', 213057798);
INSERT INTO public._sqlx_migrations VALUES (7, 'present', '2027-01-01 05:32:36.456105+00', true, '\xa0982551940d42f41e65729ca85f6b676cd5e28187afc8320f1049904ba062ea03f4d3b57f60b0e85b6fd7c71af7292c', 219134418);
INSERT INTO public._sqlx_migrations VALUES (8, 'dimensions', '2027-01-01 05:32:36.684048+00', true, '\xdaf2a0fb6a70bec961827abbba4b7cfdc761d08ab69cc159d57534f7810151b645a15c80b3cd177ca34147b0accb6977', 288266456);
INSERT INTO public._sqlx_migrations VALUES (9, 'code and checks', '2027-01-01 05:32:36.975968+00', true, '\x2c3c5854a51dfd8214ed269992bc3ada122ea3167f15438664b2dcf972a2012e9bce09086cb6e2ee978013ab1079b9c5', 324542199);
INSERT INTO public._sqlx_migrations VALUES (10, 'boards and messages', '2027-01-01 05:32:37.306259+00', true, '\x4b3df57d9ddece8d1f686250e3b69d139c63e89c99c67d25dc914800b518f70a96267c4876654e1e405f23020210e2bb', 102262933);
INSERT INTO public._sqlx_migrations VALUES (11, 'settings in the browser', '2027-01-01 05:32:37.412057+00', true, '\xb22910924f71ef741f5c80d344061abc7b90f9027a778b181b1d661cdc07aceada3097e9842a72991efd762654d68167', 36086469);
INSERT INTO public._sqlx_migrations VALUES (12, 'faster imports', '2027-01-01 05:32:37.45207+00', true, '\x8cbb45a777ea69b3a467cff7da1db00b0fbaedab27863392c4ab6d292016a0a0f376ee79008ad7c01d05449976a2b1a2', 3892148);
INSERT INTO public._sqlx_migrations VALUES (13, 'column versions', '2027-01-01 05:32:37.459161+00', true, '\x379280e1b05bc60748523c905b71d2f9782864fb75b0e69126076f90d5ae3f3625374c07cb080e4bbafd84617e390a7f', 8670035);



INSERT INTO public.actor_logins VALUES (0, 'ghost');
INSERT INTO public.actor_logins VALUES (11, 'ana');
INSERT INTO public.actor_logins VALUES (15, 'previews');
INSERT INTO public.actor_logins VALUES (16, 'dependabot[bot]');
INSERT INTO public.actor_logins VALUES (12, 'bo');
INSERT INTO public.actor_logins VALUES (13, 'cy');
INSERT INTO public.actor_logins VALUES (-7706960639405522329, 'anonymous.852db5f5');



INSERT INTO public.actors VALUES (0, '', NULL, 'ghost', false, '1970-01-01 00:00:00+00', NULL);
INSERT INTO public.actors VALUES (16, 'github.com', 16, 'dependabot[bot]', true, '2025-05-05 14:00:00+00', 'dependencies');
INSERT INTO public.actors VALUES (11, 'github.com', 11, 'ana', false, '2025-05-07 10:00:00+00', NULL);
INSERT INTO public.actors VALUES (15, 'github.com', 15, 'previews', false, '2025-05-05 15:00:00+00', 'ci');
INSERT INTO public.actors VALUES (12, 'github.com', 12, 'bo', false, '2025-05-07 10:00:00+00', NULL);
INSERT INTO public.actors VALUES (13, 'github.com', 13, 'cy', false, '2025-05-07 10:00:00+00', NULL);
INSERT INTO public.actors VALUES (-7706960639405522329, 'github.com', NULL, 'anonymous.852db5f5', false, '1970-01-01 00:00:00+00', NULL);



INSERT INTO public.api_tokens VALUES ('0f9de0a80213', '0f9de0a8021383516c786bc7d433cb3222d7e8968023210af5a009dd3708298e', 'grafana', '{2}', '2027-01-01 05:32:38.23905+00', NULL, NULL, NULL);



INSERT INTO public.board_charts VALUES ('3ebb6715a578', 'c921fcc61bcf', 1, 'time-to-merge', 'from=2025-05-01&to=2025-05-31', 'The first month with a target', '{1,2}');



INSERT INTO public.boards VALUES ('c921fcc61bcf', 'Spring review', NULL, NULL, '2027-01-01 05:32:38.577268+00');



INSERT INTO public.check_facts VALUES (1, 1, '2025-05-05 12:01:00+00', '2025-05-05 15:00:00+00', '2025-05-05 15:00:00+00', false, NULL, '{}', '\x01000001a038a03801000001981b01010000', '\x01286161616161616161616161616161616161616161616161616161616161616161616161616161616101f8a1c5810d01981b02046c696e740401f001000004746573740401b0090001');






INSERT INTO public.comment_facts VALUES (1, 1, 11, 15, '2025-05-05 09:00:36+00', false, true, '\xe8f8c3810d000f0000000000000001000102', 11);



INSERT INTO public.commit_checks VALUES (1, 'aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa', '[{"id": 503, "name": "lint", "conclusion": "passed", "started_at": "2025-05-05T12:01:00Z", "completed_at": "2025-05-05T12:03:00Z"}, {"id": 501, "name": "test", "conclusion": "failed", "started_at": "2025-05-05T12:01:00Z", "completed_at": "2025-05-05T12:11:00Z"}, {"id": 502, "name": "test", "conclusion": "passed", "started_at": "2025-05-05T12:20:00Z", "completed_at": "2025-05-05T12:30:00Z"}]');



INSERT INTO public.dimension_packs VALUES ('reviewer', 1, 0, '\x0218010100021a02020300', 1798781555925999);
INSERT INTO public.dimension_packs VALUES ('label', 1, 0, '\x0003020304000103627567010100', 1798781555925999);
INSERT INTO public.dimension_packs VALUES ('base', 1, 0, '\x01046d61696e0301020300', 1798781555925999);
INSERT INTO public.dimension_packs VALUES ('head', 1, 0, '\x000301020300', 1798781555925999);
INSERT INTO public.dimension_packs VALUES ('size', 1, 0, '\x0101730301020300', 1798781555925999);
INSERT INTO public.dimension_packs VALUES ('kind', 1, 0, '\x01066368616e67650301020300', 1798781555925999);
INSERT INTO public.dimension_packs VALUES ('oversight', 1, 0, '\x0108617070726f76656402010200', 1798781555925999);
INSERT INTO public.dimension_packs VALUES ('opened_by', 1, 0, '\x0106706572736f6e040102030400', 1798781555925999);
INSERT INTO public.dimension_packs VALUES ('area', 1, 0, '\x000301020300', 1798781555925999);
INSERT INTO public.dimension_packs VALUES ('code_owner', 1, 0, '\x000301020300', 1798781555925999);
INSERT INTO public.dimension_packs VALUES ('ai', 1, 0, '\x01046e6f6e650301020300', 1798781555925999);
INSERT INTO public.dimension_packs VALUES ('ai_review', 1, 0, '\x01046e6f6e650301020300', 1798781555925999);
INSERT INTO public.dimension_packs VALUES ('path', 1, 0, '\x000301020300', 1798781555925999);
INSERT INTO public.dimension_packs VALUES ('association', 1, 0, '\x000301020300', 1798781555925999);
INSERT INTO public.dimension_packs VALUES ('merger', 1, 0, '\x021800120170d21868ffffffff02305c1a68ffffffff', 1798781555925999);
INSERT INTO public.dimension_packs VALUES ('stays', 1, 0, '\x03020301030400', 1798781555925999);
INSERT INTO public.dimension_packs VALUES ('standing', 1, 0, '\x0106636c6f73656402010400010470756c6c02010300', 1798781555925999);
INSERT INTO public.dimension_packs VALUES ('marks', 1, 0, '\x03b6a3ed819e1e01010003b6f5c697c92b010100038a90d2a5e73b010200', 1798781555925999);
INSERT INTO public.dimension_packs VALUES ('author', 2, 0, '\x021a000902309a1868ffffffff0220000901208c1868ffffffff', 1798781555925999);
INSERT INTO public.dimension_packs VALUES ('label', 2, 0, '\x0002010200', 1798781555925999);
INSERT INTO public.dimension_packs VALUES ('base', 2, 0, '\x01046d61696e02010200', 1798781555925999);
INSERT INTO public.dimension_packs VALUES ('head', 2, 0, '\x0002010200', 1798781555925999);
INSERT INTO public.dimension_packs VALUES ('size', 2, 0, '\x01017302010200', 1798781555925999);
INSERT INTO public.dimension_packs VALUES ('kind', 2, 0, '\x01066368616e676502010200', 1798781555925999);
INSERT INTO public.dimension_packs VALUES ('oversight', 2, 0, '\x0108617070726f766564010100', 1798781555925999);
INSERT INTO public.dimension_packs VALUES ('opened_by', 2, 0, '\x0103626f740101000106706572736f6e010200', 1798781555925999);
INSERT INTO public.dimension_packs VALUES ('area', 2, 0, '\x0002010200', 1798781555925999);
INSERT INTO public.dimension_packs VALUES ('code_owner', 2, 0, '\x0002010200', 1798781555925999);
INSERT INTO public.dimension_packs VALUES ('ai', 2, 0, '\x01046e6f6e6502010200', 1798781555925999);
INSERT INTO public.dimension_packs VALUES ('ai_review', 2, 0, '\x01046e6f6e6502010200', 1798781555925999);
INSERT INTO public.dimension_packs VALUES ('path', 2, 0, '\x0002010200', 1798781555925999);
INSERT INTO public.dimension_packs VALUES ('owner', 2, 0, '\x00000901208c1868ffffffff021a000902309a1868ffffffff', 1798781555925999);
INSERT INTO public.dimension_packs VALUES ('association', 2, 0, '\x0002010200', 1798781555925999);
INSERT INTO public.dimension_packs VALUES ('merger', 2, 0, '\x021800090160c41868ffffffff', 1798781555925999);
INSERT INTO public.dimension_packs VALUES ('marks', 2, 0, '\x03d6a0e9fcf021010100', 1798781555925999);
INSERT INTO public.dimension_packs VALUES ('merge_summary', 2, 0, '\x0535000000006818c460000000000000001001000000000000000b000038400000384000002a3000002a300000384000002a3000002a30010100', 1798781555925999);
INSERT INTO public.dimension_packs VALUES ('author', 1, 0, '\x02b1f6f79ac9f7cff4d50100090290cf1968ffffffff0216000901107e1868ffffffff021800090310211b68ffffffff021a000904107e1868ffffffff', 1798781555926000);
INSERT INTO public.dimension_packs VALUES ('owner', 1, 0, '\x02b1f6f79ac9f7cff4d50100090290cf1968ffffffff0216000901107e1868ffffffff021800090310211b68ffffffff', 1798781555926000);
INSERT INTO public.dimension_packs VALUES ('merge_summary', 1, 0, '\x0535000000006818d270000000000000000b00000000000000000b000054600000546000001c2000001c200000546000001c2000001c20010100053500000000681a5c30950b6021b651026700000000000000001600008ca00000708000002a3000002a300000384000002a3000002a30010200', 1798781555926000);
INSERT INTO public.dimension_packs VALUES ('reviewer', 2, 0, '\x02b1f6f79ac9f7cff4d5010101000216010200', 1798781555926000);



INSERT INTO public.events VALUES (1, 1, '2025-05-05 09:00:00+00', 0, 0, 11, NULL, NULL, 12, NULL, 0, 'review_requested', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.events VALUES (1, 1, '2025-05-05 09:00:36+00', 0, 1, 15, 102, NULL, NULL, NULL, 0, 'commented', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.events VALUES (1, 1, '2025-05-05 10:00:00+00', 0, 2, 11, NULL, NULL, NULL, NULL, 0, 'milestoned', NULL, NULL, 'Spring', NULL, NULL, NULL);
INSERT INTO public.events VALUES (1, 1, '2025-05-05 10:00:00+00', 0, 3, 11, NULL, NULL, NULL, NULL, 1, 'labeled', NULL, NULL, 'bug', NULL, NULL, NULL);
INSERT INTO public.events VALUES (1, 1, '2025-05-05 11:00:00+00', 0, 4, 12, 105, NULL, NULL, NULL, 0, 'reviewed', 'changes_requested', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.events VALUES (1, 1, '2025-05-05 12:00:00+00', 0, 5, NULL, NULL, NULL, NULL, NULL, 0, 'committed', NULL, NULL, 'aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa', NULL, NULL, NULL);
INSERT INTO public.events VALUES (1, 1, '2025-05-05 14:00:00+00', 0, 6, 12, 106, NULL, NULL, NULL, 0, 'reviewed', 'approved', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.events VALUES (1, 1, '2025-05-05 15:00:00+00', 0, 7, 12, NULL, NULL, NULL, NULL, 0, 'merged', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.events VALUES (1, 1, '2025-05-05 15:00:00+00', 0, 8, 12, NULL, NULL, NULL, NULL, 1, 'closed', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.events VALUES (1, 3, '2025-05-07 09:00:00+00', 0, 0, 12, NULL, NULL, 13, NULL, 0, 'review_requested', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.events VALUES (1, 3, '2025-05-07 10:00:00+00', 0, 1, 11, NULL, NULL, NULL, NULL, 0, 'milestoned', NULL, NULL, 'Spring', NULL, NULL, NULL);
INSERT INTO public.events VALUES (1, 4, '2025-05-05 11:00:00+00', 0, 0, 11, NULL, NULL, NULL, NULL, 0, 'milestoned', NULL, NULL, 'Spring', NULL, NULL, NULL);
INSERT INTO public.events VALUES (1, 4, '2025-05-06 15:00:00+00', 0, 1, 12, NULL, NULL, NULL, NULL, 0, 'closed', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.events VALUES (2, 2, '2025-05-05 16:00:00+00', 0, 0, 11, 900, 901, NULL, NULL, 0, 'line_commented', NULL, NULL, NULL, NULL, NULL, 256);
INSERT INTO public.events VALUES (2, 2, '2025-05-06 05:00:00+00', 0, 1, 12, NULL, NULL, NULL, NULL, 0, 'closed', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.events VALUES (1, 2, '2025-05-06 11:00:00+00', 0, 0, -7706960639405522329, NULL, NULL, NULL, NULL, 0, 'ready_for_review', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.events VALUES (1, 2, '2025-05-06 11:00:00+00', 0, 1, -7706960639405522329, NULL, NULL, NULL, NULL, 1, 'review_requested', NULL, NULL, 'core', NULL, NULL, NULL);
INSERT INTO public.events VALUES (1, 2, '2025-05-06 14:00:00+00', 0, 2, 13, 111, NULL, NULL, NULL, 0, 'commented', NULL, 'pattern_approval', NULL, NULL, NULL, 4096);
INSERT INTO public.events VALUES (1, 2, '2025-05-06 19:00:00+00', 0, 3, 12, NULL, NULL, NULL, NULL, 0, 'merged', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.events VALUES (1, 2, '2025-05-06 19:00:00+00', 0, 4, 12, NULL, NULL, NULL, NULL, 1, 'closed', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.events VALUES (2, 1, '2025-05-05 13:00:00+00', 0, 0, -7706960639405522329, 118, NULL, NULL, NULL, 0, 'reviewed', 'approved', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.events VALUES (2, 1, '2025-05-05 14:00:00+00', 0, 1, 12, NULL, NULL, NULL, NULL, 0, 'merged', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.events VALUES (2, 1, '2025-05-05 14:00:00+00', 0, 2, 12, NULL, NULL, NULL, NULL, 1, 'closed', NULL, NULL, NULL, NULL, NULL, NULL);



INSERT INTO public.file_settings VALUES (true, 'turnaround.toml', '{"bots": {"previews": "ci"}, "teams": {"core": ["bo", "cy"]}, "targets": {"merge_wait": null, "author_wait": null, "review_wait": "4 business hours", "dormant_after": "30 days", "overloaded_at": 5, "time_to_merge": "2 days", "first_response": "1 business day"}, "merge_bots": [{"label": "landed", "closed_by": null, "title_prefix": null, "closed_by_commit": false}], "working_hours": {"end": "17:00", "days": ["Mon", "Tue", "Wed", "Thu", "Fri"], "start": "09:00", "holidays": ["2025-05-29"], "timezone": "Europe/Berlin"}, "approval_patterns": ["^ACK\\b"]}', NULL);






INSERT INTO public.forgotten VALUES (-5869498441502267914, -7706960639405522329);
INSERT INTO public.forgotten VALUES (-4826759901495986611, -7706960639405522329);



INSERT INTO public.frozen_links VALUES ('fbc6b761e01d63fd6745f1b0', '2027-01-01 05:32:39.590613+00', 'time-to-merge', '?from=2025-05-01&to=2025-05-31', '{1,2}', '{"name": "time-to-merge", "note": "2 merged pull requests; 1 by bots left out; a part of a week is drawn faintly", "rows": [{"x": 0.1, "hue": null, "key": "2025-05-01", "link": null, "label": "1 to 4 May 2025 (part of a week)", "values": [null, null, null, 0.0], "caption": null, "partial": true, "cell_links": [], "approximate": false}, {"x": 0.3, "hue": null, "key": "2025-05-05", "link": null, "label": "5 to 11 May 2025 (part of a week)", "values": [25200.0, 27000.0, 28080.0, 2.0], "caption": null, "partial": true, "cell_links": [], "approximate": false}, {"x": 0.5, "hue": null, "key": "2025-05-12", "link": null, "label": "12 to 18 May 2025", "values": [null, null, null, 0.0], "caption": null, "partial": false, "cell_links": [], "approximate": false}, {"x": 0.7, "hue": null, "key": "2025-05-19", "link": null, "label": "19 to 25 May 2025", "values": [null, null, null, 0.0], "caption": null, "partial": false, "cell_links": [], "approximate": false}, {"x": 0.9, "hue": null, "key": "2025-05-26", "link": null, "label": "26 to 31 May 2025 (part of a week)", "values": [null, null, null, 0.0], "caption": null, "partial": true, "cell_links": [], "approximate": false}], "clock": "calendar", "scope": "2 repositories · May 2025", "shape": "lines", "ticks": [{"x": 0.1, "text": "1 May"}, {"x": 0.3, "text": "5 May"}, {"x": 0.5, "text": "12 May"}, {"x": 0.7, "text": "19 May"}, {"x": 0.9, "text": "26 May"}], "title": "Median time to merge is 7 h", "filter": {"by": "week", "to": "2025-05-31", "tz": "UTC", "base": [], "bots": "exclude", "from": "2025-05-01", "repo": [], "team": [], "as_of": null, "clock": "calendar", "label": [], "range": null, "author": [], "against": {"to": "2025-04-30", "from": "2025-03-31"}, "excluded": null, "reviewer": [], "milestone": [], "window_is_default": false}, "source": "GitHub data, up to 7 May 2025 (6 May 2025 for the earliest repository)", "columns": [{"hue": "blue", "name": "Median", "unit": "seconds"}, {"hue": "sky", "name": "p75", "unit": "seconds"}, {"hue": "grey", "name": "p90", "unit": "seconds"}, {"hue": null, "name": "Merged", "unit": "count"}], "heading": "Period", "markers": [{"x": 0.22857142857142856, "text": "New review rota"}], "subtitle": "Opening to merge, less time as a draft or closed; by week of merge, log scale", "generated": false, "has_peers": false, "definition": "time-to-merge"}', '<svg xmlns="http://www.w3.org/2000/svg" width="640" height="416" viewBox="0 0 640 416" font-family="''Noto Sans'', ''Segoe UI'', Helvetica, Arial, sans-serif" font-size="12" role="img"><title>Median time to merge is 7 h</title><style>@media (prefers-color-scheme:dark){[fill=''#fff'']{fill:#181e28}[stroke=''#fff'']{stroke:#181e28}[fill=''#1a2230'']{fill:#e6eaf0}[stroke=''#1a2230'']{stroke:#e6eaf0}[fill=''#586274'']{fill:#9ea9ba}[stroke=''#586274'']{stroke:#9ea9ba}[fill=''#e2e6ec'']{fill:#2a3342}[stroke=''#e2e6ec'']{stroke:#2a3342}[fill=''#ad3d05'']{fill:#ffa573}[stroke=''#ad3d05'']{stroke:#ffa573}[fill=''#0b69c7'']{fill:#3f8fe6}[stroke=''#0b69c7'']{stroke:#3f8fe6}[fill=''#56b4e9'']{fill:#9ad4f5}[stroke=''#56b4e9'']{stroke:#9ad4f5}[fill=''#d5dae2'']{fill:#394456}[stroke=''#d5dae2'']{stroke:#394456}}</style><rect width="100%" height="100%" fill="#fff"/><text x="24" y="44.6" font-size="19" font-weight="bold" fill="#1a2230">Median time to merge is 7 h</text><text x="24" y="64.8" font-size="13" font-weight="normal" fill="#586274">Opening to merge, less time as a draft or closed; by week of merge, log scale</text><text x="24" y="83.0" font-size="13" font-weight="normal" fill="#586274">2 repositories · May 2025</text><svg x="74" y="107.0" width="464" height="220" overflow="visible"><line x1="0%" y1="220.0" x2="100%" y2="220.0" class="rule" stroke="#e2e6ec"/><text x="0%" y="224.0" transform="translate(-7)" text-anchor="end" class="faint" fill="#586274">3 h</text> <line x1="0%" y1="0.0" x2="100%" y2="0.0" class="rule" stroke="#e2e6ec"/><text x="0%" y="4.0" transform="translate(-7)" text-anchor="end" class="faint" fill="#586274">8 h</text> <text x="10%" y="238.0" transform="translate(0)" text-anchor="middle" class="faint" fill="#586274">1 May</text> <text x="30%" y="238.0" transform="translate(0)" text-anchor="middle" class="faint minor" fill="#586274">5 May</text> <text x="50%" y="238.0" transform="translate(0)" text-anchor="middle" class="faint" fill="#586274">12 May</text> <text x="70%" y="238.0" transform="translate(0)" text-anchor="middle" class="faint minor" fill="#586274">19 May</text> <text x="90%" y="238.0" transform="translate(0)" text-anchor="middle" class="faint" fill="#586274">26 May</text> <g class="stroke grey" stroke="#8c96a6" stroke-width="1.4" stroke-linecap="round"></g><circle cx="30%" cy="5.7" r="2.25" class="grey" fill="#8c96a6" fill-opacity="0.5"/><g class="stroke sky" stroke="#56b4e9" stroke-width="1.4" stroke-linecap="round"></g><circle cx="30%" cy="14.5" r="2.25" class="sky" fill="#56b4e9" fill-opacity="0.5"/><g class="stroke blue" stroke="#0b69c7" stroke-width="2.25" stroke-linecap="round"></g><circle cx="30%" cy="30.0" r="3" class="blue" fill="#0b69c7" fill-opacity="0.5"/><g transform="translate(9)"><circle cx="100%" cy="5.7" r="3" class="grey" fill="#8c96a6" fill-opacity="1"/><text x="100%" y="9.7" transform="translate(6)" text-anchor="start" class="faint" fill="#586274">p90</text> </g><g transform="translate(9)"><circle cx="100%" cy="19.7" r="3" class="sky" fill="#56b4e9" fill-opacity="1"/><text x="100%" y="23.7" transform="translate(6)" text-anchor="start" class="faint" fill="#586274">p75</text> </g><g transform="translate(9)"><circle cx="100%" cy="33.7" r="3" class="blue" fill="#0b69c7" fill-opacity="1"/><text x="100%" y="37.7" transform="translate(6)" text-anchor="start" class="strong" fill="#1a2230">Median</text> </g><line x1="22.86%" y1="0.0" x2="22.86%" y2="220.0" class="marker" stroke="#586274" stroke-dasharray="3 3"/><g class="halo" stroke="#fff" stroke-width="4" stroke-linejoin="round" paint-order="stroke"><text x="22.86%" y="213.0" transform="translate(5)" text-anchor="start" class="strong" fill="#1a2230">New review rota</text> </g></svg><text x="24" y="376.4" font-size="11" font-weight="normal" fill="#586274">2 merged pull requests; 1 by bots left out; a part of a week is drawn faintly</text><text x="24" y="391.8" font-size="11" font-weight="normal" fill="#586274">GitHub data, up to 7 May 2025 (6 May 2025 for the earliest repository) · Turnaround</text></svg>', '﻿Period,Median (seconds),p75 (seconds),p90 (seconds),Merged
2025-05-01,,,,0
2025-05-05,25200,27000,28080,2
2025-05-12,,,,0
2025-05-19,,,,0
2025-05-26,,,,0
', NULL, NULL);



INSERT INTO public.items VALUES (1, 1, 'pull', '{"base": {"at": "2025-05-05T15:00:00Z", "value": "main"}, "size": {"at": "2025-05-05T15:00:00Z", "value": {"additions": 10, "deletions": 1}}, "draft": null, "title": {"at": "2025-05-05T15:00:00Z", "value": "Cache the \"résumé\" parser"}, "author": 11, "closed": {"at": "2025-05-05T15:00:00Z", "value": {"latest": "2025-05-05T15:00:00Z", "earliest": "2025-05-05T15:00:00Z"}}, "labels": {"at": "2025-05-05T15:00:00Z", "value": ["bug"]}, "merged": {"latest": "2025-05-05T15:00:00Z", "earliest": "2025-05-05T15:00:00Z"}, "opened": {"latest": "2025-05-05T09:00:00Z", "earliest": "2025-05-05T09:00:00Z"}, "merged_by": null, "milestone": {"at": "2025-05-05T15:00:00Z", "value": 1}}', '{"states": "2025-05-05T15:00:00Z", "reviews": "2025-05-05T15:00:00Z", "comments": "2025-05-05T15:00:00Z", "requests": "2025-05-05T15:00:00Z"}', 1137686459466127996, '2025-05-05 09:00:00+00', '2025-05-05 15:00:00+00', 1, NULL, true);
INSERT INTO public.items VALUES (1, 3, 'pull', '{"base": {"at": "2025-05-07T10:00:00Z", "value": "main"}, "size": {"at": "2025-05-07T10:00:00Z", "value": {"additions": 30, "deletions": 3}}, "draft": null, "title": {"at": "2025-05-07T10:00:00Z", "value": "Split the router"}, "author": 12, "closed": {"at": "2025-05-07T10:00:00Z", "value": null}, "labels": null, "merged": null, "opened": {"latest": "2025-05-07T09:00:00Z", "earliest": "2025-05-07T09:00:00Z"}, "merged_by": null, "milestone": {"at": "2025-05-07T10:00:00Z", "value": 1}}', '{"states": "2025-05-07T10:00:00Z", "reviews": "2025-05-07T10:00:00Z", "comments": "2025-05-07T10:00:00Z", "requests": "2025-05-07T10:00:00Z"}', 1137686459466127996, '2025-05-07 09:00:00+00', '2025-05-07 10:00:00+00', 1, NULL, true);
INSERT INTO public.items VALUES (1, 4, 'issue', '{"base": null, "size": null, "draft": null, "title": {"at": "2025-05-06T15:00:00Z", "value": "Document the limits"}, "author": 13, "closed": {"at": "2025-05-06T15:00:00Z", "value": {"latest": "2025-05-06T15:00:00Z", "earliest": "2025-05-06T15:00:00Z"}}, "labels": null, "merged": null, "opened": {"latest": "2025-05-05T09:00:00Z", "earliest": "2025-05-05T09:00:00Z"}, "merged_by": null, "milestone": {"at": "2025-05-06T15:00:00Z", "value": 1}}', '{"states": "2025-05-06T15:00:00Z", "reviews": "2025-05-06T15:00:00Z", "comments": "2025-05-06T15:00:00Z", "requests": "2025-05-06T15:00:00Z"}', NULL, '2025-05-05 09:00:00+00', '2025-05-06 15:00:00+00', 1, NULL, true);
INSERT INTO public.items VALUES (2, 2, 'pull', '{"base": {"at": "2025-05-06T05:00:00Z", "value": "main"}, "size": {"at": "2025-05-06T05:00:00Z", "value": {"additions": 20, "deletions": 2}}, "draft": null, "title": {"at": "2025-05-06T05:00:00Z", "value": "Try a new font"}, "author": 13, "closed": {"at": "2025-05-06T05:00:00Z", "value": {"latest": "2025-05-06T05:00:00Z", "earliest": "2025-05-06T05:00:00Z"}}, "labels": null, "merged": null, "opened": {"latest": "2025-05-05T11:00:00Z", "earliest": "2025-05-05T11:00:00Z"}, "merged_by": null, "milestone": {"at": "2025-05-06T05:00:00Z", "value": null}}', '{"states": "2025-05-06T05:00:00Z", "reviews": "2025-05-06T05:00:00Z", "comments": "2025-05-06T05:00:00Z", "requests": "2025-05-06T05:00:00Z"}', 1137686459466127996, '2025-05-05 11:00:00+00', '2025-05-06 05:00:00+00', 1, NULL, true);
INSERT INTO public.items VALUES (1, 2, 'pull', '{"base": {"at": "2025-05-06T19:00:00Z", "value": "main"}, "size": {"at": "2025-05-06T19:00:00Z", "value": {"additions": 20, "deletions": 2}}, "draft": null, "title": {"at": "2025-05-06T19:00:00Z", "value": "Retry uploads"}, "author": -7706960639405522329, "closed": {"at": "2025-05-06T19:00:00Z", "value": {"latest": "2025-05-06T19:00:00Z", "earliest": "2025-05-06T19:00:00Z"}}, "labels": null, "merged": {"latest": "2025-05-06T19:00:00Z", "earliest": "2025-05-06T19:00:00Z"}, "opened": {"latest": "2025-05-06T09:00:00Z", "earliest": "2025-05-06T09:00:00Z"}, "merged_by": null, "milestone": {"at": "2025-05-06T19:00:00Z", "value": null}}', '{"states": "2025-05-06T19:00:00Z", "reviews": "2025-05-06T19:00:00Z", "comments": "2025-05-06T19:00:00Z", "requests": "2025-05-06T19:00:00Z"}', 1137686459466127996, '2025-05-06 09:00:00+00', '2025-05-06 19:00:00+00', 1, NULL, true);
INSERT INTO public.items VALUES (2, 1, 'pull', '{"base": {"at": "2025-05-05T14:00:00Z", "value": "main"}, "size": {"at": "2025-05-05T14:00:00Z", "value": {"additions": 10, "deletions": 1}}, "draft": null, "title": {"at": "2025-05-05T14:00:00Z", "value": "Bump the bundler"}, "author": 16, "closed": {"at": "2025-05-05T14:00:00Z", "value": {"latest": "2025-05-05T14:00:00Z", "earliest": "2025-05-05T14:00:00Z"}}, "labels": null, "merged": {"latest": "2025-05-05T14:00:00Z", "earliest": "2025-05-05T14:00:00Z"}, "opened": {"latest": "2025-05-05T10:00:00Z", "earliest": "2025-05-05T10:00:00Z"}, "merged_by": null, "milestone": {"at": "2025-05-05T14:00:00Z", "value": null}}', '{"states": "2025-05-05T14:00:00Z", "reviews": "2025-05-05T14:00:00Z", "comments": "2025-05-05T14:00:00Z", "requests": "2025-05-05T14:00:00Z"}', 1137686459466127996, '2025-05-05 10:00:00+00', '2025-05-05 14:00:00+00', 1, NULL, true);



INSERT INTO public.jobs OVERRIDING SYSTEM VALUE VALUES (1, 'apply_settings', '2027-01-01T05:32:38.641481860+00:00', '{}', 'done', '2027-01-01 05:32:38.641481+00', '2027-01-01 05:32:38.768848+00', '2027-01-02 05:32:38.641481+00', 1, '');
INSERT INTO public.jobs OVERRIDING SYSTEM VALUE VALUES (2, 'apply_settings', '2027-01-01T05:32:38.821314035+00:00', '{}', 'done', '2027-01-01 05:32:38.821314+00', '2027-01-01 05:32:38.996371+00', '2027-01-02 05:32:38.821314+00', 1, '');
INSERT INTO public.jobs OVERRIDING SYSTEM VALUE VALUES (3, 'apply_settings', '2027-01-01T05:32:39.072495154+00:00', '{}', 'done', '2027-01-01 05:32:39.072495+00', '2027-01-01 05:32:39.200289+00', '2027-01-02 05:32:39.072495+00', 1, '');
INSERT INTO public.jobs OVERRIDING SYSTEM VALUE VALUES (4, 'apply_settings', '2027-01-01T05:32:39.266091766+00:00', '{}', 'done', '2027-01-01 05:32:39.266091+00', '2027-01-01 05:32:39.35648+00', '2027-01-02 05:32:39.266091+00', 1, '');
INSERT INTO public.jobs OVERRIDING SYSTEM VALUE VALUES (5, 'apply_settings', '2027-01-01T05:32:39.418005985+00:00', '{}', 'done', '2027-01-01 05:32:39.418005+00', '2027-01-01 05:32:39.516709+00', '2027-01-02 05:32:39.418005+00', 1, '');



INSERT INTO public.milestone_counts VALUES (1, 1, 'Spring', 1, 2, 2, 1, NULL, 3);



INSERT INTO public.milestone_facts VALUES (1, 1, 11, '2025-05-05 10:00:00+00', NULL, 1, true, false, true, 'Spring', '{bug}', '{"2025-05-05 15:00:00+00"}', 11, NULL, '2025-05-05 10:00:00+00');
INSERT INTO public.milestone_facts VALUES (1, 3, 12, '2025-05-07 10:00:00+00', NULL, 1, true, false, false, 'Spring', '{}', '{}', 12, NULL, NULL);
INSERT INTO public.milestone_facts VALUES (1, 4, 13, '2025-05-05 11:00:00+00', NULL, 1, false, false, true, 'Spring', '{}', '{"2025-05-06 15:00:00+00"}', 13, NULL, NULL);



INSERT INTO public.milestones VALUES (1, 1, '2025-05-07 10:00:00+00', '{"title": "Spring", "due_on": "2025-06-30T07:00:00Z", "number": 1, "closed_at": null, "is_closed": false, "created_at": "2025-05-04T09:00:00Z", "open_items": null, "updated_at": "2025-05-04T09:00:00Z", "closed_items": null}', '{Spring}');









INSERT INTO public.packs VALUES (2, '2025-04-12 00:00:00+00', '\xe0e8c4810d0d00000000000000000201c0f40780e10100040001a0990280e101012cc0b0c4810d100000000000000001010180e10180e10100020001e0a801e0a8010116', '\xc091c6810d0210000000000000000101010101000101000116010201046d61696e0080e101000001e0a80101e0a80101e0a801a038e0a801000080e101000001e0a80101e0a80101e0a801a038e0a8010000000102', '\xc091c6810d0210000000000000000101010101000101000116010201046d61696e0080e101000001e0a80101e0a80101e0a801a038e0a801000080e101000001e0a80101e0a80101e0a801a038e0a8010000000102', '\x8082c7810d000b00000000000000000d000000000000000004012c0000a0d9c5810d00670251b621600b95001000000000000000010201160000', '\x', '\x', 0);
INSERT INTO public.packs VALUES (1, '2025-04-12 00:00:00+00', '\xa0f8c3810d0b00000000000000000101c0d102c0d10200020001c070c0700116a084d9810d0c0000000000000000000000060002000001a084d9810d0142a0bece810d670251b621600b95000101c0b204c0d10200040001e0a801e0a801012c', '\xe0c9c6810d020b000000000000000001010101000101000116010401046d61696e03627567c0d102000001c07001c07001c070a03880e101a03801c070c0d102000001c07001c07001c070a03880e101a03801c070000104e0f0d2810d04670251b621600b95000101010100010100012c010201046d61696e00c0b204c0700001e0a80101e0a80101e0a801a09902e0a8010000c0d102c0700001e0a80101e0a80101e0a801a038e0a8010000000102', '\x', '\xe0e8c4810d000c00000000000000000b00000000000000000201160000c091c6810d01e0a8010c00000000000000000b00000000000000000201160000c0d7d0810d000d0000000000000000670251b621600b950004012c0000', '\xe8f8c3810d000f0000000000000001000102', '\xa0f8c3810d00000c000000000000000001c070c0700002a084d9810d00000d0000000000000000000006e0aecf810d000104636f72650001e0a801e0a8010004', 0);



INSERT INTO public.pull_facts VALUES (1, 1, 11, '2025-05-05 09:00:00+00', '2025-05-05 15:00:00+00', NULL, 0, 11, 2, 21600, 21600, 0, 0, 0, 0, 7200, 7200, 3600, 3600, 7200, 7200, 7200, 7200, 14400, 14400, 3600, 3600, false, true, true, false, true, true, 'merged', NULL, NULL, 'main', '{bug}', '{7200}', '{7200}', '\xa0f8c3810d0b00000000000000000101c0d102c0d10200020001c070c0700116', '\xe0c9c6810d020b000000000000000001010101000101000116010401046d61696e03627567c0d102000001c07001c07001c070a03880e101a03801c070c0d102000001c07001c07001c070a03880e101a03801c070000104', 11, NULL, NULL, NULL, '2025-05-05 10:00:00+00', 12, '{"ai": ["none"], "area": ["unknown"], "base": ["main"], "head": ["unknown"], "kind": ["change"], "size": ["s"], "label": ["bug"], "ai_review": ["none"], "opened_by": ["person"], "oversight": ["approved"], "code_owner": ["unknown"]}', '''c'' ''ca'' ''cac'' ''cach'' ''cache'' ''p'' ''pa'' ''par'' ''pars'' ''parse'' ''parser'' ''r'' ''ré'' ''rés'' ''résu'' ''résum'' ''résumé'' ''t'' ''th'' ''the''', '{748556967259,519424551131}', NULL, NULL, false);
INSERT INTO public.pull_facts VALUES (1, 3, 12, '2025-05-07 09:00:00+00', NULL, '2025-05-07 09:00:00+00', 0, 33, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, false, false, false, false, true, true, 'open', 'awaiting_review', 'reviewers', 'main', '{}', NULL, NULL, '\xa084d9810d0c0000000000000000000000060002000001a084d9810d0142', NULL, 12, '2025-05-07 09:00:00+00', '[{"who": {"Person": 13}, "since": "2025-05-07T09:00:00Z", "reason": "requested", "is_rough": false}]', NULL, NULL, NULL, '{"ai": ["none"], "area": ["unknown"], "base": ["main"], "head": ["unknown"], "kind": ["change"], "size": ["s"], "label": ["unknown"], "ai_review": ["none"], "opened_by": ["person"], "code_owner": ["unknown"]}', '''r'' ''ro'' ''rou'' ''rout'' ''route'' ''router'' ''s'' ''sp'' ''spl'' ''spli'' ''split'' ''t'' ''th'' ''the''', '{1048470423112}', NULL, NULL, false);
INSERT INTO public.pull_facts VALUES (2, 2, 13, '2025-05-05 11:00:00+00', '2025-05-06 05:00:00+00', NULL, 0, 22, 1, 64800, 14400, 0, 0, 0, 0, 18000, 14400, 0, 0, 18000, 14400, 18000, 14400, 18000, 14400, 46800, 0, false, true, true, false, true, true, 'closed', NULL, NULL, 'main', '{}', '{}', '{}', '\xe0e8c4810d0d00000000000000000201c0f40780e10100040001a0990280e101012c', NULL, 13, NULL, NULL, NULL, NULL, NULL, '{"ai": ["none"], "area": ["unknown"], "base": ["main"], "head": ["unknown"], "kind": ["change"], "size": ["s"], "label": ["unknown"], "ai_review": ["none"], "opened_by": ["person"], "code_owner": ["unknown"]}', '''a'' ''f'' ''fo'' ''fon'' ''font'' ''n'' ''ne'' ''new'' ''t'' ''tr'' ''try''', '{1094517132322}', NULL, NULL, false);
INSERT INTO public.pull_facts VALUES (2, 1, 16, '2025-05-05 10:00:00+00', '2025-05-05 14:00:00+00', NULL, 0, 11, 1, 14400, 14400, 0, 0, 0, 0, 10800, 10800, 3600, 3600, 10800, 10800, 10800, 10800, 10800, 10800, 0, 0, true, true, true, false, true, true, 'merged', NULL, NULL, 'main', '{}', '{}', '{}', '\xc0b0c4810d100000000000000001010180e10180e10100020001e0a801e0a8010116', '\xc091c6810d0210000000000000000101010101000101000116010201046d61696e0080e101000001e0a80101e0a80101e0a801a038e0a801000080e101000001e0a80101e0a80101e0a801a038e0a8010000000102', NULL, NULL, NULL, NULL, NULL, 12, '{"ai": ["none"], "area": ["unknown"], "base": ["main"], "head": ["unknown"], "kind": ["change"], "size": ["s"], "label": ["unknown"], "ai_review": ["none"], "opened_by": ["bot"], "oversight": ["approved"], "code_owner": ["unknown"]}', '''b'' ''bu'' ''bum'' ''bump'' ''bun'' ''bund'' ''bundl'' ''bundle'' ''bundler'' ''t'' ''th'' ''the''', '{582098954283}', NULL, NULL, false);
INSERT INTO public.pull_facts VALUES (1, 2, -7706960639405522329, '2025-05-06 09:00:00+00', '2025-05-06 19:00:00+00', NULL, 0, 22, 1, 36000, 21600, 7200, 7200, 0, 0, 10800, 10800, 18000, 3600, 10800, 10800, 10800, 10800, 10800, 10800, 0, 0, false, true, true, false, true, true, 'merged', NULL, NULL, 'main', '{}', '{}', '{}', '\xa0bece810d670251b621600b95000101c0b204c0d10200040001e0a801e0a801012c', '\xe0f0d2810d04670251b621600b95000101010100010100012c010201046d61696e00c0b204c0700001e0a80101e0a80101e0a801a09902e0a8010000c0d102c0700001e0a80101e0a80101e0a801a038e0a8010000000102', -7706960639405522329, NULL, NULL, NULL, NULL, 12, '{"ai": ["none"], "area": ["unknown"], "base": ["main"], "head": ["unknown"], "kind": ["change"], "size": ["s"], "label": ["unknown"], "ai_review": ["none"], "opened_by": ["person"], "oversight": ["approved"], "code_owner": ["unknown"]}', '''r'' ''re'' ''ret'' ''retr'' ''retry'' ''u'' ''up'' ''upl'' ''uplo'' ''uploa'' ''upload'' ''uploads''', '{1027476177925}', NULL, NULL, false);



INSERT INTO public.repo_names VALUES (1, 'acme/api');
INSERT INTO public.repo_names VALUES (2, 'acme/web');



INSERT INTO public.repos VALUES (1, 'github.com', 1, 'acme/api', '2025-05-07 10:00:00+00', false, '{"is_public": null, "hides_checks": null, "hides_contents": null, "required_approvals": null}');
INSERT INTO public.repos VALUES (2, 'github.com', 2, 'acme/web', '2025-05-06 05:00:00+00', false, '{"is_public": null, "hides_checks": null, "hides_contents": null, "required_approvals": null}');



INSERT INTO public.request_facts VALUES (1, 1, 11, 12, '2025-05-05 09:00:00+00', 7200, false, 'answered', NULL, '\xa0f8c3810d00000c000000000000000001c070c0700002', 11, false);
INSERT INTO public.request_facts VALUES (1, 3, 12, 13, '2025-05-07 09:00:00+00', NULL, false, 'pending', NULL, '\xa084d9810d00000d0000000000000000000006', 12, false);
INSERT INTO public.request_facts VALUES (1, 2, -7706960639405522329, NULL, '2025-05-06 11:00:00+00', 10800, false, 'answered', 'core', '\xe0aecf810d000104636f72650001e0a801e0a8010004', -7706960639405522329, false);



INSERT INTO public.review_facts VALUES (1, 1, 11, 12, '2025-05-05 11:00:00+00', NULL, false, false, '\xe0e8c4810d000c00000000000000000b00000000000000000201160000', 11);
INSERT INTO public.review_facts VALUES (1, 1, 11, 12, '2025-05-05 14:00:00+00', '2025-05-05 11:00:00+00', false, false, '\xc091c6810d01e0a8010c00000000000000000b00000000000000000201160000', 11);
INSERT INTO public.review_facts VALUES (2, 2, 13, 11, '2025-05-05 16:00:00+00', NULL, false, false, '\x8082c7810d000b00000000000000000d000000000000000004012c0000', 13);
INSERT INTO public.review_facts VALUES (2, 1, 16, -7706960639405522329, '2025-05-05 13:00:00+00', NULL, true, false, '\xa0d9c5810d00670251b621600b95001000000000000000010201160000', NULL);
INSERT INTO public.review_facts VALUES (1, 2, -7706960639405522329, 13, '2025-05-06 14:00:00+00', NULL, false, false, '\xc0d7d0810d000d0000000000000000670251b621600b950004012c0000', -7706960639405522329);









INSERT INTO public.settings_changes VALUES (1, '2027-01-01 05:32:38.627864+00', NULL, 'memberships', NULL, '[{"to": "2025-05-05", "from": "2025-05-01", "team": "apps", "person": "ana"}]');
INSERT INTO public.settings_changes VALUES (2, '2027-01-01 05:32:38.81242+00', NULL, 'memberships', '[{"to": "2025-05-05", "from": "2025-05-01", "team": "apps", "person": "ana"}]', '[{"to": "2025-05-05", "from": "2025-05-01", "team": "apps", "person": "ana"}, {"to": null, "from": "2025-05-06", "team": "core", "person": "ana"}]');
INSERT INTO public.settings_changes VALUES (3, '2027-01-01 05:32:39.056584+00', NULL, 'markers', NULL, '[{"date": "2025-05-06", "text": "New review rota", "repositories": []}]');
INSERT INTO public.settings_changes VALUES (4, '2027-01-01 05:32:39.249172+00', NULL, 'destinations', NULL, '[{"kind": "email", "name": "leads", "address": "leads@example.com"}]');
INSERT INTO public.settings_changes VALUES (5, '2027-01-01 05:32:39.401787+00', NULL, 'schedules', NULL, '[{"days": ["Mon"], "name": "Weekly", "send": "board", "time": "09:00", "board": "c921fcc61bcf", "filter": "", "timezone": null, "destination": "leads"}]');









INSERT INTO public.state VALUES (true, 1798781555926006, '{"bots": {"previews": "ci"}, "areas": {}, "teams": {"core": ["bo", "cy"]}, "alerts": [], "drafts": {"labels": ["wip", "do-not-merge/work-in-progress"], "title_words": ["WIP"]}, "nudges": {"filter": "", "enabled": false}, "people": [], "exclude": [], "markers": [{"date": "2025-05-06", "text": "New review rota", "repositories": []}], "sprints": null, "targets": {"merge_wait": null, "author_wait": null, "review_wait": "4 business hours", "dormant_after": "30 days", "overloaded_at": 5, "time_to_merge": "2 days", "first_response": "1 business day"}, "not_bots": [], "subteams": {}, "schedules": [{"days": ["Mon"], "name": "Weekly", "send": "board", "time": "09:00", "board": "c921fcc61bcf", "filter": "", "timezone": null, "destination": "leads"}], "merge_bots": [{"label": "landed", "closed_by": null, "title_prefix": null, "closed_by_commit": false}], "passers_by": {"exempt": [], "discount": true}, "team_hours": {}, "memberships": [{"to": "2025-05-05", "from": "2025-05-01", "team": "apps", "person": "ana"}, {"to": null, "from": "2025-05-06", "team": "core", "person": "ana"}], "destinations": [{"kind": "email", "name": "leads", "address": "leads@example.com"}], "repositories": [], "team_targets": {}, "working_hours": {"end": "17:00", "days": ["Mon", "Tue", "Wed", "Thu", "Fri"], "start": "09:00", "holidays": ["2025-05-29"], "timezone": "Europe/Berlin"}, "generated_files": ["*.lock", "*.lockb", "*.lockfile", "package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "packages.lock.json", "Package.resolved", "go.sum", "*.min.js", "*.min.css", "*.js.map", "*.snap", "*.pb.go", "*_pb2.py", "*.generated.*", "__generated__/"], "required_checks": [], "hide_individuals": false, "approval_patterns": ["^ACK\\b"], "required_approvals": {}, "long_lived_branches": ["main", "master", "trunk", "develop", "development", "dev", "next", "stable", "staging", "stage", "qa", "uat", "production", "prod", "release", "release/*"]}', -5464323839096969919, 33, 0);



INSERT INTO public.stored_settings VALUES ('memberships', '[{"to": "2025-05-05", "from": "2025-05-01", "team": "apps", "person": "ana"}, {"to": null, "from": "2025-05-06", "team": "core", "person": "ana"}]');
INSERT INTO public.stored_settings VALUES ('markers', '[{"date": "2025-05-06", "text": "New review rota", "repositories": []}]');
INSERT INTO public.stored_settings VALUES ('destinations', '[{"kind": "email", "name": "leads", "address": "leads@example.com"}]');
INSERT INTO public.stored_settings VALUES ('schedules', '[{"days": ["Mon"], "name": "Weekly", "send": "board", "time": "09:00", "board": "c921fcc61bcf", "filter": "", "timezone": null, "destination": "leads"}]');












INSERT INTO public.team_members VALUES ('', 'apps', 'ana', '2025-04-30 22:00:00+00', '2025-05-05 22:00:00+00');
INSERT INTO public.team_members VALUES ('', 'core', 'ana', '2025-05-05 22:00:00+00', NULL);
INSERT INTO public.team_members VALUES ('', 'core', 'bo', NULL, NULL);
INSERT INTO public.team_members VALUES ('', 'core', 'cy', NULL, NULL);






INSERT INTO public.teams VALUES ('', 'core', '1970-01-01 00:00:00+00', '{bo,cy}');









SELECT pg_catalog.setval('public.jobs_id_seq', 5, true);



SELECT pg_catalog.setval('public.repos_id_seq', 2, true);



SELECT pg_catalog.setval('public.sync_jobs_id_seq', 1, false);



SELECT pg_catalog.setval('public.webhook_deliveries_id_seq', 1, false);



ALTER TABLE ONLY public._sqlx_migrations
    ADD CONSTRAINT _sqlx_migrations_pkey PRIMARY KEY (version);



ALTER TABLE ONLY public.actor_logins
    ADD CONSTRAINT actor_logins_pkey PRIMARY KEY (login, actor_id);



ALTER TABLE ONLY public.actors
    ADD CONSTRAINT actors_pkey PRIMARY KEY (id);



ALTER TABLE ONLY public.api_tokens
    ADD CONSTRAINT api_tokens_digest_key UNIQUE (digest);



ALTER TABLE ONLY public.api_tokens
    ADD CONSTRAINT api_tokens_pkey PRIMARY KEY (id);



ALTER TABLE ONLY public.board_charts
    ADD CONSTRAINT board_charts_pkey PRIMARY KEY (id);



ALTER TABLE ONLY public.boards
    ADD CONSTRAINT boards_pkey PRIMARY KEY (id);



ALTER TABLE ONLY public.check_facts
    ADD CONSTRAINT check_facts_pkey PRIMARY KEY (repo_id, number);



ALTER TABLE ONLY public.code_owners
    ADD CONSTRAINT code_owners_pkey PRIMARY KEY (repo_id);



ALTER TABLE ONLY public.commit_checks
    ADD CONSTRAINT commit_checks_pkey PRIMARY KEY (repo_id, commit);



ALTER TABLE ONLY public.dimension_packs
    ADD CONSTRAINT dimension_packs_pkey PRIMARY KEY (repo_id, part, dimension);



ALTER TABLE ONLY public.events
    ADD CONSTRAINT events_pkey PRIMARY KEY (repo_id, number, "position");



ALTER TABLE ONLY public.file_settings
    ADD CONSTRAINT file_settings_pkey PRIMARY KEY (only_row);



ALTER TABLE ONLY public.firing_alerts
    ADD CONSTRAINT firing_alerts_pkey PRIMARY KEY (alert, subject);



ALTER TABLE ONLY public.forgotten
    ADD CONSTRAINT forgotten_pkey PRIMARY KEY (digest);



ALTER TABLE ONLY public.frozen_links
    ADD CONSTRAINT frozen_links_pkey PRIMARY KEY (id);



ALTER TABLE ONLY public.items
    ADD CONSTRAINT items_pkey PRIMARY KEY (repo_id, number);



ALTER TABLE ONLY public.jobs
    ADD CONSTRAINT jobs_kind_key_key UNIQUE (kind, key);



ALTER TABLE ONLY public.jobs
    ADD CONSTRAINT jobs_pkey PRIMARY KEY (id);



ALTER TABLE ONLY public.milestones
    ADD CONSTRAINT milestones_pkey PRIMARY KEY (repo_id, number);



ALTER TABLE ONLY public.nudge_preferences
    ADD CONSTRAINT nudge_preferences_pkey PRIMARY KEY (login);



ALTER TABLE ONLY public.nudges
    ADD CONSTRAINT nudges_pkey PRIMARY KEY (login, repo_id, number, sent_at);



ALTER TABLE ONLY public.packs
    ADD CONSTRAINT packs_pkey PRIMARY KEY (repo_id, starts_at, part);



ALTER TABLE ONLY public.pull_facts
    ADD CONSTRAINT pull_facts_pkey PRIMARY KEY (repo_id, number);



ALTER TABLE ONLY public.repo_names
    ADD CONSTRAINT repo_names_pkey PRIMARY KEY (name, repo_id);



ALTER TABLE ONLY public.repos
    ADD CONSTRAINT repos_host_github_id_key UNIQUE (host, github_id);



ALTER TABLE ONLY public.repos
    ADD CONSTRAINT repos_pkey PRIMARY KEY (id);



ALTER TABLE ONLY public.secrets
    ADD CONSTRAINT secrets_pkey PRIMARY KEY (name);



ALTER TABLE ONLY public.sessions
    ADD CONSTRAINT sessions_pkey PRIMARY KEY (digest);



ALTER TABLE ONLY public.settings_changes
    ADD CONSTRAINT settings_changes_pkey PRIMARY KEY (id);



ALTER TABLE ONLY public.share_links
    ADD CONSTRAINT share_links_digest_key UNIQUE (digest);



ALTER TABLE ONLY public.share_links
    ADD CONSTRAINT share_links_pkey PRIMARY KEY (id);



ALTER TABLE ONLY public.snoozes
    ADD CONSTRAINT snoozes_pkey PRIMARY KEY (login, repo_id, number);



ALTER TABLE ONLY public.state
    ADD CONSTRAINT state_pkey PRIMARY KEY (only_row);



ALTER TABLE ONLY public.stored_settings
    ADD CONSTRAINT stored_settings_pkey PRIMARY KEY (section);



ALTER TABLE ONLY public.sync_jobs
    ADD CONSTRAINT sync_jobs_host_source_key UNIQUE (host, source);



ALTER TABLE ONLY public.sync_jobs
    ADD CONSTRAINT sync_jobs_pkey PRIMARY KEY (id);



ALTER TABLE ONLY public.sync_sources
    ADD CONSTRAINT sync_sources_pkey PRIMARY KEY (host, source);



ALTER TABLE ONLY public.team_history
    ADD CONSTRAINT team_history_pkey PRIMARY KEY (slug, origin, seen_at);



ALTER TABLE ONLY public.team_renames
    ADD CONSTRAINT team_renames_pkey PRIMARY KEY (former);



ALTER TABLE ONLY public.teams
    ADD CONSTRAINT teams_pkey PRIMARY KEY (slug, origin);



ALTER TABLE ONLY public.webhook_deliveries
    ADD CONSTRAINT webhook_deliveries_pkey PRIMARY KEY (id);



ALTER TABLE ONLY public.withdrawn
    ADD CONSTRAINT withdrawn_pkey PRIMARY KEY (id);



CREATE INDEX actor_logins_actor_id_idx ON public.actor_logins USING btree (actor_id);



CREATE INDEX actors_id_idx ON public.actors USING btree (id) WHERE (role IS NOT NULL);



CREATE INDEX board_charts_board_id_idx ON public.board_charts USING btree (board_id);



CREATE INDEX check_facts_last_at_idx ON public.check_facts USING btree (last_at);



CREATE INDEX check_facts_repo_id_idx ON public.check_facts USING btree (repo_id) WHERE is_open;



CREATE INDEX comment_facts_at_idx ON public.comment_facts USING btree (at);



CREATE INDEX comment_facts_repo_id_at_idx ON public.comment_facts USING btree (repo_id, at);



CREATE INDEX comment_facts_repo_id_number_idx ON public.comment_facts USING btree (repo_id, number);



CREATE INDEX dimension_packs_dimension_repo_id_idx ON public.dimension_packs USING btree (dimension, repo_id);



CREATE INDEX dimension_packs_version_idx ON public.dimension_packs USING btree (version);



CREATE INDEX events_actor_id_idx ON public.events USING btree (actor_id) WHERE (association = 'stranger'::text);



CREATE INDEX events_lower_idx ON public.events USING btree (lower(subject)) WHERE ((kind = 'review_requested'::text) AND (subject IS NOT NULL));



CREATE INDEX events_mention_idx ON public.events USING btree (mention) WHERE (mention IS NOT NULL);



CREATE INDEX items_changed_at_idx ON public.items USING btree (settled_at);



CREATE INDEX items_patterns_idx ON public.items USING btree (patterns) WHERE (kind = 'pull'::text);



CREATE INDEX items_repo_id_number_idx ON public.items USING btree (repo_id, number) WHERE (files_are_due AND (kind = 'pull'::text));



CREATE INDEX items_repo_id_source_version_idx ON public.items USING btree (repo_id, source_version) WHERE (kind = 'pull'::text);



CREATE INDEX jobs_due_at_idx ON public.jobs USING btree (due_at);



CREATE INDEX jobs_run_at_idx ON public.jobs USING btree (run_at) WHERE (state = ANY (ARRAY['waiting'::text, 'running'::text, 'sending'::text]));



CREATE UNIQUE INDEX milestone_counts_repo_id_milestone_md5_md51_idx ON public.milestone_counts USING btree (repo_id, milestone, md5(title), md5(joined_title)) NULLS NOT DISTINCT;



CREATE INDEX milestone_facts_repo_id_milestone_idx ON public.milestone_facts USING btree (repo_id, milestone);



CREATE INDEX milestone_facts_repo_id_number_idx ON public.milestone_facts USING btree (repo_id, number);



CREATE INDEX nudges_digest_idx ON public.nudges USING btree (digest);



CREATE INDEX packs_repo_id_idx ON public.packs USING btree (repo_id) WHERE (openings IS NULL);



CREATE INDEX packs_starts_at_idx ON public.packs USING btree (starts_at);



CREATE INDEX pull_facts_ended_at_idx ON public.pull_facts USING btree (ended_at);



CREATE INDEX pull_facts_ended_at_idx1 ON public.pull_facts USING btree (ended_at) WHERE (NOT requests_known);



CREATE INDEX pull_facts_marks_idx ON public.pull_facts USING gin (marks) WITH (gin_pending_list_limit='128');



CREATE INDEX pull_facts_opened_at_idx ON public.pull_facts USING btree (opened_at);



CREATE INDEX pull_facts_opened_at_idx1 ON public.pull_facts USING btree (opened_at) WHERE (ai_threads IS NOT NULL);



CREATE INDEX pull_facts_repo_id_ended_at_idx ON public.pull_facts USING btree (repo_id, ended_at);



CREATE INDEX pull_facts_repo_id_idx ON public.pull_facts USING btree (repo_id) WHERE (targets IS NOT NULL);



CREATE INDEX pull_facts_repo_id_opened_at_idx ON public.pull_facts USING btree (repo_id, opened_at);



CREATE INDEX pull_facts_repo_id_uncounted_approval_idx ON public.pull_facts USING btree (repo_id, uncounted_approval) WHERE ((uncounted_approval IS NOT NULL) AND (state = 'merged'::text));



CREATE INDEX pull_facts_words_idx ON public.pull_facts USING gin (words) WITH (gin_pending_list_limit='1024');



CREATE INDEX repo_names_repo_id_idx ON public.repo_names USING btree (repo_id);



CREATE INDEX request_facts_at_idx ON public.request_facts USING btree (at);



CREATE INDEX request_facts_repo_id_at_idx ON public.request_facts USING btree (repo_id, at);



CREATE INDEX request_facts_repo_id_idx ON public.request_facts USING btree (repo_id) WHERE (outcome = 'pending'::text);



CREATE INDEX request_facts_repo_id_number_idx ON public.request_facts USING btree (repo_id, number);



CREATE INDEX request_facts_team_idx ON public.request_facts USING btree (team) WHERE is_inferred;



CREATE INDEX review_facts_at_idx ON public.review_facts USING btree (at);



CREATE INDEX review_facts_repo_id_at_idx ON public.review_facts USING btree (repo_id, at);



CREATE INDEX review_facts_repo_id_number_idx ON public.review_facts USING btree (repo_id, number);



CREATE INDEX team_members_login_idx ON public.team_members USING btree (login);



CREATE INDEX team_members_slug_idx ON public.team_members USING btree (slug);



ALTER TABLE ONLY public.actor_logins
    ADD CONSTRAINT actor_logins_actor_id_fkey FOREIGN KEY (actor_id) REFERENCES public.actors(id) ON DELETE CASCADE;



ALTER TABLE ONLY public.board_charts
    ADD CONSTRAINT board_charts_board_id_fkey FOREIGN KEY (board_id) REFERENCES public.boards(id) ON DELETE CASCADE;



ALTER TABLE ONLY public.forgotten
    ADD CONSTRAINT forgotten_alias_id_fkey FOREIGN KEY (alias_id) REFERENCES public.actors(id);



ALTER TABLE ONLY public.repo_names
    ADD CONSTRAINT repo_names_repo_id_fkey FOREIGN KEY (repo_id) REFERENCES public.repos(id) ON DELETE CASCADE;



ALTER TABLE ONLY public.sync_jobs
    ADD CONSTRAINT sync_jobs_repo_id_fkey FOREIGN KEY (repo_id) REFERENCES public.repos(id) ON DELETE CASCADE;





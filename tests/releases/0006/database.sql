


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



CREATE TABLE public.comment_facts (
    repo_id integer NOT NULL,
    number integer NOT NULL,
    author_id bigint NOT NULL,
    actor_id bigint NOT NULL,
    at timestamp with time zone NOT NULL,
    author_is_bot boolean NOT NULL,
    is_bot boolean NOT NULL,
    packed bytea NOT NULL
);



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
    subject text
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
    csv text NOT NULL
);



CREATE TABLE public.items (
    repo_id integer NOT NULL,
    number integer NOT NULL,
    kind text NOT NULL,
    header jsonb,
    coverage jsonb NOT NULL,
    patterns bigint,
    opened_at timestamp with time zone,
    changed_at timestamp with time zone
);



CREATE TABLE public.milestone_counts (
    repo_id integer NOT NULL,
    milestone integer,
    title text,
    open bigint NOT NULL,
    closed bigint NOT NULL,
    pulls bigint NOT NULL,
    open_pulls bigint NOT NULL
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
    toggles timestamp with time zone[] NOT NULL
);



CREATE TABLE public.milestones (
    repo_id integer NOT NULL,
    number integer NOT NULL,
    seen_at timestamp with time zone NOT NULL,
    newest jsonb NOT NULL,
    titles text[] NOT NULL
);



CREATE TABLE public.packs (
    repo_id integer NOT NULL,
    starts_at timestamp with time zone NOT NULL,
    openings bytea,
    merges bytea,
    bot_merges bytea,
    reviews bytea,
    comments bytea,
    requests bytea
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
    packed_merge bytea
);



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
    backfilling boolean DEFAULT false NOT NULL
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
    packed bytea NOT NULL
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
    packed bytea NOT NULL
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
    failed_at timestamp with time zone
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



CREATE TABLE public.state (
    only_row boolean DEFAULT true NOT NULL,
    version bigint DEFAULT ((EXTRACT(epoch FROM now()) * (1000000)::numeric))::bigint NOT NULL,
    settings jsonb DEFAULT '{}'::jsonb NOT NULL,
    facts_fingerprint bigint,
    CONSTRAINT state_only_row_check CHECK (only_row)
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
    facts.waiting_on,
    facts.waiting_since
   FROM (((public.pull_facts facts
     JOIN public.repos ON ((repos.id = facts.repo_id)))
     LEFT JOIN public.items USING (repo_id, number))
     LEFT JOIN public.actors author ON ((author.id = facts.author_id)));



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



INSERT INTO public._sqlx_migrations VALUES (1, 'history', '2026-12-25 19:00:14.361771+00', true, '\x0a7912427721147a55e0fef3878a5077704ff6ff03427716fc70bba5eff0068fe3abb0881f967da115afb186e1cb4563', 35277540);
INSERT INTO public._sqlx_migrations VALUES (2, 'sync', '2026-12-25 19:00:14.397832+00', true, '\x26f9f13e7564ed317cc84628050338bb06927d6a8a8ada46ca88a439c51d40ef63f96c9b9e74160b8073ef200f61f094', 11718304);
INSERT INTO public._sqlx_migrations VALUES (3, 'frozen links', '2026-12-25 19:00:14.409959+00', true, '\x677116596b63745c84872473e62b0c0d6531cbd3182a4f2b5a54ab9f6a95fdcf5fcef7c8a59d079a34a501cf83562f18', 1838457);
INSERT INTO public._sqlx_migrations VALUES (4, 'access', '2026-12-25 19:00:14.412045+00', true, '\x0835611a02629b89ddb2806a5384f72adcd996ff65dc20fe9c798fd68bd11500f16dd88f2d79858d815399b0af8d8441', 5299117);
INSERT INTO public._sqlx_migrations VALUES (5, 'views', '2026-12-25 19:00:14.417672+00', true, '\x084e5b147d47c3d0a5031b655a839098776e361cec9b9203a214be7b7e621b0d4c47c8c6af99d63678a7cb6b49c63d5d', 8245161);
INSERT INTO public._sqlx_migrations VALUES (6, 'packs', '2026-12-25 19:00:14.426236+00', true, '\x62aa49b7947a92616e0e24709c7da7880aac7da3d06398ba048b547f6cbc7741810a48f528e425a49a83a3183eb74e28', 16387078);



INSERT INTO public.actor_logins VALUES (0, 'ghost');
INSERT INTO public.actor_logins VALUES (13, 'cy');
INSERT INTO public.actor_logins VALUES (16, 'dependabot[bot]');
INSERT INTO public.actor_logins VALUES (11, 'ana');
INSERT INTO public.actor_logins VALUES (12, 'bo');
INSERT INTO public.actor_logins VALUES (15, 'previews');
INSERT INTO public.actor_logins VALUES (-7746058789218895943, 'anonymous.44ca3710');



INSERT INTO public.actors VALUES (0, '', NULL, 'ghost', false, '1970-01-01 00:00:00+00', NULL);
INSERT INTO public.actors VALUES (16, 'github.com', 16, 'dependabot[bot]', true, '2025-05-05 14:00:00+00', 'dependencies');
INSERT INTO public.actors VALUES (15, 'github.com', 15, 'previews', false, '2025-05-05 15:00:00+00', 'ci');
INSERT INTO public.actors VALUES (12, 'github.com', 12, 'bo', false, '2025-05-07 10:00:00+00', NULL);
INSERT INTO public.actors VALUES (13, 'github.com', 13, 'cy', false, '2025-05-07 10:00:00+00', NULL);
INSERT INTO public.actors VALUES (11, 'github.com', 11, 'ana', false, '2025-05-07 10:00:00+00', NULL);
INSERT INTO public.actors VALUES (-7746058789218895943, 'github.com', NULL, 'anonymous.44ca3710', false, '1970-01-01 00:00:00+00', NULL);



INSERT INTO public.api_tokens VALUES ('f139bc6c4798', 'f139bc6c4798b95b377f8c1b467ff25d5105cb7d701ff317122ecefefcb6652e', 'grafana', '{2}', '2026-12-25 19:00:15.291923+00', NULL, NULL, NULL);



INSERT INTO public.comment_facts VALUES (1, 1, 11, 15, '2025-05-05 09:00:36+00', false, true, '\xe8f8c3810d000f00000000000000010001');



INSERT INTO public.events VALUES (1, 1, '2025-05-05 09:00:00+00', 0, 0, 11, NULL, NULL, 12, NULL, 0, 'review_requested', NULL, NULL, NULL);
INSERT INTO public.events VALUES (1, 1, '2025-05-05 09:00:36+00', 0, 1, 15, 102, NULL, NULL, NULL, 0, 'commented', NULL, NULL, NULL);
INSERT INTO public.events VALUES (1, 1, '2025-05-05 10:00:00+00', 0, 2, 11, NULL, NULL, NULL, NULL, 0, 'milestoned', NULL, NULL, 'Spring');
INSERT INTO public.events VALUES (1, 1, '2025-05-05 10:00:00+00', 0, 3, 11, NULL, NULL, NULL, NULL, 1, 'labeled', NULL, NULL, 'bug');
INSERT INTO public.events VALUES (1, 1, '2025-05-05 11:00:00+00', 0, 4, 12, 105, NULL, NULL, NULL, 0, 'reviewed', 'changes_requested', NULL, NULL);
INSERT INTO public.events VALUES (1, 1, '2025-05-05 12:00:00+00', 0, 5, NULL, NULL, NULL, NULL, NULL, 0, 'committed', NULL, NULL, 'aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa');
INSERT INTO public.events VALUES (1, 1, '2025-05-05 14:00:00+00', 0, 6, 12, 106, NULL, NULL, NULL, 0, 'reviewed', 'approved', NULL, NULL);
INSERT INTO public.events VALUES (1, 1, '2025-05-05 15:00:00+00', 0, 7, 12, NULL, NULL, NULL, NULL, 0, 'merged', NULL, NULL, NULL);
INSERT INTO public.events VALUES (1, 1, '2025-05-05 15:00:00+00', 0, 8, 12, NULL, NULL, NULL, NULL, 1, 'closed', NULL, NULL, NULL);
INSERT INTO public.events VALUES (1, 3, '2025-05-07 09:00:00+00', 0, 0, 12, NULL, NULL, 13, NULL, 0, 'review_requested', NULL, NULL, NULL);
INSERT INTO public.events VALUES (1, 3, '2025-05-07 10:00:00+00', 0, 1, 11, NULL, NULL, NULL, NULL, 0, 'milestoned', NULL, NULL, 'Spring');
INSERT INTO public.events VALUES (1, 4, '2025-05-05 11:00:00+00', 0, 0, 11, NULL, NULL, NULL, NULL, 0, 'milestoned', NULL, NULL, 'Spring');
INSERT INTO public.events VALUES (1, 4, '2025-05-06 15:00:00+00', 0, 1, 12, NULL, NULL, NULL, NULL, 0, 'closed', NULL, NULL, NULL);
INSERT INTO public.events VALUES (2, 2, '2025-05-05 16:00:00+00', 0, 0, 11, 900, 901, NULL, NULL, 0, 'line_commented', NULL, NULL, NULL);
INSERT INTO public.events VALUES (2, 2, '2025-05-06 05:00:00+00', 0, 1, 12, NULL, NULL, NULL, NULL, 0, 'closed', NULL, NULL, NULL);
INSERT INTO public.events VALUES (1, 2, '2025-05-06 11:00:00+00', 0, 0, -7746058789218895943, NULL, NULL, NULL, NULL, 0, 'ready_for_review', NULL, NULL, NULL);
INSERT INTO public.events VALUES (1, 2, '2025-05-06 11:00:00+00', 0, 1, -7746058789218895943, NULL, NULL, NULL, NULL, 1, 'review_requested', NULL, NULL, 'core');
INSERT INTO public.events VALUES (1, 2, '2025-05-06 14:00:00+00', 0, 2, 13, 111, NULL, NULL, NULL, 0, 'commented', NULL, 'pattern_approval', NULL);
INSERT INTO public.events VALUES (1, 2, '2025-05-06 19:00:00+00', 0, 3, 12, NULL, NULL, NULL, NULL, 0, 'merged', NULL, NULL, NULL);
INSERT INTO public.events VALUES (1, 2, '2025-05-06 19:00:00+00', 0, 4, 12, NULL, NULL, NULL, NULL, 1, 'closed', NULL, NULL, NULL);
INSERT INTO public.events VALUES (2, 1, '2025-05-05 13:00:00+00', 0, 0, -7746058789218895943, 118, NULL, NULL, NULL, 0, 'reviewed', 'approved', NULL, NULL);
INSERT INTO public.events VALUES (2, 1, '2025-05-05 14:00:00+00', 0, 1, 12, NULL, NULL, NULL, NULL, 0, 'merged', NULL, NULL, NULL);
INSERT INTO public.events VALUES (2, 1, '2025-05-05 14:00:00+00', 0, 2, 12, NULL, NULL, NULL, NULL, 1, 'closed', NULL, NULL, NULL);



INSERT INTO public.forgotten VALUES (-5869498441502267914, -7746058789218895943);
INSERT INTO public.forgotten VALUES (-4826759901495986611, -7746058789218895943);



INSERT INTO public.frozen_links VALUES ('921ec9e0ca35a1c2f163d842', '2026-12-25 19:00:15.57879+00', 'time-to-merge', '?from=2025-05-01&to=2025-05-31', '{1,2}', '{"name": "time-to-merge", "note": "2 merged pull requests; 1 by bots left out", "rows": [{"x": 0.1, "hue": null, "key": "2025-05-01", "link": null, "label": "1 to 4 May 2025", "values": [null, null, null, 0.0], "caption": null, "cell_links": [], "approximate": false}, {"x": 0.3, "hue": null, "key": "2025-05-05", "link": null, "label": "5 to 11 May 2025", "values": [25200.0, 27000.0, 28080.0, 2.0], "caption": null, "cell_links": [], "approximate": false}, {"x": 0.5, "hue": null, "key": "2025-05-12", "link": null, "label": "12 to 18 May 2025", "values": [null, null, null, 0.0], "caption": null, "cell_links": [], "approximate": false}, {"x": 0.7, "hue": null, "key": "2025-05-19", "link": null, "label": "19 to 25 May 2025", "values": [null, null, null, 0.0], "caption": null, "cell_links": [], "approximate": false}, {"x": 0.9, "hue": null, "key": "2025-05-26", "link": null, "label": "26 to 31 May 2025", "values": [null, null, null, 0.0], "caption": null, "cell_links": [], "approximate": false}], "clock": "calendar", "scope": "2 repositories · May 2025", "shape": "lines", "ticks": [{"x": 0.1, "text": "1 May"}, {"x": 0.3, "text": "5 May"}, {"x": 0.5, "text": "12 May"}, {"x": 0.7, "text": "19 May"}, {"x": 0.9, "text": "26 May"}], "title": "Median time to merge is 7 h", "filter": {"by": "week", "to": "2025-05-31", "tz": "UTC", "base": [], "bots": "exclude", "from": "2025-05-01", "repo": [], "team": [], "as_of": null, "clock": "calendar", "label": [], "range": null, "author": [], "reviewer": [], "milestone": [], "window_is_default": false}, "source": "GitHub data, up to 7 May 2025, 10:00 UTC", "columns": [{"hue": "blue", "name": "Median", "unit": "seconds"}, {"hue": "sky", "name": "p75", "unit": "seconds"}, {"hue": "grey", "name": "p90", "unit": "seconds"}, {"hue": null, "name": "Merged", "unit": "count"}], "heading": "Period", "markers": [], "subtitle": "Opening to merge, less time as a draft or closed; by week of merge, log scale", "generated": false, "definition": "time-to-merge"}', '<svg xmlns="http://www.w3.org/2000/svg" width="640" height="416" viewBox="0 0 640 416" font-family="''Noto Sans'', ''Segoe UI'', Helvetica, Arial, sans-serif" font-size="12" role="img"><title>Median time to merge is 7 h</title><rect width="100%" height="100%" fill="#fff"/><text x="24" y="44.6" font-size="19" font-weight="bold" fill="#1a2230">Median time to merge is 7 h</text><text x="24" y="64.8" font-size="13" font-weight="normal" fill="#586274">Opening to merge, less time as a draft or closed; by week of merge, log scale</text><text x="24" y="83.0" font-size="13" font-weight="normal" fill="#586274">2 repositories · May 2025</text><svg x="74" y="107.0" width="464" height="220" overflow="visible"><line x1="0%" y1="220.0" x2="100%" y2="220.0" class="rule" stroke="#e2e6ec"/><text x="0%" y="224.0" transform="translate(-7)" text-anchor="end" class="faint" fill="#586274">3 h</text> <line x1="0%" y1="0.0" x2="100%" y2="0.0" class="rule" stroke="#e2e6ec"/><text x="0%" y="4.0" transform="translate(-7)" text-anchor="end" class="faint" fill="#586274">8 h</text> <text x="10%" y="238.0" transform="translate(0)" text-anchor="middle" class="faint" fill="#586274">1 May</text> <text x="30%" y="238.0" transform="translate(0)" text-anchor="middle" class="faint minor" fill="#586274">5 May</text> <text x="50%" y="238.0" transform="translate(0)" text-anchor="middle" class="faint" fill="#586274">12 May</text> <text x="70%" y="238.0" transform="translate(0)" text-anchor="middle" class="faint minor" fill="#586274">19 May</text> <text x="90%" y="238.0" transform="translate(0)" text-anchor="middle" class="faint" fill="#586274">26 May</text> <g class="stroke grey" stroke="#8c96a6" stroke-width="1.4" stroke-linecap="round"></g><circle cx="30%" cy="5.7" r="2.25" class="grey" fill="#8c96a6" fill-opacity="1"/><g class="stroke sky" stroke="#56b4e9" stroke-width="1.4" stroke-linecap="round"></g><circle cx="30%" cy="14.5" r="2.25" class="sky" fill="#56b4e9" fill-opacity="1"/><g class="stroke blue" stroke="#0b69c7" stroke-width="2.25" stroke-linecap="round"></g><circle cx="30%" cy="30.0" r="3" class="blue" fill="#0b69c7" fill-opacity="1"/><g transform="translate(9)"><circle cx="100%" cy="5.7" r="3" class="grey" fill="#8c96a6" fill-opacity="1"/><text x="100%" y="9.7" transform="translate(6)" text-anchor="start" class="faint" fill="#586274">p90</text> </g><g transform="translate(9)"><circle cx="100%" cy="19.7" r="3" class="sky" fill="#56b4e9" fill-opacity="1"/><text x="100%" y="23.7" transform="translate(6)" text-anchor="start" class="faint" fill="#586274">p75</text> </g><g transform="translate(9)"><circle cx="100%" cy="33.7" r="3" class="blue" fill="#0b69c7" fill-opacity="1"/><text x="100%" y="37.7" transform="translate(6)" text-anchor="start" class="strong" fill="#1a2230">Median</text> </g></svg><text x="24" y="376.4" font-size="11" font-weight="normal" fill="#586274">2 merged pull requests; 1 by bots left out</text><text x="24" y="391.8" font-size="11" font-weight="normal" fill="#586274">GitHub data, up to 7 May 2025, 10:00 UTC · Turnaround</text></svg>', '﻿Period,Median (seconds),p75 (seconds),p90 (seconds),Merged
2025-05-01,,,,0
2025-05-05,25200,27000,28080,2
2025-05-12,,,,0
2025-05-19,,,,0
2025-05-26,,,,0
');



INSERT INTO public.items VALUES (1, 1, 'pull', '{"base": {"at": "2025-05-05T15:00:00Z", "value": "main"}, "size": {"at": "2025-05-05T15:00:00Z", "value": {"additions": 10, "deletions": 1}}, "draft": null, "title": {"at": "2025-05-05T15:00:00Z", "value": "Cache the \"résumé\" parser"}, "author": 11, "closed": {"at": "2025-05-05T15:00:00Z", "value": {"latest": "2025-05-05T15:00:00Z", "earliest": "2025-05-05T15:00:00Z"}}, "labels": {"at": "2025-05-05T15:00:00Z", "value": ["bug"]}, "merged": {"latest": "2025-05-05T15:00:00Z", "earliest": "2025-05-05T15:00:00Z"}, "opened": {"latest": "2025-05-05T09:00:00Z", "earliest": "2025-05-05T09:00:00Z"}, "merged_by": null, "milestone": {"at": "2025-05-05T15:00:00Z", "value": 1}}', '{"states": "2025-05-05T15:00:00Z", "reviews": "2025-05-05T15:00:00Z", "comments": "2025-05-05T15:00:00Z", "requests": "2025-05-05T15:00:00Z"}', 1137686459466127996, '2025-05-05 09:00:00+00', '2025-05-05 15:00:00+00');
INSERT INTO public.items VALUES (1, 3, 'pull', '{"base": {"at": "2025-05-07T10:00:00Z", "value": "main"}, "size": {"at": "2025-05-07T10:00:00Z", "value": {"additions": 30, "deletions": 3}}, "draft": null, "title": {"at": "2025-05-07T10:00:00Z", "value": "Split the router"}, "author": 12, "closed": {"at": "2025-05-07T10:00:00Z", "value": null}, "labels": null, "merged": null, "opened": {"latest": "2025-05-07T09:00:00Z", "earliest": "2025-05-07T09:00:00Z"}, "merged_by": null, "milestone": {"at": "2025-05-07T10:00:00Z", "value": 1}}', '{"states": "2025-05-07T10:00:00Z", "reviews": "2025-05-07T10:00:00Z", "comments": "2025-05-07T10:00:00Z", "requests": "2025-05-07T10:00:00Z"}', 1137686459466127996, '2025-05-07 09:00:00+00', '2025-05-07 10:00:00+00');
INSERT INTO public.items VALUES (1, 4, 'issue', '{"base": null, "size": null, "draft": null, "title": {"at": "2025-05-06T15:00:00Z", "value": "Document the limits"}, "author": 13, "closed": {"at": "2025-05-06T15:00:00Z", "value": {"latest": "2025-05-06T15:00:00Z", "earliest": "2025-05-06T15:00:00Z"}}, "labels": null, "merged": null, "opened": {"latest": "2025-05-05T09:00:00Z", "earliest": "2025-05-05T09:00:00Z"}, "merged_by": null, "milestone": {"at": "2025-05-06T15:00:00Z", "value": 1}}', '{"states": "2025-05-06T15:00:00Z", "reviews": "2025-05-06T15:00:00Z", "comments": "2025-05-06T15:00:00Z", "requests": "2025-05-06T15:00:00Z"}', NULL, '2025-05-05 09:00:00+00', '2025-05-06 15:00:00+00');
INSERT INTO public.items VALUES (2, 2, 'pull', '{"base": {"at": "2025-05-06T05:00:00Z", "value": "main"}, "size": {"at": "2025-05-06T05:00:00Z", "value": {"additions": 20, "deletions": 2}}, "draft": null, "title": {"at": "2025-05-06T05:00:00Z", "value": "Try a new font"}, "author": 13, "closed": {"at": "2025-05-06T05:00:00Z", "value": {"latest": "2025-05-06T05:00:00Z", "earliest": "2025-05-06T05:00:00Z"}}, "labels": null, "merged": null, "opened": {"latest": "2025-05-05T11:00:00Z", "earliest": "2025-05-05T11:00:00Z"}, "merged_by": null, "milestone": {"at": "2025-05-06T05:00:00Z", "value": null}}', '{"states": "2025-05-06T05:00:00Z", "reviews": "2025-05-06T05:00:00Z", "comments": "2025-05-06T05:00:00Z", "requests": "2025-05-06T05:00:00Z"}', 1137686459466127996, '2025-05-05 11:00:00+00', '2025-05-06 05:00:00+00');
INSERT INTO public.items VALUES (1, 2, 'pull', '{"base": {"at": "2025-05-06T19:00:00Z", "value": "main"}, "size": {"at": "2025-05-06T19:00:00Z", "value": {"additions": 20, "deletions": 2}}, "draft": null, "title": {"at": "2025-05-06T19:00:00Z", "value": "Retry uploads"}, "author": -7746058789218895943, "closed": {"at": "2025-05-06T19:00:00Z", "value": {"latest": "2025-05-06T19:00:00Z", "earliest": "2025-05-06T19:00:00Z"}}, "labels": null, "merged": {"latest": "2025-05-06T19:00:00Z", "earliest": "2025-05-06T19:00:00Z"}, "opened": {"latest": "2025-05-06T09:00:00Z", "earliest": "2025-05-06T09:00:00Z"}, "merged_by": null, "milestone": {"at": "2025-05-06T19:00:00Z", "value": null}}', '{"states": "2025-05-06T19:00:00Z", "reviews": "2025-05-06T19:00:00Z", "comments": "2025-05-06T19:00:00Z", "requests": "2025-05-06T19:00:00Z"}', 1137686459466127996, '2025-05-06 09:00:00+00', '2025-05-06 19:00:00+00');
INSERT INTO public.items VALUES (2, 1, 'pull', '{"base": {"at": "2025-05-05T14:00:00Z", "value": "main"}, "size": {"at": "2025-05-05T14:00:00Z", "value": {"additions": 10, "deletions": 1}}, "draft": null, "title": {"at": "2025-05-05T14:00:00Z", "value": "Bump the bundler"}, "author": 16, "closed": {"at": "2025-05-05T14:00:00Z", "value": {"latest": "2025-05-05T14:00:00Z", "earliest": "2025-05-05T14:00:00Z"}}, "labels": null, "merged": {"latest": "2025-05-05T14:00:00Z", "earliest": "2025-05-05T14:00:00Z"}, "opened": {"latest": "2025-05-05T10:00:00Z", "earliest": "2025-05-05T10:00:00Z"}, "merged_by": null, "milestone": {"at": "2025-05-05T14:00:00Z", "value": null}}', '{"states": "2025-05-05T14:00:00Z", "reviews": "2025-05-05T14:00:00Z", "comments": "2025-05-05T14:00:00Z", "requests": "2025-05-05T14:00:00Z"}', 1137686459466127996, '2025-05-05 10:00:00+00', '2025-05-05 14:00:00+00');



INSERT INTO public.milestone_counts VALUES (1, 1, 'Spring', 1, 2, 2, 1);



INSERT INTO public.milestone_facts VALUES (1, 1, 11, '2025-05-05 10:00:00+00', NULL, 1, true, false, true, 'Spring', '{bug}', '{"2025-05-05 15:00:00+00"}');
INSERT INTO public.milestone_facts VALUES (1, 3, 12, '2025-05-07 10:00:00+00', NULL, 1, true, false, false, 'Spring', '{}', '{}');
INSERT INTO public.milestone_facts VALUES (1, 4, 13, '2025-05-05 11:00:00+00', NULL, 1, false, false, true, 'Spring', '{}', '{"2025-05-06 15:00:00+00"}');



INSERT INTO public.milestones VALUES (1, 1, '2025-05-07 10:00:00+00', '{"title": "Spring", "due_on": "2025-06-30T07:00:00Z", "number": 1, "closed_at": null, "is_closed": false, "created_at": "2025-05-04T09:00:00Z", "open_items": null, "updated_at": "2025-05-04T09:00:00Z", "closed_items": null}', '{Spring}');



INSERT INTO public.packs VALUES (1, '2025-04-12 00:00:00+00', '\xa0f8c3810d0b00000000000000000101c0d102c0d102a084d9810d0c00000000000000000000a0bece810db9b7505392788094000101c0b204c0d102', '\xe0c9c6810d020b0000000000000000010101010001000116010401046d61696e03627567c0d102000001c07001c07001c070a03880e101a03801c070c0d102000001c07001c07001c070a03880e101a03801c070e0f0d2810d04b9b75053927880940001010101000100012c010201046d61696e00c0b204c0700001e0a80101e0a80101e0a801a09902e0a8010000c0d102c0700001e0a80101e0a80101e0a801a038e0a8010000', '\x', '\xe0e8c4810d000c00000000000000000b0000000000000000020116c091c6810d01e0a8010c00000000000000000b0000000000000000020116c0d7d0810d000d0000000000000000b9b75053927880940004012c', '\xe8f8c3810d000f00000000000000010001', '\xa0f8c3810d00000c000000000000000001c070c07000a084d9810d00000d00000000000000000000e0aecf810d000104636f72650001e0a801e0a80100');
INSERT INTO public.packs VALUES (2, '2025-04-12 00:00:00+00', '\xe0e8c4810d0d00000000000000000201c0f40780e101c0b0c4810d100000000000000001010180e10180e101', '\xc091c6810d02100000000000000001010101010001000116010201046d61696e0080e101000001e0a80101e0a80101e0a801a038e0a801000080e101000001e0a80101e0a80101e0a801a038e0a8010000', '\xc091c6810d02100000000000000001010101010001000116010201046d61696e0080e101000001e0a80101e0a80101e0a801a038e0a801000080e101000001e0a80101e0a80101e0a801a038e0a8010000', '\x8082c7810d000b00000000000000000d000000000000000004012ca0d9c5810d00b9b750539278809400100000000000000001020116', '\x', '\x');



INSERT INTO public.pull_facts VALUES (1, 1, 11, '2025-05-05 09:00:00+00', '2025-05-05 15:00:00+00', NULL, 0, 11, 2, 21600, 21600, 0, 0, 0, 0, 7200, 7200, 3600, 3600, 7200, 7200, 7200, 7200, 14400, 14400, 3600, 3600, false, true, true, false, true, true, 'merged', NULL, NULL, 'main', '{bug}', '{7200}', '{7200}', '\xa0f8c3810d0b00000000000000000101c0d102c0d102', '\xe0c9c6810d020b0000000000000000010101010001000116010401046d61696e03627567c0d102000001c07001c07001c070a03880e101a03801c070c0d102000001c07001c07001c070a03880e101a03801c070');
INSERT INTO public.pull_facts VALUES (1, 3, 12, '2025-05-07 09:00:00+00', NULL, '2025-05-07 09:00:00+00', 0, 33, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, false, false, false, false, true, true, 'open', 'awaiting_review', 'reviewers', 'main', '{}', NULL, NULL, '\xa084d9810d0c00000000000000000000', NULL);
INSERT INTO public.pull_facts VALUES (2, 2, 13, '2025-05-05 11:00:00+00', '2025-05-06 05:00:00+00', NULL, 0, 22, 1, 64800, 14400, 0, 0, 0, 0, 18000, 14400, 0, 0, 18000, 14400, 18000, 14400, 18000, 14400, 46800, 0, false, true, true, false, true, true, 'closed', NULL, NULL, 'main', '{}', '{}', '{}', '\xe0e8c4810d0d00000000000000000201c0f40780e101', NULL);
INSERT INTO public.pull_facts VALUES (1, 2, -7746058789218895943, '2025-05-06 09:00:00+00', '2025-05-06 19:00:00+00', NULL, 0, 22, 1, 36000, 21600, 7200, 7200, 0, 0, 10800, 10800, 18000, 3600, 10800, 10800, 10800, 10800, 10800, 10800, 0, 0, false, true, true, false, true, true, 'merged', NULL, NULL, 'main', '{}', '{}', '{}', '\xa0bece810db9b7505392788094000101c0b204c0d102', '\xe0f0d2810d04b9b75053927880940001010101000100012c010201046d61696e00c0b204c0700001e0a80101e0a80101e0a801a09902e0a8010000c0d102c0700001e0a80101e0a80101e0a801a038e0a8010000');
INSERT INTO public.pull_facts VALUES (2, 1, 16, '2025-05-05 10:00:00+00', '2025-05-05 14:00:00+00', NULL, 0, 11, 1, 14400, 14400, 0, 0, 0, 0, 10800, 10800, 3600, 3600, 10800, 10800, 10800, 10800, 10800, 10800, 0, 0, true, true, true, false, true, true, 'merged', NULL, NULL, 'main', '{}', '{}', '{}', '\xc0b0c4810d100000000000000001010180e10180e101', '\xc091c6810d02100000000000000001010101010001000116010201046d61696e0080e101000001e0a80101e0a80101e0a801a038e0a801000080e101000001e0a80101e0a80101e0a801a038e0a8010000');



INSERT INTO public.repo_names VALUES (1, 'acme/api');
INSERT INTO public.repo_names VALUES (2, 'acme/web');



INSERT INTO public.repos VALUES (1, 'github.com', 1, 'acme/api', '2025-05-07 10:00:00+00', false);
INSERT INTO public.repos VALUES (2, 'github.com', 2, 'acme/web', '2025-05-06 05:00:00+00', false);



INSERT INTO public.request_facts VALUES (1, 1, 11, 12, '2025-05-05 09:00:00+00', 7200, false, 'answered', NULL, '\xa0f8c3810d00000c000000000000000001c070c07000');
INSERT INTO public.request_facts VALUES (1, 3, 12, 13, '2025-05-07 09:00:00+00', NULL, false, 'pending', NULL, '\xa084d9810d00000d00000000000000000000');
INSERT INTO public.request_facts VALUES (1, 2, -7746058789218895943, NULL, '2025-05-06 11:00:00+00', 10800, false, 'answered', 'core', '\xe0aecf810d000104636f72650001e0a801e0a80100');



INSERT INTO public.review_facts VALUES (1, 1, 11, 12, '2025-05-05 11:00:00+00', NULL, false, false, '\xe0e8c4810d000c00000000000000000b0000000000000000020116');
INSERT INTO public.review_facts VALUES (1, 1, 11, 12, '2025-05-05 14:00:00+00', '2025-05-05 11:00:00+00', false, false, '\xc091c6810d01e0a8010c00000000000000000b0000000000000000020116');
INSERT INTO public.review_facts VALUES (2, 2, 13, 11, '2025-05-05 16:00:00+00', NULL, false, false, '\x8082c7810d000b00000000000000000d000000000000000004012c');
INSERT INTO public.review_facts VALUES (1, 2, -7746058789218895943, 13, '2025-05-06 14:00:00+00', NULL, false, false, '\xc0d7d0810d000d0000000000000000b9b75053927880940004012c');
INSERT INTO public.review_facts VALUES (2, 1, 16, -7746058789218895943, '2025-05-05 13:00:00+00', NULL, true, false, '\xa0d9c5810d00b9b750539278809400100000000000000001020116');









INSERT INTO public.state VALUES (true, 1798225214361774, '{"bots": {"previews": "ci"}, "teams": {"core": ["bo", "cy"]}, "targets": {"review_wait": "4 business hours", "overloaded_at": 5, "time_to_merge": "2 days", "first_response": "1 business day"}, "not_bots": [], "merge_bots": [{"label": "landed", "closed_by": null, "title_prefix": null}], "repositories": [], "working_hours": {"end": "17:00", "days": ["Mon", "Tue", "Wed", "Thu", "Fri"], "start": "09:00", "holidays": ["2025-05-29"], "timezone": "Europe/Berlin"}, "approval_patterns": ["^ACK\\b"]}', -5178549465135783110);









INSERT INTO public.teams VALUES ('', 'core', '1970-01-01 00:00:00+00', '{bo,cy}');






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



ALTER TABLE ONLY public.events
    ADD CONSTRAINT events_pkey PRIMARY KEY (repo_id, number, "position");



ALTER TABLE ONLY public.forgotten
    ADD CONSTRAINT forgotten_pkey PRIMARY KEY (digest);



ALTER TABLE ONLY public.frozen_links
    ADD CONSTRAINT frozen_links_pkey PRIMARY KEY (id);



ALTER TABLE ONLY public.items
    ADD CONSTRAINT items_pkey PRIMARY KEY (repo_id, number);



ALTER TABLE ONLY public.milestones
    ADD CONSTRAINT milestones_pkey PRIMARY KEY (repo_id, number);



ALTER TABLE ONLY public.packs
    ADD CONSTRAINT packs_pkey PRIMARY KEY (repo_id, starts_at);



ALTER TABLE ONLY public.pull_facts
    ADD CONSTRAINT pull_facts_pkey PRIMARY KEY (repo_id, number);



ALTER TABLE ONLY public.repo_names
    ADD CONSTRAINT repo_names_pkey PRIMARY KEY (name, repo_id);



ALTER TABLE ONLY public.repos
    ADD CONSTRAINT repos_host_github_id_key UNIQUE (host, github_id);



ALTER TABLE ONLY public.repos
    ADD CONSTRAINT repos_pkey PRIMARY KEY (id);



ALTER TABLE ONLY public.sessions
    ADD CONSTRAINT sessions_pkey PRIMARY KEY (digest);



ALTER TABLE ONLY public.share_links
    ADD CONSTRAINT share_links_digest_key UNIQUE (digest);



ALTER TABLE ONLY public.share_links
    ADD CONSTRAINT share_links_pkey PRIMARY KEY (id);



ALTER TABLE ONLY public.state
    ADD CONSTRAINT state_pkey PRIMARY KEY (only_row);



ALTER TABLE ONLY public.sync_jobs
    ADD CONSTRAINT sync_jobs_host_source_key UNIQUE (host, source);



ALTER TABLE ONLY public.sync_jobs
    ADD CONSTRAINT sync_jobs_pkey PRIMARY KEY (id);



ALTER TABLE ONLY public.sync_sources
    ADD CONSTRAINT sync_sources_pkey PRIMARY KEY (host, source);



ALTER TABLE ONLY public.teams
    ADD CONSTRAINT teams_pkey PRIMARY KEY (slug, origin);



ALTER TABLE ONLY public.webhook_deliveries
    ADD CONSTRAINT webhook_deliveries_pkey PRIMARY KEY (id);



CREATE INDEX actor_logins_actor_id_idx ON public.actor_logins USING btree (actor_id);



CREATE INDEX comment_facts_at_idx ON public.comment_facts USING btree (at);



CREATE INDEX comment_facts_repo_id_at_idx ON public.comment_facts USING btree (repo_id, at);



CREATE INDEX comment_facts_repo_id_number_idx ON public.comment_facts USING btree (repo_id, number);



CREATE INDEX items_changed_at_idx ON public.items USING btree (changed_at);



CREATE INDEX items_patterns_idx ON public.items USING btree (patterns) WHERE (kind = 'pull'::text);



CREATE INDEX milestone_counts_repo_id_idx ON public.milestone_counts USING btree (repo_id);



CREATE INDEX milestone_facts_repo_id_milestone_idx ON public.milestone_facts USING btree (repo_id, milestone);



CREATE INDEX milestone_facts_repo_id_number_idx ON public.milestone_facts USING btree (repo_id, number);



CREATE INDEX packs_repo_id_idx ON public.packs USING btree (repo_id) WHERE (openings IS NULL);



CREATE INDEX packs_starts_at_idx ON public.packs USING btree (starts_at);



CREATE INDEX pull_facts_ended_at_idx ON public.pull_facts USING btree (ended_at);



CREATE INDEX pull_facts_ended_at_idx1 ON public.pull_facts USING btree (ended_at) WHERE (NOT requests_known);



CREATE INDEX pull_facts_opened_at_idx ON public.pull_facts USING btree (opened_at);



CREATE INDEX pull_facts_repo_id_ended_at_idx ON public.pull_facts USING btree (repo_id, ended_at);



CREATE INDEX pull_facts_repo_id_opened_at_idx ON public.pull_facts USING btree (repo_id, opened_at);



CREATE INDEX request_facts_at_idx ON public.request_facts USING btree (at);



CREATE INDEX request_facts_repo_id_at_idx ON public.request_facts USING btree (repo_id, at);



CREATE INDEX request_facts_repo_id_idx ON public.request_facts USING btree (repo_id) WHERE (outcome = 'pending'::text);



CREATE INDEX request_facts_repo_id_number_idx ON public.request_facts USING btree (repo_id, number);



CREATE INDEX review_facts_at_idx ON public.review_facts USING btree (at);



CREATE INDEX review_facts_repo_id_at_idx ON public.review_facts USING btree (repo_id, at);



CREATE INDEX review_facts_repo_id_number_idx ON public.review_facts USING btree (repo_id, number);



ALTER TABLE ONLY public.actor_logins
    ADD CONSTRAINT actor_logins_actor_id_fkey FOREIGN KEY (actor_id) REFERENCES public.actors(id) ON DELETE CASCADE;



ALTER TABLE ONLY public.forgotten
    ADD CONSTRAINT forgotten_alias_id_fkey FOREIGN KEY (alias_id) REFERENCES public.actors(id);



ALTER TABLE ONLY public.repo_names
    ADD CONSTRAINT repo_names_repo_id_fkey FOREIGN KEY (repo_id) REFERENCES public.repos(id) ON DELETE CASCADE;



ALTER TABLE ONLY public.sync_jobs
    ADD CONSTRAINT sync_jobs_repo_id_fkey FOREIGN KEY (repo_id) REFERENCES public.repos(id) ON DELETE CASCADE;





-- +goose Up

-- Half of each page is left free so that recording a result, which changes no
-- indexed value when the call succeeds, is a heap-only update.
CREATE TABLE calls (
    id           uuid PRIMARY KEY,  -- version 7, so in order of arrival
    identity     uuid,              -- hash of caller and retry key; NULL if a retry may run
    fingerprint  uuid NOT NULL,     -- hash of tool, input and context
    owner        uuid,              -- the replica that claimed it; with id, the attempt token
    parent       uuid,
    created_at   timestamptz NOT NULL,
    finished_at  timestamptz,
    expires_at   timestamptz,       -- of the approval
    decided_at   timestamptz,
    tool_use_key bigint NOT NULL,   -- hash of tool_use_id, which can be too long to index
    duration_us  bigint,
    version      integer NOT NULL,  -- 0 for an unknown tool
    repeatable   boolean NOT NULL,
    approved     boolean,
    tool         text COLLATE "C" NOT NULL,
    caller       text COLLATE "C" NOT NULL,
    conversation text COLLATE "C",
    outcome      text COLLATE "C" NOT NULL,
    decided_by   text,
    decision_note bytea,
    tool_use_id  bytea NOT NULL,
    input        bytea,             -- NULL once purged
    details      bytea,
    result       bytea,
    job          bytea,             -- what a queued call needs in order to run
    after        uuid[],            -- the calls that it waits for
    -- The outcome, except on the common path from running to success.
    notable      text COLLATE "C" GENERATED ALWAYS AS (
        CASE WHEN outcome = 'success' OR (outcome = 'running' AND job IS NULL) THEN NULL ELSE outcome END
    ) STORED,
    CONSTRAINT calls_finished_when_final
        CHECK ((finished_at IS NULL) = (outcome IN ('running', 'queued', 'pending_approval')))
) WITH (fillfactor = 50);

-- Postgres's default compression would take longer than all the rest of a large call.
-- +goose StatementBegin
DO $$ BEGIN
    ALTER TABLE calls ALTER input SET COMPRESSION lz4, ALTER details SET COMPRESSION lz4,
        ALTER result SET COMPRESSION lz4, ALTER job SET COMPRESSION lz4;
EXCEPTION WHEN feature_not_supported THEN NULL;
END $$;
-- +goose StatementEnd

CREATE UNIQUE INDEX calls_by_identity ON calls (identity) WHERE identity IS NOT NULL;
-- Each of the others has a WHERE, even one that always holds. Otherwise a plan that is made while the table
-- is tiny, and then kept, can look for an id by reading all of that index.
-- Callers can share a tool-use id or a conversation's name. With caller in the index, an agent's listing skips the others' cheaply.
CREATE INDEX calls_by_tool_use ON calls (tool_use_key, id, caller) WHERE tool_use_key IS NOT NULL;
CREATE INDEX calls_by_tool ON calls (tool, id) WHERE tool IS NOT NULL;
CREATE INDEX calls_by_caller ON calls (caller, id) WHERE caller IS NOT NULL;
-- An agent's filters all come with its name, and a busy caller may never have used a busy tool.
CREATE INDEX calls_by_caller_and_tool ON calls (caller, tool, id) WHERE caller IS NOT NULL AND tool IS NOT NULL;
CREATE INDEX calls_by_conversation ON calls (conversation, id, caller) WHERE conversation IS NOT NULL;
CREATE INDEX calls_by_parent ON calls (parent, id) WHERE parent IS NOT NULL;
CREATE INDEX calls_by_notable ON calls (notable, id) WHERE notable IS NOT NULL;
CREATE INDEX calls_by_caller_and_notable ON calls (caller, notable, id) WHERE notable IS NOT NULL;
CREATE INDEX calls_by_tool_and_notable ON calls (tool, notable, id) WHERE notable IS NOT NULL;

-- Calls without an identity whose caller hung up. An identical call joins one while it is unfinished.
CREATE TABLE abandoned_calls (
    join_key uuid NOT NULL,
    call_id  uuid NOT NULL,
    PRIMARY KEY (join_key, call_id)
);

-- One lease covers all of a replica's calls. None that it is running has an id below
-- oldest_call, unless it came from the queue, so running calls need no index of their own.
CREATE TABLE replicas (
    id          uuid PRIMARY KEY,
    lease_until timestamptz NOT NULL,
    oldest_call uuid NOT NULL
);

-- Just after Postgres starts, nobody has had the chance to renew a lease.
CREATE VIEW live_replicas AS
SELECT id FROM replicas
WHERE lease_until > CASE WHEN pg_postmaster_start_time() > now() - interval '5 seconds'
                         THEN '-infinity' ELSE now() END;

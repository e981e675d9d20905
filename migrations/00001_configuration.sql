-- +goose Up

-- One row. Writers queue on it, so revisions commit in order.
CREATE TABLE configuration (
    single   boolean PRIMARY KEY DEFAULT true CHECK (single),
    revision bigint NOT NULL
);
INSERT INTO configuration (revision) VALUES (0);

-- Tools, sources, toolsets, hooks, keys and secrets as they stand.
CREATE TABLE resources (
    kind     text COLLATE "C" NOT NULL,
    name     text COLLATE "C" NOT NULL,
    version  integer NOT NULL,
    origin   text NOT NULL,
    -- NULL once deleted. The row stays so that other replicas learn of it and versions never repeat.
    body     bytea,
    revision bigint NOT NULL,
    PRIMARY KEY (kind, name)
);
CREATE INDEX resources_by_revision ON resources (revision);

-- The audit trail, and for tools the body of each version.
CREATE TABLE changes (
    id      bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    at      timestamptz NOT NULL DEFAULT now(),
    actor   text NOT NULL,
    kind    text COLLATE "C" NOT NULL,
    name    text COLLATE "C" NOT NULL,
    version integer NOT NULL,
    deleted boolean NOT NULL,
    body    bytea,
    UNIQUE (kind, name, version)
);

-- +goose Up

-- Writers queue on a workspace's row, which keeps edits whole and the quota exact.
CREATE TABLE workspaces (
    id           bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    caller       text COLLATE "C" NOT NULL,
    conversation text COLLATE "C" NOT NULL,
    used_at      timestamptz NOT NULL,
    todos        bytea,
    UNIQUE (caller, conversation)
);
CREATE INDEX workspaces_by_use ON workspaces (used_at);

CREATE TABLE workspace_files (
    workspace  bigint NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    path       text COLLATE "C" NOT NULL,
    type       text NOT NULL,
    updated_at timestamptz NOT NULL,
    data       bytea NOT NULL,
    PRIMARY KEY (workspace, path)
);
-- Every edit rewrites the value, and compressing it would take longer than writing it.
ALTER TABLE workspace_files ALTER COLUMN data SET STORAGE EXTERNAL;

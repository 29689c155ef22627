-- One text serves SQLite and PostgreSQL. Times are Unix seconds.
-- +goose Up
CREATE TABLE repos (
    id              BIGINT PRIMARY KEY,
    installation_id BIGINT NOT NULL,
    owner           TEXT NOT NULL,
    name            TEXT NOT NULL,
    first_seen      BIGINT NOT NULL,
    named_at        BIGINT NOT NULL
);

CREATE TABLE deliveries (
    id          TEXT PRIMARY KEY,
    received_at BIGINT NOT NULL
);
CREATE INDEX deliveries_by_age ON deliveries (received_at);

CREATE TABLE pulls (
    repo_id    BIGINT NOT NULL,
    number     BIGINT NOT NULL,
    -- Counts the requests to look at the pull request.
    wanted     BIGINT NOT NULL,
    -- Counts the saves, so that a worker that was taken for dead cannot save.
    version    BIGINT NOT NULL DEFAULT 0,
    delivery   TEXT NOT NULL DEFAULT '',
    head       TEXT NOT NULL DEFAULT '',
    is_open    BOOLEAN NOT NULL DEFAULT TRUE,
    snapshot   TEXT NOT NULL DEFAULT '',
    memory     TEXT NOT NULL DEFAULT '{}',
    failures   BIGINT NOT NULL DEFAULT 0,
    last_error TEXT NOT NULL DEFAULT '',
    -- In milliseconds: when the oldest request that is still unserved came, or 0.
    waiting_since BIGINT NOT NULL DEFAULT 0,
    updated_at BIGINT NOT NULL,
    PRIMARY KEY (repo_id, number)
);
CREATE INDEX pulls_by_head ON pulls (repo_id, head);
CREATE INDEX pulls_waiting ON pulls (repo_id) WHERE waiting_since <> 0;

CREATE TABLE acts (
    repo_id BIGINT NOT NULL,
    number  BIGINT NOT NULL,
    seq     BIGINT NOT NULL,
    act     TEXT NOT NULL,
    PRIMARY KEY (repo_id, number, seq)
);

CREATE TABLE reviews (
    repo_id    BIGINT NOT NULL,
    number     BIGINT NOT NULL,
    review_key TEXT NOT NULL,
    report     TEXT NOT NULL,
    picture    TEXT NOT NULL,
    PRIMARY KEY (repo_id, number)
);

CREATE TABLE sweeps (
    repo_id BIGINT NOT NULL,
    number  BIGINT NOT NULL,
    seq     BIGINT NOT NULL,
    token   TEXT NOT NULL,
    run_id  BIGINT NOT NULL,
    live    BOOLEAN NOT NULL,
    -- Whether it has jobs that tell how long a runner takes.
    timed   BOOLEAN NOT NULL,
    created_at BIGINT NOT NULL,
    sweep   TEXT NOT NULL,
    PRIMARY KEY (repo_id, number, seq)
);
CREATE INDEX sweeps_by_run ON sweeps (run_id);
CREATE INDEX sweeps_by_token ON sweeps (token);
CREATE INDEX sweeps_by_age ON sweeps (created_at);

CREATE TABLE records (
    repo_id BIGINT NOT NULL,
    number  BIGINT NOT NULL,
    seq     BIGINT NOT NULL,
    at      BIGINT NOT NULL,
    action  TEXT NOT NULL,
    actor   TEXT NOT NULL,
    reason  TEXT NOT NULL,
    commit_sha TEXT NOT NULL,
    sweep   TEXT NOT NULL,
    PRIMARY KEY (repo_id, number, seq)
);

CREATE TABLE replicas (
    id      TEXT PRIMARY KEY,
    seen_at BIGINT NOT NULL
);

-- Single values that all replicas share.
CREATE TABLE kept (
    name  TEXT PRIMARY KEY,
    value TEXT NOT NULL
);

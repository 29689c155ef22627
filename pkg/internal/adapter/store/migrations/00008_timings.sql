-- +goose Up

-- How long the job behind each good measurement took.
CREATE TABLE timings (
    repo_id  BIGINT NOT NULL,
    config   TEXT NOT NULL,
    slot     TEXT NOT NULL,
    ended_at BIGINT NOT NULL,
    -- How many points the job measured.
    points   BIGINT NOT NULL,
    seconds  BIGINT NOT NULL,
    PRIMARY KEY (repo_id, config, slot, ended_at)
);

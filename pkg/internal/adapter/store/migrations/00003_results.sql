-- +goose Up

-- The rows that were read from each run's artifacts.
CREATE TABLE run_results (
    repo_id  BIGINT NOT NULL,
    run_id   BIGINT NOT NULL,
    -- Buildkite numbers each pipeline's builds from 1.
    pipeline TEXT NOT NULL,
    attempt  BIGINT NOT NULL,
    -- The pull request's count of rechecks when they were read.
    rechecks BIGINT NOT NULL,
    read_at  BIGINT NOT NULL,
    results  TEXT NOT NULL,
    PRIMARY KEY (repo_id, run_id)
);

-- The verdict on the results of each pull request's head.
CREATE TABLE result_reports (
    repo_id     BIGINT NOT NULL,
    number      BIGINT NOT NULL,
    results_key TEXT NOT NULL,
    report      TEXT NOT NULL,
    PRIMARY KEY (repo_id, number)
);

-- The last merged sweep of each curve. These are never pruned.
CREATE TABLE baselines (
    repo_id   BIGINT NOT NULL,
    config    TEXT NOT NULL,
    scenario  TEXT NOT NULL,
    isl       BIGINT NOT NULL,
    osl       BIGINT NOT NULL,
    merged_at BIGINT NOT NULL,
    baseline  TEXT NOT NULL,
    PRIMARY KEY (repo_id, config, scenario, isl, osl)
);

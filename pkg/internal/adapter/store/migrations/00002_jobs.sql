-- A replica of the release before may still be running, so this only adds.
-- +goose Up

-- The value of wanted at the last delivery that may stop a run.
ALTER TABLE pulls ADD COLUMN urgent BIGINT NOT NULL DEFAULT 0;
-- The value of wanted that the last reconcile saw, after which its next was put off.
ALTER TABLE pulls ADD COLUMN put_off BIGINT NOT NULL DEFAULT 0;

-- The last list of each run's jobs.
CREATE TABLE job_lists (
    repo_id   BIGINT NOT NULL,
    run_id    BIGINT NOT NULL,
    listed_at BIGINT NOT NULL,
    attempt   BIGINT NOT NULL,
    jobs      TEXT NOT NULL,
    PRIMARY KEY (repo_id, run_id)
);

-- The jobs whose ends were delivered.
CREATE TABLE ended_jobs (
    repo_id  BIGINT NOT NULL,
    run_id   BIGINT NOT NULL,
    job_id   BIGINT NOT NULL,
    heard_at BIGINT NOT NULL,
    job      TEXT NOT NULL,
    PRIMARY KEY (repo_id, run_id, job_id)
);

CREATE TABLE postmortems (
    repo_id    BIGINT NOT NULL,
    run_id     BIGINT NOT NULL,
    job_id     BIGINT NOT NULL,
    made_at    BIGINT NOT NULL,
    postmortem TEXT NOT NULL,
    PRIMARY KEY (repo_id, run_id, job_id)
);

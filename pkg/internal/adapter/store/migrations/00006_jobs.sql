-- +goose Up

-- The jobs of every attempt of the sweeps' runs.
CREATE TABLE jobs (
    repo_id    BIGINT NOT NULL,
    run_id     BIGINT NOT NULL,
    job_id     BIGINT NOT NULL,
    -- A ci.Job, as it was last reported. It is '' if only the analysis is known.
    job        TEXT NOT NULL,
    done       BOOLEAN NOT NULL,
    -- When a webhook reported that the job had ended, or 0.
    end_delivered_at BIGINT NOT NULL,
    -- A ci.FailureAnalysis, or ''.
    analysis   TEXT NOT NULL DEFAULT '',
    updated_at BIGINT NOT NULL,
    PRIMARY KEY (repo_id, run_id, job_id)
);
CREATE INDEX jobs_by_age ON jobs (updated_at);

INSERT INTO jobs (repo_id, run_id, job_id, job, done, end_delivered_at, updated_at)
SELECT repo_id, run_id, job_id, job, TRUE, heard_at, heard_at FROM ended_jobs;

-- SQLite needs a WHERE between SELECT and ON CONFLICT.
INSERT INTO jobs (repo_id, run_id, job_id, job, done, end_delivered_at, analysis, updated_at)
SELECT repo_id, run_id, job_id, '', FALSE, 0, postmortem, made_at FROM postmortems WHERE TRUE
ON CONFLICT (repo_id, run_id, job_id) DO UPDATE SET analysis = excluded.analysis;

DROP TABLE job_lists;
DROP TABLE ended_jobs;
DROP TABLE postmortems;

-- Format 4 stored sync and merge commands in a form that format 1 would refuse.
UPDATE acts SET act = replace(act, '"verb":"unknown","later_verb":', '"verb":');

-- A row with another version is an order that format 1 dropped during an upgrade.
DELETE FROM merge_orders WHERE (repo_id, number, version) NOT IN (SELECT repo_id, number, version FROM pulls);
ALTER TABLE merge_orders DROP COLUMN version;

-- +goose Up

-- A reading is now also made while a run goes on, and is repeated for more reasons than a recheck.
ALTER TABLE run_results ADD COLUMN revision TEXT NOT NULL DEFAULT '';
ALTER TABLE run_results ADD COLUMN is_partial BOOLEAN NOT NULL DEFAULT FALSE;
UPDATE run_results SET revision = CAST(rechecks AS TEXT);
ALTER TABLE run_results DROP COLUMN rechecks;

-- Results are now read by default. A run that ended without them keeps the verdict of its jobs.
UPDATE sweeps SET sweep = '{"job_status_only":true,' || substr(sweep, 2) WHERE NOT live AND sweep NOT LIKE '%"results":%';
UPDATE sweeps SET sweep = replace(sweep, '"replaced":true', '"discarded":["*"]');

-- Every open pull request is judged anew when the server catches up.
UPDATE pulls SET snapshot = '' WHERE is_open;

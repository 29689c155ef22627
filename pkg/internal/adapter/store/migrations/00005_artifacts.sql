-- +goose Up

-- What each artifact holds, stored as it is read, so that none is downloaded twice.
CREATE TABLE artifacts (
    repo_id     BIGINT NOT NULL,
    run_id      BIGINT NOT NULL,
    pipeline    TEXT NOT NULL,
    artifact_id BIGINT NOT NULL,
    read_at     BIGINT NOT NULL,
    content     TEXT NOT NULL,
    PRIMARY KEY (repo_id, run_id, pipeline, artifact_id)
);

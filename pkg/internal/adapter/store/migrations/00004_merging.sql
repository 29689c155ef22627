-- +goose Up

-- What other pull requests and deliveries must know of each one's order to merge.
CREATE TABLE merge_orders (
    repo_id      BIGINT NOT NULL,
    number       BIGINT NOT NULL,
    -- That of the pull request's row. An older release drops an order without touching this table.
    version      BIGINT NOT NULL,
    branch       TEXT NOT NULL,
    asked_at     BIGINT NOT NULL,
    in_line      BOOLEAN NOT NULL,
    -- Set while its runs are followed.
    merge_commit TEXT NOT NULL,
    PRIMARY KEY (repo_id, number)
);

-- The one pull request that may be synced for, and merged into, each branch.
CREATE TABLE merge_turns (
    repo_id BIGINT NOT NULL,
    branch  TEXT NOT NULL,
    number  BIGINT NOT NULL,
    PRIMARY KEY (repo_id, branch)
);

-- The last commit that sweepgate merged into each branch, by which a stale read of its tip is told.
CREATE TABLE merge_tips (
    repo_id      BIGINT NOT NULL,
    branch       TEXT NOT NULL,
    merge_commit TEXT NOT NULL,
    sent_at      BIGINT NOT NULL,
    PRIMARY KEY (repo_id, branch)
);

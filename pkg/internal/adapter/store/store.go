// Package store is the only code that holds SQL and the queue. One SQL text
// serves SQLite and PostgreSQL.
package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"regexp"
	"strings"

	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
)

// Store is a database with its queue. It is safe for concurrent use.
type Store struct {
	db         *sql.DB
	dialect    goose.Dialect
	driver     riverdriver.Driver[*sql.Tx]
	queue      *river.Client[*sql.Tx]
	worker     *worker
	background *backgroundWorker
	// stopping ends when Stop begins.
	stopping      context.Context //nolint:containedctx // it is a signal, not a call's
	beginStopping func()
	log           *slog.Logger
	release       func() error
	// lease is nil on SQLite, which has no other replica.
	lease *lease
	// batcher is nil on PostgreSQL, which groups commits by itself.
	batcher *batcher
}

var connectionString = regexp.MustCompile(`^postgres(ql)?:|(^|\s)(host|dbname|user|password)\s*=`)

// Open opens a postgres:// address or a SQLite file, and creates or migrates it.
func Open(ctx context.Context, location string, log *slog.Logger) (*Store, error) {
	s := &Store{log: log}
	var err error
	scheme, _, isURL := strings.Cut(location, "://")
	switch {
	case !isURL && connectionString.MatchString(location):
		err = errors.New("--database looks like a connection string, and would be taken for a file's name; write it as postgres://USER@HOST/DATABASE")
	case !isURL:
		err = s.openSQLite(location)
	case scheme == "postgres" || scheme == "postgresql":
		err = s.openPostgres(ctx, location)
	default:
		err = fmt.Errorf("--database starts with %s://; give a file's path, or postgres://USER@HOST/DATABASE", scheme)
	}
	if err != nil {
		return nil, err
	}
	err = s.withMigrationLock(ctx, func() error { return s.migrate(ctx) })
	if err == nil {
		err = s.openQueue()
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("open the database: %w", err), s.Close())
	}
	return s, nil
}

// Close closes the database. The workers must have stopped.
func (s *Store) Close() error { return errors.Join(s.db.Close(), s.release()) }

// Ping reports whether the database can be written. It leaves nothing behind.
func (s *Store) Ping(ctx context.Context) error {
	// A row of its own waits for no other replica. It is longer than a page, so a full file has no room for it.
	name, filler := "probe-"+rand.Text(), strings.Repeat(" ", 8<<10)
	return s.inTx(ctx, func(tx *sql.Tx) error {
		if _, err := tx.ExecContext(ctx, `INSERT INTO kept (name, value) VALUES ($1, $2)`, name, filler); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, `DELETE FROM kept WHERE name = $1`, name)
		return err
	})
}

func (s *Store) inTx(ctx context.Context, do func(*sql.Tx) error) error {
	tx, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it fails after a commit, and adds nothing to an error
	if err := do(tx); err != nil {
		return err
	}
	return tx.Commit()
}

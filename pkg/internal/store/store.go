// Package store is the only code that holds SQL and the queue.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	_ "modernc.org/sqlite" // the "sqlite" driver
)

// Store is a database with its queue. It is safe for concurrent use.
type Store struct {
	db      *sql.DB
	dialect goose.Dialect
	driver  riverdriver.Driver[*sql.Tx]
	queue   *river.Client[*sql.Tx]
	worker  *worker
	log     *slog.Logger
	release func() error
}

// Open opens the SQLite file at location, and creates or migrates it.
func Open(ctx context.Context, location string, log *slog.Logger) (*Store, error) {
	s := &Store{log: log}
	if err := s.openSQLite(location); err != nil {
		return nil, err
	}
	err := s.migrate(ctx)
	if err == nil {
		err = s.openQueue()
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("open the database: %w", err), s.Close())
	}
	return s, nil
}

func (s *Store) openSQLite(file string) error {
	file, err := filepath.Abs(file)
	if err != nil {
		return err
	}
	created, err := os.OpenFile(file, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return fmt.Errorf("open the database: %w; give --database a file in a folder that can be written", err)
	}
	if err := created.Close(); err != nil {
		return err
	}
	if file, err = filepath.EvalSymlinks(file); err != nil {
		return err
	}
	// Being alone is what lets a start take back the jobs that a crash left running.
	lock := flock.New(file + ".lock")
	if locked, err := lock.TryLock(); err != nil {
		return fmt.Errorf("lock the database: %w", err)
	} else if !locked {
		return fmt.Errorf("another sweepgate is using %s; stop it, or use PostgreSQL to run several", file)
	}
	address := url.URL{Scheme: "file", Path: file, RawQuery: "_pragma=busy_timeout(5000)&_pragma=synchronous(FULL)&_txlock=immediate"}
	if s.db, err = sql.Open("sqlite", address.String()); err != nil {
		return errors.Join(err, lock.Unlock())
	}
	s.db.SetMaxOpenConns(1) // writers would only wait for each other
	s.dialect, s.driver, s.release = goose.DialectSQLite3, riversqlite.New(s.db), lock.Unlock
	return nil
}

// Close closes the database. The workers must have stopped.
func (s *Store) Close() error { return errors.Join(s.db.Close(), s.release()) }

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

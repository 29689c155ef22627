// Package store holds the SQL for sweepgate's own tables. The same statements run on SQLite and PostgreSQL.
package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"regexp"
	"strings"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/pressly/goose/v3"

	"github.com/sweepgate/sweepgate/pkg/internal/adapter/queue"
)

// Store is a database with its queue. It is safe for concurrent use.
type Store struct {
	Queue *queue.Queue

	db      *sql.DB
	dialect goose.Dialect
	log     *slog.Logger
	release func() error
	// listener is nil on SQLite.
	listener *pgxpool.Pool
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
		err = errors.New("--database looks like a connection string, but would be used as a file name; write it as postgres://USER@HOST/DATABASE")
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
	if err := s.withMigrationLock(ctx, s.migrate); err != nil {
		return nil, errors.Join(fmt.Errorf("open the database: %w", err), s.Close())
	}
	return s, nil
}

// Close closes the database. The workers must have stopped.
func (s *Store) Close() error { return errors.Join(s.db.Close(), s.release()) }

// Ping reports whether the database can be written. It leaves nothing behind.
func (s *Store) Ping(ctx context.Context) error {
	// Each probe has its own row, so it waits for no other replica. The row is longer than a page, so it fails on a full SQLite file.
	name, filler := "probe-"+rand.Text(), strings.Repeat(" ", 8<<10)
	return s.inTx(ctx, func(tx *session) {
		tx.exec(`INSERT INTO kept (name, value) VALUES ($1, $2)`, name, filler)
		tx.exec(`DELETE FROM kept WHERE name = $1`, name)
	})
}

//go:embed migrations/*.sql
var migrationFiles embed.FS

func (s *Store) migrate(ctx context.Context) error {
	files, err := fs.Sub(migrationFiles, "migrations")
	if err != nil {
		return err
	}
	own, err := goose.NewProvider(s.dialect, s.db, files, goose.WithDisableGlobalRegistry(true))
	if err != nil {
		return err
	}
	current, known, err := own.GetVersions(ctx)
	if err != nil {
		return err
	}
	if current > known {
		return fmt.Errorf("its format is version %d, and this sweepgate knows only up to %d; run a newer sweepgate", current, known)
	}
	if s.dialect == goose.DialectSQLite3 {
		if _, err := s.db.ExecContext(ctx, "PRAGMA journal_mode = WAL"); err != nil {
			return err
		}
	}
	if s.Queue, err = queue.Open(ctx, s.db, s.listener, s.log); err != nil {
		return err
	}
	_, err = own.Up(ctx)
	return err
}

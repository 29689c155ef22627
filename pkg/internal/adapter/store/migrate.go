package store

import (
	"context"
	"embed"
	"fmt"
	"io/fs"

	"github.com/pressly/goose/v3"

	"github.com/sweepgate/sweepgate/pkg/internal/adapter/queue"
)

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

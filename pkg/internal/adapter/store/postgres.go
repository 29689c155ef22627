package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
)

// One more connection listens for new jobs.
const postgresConnections = 12

func (s *Store) openPostgres(ctx context.Context, address string) error {
	config, err := pgxpool.ParseConfig(address)
	if err != nil {
		// The library's message may include part of the password.
		return errors.New("--database is not a valid PostgreSQL address; " +
			"write postgres://USER:PASSWORD@HOST/DATABASE, with special characters percent-encoded, and check its options")
	}
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = 10 * time.Second
	}
	config.MaxConns = 1
	listener, err := pgxpool.NewWithConfig(context.WithoutCancel(ctx), config)
	if err != nil {
		return err
	}
	s.db = stdlib.OpenDB(*config.ConnConfig)
	s.db.SetMaxOpenConns(postgresConnections)
	s.db.SetMaxIdleConns(postgresConnections)
	s.dialect, s.listener = goose.DialectPostgres, listener
	s.release = func() error {
		listener.Close()
		return nil
	}
	if err := s.db.PingContext(ctx); err != nil {
		return errors.Join(fmt.Errorf("open the database: %w; check that PostgreSQL runs, and the address in --database", err), s.Close())
	}
	return nil
}

// withMigrationLock keeps replicas that start together from migrating at once.
func (s *Store) withMigrationLock(ctx context.Context, do func(context.Context) error) error {
	if s.dialect != goose.DialectPostgres {
		return do(ctx)
	}
	return s.inTx(ctx, func(tx *session) {
		tx.exec(`SELECT pg_advisory_xact_lock(hashtext('sweepgate ' || coalesce(current_schema(), '')))`)
		tx.run(do)
	})
}

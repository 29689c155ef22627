package store

import (
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
	"github.com/pressly/goose/v3"
	"modernc.org/sqlite"
)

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
	// The lock proves that no other process has the file. Only then may a start release the jobs that a crash left running.
	lock := flock.New(file + ".lock")
	locked, err := lock.TryLock()
	if err != nil {
		return fmt.Errorf("lock the database: %w", err)
	}
	if !locked {
		return fmt.Errorf("another sweepgate is using %s; stop it, or use PostgreSQL to run several", file)
	}
	address := url.URL{Scheme: "file", Path: file, RawQuery: "_pragma=busy_timeout(5000)&_pragma=synchronous(FULL)&_txlock=immediate"}
	connector, err := sqlite.NewConnector(address.String())
	if err != nil {
		return errors.Join(err, lock.Unlock())
	}
	s.db = sql.OpenDB(statementCache{connector})
	s.db.SetMaxOpenConns(1) // writers would only wait for each other
	s.dialect, s.release, s.batcher = goose.DialectSQLite3, lock.Unlock, &batcher{}
	return nil
}

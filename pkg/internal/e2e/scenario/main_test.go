package scenario

import (
	"context"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"sync"
	"testing"

	"github.com/sweepgate/sweepgate/pkg/internal/adapter/store"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/storetest"
)

func TestMain(m *testing.M) {
	// A scenario mostly waits for its server's polls, so one for each core would leave the cores idle.
	if err := flag.Set("test.parallel", fmt.Sprint(4*runtime.GOMAXPROCS(0))); err != nil {
		panic(err)
	}
	debug.SetGCPercent(400)
	// Databases and repositories in memory spare each commit its wait for the disk.
	if dir, err := os.MkdirTemp("/dev/shm", "sweepgate-test-"); err == nil {
		defer os.RemoveAll(dir) //nolint:errcheck // a leftover fails no test
		if err := os.Setenv("TMPDIR", dir); err != nil {
			panic(err)
		}
	}
	defer func() { closeBrowser() }()
	m.Run()
}

var migrated struct {
	once    sync.Once
	content []byte
	err     error
}

// migratedSQLite returns a copy of a database that is migrated once for all tests.
func migratedSQLite(t testing.TB) string {
	t.Helper()
	migrated.once.Do(func() { migrated.content, migrated.err = migrate(storetest.SQLite(t)) })
	if migrated.err != nil {
		t.Fatal(migrated.err)
	}
	file := filepath.Join(t.TempDir(), "sweepgate.db")
	if err := os.WriteFile(file, migrated.content, 0o600); err != nil {
		t.Fatal(err)
	}
	return file
}

func migrate(file string) ([]byte, error) {
	s, err := store.Open(context.Background(), file, slog.Default())
	if err != nil {
		return nil, err
	}
	if err := s.Close(); err != nil {
		return nil, err
	}
	return os.ReadFile(file)
}

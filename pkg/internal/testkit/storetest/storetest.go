// Package storetest gives tests a database of their own.
package storetest

import (
	"context"
	"crypto/rand"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
)

// SQLite returns the path of a new file.
func SQLite(t testing.TB) string { return filepath.Join(t.TempDir(), "sweepgate.db") }

// Postgres returns the address of a new, empty schema, or skips the test.
func Postgres(t testing.TB) string {
	t.Helper()
	server := os.Getenv("SWEEPGATE_TEST_POSTGRES")
	if server == "" {
		t.Skip("skipping the tests on PostgreSQL; set SWEEPGATE_TEST_POSTGRES to a postgres:// address to run them")
	}
	address, err := url.Parse(server)
	if err != nil {
		t.Fatal(err)
	}
	schema := "test_" + strings.ToLower(rand.Text())
	Exec(t, server, "CREATE SCHEMA "+schema)
	t.Cleanup(func() { Exec(t, server, "DROP SCHEMA "+schema+" CASCADE") })
	query := address.Query()
	query.Set("search_path", schema)
	query.Set("application_name", schema)
	address.RawQuery = query.Encode()
	return address.String()
}

// Exec runs a statement on PostgreSQL.
func Exec(t testing.TB, address, statement string) {
	t.Helper()
	ctx := context.WithoutCancel(t.Context())
	conn, err := pgx.Connect(ctx, address)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(ctx) //nolint:errcheck // the statement has had its answer
	if _, err := conn.Exec(ctx, statement); err != nil {
		t.Fatal(err)
	}
}

// OnBoth runs a test once on each kind of database.
func OnBoth(t *testing.T, test func(t *testing.T, database string)) {
	t.Run("sqlite", func(t *testing.T) { test(t, SQLite(t)) })
	t.Run("postgres", func(t *testing.T) { test(t, Postgres(t)) })
}

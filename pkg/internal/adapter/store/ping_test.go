package store

import (
	"testing"

	"github.com/sweepgate/sweepgate/pkg/internal/testkit/storetest"
)

func TestPingFailsWhileTheDatabaseCannotBeWritten(t *testing.T) {
	for name, c := range map[string]struct {
		database     func(testing.TB) string
		fault, cured string
	}{
		"SQLite read-only":     {storetest.SQLite, `PRAGMA query_only = ON`, `PRAGMA query_only = OFF`},
		"SQLite full":          {storetest.SQLite, `VACUUM; PRAGMA max_page_count = 1`, `PRAGMA max_page_count = 100000`},
		"PostgreSQL read-only": {storetest.Postgres, `SET default_transaction_read_only = on`, `SET default_transaction_read_only = off`},
	} {
		t.Run(name, func(t *testing.T) {
			s := open(t, c.database(t))
			s.db.SetMaxOpenConns(1) // the settings hold for one connection
			must(t, s.Ping(t.Context()))
			_, err := s.db.ExecContext(t.Context(), c.fault)
			must(t, err)
			if s.Ping(t.Context()) == nil {
				t.Error("the ping passed")
			}
			_, err = s.db.ExecContext(t.Context(), c.cured)
			must(t, err)
			must(t, s.Ping(t.Context()))
			db := s.session(t.Context())
			if left := collect(db, whole[string], `SELECT name FROM kept`); db.Err() != nil || len(left) > 0 {
				t.Errorf("the pings left %q, %v", left, db.Err())
			}
		})
	}
}

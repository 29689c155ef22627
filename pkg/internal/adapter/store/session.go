package store

import (
	"cmp"
	"context"
	"database/sql"
)

// session runs statements, on the database or in a transaction. After the first error it runs no more of them, and its reads find nothing.
// So a function need not check each statement: it returns Err at its end, as inTx does.
type session struct {
	ctx  context.Context //nolint:containedctx // a session lasts for one call
	conn interface {
		QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
		ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	}
	// sqlTx is nil outside a transaction.
	sqlTx *sql.Tx
	err   error
}

func (s *Store) session(ctx context.Context) *session { return &session{ctx: ctx, conn: s.db} }

// inTx commits what do has written, or returns the session's error and rolls back.
func (s *Store) inTx(ctx context.Context, do func(tx *session)) error {
	sqlTx, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer sqlTx.Rollback() //nolint:errcheck // it fails after a commit, and adds nothing to an error
	tx := &session{ctx: ctx, conn: sqlTx, sqlTx: sqlTx}
	do(tx)
	if tx.err != nil {
		return tx.err
	}
	return sqlTx.Commit()
}

// Err returns the first error.
func (db *session) Err() error { return db.err }

// check makes err the session's error, unless err is nil or the session has one.
func (db *session) check(err error) { db.err = cmp.Or(db.err, err) }

// run is for a step whose statements are not ours, such as the queue's.
func (db *session) run(step func(context.Context) error) {
	if db.err == nil {
		db.err = step(db.ctx)
	}
}

func (db *session) exec(query string, args ...any) {
	if db.err == nil {
		_, db.err = db.conn.ExecContext(db.ctx, query, args...)
	}
}

// scan reads the columns of a query's only row into fields, and reports whether there was a row.
func (db *session) scan(fields []any, query string, args ...any) bool {
	return len(collect(db, func(*struct{}) []any { return fields }, query, args...)) > 0
}

// hasRows runs a query that selects or returns 1, and reports whether it gave any row.
func (db *session) hasRows(query string, args ...any) bool {
	return db.scan([]any{new(int)}, query, args...)
}

// collect reads every row of a query. fields says where a row's columns go.
func collect[T any](db *session, fields func(*T) []any, query string, args ...any) (all []T) {
	if db.err != nil {
		return nil
	}
	rows, err := db.conn.QueryContext(db.ctx, query, args...)
	if err != nil {
		db.err = err
		return nil
	}
	defer rows.Close()
	for db.err == nil && rows.Next() {
		var item T
		db.check(rows.Scan(fields(&item)...))
		all = append(all, item)
	}
	db.check(rows.Err())
	if db.err != nil {
		return nil
	}
	return all
}

// collectMap is collect for rows that hold a key and a value.
func collectMap[K comparable, V any](db *session, fields func(*K, *V) []any, query string, args ...any) map[K]V {
	type row struct {
		key   K
		value V
	}
	all := map[K]V{}
	for _, r := range collect(db, func(r *row) []any { return fields(&r.key, &r.value) }, query, args...) {
		all[r.key] = r.value
	}
	return all
}

// first returns the first row of a query, or the zero value if there is none.
func first[T any](db *session, fields func(*T) []any, query string, args ...any) (row T) {
	if rows := collect(db, fields, query, args...); len(rows) > 0 {
		return rows[0]
	}
	return row
}

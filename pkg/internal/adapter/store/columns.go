package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"fmt"
	"strings"
	"time"
)

type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// collect reads every row of a query. fields says where a row's columns go.
func collect[T any](ctx context.Context, q querier, fields func(*T) []any, query string, args ...any) ([]T, error) {
	rows, err := q.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var all []T
	for rows.Next() {
		var item T
		if err := rows.Scan(fields(&item)...); err != nil {
			return nil, err
		}
		all = append(all, item)
	}
	return all, rows.Err()
}

// whole and fromJSON are the fields of a query that has one column.
func whole[T any](item *T) []any { return []any{item} }

func fromJSON[T any](item *T) []any { return []any{asJSON(item)} }

// hasRows runs a query that selects or returns 1, and reports whether it gave any row.
func hasRows(ctx context.Context, q querier, query string, args ...any) (bool, error) {
	one, err := first(ctx, q, whole[int], query, args...)
	return one == 1, err
}

// jsonColumn reads and writes a value as JSON text.
type jsonColumn[T any] struct{ value *T }

func asJSON[T any](value *T) jsonColumn[T] { return jsonColumn[T]{value} }

func (c jsonColumn[T]) Scan(source any) error {
	text, isText := source.(string)
	if !isText {
		return fmt.Errorf("a JSON column holds a %T", source)
	}
	return json.Unmarshal([]byte(text), c.value)
}

func (c jsonColumn[T]) Value() (driver.Value, error) {
	text, err := json.Marshal(c.value)
	return string(text), err
}

// plain replaces NUL and invalid UTF-8, which PostgreSQL refuses in a TEXT column.
func plain(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\ufffd"), "\x00", "\ufffd")
}

// unixColumn reads Unix seconds as a time. 0 leaves the time zero.
type unixColumn struct{ value *time.Time }

func (c unixColumn) Scan(source any) error {
	seconds, isNumber := source.(int64)
	if !isNumber {
		return fmt.Errorf("a time column holds a %T", source)
	}
	if seconds != 0 {
		*c.value = time.Unix(seconds, 0).UTC()
	}
	return nil
}

// first returns the first row of a query, or the zero value if there is none.
func first[T any](ctx context.Context, q querier, fields func(*T) []any, query string, args ...any) (row T, err error) {
	rows, err := collect(ctx, q, fields, query, args...)
	if len(rows) > 0 {
		row = rows[0]
	}
	return row, err
}

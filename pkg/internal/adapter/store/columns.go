package store

import (
	"database/sql/driver"
	"encoding/json"
	"fmt"
	"strings"
	"time"
)

// whole and fromJSON are the fields of a query that has one column.
func whole[T any](item *T) []any { return []any{item} }

func fromJSON[T any](item *T) []any { return []any{asJSON(item)} }

// idAndJSON is the fields of a map from ids to values.
func idAndJSON[T any](id *int64, value *T) []any { return []any{id, asJSON(value)} }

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

// timeColumn reads a Unix time, in seconds or milliseconds. 0 leaves the time zero.
type timeColumn struct {
	value *time.Time
	unit  time.Duration
}

func (c timeColumn) Scan(source any) error {
	count, isNumber := source.(int64)
	if !isNumber {
		return fmt.Errorf("a time column holds a %T", source)
	}
	if count != 0 {
		*c.value = time.UnixMilli(count * c.unit.Milliseconds()).UTC()
	}
	return nil
}

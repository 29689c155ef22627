package store

import (
	"context"
	"database/sql/driver"
	"errors"
)

// More than the store and River have between them.
const maxIdleStatements = 256

// statementCache opens SQLite connections that keep their prepared statements.
// Parsing a statement costs more than running it, and the driver has no cache.
type statementCache struct{ driver.Connector }

func (c statementCache) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return &cachingConn{conn.(preparingConn), map[string]*cachedStmt{}}, nil //nolint:errcheck // the driver documents its interfaces
}

// preparingConn has no ExecContext or QueryContext, so database/sql prepares and closes a statement for each call.
type preparingConn interface {
	driver.Conn
	driver.ConnBeginTx
	driver.ConnPrepareContext
	driver.SessionResetter
	driver.Validator
}

type cachingConn struct {
	preparingConn
	// idle holds, by their text, the statements that no call is using.
	idle map[string]*cachedStmt
}

func (c *cachingConn) PrepareContext(ctx context.Context, query string) (driver.Stmt, error) {
	if stmt := c.idle[query]; stmt != nil {
		delete(c.idle, query)
		return stmt, nil
	}
	stmt, err := c.preparingConn.PrepareContext(ctx, query)
	if err != nil {
		return nil, err
	}
	return &cachedStmt{stmt.(contextStmt), c, query}, nil //nolint:errcheck // every statement of the driver takes a context
}

func (c *cachingConn) Close() (err error) {
	for _, stmt := range c.idle {
		err = errors.Join(err, stmt.contextStmt.Close())
	}
	return errors.Join(err, c.preparingConn.Close())
}

type contextStmt interface {
	driver.Stmt
	driver.StmtExecContext
	driver.StmtQueryContext
}

type cachedStmt struct {
	contextStmt
	conn  *cachingConn
	query string
}

// Close keeps the statement for the next call, if there is room.
func (s *cachedStmt) Close() error {
	if s.conn.idle[s.query] != nil || len(s.conn.idle) >= maxIdleStatements {
		return s.contextStmt.Close()
	}
	s.conn.idle[s.query] = s
	return nil
}

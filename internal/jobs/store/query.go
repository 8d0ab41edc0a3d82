package store

import (
	"context"
	"database/sql"
	"errors"
	"strings"
	"time"

	"quire/internal/document"
)

// queryTimeout keeps a database that hangs from holding its callers, and their memory.
const queryTimeout = 15 * time.Second

// Querier runs SQL that both SQLite and Postgres accept, with parameters $1, $2
// and so on. A Store runs each statement by itself, and a Tx within its transaction.
type Querier interface {
	// Exec returns the number of rows that it changed.
	Exec(ctx context.Context, query string, args ...any) (int64, error)
	// Query calls each for every row. SQLite has one connection, which is held
	// meanwhile, so each must neither wait nor use the store.
	Query(ctx context.Context, each func(Row) error, query string, args ...any) error
}

// Row is one row of a result.
type Row interface{ Scan(dest ...any) error }

// Into is the argument of Query for a result of at most one row. With no row,
// dest is left as it was.
func Into(dest ...any) func(Row) error {
	return func(row Row) error { return row.Scan(dest...) }
}

// Strings runs a query whose result is one column of text.
func (s *Store) Strings(ctx context.Context, query string, args ...any) ([]string, error) {
	var column []string
	err := s.Query(ctx, func(row Row) error {
		column = append(column, "")
		return row.Scan(&column[len(column)-1])
	}, query, args...)
	return column, err
}

// Tx is a transaction.
type Tx struct {
	Querier
	// SQL is the transaction itself, for River.
	SQL *sql.Tx

	committed []func()
}

// OnCommit has do called once the transaction has been committed, if it is.
func (tx *Tx) OnCommit(do func()) { tx.committed = append(tx.committed, do) }

// Transact commits what do did, durably, unless it fails. do must use only tx.
func (s *Store) Transact(ctx context.Context, do func(tx *Tx) error) error {
	return s.attempt(ctx, func(ctx context.Context) error {
		tx, err := s.db.BeginTx(ctx, nil)
		if err != nil {
			return err
		}
		defer tx.Rollback() //nolint:errcheck // it only tidies up after an error that is returned
		own := &Tx{Querier: session{s, tx}, SQL: tx}
		if err = do(own); err == nil {
			err = tx.Commit()
		}
		for i := 0; i < len(own.committed) && err == nil; i++ {
			own.committed[i]()
		}
		return err
	})
}

// attempt bounds one use of the database and puts its failure into words.
func (s *Store) attempt(ctx context.Context, use func(context.Context) error) error {
	if err := s.usable(); err != nil {
		return err
	}
	bounded, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	err := use(bounded)
	if _, described := errors.AsType[*document.Error](err); err == nil || described {
		return err
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return s.backend.describe(err)
}

// session is the Querier of a pool or of a transaction.
type session struct {
	store *Store
	conn  interface {
		ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
		QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	}
}

func (s session) Exec(ctx context.Context, query string, args ...any) (changed int64, err error) {
	err = s.store.attempt(ctx, func(ctx context.Context) error {
		result, err := s.conn.ExecContext(ctx, s.store.backend.rebind(query), storable(args)...)
		if err != nil {
			return err
		}
		changed, err = result.RowsAffected()
		return err
	})
	return changed, err
}

func (s session) Query(ctx context.Context, each func(Row) error, query string, args ...any) error {
	return s.store.attempt(ctx, func(ctx context.Context) error {
		rows, err := s.conn.QueryContext(ctx, s.store.backend.rebind(query), storable(args)...)
		if err != nil {
			return err
		}
		defer rows.Close()
		for rows.Next() {
			if err := each(rows); err != nil {
				return err
			}
		}
		return rows.Err()
	})
}

// storable replaces what Postgres refuses in text, NUL and invalid UTF-8, so that
// an odd file name or id does not look like an outage.
func storable(args []any) []any {
	clean := make([]any, len(args))
	for i, arg := range args {
		if text, ok := arg.(string); ok {
			arg = strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", "\uFFFD"), "\uFFFD")
		}
		clean[i] = arg
	}
	return clean
}

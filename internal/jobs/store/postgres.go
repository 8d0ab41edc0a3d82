package store

import (
	"context"
	"database/sql"
	"errors"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
)

const (
	// maxConnections lets a dozen replicas fit in Postgres's default of 100.
	maxConnections = 8
	connectTimeout = 5 * time.Second
	// pgDiskFull is the SQLSTATE disk_full.
	pgDiskFull = "53100"
)

// postgres is a database that any number of replicas share.
type postgres struct{}

func (s *Store) usePostgres(url string) error {
	config, err := pgx.ParseConfig(url)
	if err != nil {
		// The driver's message quotes the URL, and hides its password only where it can find it.
		return errors.New("jobs.database_url is not a Postgres URL, such as postgres://user:password@host/database")
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = connectTimeout
	}
	// Behind a pooler in transaction mode, a named statement may be on another connection than its query.
	if !strings.Contains(url, "default_query_exec_mode") {
		config.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	}
	s.db = stdlib.OpenDB(*config)
	s.db.SetMaxOpenConns(maxConnections)
	s.db.SetMaxIdleConns(maxConnections)
	s.db.SetConnMaxIdleTime(time.Minute)
	s.backend, s.queue = postgres{}, riverdatabasesql.New(s.db)
	return nil
}

// lockSchema holds an advisory lock, which River's migrator does not take. The lock
// lives in a transaction of its own, so it ends with the process.
func (p postgres) lockSchema(ctx context.Context, db *sql.DB) (func(), error) {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return nil, err
	}
	release := func() { _ = tx.Rollback() } // a broken connection has let go too
	if err := p.serialise(ctx, tx, "migrations"); err != nil {
		release()
		return nil, err
	}
	return release, nil
}

func (postgres) serialise(ctx context.Context, tx *sql.Tx, name string) error {
	_, err := tx.ExecContext(ctx, "SELECT pg_advisory_xact_lock(hashtextextended($1, 0))", "quire "+name)
	return err
}

// scrub leaves it to autovacuum.
func (postgres) scrub(context.Context, *sql.DB) error { return nil }

func (postgres) rebind(query string) string { return query }

func (postgres) describe(err error) error {
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok && failure.Code == pgDiskFull {
		return diskFull(err, "jobs.database_url")
	}
	return unavailable(err, "the database at jobs.database_url cannot be used now; the server's log has the cause")
}

func (postgres) close() {}

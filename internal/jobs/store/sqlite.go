package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/mattn/go-sqlite3"
	"github.com/riverqueue/river/riverdriver/riversqlite"
)

const (
	databaseFile = "quire.db"
	lockFile     = "quire.lock"
	// lockWait lets a server that was just killed finish dying.
	lockWait = 2 * time.Second

	// The driver's default, synchronous=NORMAL, may lose commits with the power.
	// With auto_vacuum the file shrinks when jobs go, and secure_delete zeroes their text.
	sqliteSettings = "_journal_mode=WAL&_synchronous=FULL&_foreign_keys=on&_busy_timeout=5000" +
		"&_txlock=immediate&_auto_vacuum=full&_secure_delete=on"
)

// sqlite is a database in the data folder, which one process holds at a time.
type sqlite struct {
	dir  string
	lock *os.File
}

func (s *Store) useSQLite(dir string) {
	backend := &sqlite{dir: dir}
	s.db = sql.OpenDB(backend)
	// With one connection, as River's driver advises, no writer ever finds the file busy.
	s.db.SetMaxOpenConns(1)
	s.backend, s.queue = backend, riversqlite.New(s.db)
	s.spare.path = filepath.Join(dir, spareFile)
}

// Connect implements driver.Connector.
func (b *sqlite) Connect(context.Context) (driver.Conn, error) {
	path, err := filepath.Abs(filepath.Join(b.dir, databaseFile))
	if err != nil {
		return nil, err
	}
	// Left to itself, SQLite would make the file readable by all, and would settle
	// for reading one that it cannot write.
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err := file.Close(); err != nil {
		return nil, err
	}
	return b.Driver().Open((&url.URL{Scheme: "file", Path: path, RawQuery: sqliteSettings}).String())
}

// Driver implements driver.Connector.
func (*sqlite) Driver() driver.Driver { return &sqlite3.SQLiteDriver{} }

// lockSchema locks the folder, and keeps it until close.
func (b *sqlite) lockSchema(ctx context.Context, _ *sql.DB) (func(), error) {
	if b.lock != nil {
		return func() {}, nil
	}
	if err := os.MkdirAll(b.dir, 0o700); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(filepath.Join(b.dir, lockFile), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err := lockExclusive(ctx, file); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	b.lock = file
	return func() {}, nil
}

func lockExclusive(ctx context.Context, file *os.File) error {
	for deadline := time.Now().Add(lockWait); ; {
		err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if !errors.Is(err, syscall.EWOULDBLOCK) {
			return err
		}
		if time.Now().After(deadline) || !Sleep(ctx, lockWait/40) {
			return refusal("data.dir is in use by another Quire server: give each its own, " +
				"or share jobs through jobs.database_url and jobs.storage_url")
		}
	}
}

// serialise has nothing to do: every transaction takes the write lock as it begins.
func (*sqlite) serialise(context.Context, *sql.Tx, string) error { return nil }

// scrub empties the write-ahead log, which secure_delete does not reach.
func (*sqlite) scrub(ctx context.Context, db *sql.DB) error {
	_, err := db.ExecContext(ctx, "PRAGMA wal_checkpoint(TRUNCATE)")
	return err
}

// rebind is needed because SQLite takes $2 for a name, and numbers names as they appear.
func (*sqlite) rebind(query string) string { return strings.ReplaceAll(query, "$", "?") }

func (*sqlite) describe(err error) error {
	if failure, ok := errors.AsType[sqlite3.Error](err); ok {
		if failure.Code == sqlite3.ErrFull {
			return diskFull(err, "data.dir")
		}
		if failure.SystemErrno != 0 {
			err = errors.Join(err, failure.SystemErrno)
		}
	}
	return describeDisk(err, "data.dir")
}

func (b *sqlite) close() {
	if b.lock != nil {
		_ = b.lock.Close() // nothing was written
	}
}

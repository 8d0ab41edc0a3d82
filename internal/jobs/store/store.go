// Package store keeps what must outlive the process: rows in SQLite or Postgres,
// and blobs in a folder or an S3 bucket. On these it offers stored files and small
// named records; package jobs builds on them too.
//
// A store that cannot be reached is no reason not to start. Its calls fail with a
// *document.Error that says so, and work again once it is back.
package store

import (
	"context"
	"database/sql"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/riverqueue/river/riverdriver"
)

const (
	reconnectInterval = time.Second
	sweepInterval     = 30 * time.Second
)

// ErrRefused marks a reason not to start that waiting will not mend: data from a
// newer release, or a data folder that another process holds.
var ErrRefused = errors.New("the store cannot be used")

// Options says where a Store keeps things.
type Options struct {
	// DataDir holds the database and the blobs, unless a URL puts them elsewhere.
	DataDir string
	// DatabaseURL names a Postgres database.
	DatabaseURL string
	// StorageURL is file:///folder or s3://bucket.
	StorageURL string
	Logger     *slog.Logger
}

// backend is what differs between SQLite and Postgres.
type backend interface {
	// lockSchema makes this process the only one to migrate, until release is called.
	lockSchema(ctx context.Context, db *sql.DB) (release func(), err error)
	// serialise makes transactions that give the same name take turns.
	serialise(ctx context.Context, tx *sql.Tx, name string) error
	// scrub removes what the database's own files still hold of deleted rows.
	scrub(ctx context.Context, db *sql.DB) error
	// rebind adapts a query whose parameters are $1, $2 and so on.
	rebind(query string) string
	// describe turns the driver's error into one for callers.
	describe(err error) error
	close()
}

// Store is the database and the blobs. It is safe for concurrent use.
type Store struct {
	Querier
	db      *sql.DB
	backend backend
	queue   riverdriver.Driver[*sql.Tx]
	bucket  bucket
	shared  bool
	log     *slog.Logger

	spare spareRoom

	ready    chan struct{}
	notReady atomic.Pointer[error] // why the last try to prepare the database failed
	stop     context.CancelFunc
	running  sync.WaitGroup
}

// Open prepares the database and migrates it. It fails on a malformed URL or with
// ErrRefused; after any other trouble it keeps trying in the background.
func Open(ctx context.Context, opts Options) (*Store, error) {
	bucket, err := openBucket(opts)
	if err != nil {
		return nil, err
	}
	s := &Store{bucket: bucket, shared: opts.DatabaseURL != "", log: opts.Logger, ready: make(chan struct{})}
	if s.shared {
		err = s.usePostgres(opts.DatabaseURL)
	} else {
		s.useSQLite(opts.DataDir)
	}
	if err != nil {
		return nil, err
	}

	s.Querier = session{s, s.db}
	background, stop := context.WithCancel(context.WithoutCancel(ctx))
	s.stop = stop
	if err := s.prepare(ctx); errors.Is(err, ErrRefused) {
		return nil, errors.Join(err, s.Close())
	} else if err != nil {
		s.log.ErrorContext(ctx, "jobs, files and schemas are off until their database is back", "error", err)
	}
	s.running.Go(func() { s.maintain(background) })
	return s, nil
}

// Ready is closed once the database has been reached and migrated.
func (s *Store) Ready() <-chan struct{} { return s.ready }

// Shared reports whether other processes may be using the database.
func (s *Store) Shared() bool { return s.shared }

// Queue is River's view of the database.
func (s *Store) Queue() riverdriver.Driver[*sql.Tx] { return s.queue }

// Close stops the background work and lets go of the data folder.
func (s *Store) Close() error {
	s.stop()
	s.running.Wait()
	err := s.db.Close()
	s.bucket.close()
	s.backend.close()
	return err
}

func (s *Store) prepare(ctx context.Context) error {
	if err := s.migrate(ctx); err != nil {
		described := s.backend.describe(err)
		if errors.Is(err, ErrRefused) {
			described = unavailable(nil, "%v", err)
		}
		s.notReady.Store(&described)
		return err
	}
	close(s.ready)
	return nil
}

// usable is nil once the database is prepared, and until then says why it is not.
func (s *Store) usable() error {
	select {
	case <-s.ready:
		return nil
	default:
		return *s.notReady.Load()
	}
}

// maintain waits for the database, and then erases blobs as their time comes.
func (s *Store) maintain(ctx context.Context) {
	for s.usable() != nil {
		if !Sleep(ctx, reconnectInterval) {
			return
		}
		if s.prepare(ctx) == nil {
			s.log.InfoContext(ctx, "the database of jobs, files and schemas is back")
		}
	}
	for {
		s.Sweep(ctx)
		s.spare.fill()
		if !Sleep(ctx, sweepInterval) {
			return
		}
	}
}

// Sleep reports false if ctx ended first.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

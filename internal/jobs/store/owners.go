package store

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"quire/internal/resource/team"
)

// StoredBy is the size of what an owner's jobs and files keep.
func (s *Store) StoredBy(ctx context.Context, owner string) (int64, error) {
	return storedBy(ctx, s, owner)
}

func storedBy(ctx context.Context, db Querier, owner string) (size int64, err error) {
	err = db.Query(ctx, Into(&size),
		"SELECT CAST(coalesce(sum(size), 0) AS bigint) FROM quire_blobs WHERE owner = $1 AND erase_at > $2", owner, time.Now().UnixMilli())
	return size, err
}

// StoredBytes is StoredBy for every owner.
func (s *Store) StoredBytes(ctx context.Context) (map[string]int64, error) {
	sizes := map[string]int64{}
	err := s.Query(ctx, func(row Row) error {
		var owner string
		var size int64
		err := row.Scan(&owner, &size)
		sizes[owner] = size
		return err
	}, "SELECT owner, CAST(sum(size) AS bigint) FROM quire_blobs WHERE erase_at > $1 GROUP BY owner", time.Now().UnixMilli())
	return sizes, err
}

// Adopter gives teams what their tokens stored while they were in none.
type Adopter struct {
	Store *Store
	Teams func() *team.Directory
	// done is the directory that was last gone through.
	done atomic.Pointer[team.Directory]
}

// Await returns at once unless the teams have changed since Adopt last succeeded. It waits only a moment for a database that is away.
func (a *Adopter) Await(ctx context.Context) {
	const patience = 2 * time.Second
	if a.done.Load() != a.Teams() {
		ctx, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		teams := a.Teams()
		_ = a.Adopt(ctx) // what needs the store will fail by itself, and the next Adopt makes up for it
		a.done.Store(teams)
	}
}

// Adopt has to be called again from time to time, for what another replica has stored under a token before it heard of the move.
func (a *Adopter) Adopt(ctx context.Context) error {
	for _, t := range a.Teams().Named() {
		for _, digest := range slices.Concat(t.Tokens, t.Former) {
			if err := a.Store.move(ctx, string(digest), t.Owner); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Store) move(ctx context.Context, from, to string) error {
	var found bool
	err := s.Query(ctx, Into(&found), `SELECT EXISTS (SELECT 1 FROM quire_jobs WHERE owner = $1)
		OR EXISTS (SELECT 1 FROM quire_blobs WHERE owner = $1) OR EXISTS (SELECT 1 FROM quire_usage WHERE owner = $1)
		OR EXISTS (SELECT 1 FROM quire_records WHERE collection = $2)`, from, schemasOf(from))
	if err != nil || !found {
		return err
	}
	return s.Transact(ctx, func(tx *Tx) error {
		if err := s.Serialise(ctx, tx, "owner "+to); err != nil {
			return err
		}
		for _, statement := range []string{
			// Of two jobs with one key, that of the team goes on answering to it.
			`UPDATE quire_jobs SET idempotency_key = NULL WHERE owner = $1
				AND idempotency_key IN (SELECT idempotency_key FROM quire_jobs WHERE owner = $2)`,
			"UPDATE quire_jobs SET owner = $2 WHERE owner = $1",
			"UPDATE quire_files SET owner = $2 WHERE owner = $1",
			"UPDATE quire_blobs SET owner = $2 WHERE owner = $1",
			`INSERT INTO quire_usage SELECT CAST($2 AS text), day, engine, outcome, amount FROM quire_usage WHERE owner = $1
				ON CONFLICT (owner, day, engine, outcome) DO UPDATE SET amount = quire_usage.amount + excluded.amount`,
			"DELETE FROM quire_usage WHERE owner = $1 AND owner <> $2",
		} {
			if _, err := tx.Exec(ctx, statement, from, to); err != nil {
				return err
			}
		}
		return moveSchemas(ctx, tx, schemasOf(from), schemasOf(to))
	})
}

// Serialise makes the transactions that give the same name take turns, on all replicas.
func (s *Store) Serialise(ctx context.Context, tx *Tx, name string) error {
	return s.backend.serialise(ctx, tx.SQL, name)
}

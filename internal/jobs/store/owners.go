package store

import (
	"context"
	"time"
)

// OwnerOf is SQL for whose data an owner's is now, given as a parameter or a column. A request that began before its token was moved into
// a team still comes as the token, and so does one on a replica that has not yet heard of the move.
func OwnerOf(owner string) string {
	return "coalesce((SELECT team FROM quire_tokens WHERE digest = " + owner + "), " + owner + ")"
}

// StoredBy is the size of what an owner's jobs and files keep.
func (s *Store) StoredBy(ctx context.Context, owner string) (int64, error) {
	return storedBy(ctx, s, owner)
}

func storedBy(ctx context.Context, db Querier, owner string) (size int64, err error) {
	err = db.Query(ctx, Into(&size),
		"SELECT CAST(coalesce(sum(size), 0) AS bigint) FROM quire_blobs WHERE owner = "+OwnerOf("$1")+" AND erase_at > $2",
		owner, time.Now().UnixMilli())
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

// Serialise makes the transactions that give the same name take turns, on all replicas.
func (s *Store) Serialise(ctx context.Context, tx *Tx, name string) error {
	return s.backend.serialise(ctx, tx.SQL, name)
}

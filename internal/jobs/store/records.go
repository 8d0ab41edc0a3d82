package store

import (
	"context"
	"io/fs"
	"slices"
)

// Records is a collection of small named values, shared by all replicas.
type Records struct {
	store *Store
	// collection is SQL for its name, which takes key as $1.
	collection, key string
}

// Records returns the collection of that name.
func (s *Store) Records(collection string) Records { return Records{s, "$1", collection} }

// Read fails with fs.ErrNotExist if there is no such record.
func (r Records) Read(ctx context.Context, name string) ([]byte, error) {
	var (
		found bool
		data  []byte
	)
	err := r.store.Query(ctx, Into(&found, &data),
		"SELECT true, data FROM quire_records WHERE collection = "+r.collection+" AND name = $2", r.key, name)
	if err == nil && !found {
		err = fs.ErrNotExist
	}
	return data, err
}

// Write creates or replaces a record, atomically.
func (r Records) Write(ctx context.Context, name string, data []byte) error {
	return r.insert(ctx, name, data, "UPDATE SET data = excluded.data")
}

func (r Records) insert(ctx context.Context, name string, data []byte, onConflict string) error {
	_, err := r.store.Exec(ctx,
		"INSERT INTO quire_records (collection, name, data) VALUES ("+r.collection+", $2, $3) ON CONFLICT (collection, name) DO "+onConflict,
		r.key, name, data)
	return err
}

// Remove fails with fs.ErrNotExist if there is no such record.
func (r Records) Remove(ctx context.Context, name string) error {
	return r.store.deleting(ctx, func() error {
		removed, err := r.store.Exec(ctx, "DELETE FROM quire_records WHERE collection = "+r.collection+" AND name = $2", r.key, name)
		if err == nil && removed == 0 {
			err = fs.ErrNotExist
		}
		return err
	})
}

// Names lists the records in byte order, whatever the database's collation.
func (r Records) Names(ctx context.Context) ([]string, error) {
	names, err := r.store.Strings(ctx, "SELECT name FROM quire_records WHERE collection = "+r.collection, r.key)
	slices.Sort(names)
	return names, err
}

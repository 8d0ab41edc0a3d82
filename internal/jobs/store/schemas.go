package store

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"quire/internal/resource/team"
)

// Schemas keeps the schemas of each context's team.
//
// Those that were stored without an owner lie under every team's own: nothing says whose they were, and all have used them.
// A team that deletes one only hides it from itself.
type Schemas struct{ Store *Store }

// deleted is a team's record for an ownerless schema that it has deleted.
var deleted = []byte("deleted")

func schemasOf(owner string) string { return strings.TrimSpace("schemas " + owner) }

func (s Schemas) layers(ctx context.Context) (own, ownerless Records) {
	collection := "trim('schemas ' || " + OwnerOf("$1") + ")" // as schemasOf
	return Records{s.Store, collection, team.Of(ctx).Owner}, Records{s.Store, collection, ""}
}

// Read fails with fs.ErrNotExist if there is no such schema.
func (s Schemas) Read(ctx context.Context, name string) ([]byte, error) {
	own, ownerless := s.layers(ctx)
	switch data, err := own.Read(ctx, name); {
	case bytes.Equal(data, deleted):
		return nil, fs.ErrNotExist
	case errors.Is(err, fs.ErrNotExist) && own != ownerless:
		return ownerless.Read(ctx, name)
	default:
		return data, err
	}
}

// Write creates or replaces a schema.
func (s Schemas) Write(ctx context.Context, name string, data []byte) error {
	own, _ := s.layers(ctx)
	return own.Write(ctx, name, data)
}

// Remove fails with fs.ErrNotExist if there is no such schema.
func (s Schemas) Remove(ctx context.Context, name string) error {
	if _, err := s.Read(ctx, name); err != nil {
		return err
	}
	own, ownerless := s.layers(ctx)
	switch _, err := ownerless.Read(ctx, name); {
	case errors.Is(err, fs.ErrNotExist) || own == ownerless:
		return own.Remove(ctx, name)
	case err != nil:
		return err
	default:
		return own.Write(ctx, name, deleted)
	}
}

// Names lists the schemas in byte order.
func (s Schemas) Names(ctx context.Context) ([]string, error) {
	own, _ := s.layers(ctx)
	names, err := s.Store.Strings(ctx, `SELECT name FROM quire_records WHERE collection IN (`+own.collection+`, $2)
		EXCEPT SELECT name FROM quire_records WHERE collection = `+own.collection+` AND data = $3`, own.key, schemasOf(""), deleted)
	slices.Sort(names)
	return names, err
}

// moveSchemas loses none: one whose name the team has for another gets a suffix.
func moveSchemas(ctx context.Context, tx *Tx, from, to string) error {
	const taken = "collection = $1 AND EXISTS (SELECT 1 FROM quire_records AS own WHERE own.collection = $2 AND own.name = quire_records.name"
	for _, step := range []struct {
		statement string
		args      []any
	}{
		{"DELETE FROM quire_records WHERE " + taken + " AND quire_records.data IN (own.data, $3))", []any{from, to, deleted}},
		{"DELETE FROM quire_records WHERE " + taken + ") AND data = $3", []any{to, from, deleted}},
		{"UPDATE quire_records SET name = substr(name, 1, 110) || $3 WHERE " + taken + ")", []any{from, to, ".moved-" + rand.Text()[:6]}},
		{"UPDATE quire_records SET collection = $2 WHERE collection = $1", []any{from, to}},
	} {
		if _, err := tx.Exec(ctx, step.statement, step.args...); err != nil {
			return err
		}
	}
	return nil
}

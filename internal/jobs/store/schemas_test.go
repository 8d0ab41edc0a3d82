package store

import (
	"context"
	"io/fs"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/resource/team"
)

func testSchemas(t *testing.T, s *Store) {
	schemas, claims := Schemas{Store: s}, team.Named("claims")
	claims.Tokens = []team.Digest{"lone"}
	nobody, lone, named := t.Context(), team.With(t.Context(), &team.Team{Owner: "lone"}), team.With(t.Context(), claims)
	write := func(ctx context.Context, text string, names ...string) {
		for _, name := range names {
			require.NoError(t, schemas.Write(ctx, name, []byte(text)))
		}
	}
	seenBy := func(ctx context.Context) (all []string) {
		names, err := schemas.Names(ctx)
		require.NoError(t, err)
		for _, name := range names {
			data, err := schemas.Read(ctx, name)
			require.NoError(t, err)
			all = append(all, name[:min(len(name), 7)]+"="+string(data))
		}
		return all
	}
	before := seenBy(nobody) // of other tests, with later names
	write(nobody, "old", "1", "2")
	write(lone, "lone", "2", "3", "4")
	write(named, "team", "4")
	write(lone, "same", "5")
	write(named, "same", "5")
	require.NoError(t, schemas.Remove(named, "2"))
	require.ErrorIs(t, schemas.Remove(named, "2"), fs.ErrNotExist)
	require.ErrorIs(t, schemas.Remove(named, "3"), fs.ErrNotExist)
	assert.Equal(t, append([]string{"1=old", "4=team", "5=same"}, before...), seenBy(named))
	assert.Equal(t, append([]string{"1=old", "2=lone", "3=lone", "4=lone", "5=same"}, before...), seenBy(lone))

	adopter := &Adopter{Store: s}
	require.NoError(t, adopter.SetTeams(t.Context(), []*team.Team{claims}))
	write(lone, "late", "6")
	assert.Equal(t, seenBy(named), seenBy(lone), "a request that began before the move")
	require.NoError(t, schemas.Remove(named, "6"))
	assert.Equal(t, append([]string{"1=old", "2=lone", "3=lone", "4=team", "4.moved=lone", "5=same"}, before...), seenBy(named))
	assert.Equal(t, append([]string{"1=old", "2=old"}, before...), seenBy(nobody))
	require.NoError(t, adopter.SetTeams(t.Context(), nil))
	assert.Equal(t, seenBy(nobody), seenBy(lone), "once it has left the team")

	require.NoError(t, schemas.Remove(nobody, "1"))
	require.NoError(t, schemas.Remove(nobody, "2"))
}

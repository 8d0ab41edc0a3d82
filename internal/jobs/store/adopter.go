package store

import (
	"context"
	"slices"
	"sync"

	"quire/internal/resource/team"
)

// Adopter gives teams what their tokens stored while they were in none.
type Adopter struct {
	Store *Store

	mu    sync.Mutex
	teams []*team.Team
	// changed is set until the teams' tokens are in the database.
	changed bool
}

// SetTeams is called before any request is answered as one of these teams. If it fails, the next Adopt makes up for it.
func (a *Adopter) SetTeams(ctx context.Context, teams []*team.Team) error {
	a.mu.Lock()
	a.teams, a.changed = teams, true
	a.mu.Unlock()
	return a.Adopt(ctx)
}

// Adopt has to be called from time to time, for what was being stored under a token at the moment of its move.
func (a *Adopter) Adopt(ctx context.Context) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if !a.changed && len(a.teams) == 0 {
		return nil
	}
	err := a.Store.Transact(ctx, func(tx *Tx) error { return a.adopt(ctx, tx) })
	if err == nil {
		a.changed = false
	}
	return err
}

func (a *Adopter) adopt(ctx context.Context, tx *Tx) error {
	if err := a.Store.Serialise(ctx, tx, "teams"); err != nil {
		return err
	}
	if a.changed { // only then, or a replica that is behind would go on undoing the change
		if err := replaceTokens(ctx, tx, a.teams); err != nil {
			return err
		}
	}
	for _, t := range a.teams {
		for _, digest := range slices.Concat(t.Tokens, t.Former) {
			if err := move(ctx, tx, string(digest), t.Owner); err != nil {
				return err
			}
		}
	}
	return nil
}

// replaceTokens leaves out former ones, which must not act for the team on a replica that still accepts them.
func replaceTokens(ctx context.Context, tx *Tx, teams []*team.Team) error {
	if _, err := tx.Exec(ctx, "DELETE FROM quire_tokens"); err != nil {
		return err
	}
	for _, t := range teams {
		for _, digest := range t.Tokens {
			if _, err := tx.Exec(ctx, "INSERT INTO quire_tokens VALUES ($1, $2)", string(digest), t.Owner); err != nil {
				return err
			}
		}
	}
	return nil
}

func move(ctx context.Context, tx *Tx, from, to string) error {
	var found bool
	err := tx.Query(ctx, Into(&found), `SELECT EXISTS (SELECT 1 FROM quire_jobs WHERE owner = $1)
		OR EXISTS (SELECT 1 FROM quire_blobs WHERE owner = $1) OR EXISTS (SELECT 1 FROM quire_usage WHERE owner = $1)
		OR EXISTS (SELECT 1 FROM quire_records WHERE collection = $2)`, from, schemasOf(from))
	if err != nil || !found {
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
}

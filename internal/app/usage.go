package app

import (
	"context"
	"errors"
	"time"

	"quire/internal/jobs/store"
	"quire/internal/jobs/usage"
)

// usageInterval is the most that a killed server loses of its teams' usage.
const usageInterval = 10 * time.Second

// wireUsage comes before all that counts, and so is closed after it.
func (a *App) wireUsage(ctx context.Context) error {
	if a.cfg.Local {
		return nil
	}
	a.usage, a.adopter = usage.New(a.store, a.teams.Load, a.logger), &store.Adopter{Store: a.store}
	a.storeTeams(ctx, a.teams.Load())
	a.background(ctx, func(ctx context.Context) {
		for failing, more := false, true; more; more = store.Sleep(ctx, usageInterval) {
			// It is not cut short, since a commit that was may have happened, and would be counted again.
			err := errors.Join(a.usage.Flush(context.WithoutCancel(ctx)), a.adopter.Adopt(ctx), a.measureStored(ctx))
			if err != nil && !failing && ctx.Err() == nil {
				a.logger.WarnContext(ctx, "usage is kept in memory until the database is back", "error", err)
			}
			failing = err != nil
		}
		last, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		if err := a.usage.Flush(last); err != nil {
			a.logger.WarnContext(ctx, "the last usage was not stored", "error", err)
		}
	})
	return nil
}

func (a *App) measureStored(ctx context.Context) error {
	byOwner, err := a.store.StoredBytes(ctx)
	if err != nil {
		return err
	}
	teams, byName := a.teams.Load(), map[string]int64{}
	for _, name := range teams.Names() {
		byName[name] = 0
	}
	for owner, size := range byOwner {
		byName[teams.ByOwner(owner).Name] += size
	}
	a.metrics.TeamsStored(byName)
	return nil
}

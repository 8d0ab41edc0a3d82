package store

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"log/slog"

	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/rivermigrate"
)

// migrations are applied in the order of their names, and the schema's version is
// how many have been. A released one is never edited.
//
//go:embed migrations/*.sql
var migrations embed.FS

// migrate brings River's tables and ours up to date. It changes neither if either is newer.
func (s *Store) migrate(ctx context.Context) error {
	release, err := s.backend.lockSchema(ctx, s.db)
	if err != nil {
		return err
	}
	defer release()

	steps, err := fs.Glob(migrations, "migrations/*.sql")
	if err != nil {
		return err
	}
	version, err := s.schemaVersion(ctx)
	if err != nil {
		return err
	}
	if version > len(steps) {
		return newerSchema("schema", version, len(steps))
	}
	if err := s.migrateQueue(ctx); err != nil {
		return err
	}
	for ; version < len(steps); version++ {
		if err := s.apply(ctx, steps[version], version+1); err != nil {
			return fmt.Errorf("apply %s: %w", steps[version], err)
		}
	}
	return nil
}

func (s *Store) schemaVersion(ctx context.Context) (version int, err error) {
	_, err = s.db.ExecContext(ctx, "CREATE TABLE IF NOT EXISTS quire_schema (version integer PRIMARY KEY)")
	if err != nil {
		return 0, err
	}
	err = s.db.QueryRowContext(ctx, "SELECT coalesce(max(version), 0) FROM quire_schema").Scan(&version)
	return version, err
}

func (s *Store) migrateQueue(ctx context.Context) error {
	migrator, err := rivermigrate.New(s.queue, &rivermigrate.Config{Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	// The migrator passes over versions that it does not know.
	exists, err := s.queue.GetExecutor().TableExists(ctx, &riverdriver.TableExistsParams{Table: "river_migration"})
	if err != nil {
		return err
	}
	if exists {
		var version int
		if err := s.db.QueryRowContext(ctx, "SELECT coalesce(max(version), 0) FROM river_migration").Scan(&version); err != nil {
			return err
		}
		if known := len(migrator.AllVersions()); version > known {
			return newerSchema("queue schema", version, known)
		}
	}
	_, err = migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
	return err
}

func (s *Store) apply(ctx context.Context, step string, version int) error {
	script, err := migrations.ReadFile(step)
	if err != nil {
		return err
	}
	tx, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it only tidies up after an error that is returned
	if _, err := tx.ExecContext(ctx, fmt.Sprintf("%s\nINSERT INTO quire_schema VALUES (%d);", script, version)); err != nil {
		return err
	}
	return tx.Commit()
}

func newerSchema(what string, found, known int) error {
	return refusal(fmt.Sprintf("the database was written by a newer release of Quire (%s version %d; this release knows up to %d): "+
		"run that release, or point data.dir or jobs.database_url elsewhere", what, found, known))
}

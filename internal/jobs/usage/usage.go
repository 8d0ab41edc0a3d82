// Package usage keeps count of what each team has used, by day, over all replicas.
package usage

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"quire/internal/jobs/store"
	"quire/internal/resource/team"
)

// Pages counts those of one engine that had one outcome.
type Pages struct {
	Engine  string `json:"engine"`
	Outcome string `json:"outcome"`
	Count   int64  `json:"count"`
}

// Report is what one team has used.
type Report struct {
	Pages []Pages `json:"pages"`
	// Processor is the workers' time, in seconds.
	Processor float64 `json:"processor_s"`
	// StoredBytes is as of now.
	StoredBytes int64 `json:"stored_bytes"`
}

// item is what is counted. The zero item is processor time, in microseconds.
type item struct{ engine, outcome string }

type counts map[item]int64

// Meter counts in memory, so that no page waits for the database, until Flush.
type Meter struct {
	store *store.Store
	teams func() *team.Directory
	log   *slog.Logger

	flushing sync.Mutex
	mu       sync.Mutex
	byOwner  map[string]counts
}

// New makes a meter.
func New(s *store.Store, teams func() *team.Directory, log *slog.Logger) *Meter {
	return &Meter{store: s, teams: teams, log: log, byOwner: map[string]counts{}}
}

// Page counts a page for the context's team.
func (m *Meter) Page(ctx context.Context, engine, outcome string) {
	m.add(team.Of(ctx).Owner, counts{{engine, outcome}: 1})
}

// Processor counts time for the context's team.
func (m *Meter) Processor(ctx context.Context, spent time.Duration) {
	m.add(team.Of(ctx).Owner, counts{{}: spent.Microseconds()})
}

func (m *Meter) add(owner string, more counts) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.byOwner[owner] == nil {
		m.byOwner[owner] = counts{}
	}
	for what, amount := range more {
		m.byOwner[owner][what] += amount
	}
}

// Flush stores and logs what has been counted since it last succeeded.
func (m *Meter) Flush(ctx context.Context) error {
	return m.flush(ctx, func(string) bool { return true })
}

func (m *Meter) flush(ctx context.Context, wanted func(owner string) bool) error {
	m.flushing.Lock()
	defer m.flushing.Unlock()
	taken := map[string]counts{}
	m.mu.Lock()
	for owner, counted := range m.byOwner {
		if wanted(m.teams().ByOwner(owner).Owner) {
			taken[owner] = counted
			delete(m.byOwner, owner)
		}
	}
	m.mu.Unlock()
	var first error
	for owner, counted := range taken {
		t := m.teams().ByOwner(owner)
		if first == nil {
			first = m.save(ctx, t.Owner, counted)
		}
		if first != nil {
			m.add(owner, counted)
			continue
		}
		used := []any{"processor_s", float64(counted[item{}]) / 1e6}
		for _, pages := range pagesOf(counted) {
			used = append(used, "pages."+pages.Engine+"."+pages.Outcome, pages.Count)
		}
		if stored, err := m.store.StoredBy(ctx, t.Owner); err == nil {
			used = append(used, "stored_bytes", stored)
		}
		m.log.InfoContext(team.With(ctx, t), "usage", used...)
	}
	return first
}

// save takes rows in order, so that replicas cannot deadlock.
func (m *Meter) save(ctx context.Context, owner string, counted counts) error {
	day := time.Now().UTC().Format(time.DateOnly)
	return m.store.Transact(ctx, func(tx *store.Tx) error {
		for _, what := range inOrder(counted) {
			_, err := tx.Exec(ctx, `INSERT INTO quire_usage VALUES ($1, $2, $3, $4, $5)
				ON CONFLICT (owner, day, engine, outcome) DO UPDATE SET amount = quire_usage.amount + excluded.amount`,
				owner, day, what.engine, what.outcome, counted[what])
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func inOrder(counted counts) []item {
	return slices.SortedFunc(maps.Keys(counted), func(a, b item) int {
		return cmp.Or(cmp.Compare(a.engine, b.engine), cmp.Compare(a.outcome, b.outcome))
	})
}

func pagesOf(counted counts) []Pages {
	pages := []Pages{}
	for _, what := range inOrder(counted) {
		if what != (item{}) {
			pages = append(pages, Pages{what.engine, what.outcome, counted[what]})
		}
	}
	return pages
}

// Report adds up the days from one to another, both included, for the context's team. It lacks what other replicas have not flushed.
func (m *Meter) Report(ctx context.Context, from, to string) (Report, error) {
	owner, counted := team.Of(ctx).Owner, counts{}
	if err := m.flush(context.WithoutCancel(ctx), func(other string) bool { return other == owner }); err != nil {
		return Report{}, err
	}
	err := m.store.Query(ctx, func(row store.Row) error {
		var what item
		var amount int64
		err := row.Scan(&what.engine, &what.outcome, &amount)
		counted[what] = amount
		return err
	}, `SELECT engine, outcome, CAST(sum(amount) AS bigint) FROM quire_usage
		WHERE owner = `+store.OwnerOf("$1")+` AND day >= $2 AND day <= $3 GROUP BY engine, outcome`, owner, from, to)
	if err != nil {
		return Report{}, err
	}
	stored, err := m.store.StoredBy(ctx, owner)
	return Report{Pages: pagesOf(counted), Processor: float64(counted[item{}]) / 1e6, StoredBytes: stored}, err
}

package pipeline

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"time"

	"quire/internal/document"
	"quire/internal/engine"
	"quire/internal/resource/budget"
)

// EngineSetup is an engine under the name that clients ask for.
type EngineSetup struct {
	Name string
	// Engine is nil for a name that is only listed.
	Engine engine.Engine
	// Disabled is a reason not to use it, which goes before any that it gives itself.
	Disabled string
	// Instances, unless 0, is how many pages it reads at once under this name.
	Instances int
	// Aliases select it, where it stands in for a model engine.
	Aliases []string
	// Defaults fills in what a request leaves open, ahead of the pipeline's own.
	Defaults Request

	// Base and Overrides are set for a named configuration of another engine.
	Base      string
	Overrides map[string]any
}

// EngineStatus is a row of the catalogue.
type EngineStatus struct {
	// Name is what clients ask for. Info.Name is the engine that then reads.
	Name string
	// Info.Disabled is empty if the engine can be asked for.
	Info engine.Info
	// Lang is what it reads with when a request names no language.
	Lang string
	// Remote means that a model server does the reading.
	Remote bool

	Base      string
	Overrides map[string]any
}

// queuedEngine is an engine with its queue and its health.
type queuedEngine struct {
	EngineSetup
	info  engine.Info
	turns *budget.Ledger

	mu          sync.Mutex
	loadFailure error
	retryAt     time.Time
}

func newQueuedEngine(setup EngineSetup) *queuedEngine {
	s := &queuedEngine{EngineSetup: setup, info: engine.Info{Name: setup.Name, Disabled: setup.Disabled}}
	if setup.Engine != nil {
		s.info = setup.Engine.Info()
		s.info.Disabled = cmp.Or(setup.Disabled, s.info.Disabled)
		s.info.Instances = cmp.Or(setup.Instances, s.info.Instances)
		s.info.Models = slices.Concat(s.info.Models, setup.Aliases)
	}
	s.turns = budget.NewLedger(int64(max(s.info.Instances, 1)))
	return s
}

func (s *queuedEngine) enabled() bool { return s.info.Disabled == "" }

func (s *queuedEngine) remote() bool {
	_, stages := s.Engine.(engine.Stager)
	return stages
}

// coolDown has the engine refuse pages for a while, so that a broken engine is not
// loaded again for each of them.
func (s *queuedEngine) coolDown(failure error, period time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.loadFailure, s.retryAt = failure, time.Now().Add(period)
}

// cooldownError is the failure that the engine is still cooling down from, or nil.
func (s *queuedEngine) cooldownError() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	left := time.Until(s.retryAt)
	if left <= 0 {
		return nil
	}
	failure := *document.AsError(s.loadFailure)
	return failure.After(left)
}

// Engines lists every engine, disabled ones too, in the order given to New.
func (p *Pipeline) Engines() []EngineStatus {
	all := make([]EngineStatus, len(p.engines))
	for i, s := range p.engines {
		all[i] = EngineStatus{
			Name: s.Name, Info: s.info, Remote: s.remote(), Base: s.Base, Overrides: s.Overrides,
			Lang: s.Defaults.or(p.opts.Defaults).Lang,
		}
	}
	return all
}

// DefaultEngine is the default as it was configured, and the engine that serves as
// it: the first usable fallback if it is disabled, and "" if there is none.
func (p *Pipeline) DefaultEngine() (configured, serving string) {
	configured = p.opts.Defaults.Engine
	for _, name := range append([]string{configured}, p.opts.Fallbacks...) {
		if s := p.find(name); s != nil && s.enabled() {
			return configured, s.Name
		}
	}
	return configured, ""
}

// Remote reports whether a model server reads a resolved request's pages.
func (p *Pipeline) Remote(req Request) bool {
	s := p.find(req.Engine)
	return s != nil && s.remote()
}

// find looks an engine up by its name, and then by the names of its models.
func (p *Pipeline) find(name string) *queuedEngine {
	same := func(other string) bool { return strings.EqualFold(name, other) }
	i := slices.IndexFunc(p.engines, func(s *queuedEngine) bool { return same(s.Name) })
	if i < 0 {
		i = slices.IndexFunc(p.engines, func(s *queuedEngine) bool { return slices.ContainsFunc(s.info.Models, same) })
	}
	if i < 0 {
		return nil
	}
	return p.engines[i]
}

// choose finds the engine that a request names, or the default for none.
func (p *Pipeline) choose(name string) (*queuedEngine, error) {
	code := document.CodeUnknownEngine
	if name == "" {
		configured, serving := p.DefaultEngine()
		if name = serving; serving == "" {
			name, code = configured, document.CodeEngineUnavailable
		}
	}
	switch s := p.find(name); {
	case s == nil:
		var names []string
		for _, s := range p.engines {
			if s.enabled() {
				names = append(names, s.Name)
			}
		}
		return nil, document.Errorf(code, "unknown OCR engine %.60q; the enabled ones are: %s", name, strings.Join(names, ", "))
	case !s.enabled():
		return nil, document.Errorf(code, "OCR engine %q is disabled: %s", s.Name, s.info.Disabled)
	default:
		return s, nil
	}
}

// usable lists the named engines that could read with these options. Another
// configuration of the engine in except would fare no better, and is left out.
func (p *Pipeline) usable(names []string, opts engine.Options, except *queuedEngine) []*queuedEngine {
	var found []*queuedEngine
	for _, name := range names {
		s := p.find(name)
		sameEngine := func(other *queuedEngine) bool { return other == s || other.info.Name == s.info.Name && !s.remote() }
		if s != nil && s.enabled() && s.info.Name != except.info.Name && !slices.ContainsFunc(found, sameEngine) &&
			s.Engine.Check(p.optionsFor(s, opts)) == nil {
			found = append(found, s)
		}
	}
	return found
}

// languageAware names the engines, each once, that a language steers.
// One of them may spell what another cannot.
func (p *Pipeline) languageAware() []string {
	var names []string
	for _, s := range p.engines {
		if s.info.LanguageAware && s.Name == s.info.Name {
			names = append(names, s.Name)
		}
	}
	return names
}

package pipeline

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"quire/internal/document"
	"quire/internal/document/lang"
	"quire/internal/engine"
	"quire/internal/pipeline/scripts"
)

// scriptReader is the engine for the scripts that others only name, whether or not it is enabled, or nil.
func (p *Pipeline) scriptReader() *queuedEngine {
	if i := slices.IndexFunc(p.engines, (*queuedEngine).readsScripts); i >= 0 {
		return p.engines[i]
	}
	return nil
}

func (s *queuedEngine) readsScripts() bool {
	_, ok := s.Engine.(engine.ScriptReader)
	return ok
}

// optionsFor leaves out the languages whose lines s will hand to the script reader, so that s accepts the rest.
func (p *Pipeline) optionsFor(s *queuedEngine, opts engine.Options) engine.Options {
	reader := p.scriptReader()
	languages, err := lang.Parse(opts.Lang)
	if !s.info.NamesScripts || reader == nil || !reader.enabled() || err != nil || len(languages) == 0 {
		return opts
	}
	var own []string
	for _, l := range languages {
		alone := engine.Options{Lang: l.Tag}
		// It cannot name what looks like its own letters, and does not follow columns that it cannot read.
		named := !slices.Contains([]lang.Script{lang.Latin, lang.Cyrillic, lang.Greek}, l.Script) && !strings.HasSuffix(l.Tesseract, "_vert")
		if !named || s.Engine.Check(alone) == nil || reader.Engine.Check(alone) != nil {
			own = append(own, l.Tag)
		}
	}
	if opts.Lang = strings.Join(own, "+"); own == nil {
		opts.Lang = lang.Auto
	}
	return opts
}

// read has an engine read a page, and the script reader the lines that it only names. The first
// engine has given its worker back by then, so one worker's memory is enough for both.
func (d *Document) read(ctx context.Context, s *queuedEngine, in engine.Input) (*document.Page, error) {
	// Writing that reads less well than uprightMerit may be upside down, which an engine that cannot read it cannot tell.
	const uprightMerit, clearGain, halfTurn = 0.8, 0.1, 180
	page, foreign, merit, err := d.readTurned(ctx, s, in)
	if err != nil || !foreign || merit >= uprightMerit {
		return page, err
	}
	if reader := d.p.scriptReader(); reader != nil && reader.enabled() {
		in.Turn = new((page.Turn + halfTurn) % (2 * halfTurn))
		if other, _, otherMerit, err := d.readTurned(ctx, s, in); err != nil || otherMerit > merit+clearGain {
			return other, err
		}
	}
	if merit == 0 {
		page.Turn = 0 // it was a guess
	}
	return page, nil
}

// readTurned is read for one way up. It reports whether much of the page is in other scripts, and how well those read.
func (d *Document) readTurned(ctx context.Context, s *queuedEngine, in engine.Input) (
	page *document.Page, foreign bool, merit float64, err error,
) {
	err = d.p.atEngine(ctx, s, func(ctx context.Context) (err error) {
		page, err = s.Engine.Read(ctx, in, d.p.optionsFor(s, d.req.engineOptions()))
		return err
	})
	if err != nil || !scripts.Wanted(page) {
		return page, false, 0, err
	}
	foreign = page.Degraded == document.DegradedScript
	merit, err = d.readScripts(ctx, page, in)
	return page, foreign, merit, err
}

// readScripts completes a page. A failure of the script reader costs only its lines, which stay doubts.
func (d *Document) readScripts(ctx context.Context, page *document.Page, in engine.Input) (merit float64, err error) {
	s := d.p.scriptReader()
	failures := map[string]string{}
	merit, err = scripts.Complete(page, in.Image, func(script string, quads []document.Quad) (lines []document.Line, err error) {
		opts := engine.Options{Lang: d.req.Lang, Script: script}
		if s == nil || !s.enabled() || s.Engine.Check(opts) != nil {
			return nil, nil //nolint:nilerr // the doubts will say what to install
		}
		err = d.p.atEngine(ctx, s, func(ctx context.Context) (err error) {
			lines, err = s.Engine.(engine.ScriptReader).Recognise(ctx, in.Image, quads, opts)
			return err
		})
		if err != nil {
			d.p.opts.Logger.WarnContext(ctx, "lines unread", "engine", s.Name, "script", script, "error", err)
			failures[script] = "see the server's log for why " + s.Name + " failed"
			return nil, context.Cause(ctx)
		}
		return lines, nil
	})
	for i, doubt := range page.Doubts {
		if doubt.Kind == document.DoubtScript && s != nil {
			remedies := []string{doubt.Remedy, cmp.Or(failures[doubt.Script], s.Engine.(engine.ScriptReader).Remedy(doubt.Script))}
			page.Doubts[i].Remedy = strings.Join(slices.DeleteFunc(remedies, func(r string) bool { return r == "" }), ", or ")
		}
	}
	if merit > 0 {
		page.SetMeta("script_engine", s.info.Name)
	}
	return merit, err
}

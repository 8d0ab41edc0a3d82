package bulk

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sync/errgroup"

	"quire/internal/cli/client"
	"quire/internal/cli/progress"
	"quire/internal/document"
)

// longDocumentBytes is about ten scanned pages. A page count would need the file to be opened.
const longDocumentBytes = 256 << 10

// Runner carries out a Plan.
type Runner struct {
	Client *client.Client
	Fields map[string]string
	// Parallel is how many files are under way at once.
	Parallel int
	// Jobs has long documents sent as jobs.
	Jobs bool
	// PagesRead, if set, counts pages as they are read, and not only as their files end.
	PagesRead func() int
	Stdout    io.Writer
	Bar       *progress.Bar
}

// Run reads the plan's files. Its error lists the ones that failed.
func (r Runner) Run(ctx context.Context, plan *Plan) error {
	counts := newCounts(plan, r.PagesRead)
	stopShowing := counts.show(r.Bar)

	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(r.Parallel)
	previous := make(chan struct{})
	close(previous)
	for i, t := range plan.tasks {
		if t.finished || groupCtx.Err() != nil {
			continue
		}
		turn, done := previous, make(chan struct{})
		previous = done
		group.Go(func() error {
			defer close(done)
			if t.target == "" {
				defer func() { <-turn }()
			}
			pages, err := r.readFile(groupCtx, plan, t, turn, func(done, total int) { counts.advance(i, done, total) })
			if err != nil && (groupCtx.Err() != nil || failsEveryFile(err)) {
				return err
			}
			counts.finish(i, pages, err)
			return nil
		})
	}
	stopped := group.Wait()
	stopShowing()

	if len(plan.omitted) > 0 {
		r.Bar.Printf("%s", plan.Omitted())
	}
	if len(plan.tasks)+len(plan.omitted) > 1 || plan.tasks[0].finished {
		r.Bar.Printf("%s", counts.summary())
	}
	if ctx.Err() != nil {
		stopped = ctx.Err()
	}
	return errors.Join(counts.failures(), stopped)
}

// failsEveryFile tells a fault in the options, the server or the output from one in a file.
func failsEveryFile(err error) bool {
	if _, unreachable := errors.AsType[*url.Error](err); unreachable || errors.Is(err, syscall.EPIPE) {
		return true
	}
	return slices.Contains([]document.Code{
		document.CodeUnknownEngine, document.CodeUnsupportedLanguage, document.CodeNotConfigured, document.CodeUnavailable,
	}, document.CodeOf(err))
}

// readFile reads one file into a draft, and renames that once it is
// whole. What goes to standard output waits for its turn, to keep the order.
func (r Runner) readFile(ctx context.Context, plan *Plan, t task, turn <-chan struct{}, progress func(done, total int)) (int, error) {
	if t.err != nil {
		return 0, t.err
	}
	from, err := plan.originOf(t)
	if err != nil {
		return 0, err
	}
	draft, err := newDraft(t.target)
	if err != nil {
		return 0, err
	}
	defer draft.discard()

	outcome, err := r.read(ctx, plan, t, draft, progress)
	if err != nil {
		return 0, err
	}
	flaw := flawOf(outcome)
	switch {
	case t.target == "":
		<-turn
		r.Bar.Hide(func() { err = draft.print(r.Stdout, plan, plan.name(t)) })
	case flaw != nil:
		// Under another name, so that it is not taken for finished.
		err = plan.journals.keep(draft, partialName(t.target), origin{})
		flaw = fmt.Errorf("%w; what was read is in %s", flaw, partialName(t.target))
	default:
		err = r.keep(plan, t, draft, from)
	}
	if err != nil {
		return 0, err
	}
	return outcome.Pages, flaw
}

// read has a file read, and tells the user what they should know of it that is no failure.
func (r Runner) read(ctx context.Context, plan *Plan, t task, out io.Writer, progress func(done, total int),
) (outcome client.Outcome, err error) {
	upload := client.Upload{Path: t.source, Format: plan.Format, Fields: r.Fields}
	if r.Jobs && plan.isLong(t.source) {
		outcome, err = r.Client.ReadAsJob(ctx, upload, out, progress)
	} else {
		outcome, err = r.Client.Read(ctx, upload, out)
	}
	say := func(what, message string) {
		if what != "" {
			r.Bar.Printf("quire: "+message, plan.name(t), what)
		}
	}
	say(outcome.Repaired, "warning: %s is damaged (%s); found "+counted(outcome.Pages, "page"))
	// Reading them again would change nothing, so these are no reason to keep a result from its name.
	if flawOf(outcome) == nil {
		say(outcome.Doubtful, "warning: %s has doubtful pages: %s (counted from 0; --format json has the boxes of ink that was not read)")
	}
	say(outcome.NoText, "%s has pages with a picture and no text: %s (counted from 0)")
	say(outcome.Rasterized, "warning: %s has pages that conform to PDF/A only as pictures with their text: %s (counted from 0)")
	say(outcome.Dropped, "warning: the copy of %s lacks what PDF/A forbids: %s")
	say(outcome.Removed, "the copy of %s lacks its blank pages: %s (counted from 0)")
	return outcome, err
}

// keep gives a whole result its name. From is what its file was before it was read.
func (r Runner) keep(plan *Plan, t task, d *draft, from origin) error {
	if now, err := plan.originOf(t); err == nil && now != from {
		return errChanged
	}
	// The user named only the folder, so what is there may be anybody's work.
	if plan.resumes && plan.earlier(t).path != from.path {
		aside, err := d.setAside(t.target)
		if err != nil {
			return err
		}
		if aside != "" {
			r.Bar.Printf("quire: warning: %s was the result of another file, or had no record; it is now %s", t.target, aside)
		}
	}
	if err := plan.journals.keep(d, t.target, from); err != nil {
		return err
	}
	_ = os.Remove(partialName(t.target)) // an earlier run's, if there is one
	return nil
}

func flawOf(outcome client.Outcome) error {
	var flaws []string
	if outcome.Unread != "" {
		flaws = append(flaws, "unread pages: "+outcome.Unread)
	}
	if outcome.Degraded != "" {
		flaws = append(flaws, "degraded pages: "+outcome.Degraded)
	}
	if len(flaws) == 0 {
		return nil
	}
	return errors.New(strings.Join(flaws, "; ") + " (counted from 0; --format json says why)")
}

func partialName(target string) string { return stem(target) + ".partial" + filepath.Ext(target) }

func (p *Plan) isLong(path string) bool {
	paged, size, err := p.identify.file(path)
	return err == nil && paged && size >= longDocumentBytes
}

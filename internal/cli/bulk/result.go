package bulk

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
)

// readDocument has the document at path read into a draft, and gives that its name once it is whole.
func (r *run) readDocument(ctx context.Context, f *file, path string) error {
	if r.inFolder && !r.Force && f.earlier.content == f.made.content {
		f.skip()
		return nil
	}
	d, err := r.newDraft(ctx, f.target)
	if err != nil {
		return err
	}
	defer d.discard()
	var same *earlierResult
	if r.inFolder {
		defer r.takeTurnAt(f.made.content)()
		if same, err = r.resultOf(ctx, f.made.content); err != nil {
			return err
		}
	}
	var flaw string
	if same != nil {
		flaw, err = same.flaw, r.copyResult(ctx, f, same, d)
	} else {
		flaw, err = r.readInto(ctx, f, path, d)
	}
	switch {
	case err != nil:
		return err
	case r.output == nil:
		<-f.turn
		r.Bar.Hide(func() { err = d.print(r.Stdout, r.Format, f.name, r.files > 1 || f.several || f.member) })
	case flaw != "":
		// Under another name, so that it is not taken for finished.
		err = r.output.keep(ctx, d, partialName(f.target), record{})
		f.result = partialName(f.target)
	default:
		err = r.keep(ctx, f, d)
		f.result = f.target
	}
	if err != nil {
		f.result = ""
		return err
	}
	if err := r.noteResult(ctx, f, flaw); err != nil || flaw == "" {
		return err
	}
	if r.output != nil {
		flaw += "; what was read is in " + r.output.shown(f.result)
	}
	return errors.New(flaw)
}

func (r *run) newDraft(ctx context.Context, target string) (*draft, error) {
	if r.output == nil {
		return newDraft("")
	}
	return r.output.newDraft(ctx, target)
}

func (r *run) readInto(ctx context.Context, f *file, path string, d *draft) (flaw string, err error) {
	r.reads <- struct{}{}
	defer func() { <-r.reads }()
	outcome, err := r.read(ctx, source{path: path, name: f.name, kind: f.kind}, r.Format, d, func(done, total int) {
		r.counts.advance(f, done, total)
	})
	f.status, f.made.facts.Pages, f.made.facts.Tally = statusRead, outcome.Pages, outcome.Tally
	return flawOf(outcome), err
}

// skip leaves a finished result as it is, with any corrections that were made to it. So it is not copied for another file.
func (f *file) skip() {
	f.status, f.result, f.made.content = statusSkipped, f.target, f.earlier.content
	if f.earlier.facts != nil {
		f.made.facts = f.earlier.facts
	}
}

// keep gives a whole result its name.
func (r *run) keep(ctx context.Context, f *file, d *draft) error {
	if r.inFolder && f.bucket == 0 && !f.member {
		if now, _, err := digests(f.path, r.Options); err == nil && now != f.made.content {
			return errChanged
		}
	}
	// The user named only the folder, so what is there may be anybody's work.
	if f.exists && f.earlier.path != f.made.path {
		if err := r.setAside(ctx, f.target, d); err != nil {
			return err
		}
	}
	if err := r.output.keep(ctx, d, f.target, f.made); err != nil {
		return err
	}
	_ = r.output.remove(ctx, partialName(f.target)) // an earlier run's, if there is one
	return nil
}

// setAside gives what has a target's name a numbered one, unless the draft is the same.
func (r *run) setAside(ctx context.Context, target string, d *draft) error {
	if there, err := r.output.open(ctx, target); err == nil {
		defer there.Close()
		if d.equals(there) {
			return nil
		}
	}
	for n := 1; ; n++ {
		aside := fmt.Sprintf("%s.~%d~", target, n)
		_, taken, err := r.output.lookup(ctx, aside)
		if err != nil {
			return err
		}
		if !taken {
			r.Bar.Printf("quire: warning: %s was the result of another file, or had no record; it is now %s",
				r.output.shown(target), r.output.shown(aside))
			return r.output.rename(ctx, target, aside)
		}
	}
}

func partialName(target string) string { return stem(target) + ".partial" + filepath.Ext(target) }

// earlierResult is that of a file which had the same bytes.
type earlierResult struct{ name, result, flaw, facts string }

// takeTurnAt waits until no other file with this content is being read, and returns the function that lets the next go on.
func (r *run) takeTurnAt(content string) (done func()) {
	for ours := make(chan struct{}); ; {
		theirs, taken := r.reading.LoadOrStore(content, ours)
		if !taken {
			return func() {
				r.reading.Delete(content)
				close(ours)
			}
		}
		<-theirs.(chan struct{})
	}
}

// resultOf is nil for content that this command has not read.
func (r *run) resultOf(ctx context.Context, content string) (*earlierResult, error) {
	var e earlierResult
	err := r.index.get(ctx, "SELECT name, result, flaw, facts FROM results WHERE content = ?", []any{content},
		&e.name, &e.result, &e.flaw, &e.facts)
	if e.result == "" {
		return nil, err
	}
	return &e, err
}

func (r *run) noteResult(ctx context.Context, f *file, flaw string) error {
	if !r.inFolder {
		return nil
	}
	facts, _ := json.Marshal(f.made.facts) // its numbers are finite
	_, err := r.index.exec(ctx, "INSERT OR IGNORE INTO results VALUES (?, ?, ?, ?, ?)", f.made.content, f.name, f.result, flaw, facts)
	return err
}

func (r *run) copyResult(ctx context.Context, f *file, same *earlierResult, d *draft) error {
	content, err := r.output.open(ctx, same.result)
	if err != nil {
		return err
	}
	defer content.Close()
	if known := parseFacts(same.facts); known != nil {
		f.made.facts.Pages, f.made.facts.Tally = known.Pages, known.Tally
	}
	f.status, f.sameAs = statusCopied, same.name
	_, err = io.Copy(d, content)
	return err
}

package bulk

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"

	"golang.org/x/sync/errgroup"

	"quire/internal/document"
	"quire/internal/raster"
	"quire/internal/raster/protocol"
)

// run is one command's way through its plan.
type run struct {
	Runner
	*Plan
	counts *counts
	// reads bounds the documents that are being read, however many files they are inside.
	reads chan struct{}
	// reading has a channel, which is closed at the end, for each content that is being read.
	reading sync.Map
}

// Run reads the plan's files. Its error lists the ones that failed.
func (r Runner) Run(ctx context.Context, plan *Plan) error {
	run := &run{Runner: r, Plan: plan, counts: newCounts(plan.files, r.PagesRead), reads: make(chan struct{}, r.Parallel)}
	stopShowing := run.counts.show(r.Bar)
	now := make(chan struct{})
	close(now)
	stopped := run.each(ctx, "", "NOT member", now)
	stopShowing()
	if ctx.Err() != nil {
		stopped = ctx.Err()
	}
	return errors.Join(run.report(context.WithoutCancel(ctx)), stopped)
}

// each takes some files, several at once. What goes to standard output waits for its turn, to keep their order.
func (r *run) each(ctx context.Context, under, where string, turn <-chan struct{}) error {
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(r.Parallel)
	for t, err := range r.index.tasks(ctx, under, where+" AND omitted = ''") {
		if err != nil || groupCtx.Err() != nil {
			return cmp.Or(group.Wait(), err, ctx.Err())
		}
		before, done := turn, make(chan struct{})
		turn = done
		group.Go(func() error {
			defer close(done)
			if r.output == nil {
				defer func() { <-before }()
			}
			return r.take(groupCtx, &file{task: t, turn: before})
		})
	}
	return group.Wait()
}

// file is a task that is under way.
type file struct {
	*task
	turn <-chan struct{}
	// path is where its bytes are on this machine.
	path string
	// made is what a result of it is made from, and earlier what the one that is there was.
	made, earlier record
	exists        bool
	// several means that it has members, whose results follow its own.
	several bool

	status         status
	result, sameAs string
}

// take does all that is to be done for a file and its members. It fails only with what would fail every file.
func (r *run) take(ctx context.Context, f *file) error {
	f.made.facts = &facts{Type: f.kind}
	if f.failure == "" {
		err := r.open(ctx, f)
		if err != nil && (ctx.Err() != nil || failsEveryFile(err)) {
			return err
		} else if err != nil {
			f.fail(err)
		}
	}
	r.counts.finish(f)
	f.row = r.rowOf(f)
	return r.index.update(ctx, f.task)
}

// stopError is a fault that every file would meet.
type stopError struct{ error }

func (e stopError) Unwrap() error { return e.error }

// failsEveryFile tells a fault in the options, the server or the output from one in a file.
func failsEveryFile(err error) bool {
	if errors.As(err, new(*url.Error)) || errors.As(err, new(stopError)) || errors.Is(err, syscall.EPIPE) {
		return true
	}
	return slices.Contains([]document.Code{
		document.CodeUnknownEngine, document.CodeUnsupportedLanguage, document.CodeNotConfigured, document.CodeUnavailable,
	}, document.CodeOf(err))
}

// open goes no further into a file than it takes to tell that its result is finished.
func (r *run) open(ctx context.Context, f *file) (err error) {
	if r.inFolder {
		if f.earlier, f.exists, err = r.output.lookup(ctx, f.target); err != nil {
			return err
		}
	}
	alone := !r.Force && f.earlier.facts != nil && f.earlier.facts.Members == 0
	if f.path = f.source; f.bucket > 0 {
		if f.made.facts.Stamp = shortDigest(r.Options + " " + f.stamp); alone && f.earlier.facts.Stamp == f.made.facts.Stamp {
			f.skip()
			return nil
		}
		if f.path, err = r.download(ctx, f); f.path != "" {
			defer os.Remove(f.path) //nolint:errcheck // else it goes with the command
		}
		if err != nil {
			return err
		}
	}
	if r.inFolder {
		if f.made.content, f.made.facts.SHA256, err = digests(f.path, r.Options); err != nil {
			return err
		}
		if f.made.path = shortDigest(f.name); f.bucket == 0 && !f.member {
			f.made.path = shortDigest(realPath(f.name))
		}
		if alone && f.earlier.content == f.made.content {
			f.skip()
			return nil
		}
	}
	if f.kind == "" {
		f.kind, _ = r.Identify.file(f.path) // reading it will say why not
	}
	if f.made.facts.Type = f.kind; f.member || !f.kind.MayHoldOthers() {
		return r.readDocument(ctx, f, f.path)
	}
	return r.unpack(ctx, f)
}

// download fetches an object, but only the start of one that shows by that to be no document.
func (r *run) download(ctx context.Context, f *file) (path string, err error) {
	const headBytes, compoundFile = 4096, "\xd0\xcf\x11\xe0" // whose kind only all of it tells
	content, err := r.buckets[f.bucket-1].Get(ctx, f.source)
	if err != nil {
		return "", err
	}
	defer content.Close()
	head, err := io.ReadAll(io.LimitReader(content, headBytes))
	if err == nil && f.found && !namedAsDocument(f.name) && !bytes.HasPrefix(head, []byte(compoundFile)) {
		_, err = r.Identify(io.NewSectionReader(bytes.NewReader(head), 0, int64(len(head))))
	}
	if err != nil {
		return "", err
	}
	local, err := os.CreateTemp(r.Temp, "object-")
	if err != nil {
		return "", err
	}
	_, err = io.Copy(local, io.MultiReader(bytes.NewReader(head), content))
	return local.Name(), errors.Join(err, local.Close())
}

// unpack reads a file's own pages, if it has any, and then the documents inside it.
func (r *run) unpack(ctx context.Context, f *file) error {
	service, err := r.Service()
	if err != nil {
		return stopError{err}
	}
	unpacked, err := service.Unpack(ctx, raster.Source{Path: f.path, Name: f.name, Password: r.Fields["password"], Lang: r.Fields["lang"]})
	if err != nil {
		return err
	}
	defer unpacked.Close()
	f.made.facts.Members, f.several, f.status = unpacked.Count, unpacked.Count > 0, statusUnpacked
	switch {
	case !f.several || r.inFolder:
	case f.kind == protocol.PDF && unpacked.Own != nil && r.files == 1: // whoever names one PDF expects one result
		r.Bar.Printf("quire: warning: %s has %s, which only -o FOLDER reads", f.name, counted(unpacked.Count, "attached file"))
		f.several = false
	case r.output != nil || !r.sharesStdout():
		return fmt.Errorf("it holds %s: name a folder with -o", counted(unpacked.Count, "file"))
	}
	if unpacked.Own != nil {
		if err = r.readDocument(ctx, f, unpacked.Own.Path); !f.several || ctx.Err() != nil || failsEveryFile(err) {
			return err
		}
	}
	return cmp.Or(r.takeMembers(ctx, f, unpacked), err)
}

func (r *run) takeMembers(ctx context.Context, f *file, unpacked *raster.Unpacked) error {
	under, folder, count := f.place+"\x00", f.relative, 0
	if output, ok := r.output.(*folderOutput); ok {
		if info, err := os.Stat(output.path(folder)); err == nil && !info.IsDir() { // as the file itself is, among its results
			folder += ".d"
		}
	}
	for member, err := range unpacked.Members() {
		if err != nil {
			return err
		}
		count++
		t := &task{
			place: fmt.Sprintf("%s%09d", under, count), member: true, found: true, name: f.name + "/" + member.Name, source: member.Path,
			relative: r.Format.MemberPath(filepath.Join(folder, member.Name)), kind: member.Kind,
		}
		if member.Err != nil {
			t.fail(member.Err)
		}
		if _, err := r.index.add(ctx, t, ""); err != nil {
			return err
		}
		if t.omitted == "" {
			r.counts.expect(1)
		}
	}
	if err := r.nameResults(ctx, under); err != nil {
		return err
	}
	return r.each(ctx, under, "member", f.turn)
}

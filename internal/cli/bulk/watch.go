package bulk

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"quire/internal/cli/scratch"
	"quire/internal/document"
	"quire/internal/format"
)

// What a watch keeps in its folders.
const doneName, failedName, lockName, stagingName = "done", "failed", ".quire.lock", ".quire.staging"

// unfinishedExtensions are those of files that are renamed once they are whole.
var unfinishedExtensions = strings.Fields(".tmp .temp .part .partial .filepart .crdownload .download .!sync")

// WatchOptions say what to watch.
type WatchOptions struct {
	In, Out string
	Format  format.Format
	// Settle is how long a file must stay the same before it is read.
	Settle   time.Duration
	Identify Identify
}

// Watch reads the files that turn up in a folder. It polls, because a network share tells of no change that another
// machine makes, and it goes by its own clock, because a scanner's may be wrong. All of its state is in the two folders.
type Watch struct {
	WatchOptions
	runner Runner
	lock   *os.File
	// naming keeps two files from taking the same free name.
	naming sync.Mutex
	seen   map[string]*sighting
}

// sighting is a file in the folder.
type sighting struct {
	state fileState
	// due is when it is read, unless it changes first.
	due                   time.Time
	busy, ignored, waited bool
	retries               int
}

type fileState struct{ size, modified int64 }

// stateOf opens the file, which has NFS ask its server.
func stateOf(path string) (fileState, error) {
	stat := func() (fs.FileInfo, error) { return os.Stat(path) }
	if file, err := os.Open(path); err == nil {
		defer file.Close()
		stat = file.Stat
	}
	info, err := stat()
	if err != nil {
		return fileState{}, err
	}
	return fileState{info.Size(), info.ModTime().UnixNano()}, nil
}

// NewWatch takes the folders for itself, until it is closed.
func NewWatch(opts WatchOptions) (*Watch, error) {
	if !isDir(opts.In) {
		return nil, fmt.Errorf("%s is not a folder", opts.In)
	}
	if err := os.MkdirAll(opts.Out, 0o777); err != nil {
		return nil, err
	}
	opts.In, opts.Out = realPath(opts.In), realPath(opts.Out)
	if inside, err := filepath.Rel(opts.Out, opts.In); err == nil && filepath.IsLocal(inside) {
		return nil, errors.New("IN cannot be OUT or lie inside it, where results would be read again")
	}
	lock, err := os.OpenFile(filepath.Join(opts.In, lockName), os.O_WRONLY|os.O_CREATE, 0o666)
	if err != nil {
		return nil, fmt.Errorf("originals are moved once they are read, so IN must be writable: %w", err)
	}
	if errors.Is(scratch.Lock(lock), syscall.EWOULDBLOCK) { // some shares have no locks
		return nil, errors.Join(fmt.Errorf("another quire watch has %s", opts.In), lock.Close())
	}
	return &Watch{WatchOptions: opts, lock: lock, seen: map[string]*sighting{}}, nil
}

// Close gives up the folders.
func (w *Watch) Close() { _ = w.lock.Close() } // nothing was written to it

// Run watches until ctx ends, which is no error, or until it meets a fault that every file would.
func (w *Watch) Run(ctx context.Context, runner Runner) error {
	type ending struct {
		path string
		err  error
	}
	w.runner = runner
	w.resume()
	runner.Bar.Printf("quire: watching %s", w.In)
	ctx, cancel := context.WithCancel(ctx)
	var reading sync.WaitGroup
	defer reading.Wait()
	defer cancel()
	ended, running, interrupted := make(chan ending, runner.Parallel), 0, false
	poll := time.NewTicker(max(w.Settle/5, time.Millisecond))
	defer poll.Stop()
	for due := w.scan(); ; {
		for ; len(due) > 0 && running < runner.Parallel; due = due[1:] {
			if path, s := due[0], w.seen[due[0]]; w.ready(path, s) {
				s.busy, running = true, running+1
				reading.Go(func() { ended <- ending{path, w.take(ctx, path, s.state)} })
			}
		}
		select {
		case <-ctx.Done():
			return nil
		case <-poll.C:
			if running == 0 && interrupted { // a file's last step may have failed
				w.resume()
				interrupted = false
			}
			due = w.scan()
		case e := <-ended:
			interrupted = interrupted || e.err != nil
			if running--; ctx.Err() == nil && w.conclude(e.path, e.err) {
				return e.err
			}
		}
	}
}

// conclude reports whether a file's error is one that no wait will mend.
func (w *Watch) conclude(path string, err error) (fatal bool) {
	const mostDoublings = 5
	s := w.seen[path]
	switch code := document.CodeOf(err); {
	case err == nil, errors.Is(err, errChanged):
		delete(w.seen, path)
	case code.CallerFault():
		return true
	default:
		wait := w.Settle << min(s.retries, mostDoublings)
		s.busy, s.due, s.retries = false, time.Now().Add(wait), s.retries+1
		w.runner.Bar.Printf("quire: warning: %s is tried again in %s: %v", path, wait, err)
	}
	return false
}

// scan lists the files that have stayed the same for long enough, the earliest first.
func (w *Watch) scan() (due []string) {
	now, there := time.Now(), map[string]bool{}
	_ = filepath.WalkDir(w.In, func(path string, entry fs.DirEntry, err error) error { // it returns no error
		hidden := path != w.In && strings.HasPrefix(filepath.Base(path), ".")
		switch {
		case err != nil:
			if there[path] = true; w.seen[path] == nil {
				w.seen[path] = &sighting{ignored: true}
				w.runner.Bar.Printf("quire: warning: %v", err)
			}
		case entry.IsDir() && (hidden || path == w.Out || path == filepath.Join(w.In, doneName) || path == filepath.Join(w.In, failedName)):
			return filepath.SkipDir
		case !hidden && entry.Type().IsRegular() && !slices.Contains(unfinishedExtensions, strings.ToLower(filepath.Ext(path))):
			if there[path] = true; w.note(path, now) {
				due = append(due, path)
			}
		}
		return nil
	})
	maps.DeleteFunc(w.seen, func(path string, s *sighting) bool { return !there[path] && !s.busy })
	slices.SortStableFunc(due, func(a, b string) int { return w.seen[a].due.Compare(w.seen[b].due) })
	return due
}

func (w *Watch) note(path string, now time.Time) (due bool) {
	s := w.seen[path]
	if s != nil && s.busy {
		return false
	}
	state, err := stateOf(path)
	if s == nil || err != nil || state != s.state {
		w.seen[path] = &sighting{state: state, due: now.Add(w.Settle)}
		return false
	}
	return !s.ignored && !now.Before(s.due)
}

// ready looks inside a file that is due. A scanner may pause between pages, so one that lacks its end is given longer.
func (w *Watch) ready(path string, s *sighting) bool {
	const longer = 30
	if !s.waited && lacksEnd(path, s.state.size) {
		s.waited, s.due = true, time.Now().Add(longer*w.Settle)
		return false
	}
	kind, why := w.Identify.whyNotRead(path)
	if why == "" && !(&task{kind: kind}).isPlain() {
		why = "it is no PDF and no image, and only quire ocr reads a ." + string(kind) + " file"
	}
	if why != "" {
		s.ignored = true
		w.runner.Bar.Printf("quire: %s is left alone: %s", path, why)
	}
	return !s.ignored
}

// lacksEnd knows the formats that have a mark at their end.
func lacksEnd(path string, size int64) bool {
	const tailBytes = 1024
	file, err := os.Open(path)
	if err != nil {
		return true // on a share, its writer may have it to itself
	}
	defer file.Close()
	head, tail := make([]byte, 4), make([]byte, min(size, tailBytes))
	if _, err := file.ReadAt(head, 0); err != nil {
		return true
	}
	_, _ = file.ReadAt(tail, size-int64(len(tail))) // what cannot be read is not there
	for start, end := range map[string]string{"%PDF": "%%EOF", "\xff\xd8\xff": "\xff\xd9", "\x89PNG": "IEND"} {
		if bytes.HasPrefix(head, []byte(start)) {
			return !bytes.Contains(tail, []byte(end))
		}
	}
	return bytes.Equal(head, make([]byte, len(head))) // room that has been set aside for it
}

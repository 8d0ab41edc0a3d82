package bulk

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"quire/internal/document"
)

// A watched file takes three steps: its result is staged, it is moved away, and its result gets its name. Each is a rename,
// and a staged result is found again by its file's bytes. So a stop at any point neither loses a result nor makes it twice.

// The files in the folder that a result is staged in. The result comes last.
const sourceName, flawName, resultName = "source", "flaw", "result"

var errChanged = errors.New("it changed while it was being read")

// staging is in OUT, so that a rename can deliver. It is this watch's own, since others may share OUT.
func (w *Watch) staging() string {
	return filepath.Join(w.Out, stagingName, fmt.Sprintf("%.8x", sha256.Sum256([]byte(w.In+" "+string(w.Format)))))
}

// stagingFor is the folder for the result of a file, as that is now.
func (w *Watch) stagingFor(relative string) (string, error) {
	content, _, err := digests(filepath.Join(w.In, relative), relative)
	return filepath.Join(w.staging(), content), err
}

// take reads a file, and moves it and its result to their places. After an error the file is still where it was, or has been read.
func (w *Watch) take(ctx context.Context, path string, state fileState) error {
	relative, err := filepath.Rel(w.In, path)
	if err != nil {
		return err
	}
	staging, err := w.stagingFor(relative)
	if errors.Is(err, fs.ErrPermission) {
		return w.setAside(relative, err)
	} else if err != nil {
		return err
	}
	if _, err := os.Stat(filepath.Join(staging, resultName)); err != nil {
		err = w.stage(ctx, relative, staging)
		if now, gone := stateOf(path); gone != nil || now != state {
			err = errChanged
		}
		if err != nil {
			_ = os.RemoveAll(staging) // what is left, the next start clears
			if ctx.Err() != nil || !isFilesFault(err) {
				return err
			}
			return w.setAside(relative, err)
		}
	}
	return w.deliver(staging, true)
}

// isFilesFault reports whether another try at the same file would end the same way.
func isFilesFault(err error) bool {
	failure, refused := errors.AsType[*document.Error](err)
	return refused && !failsEveryFile(err) && !slices.Contains([]document.Code{
		"", "invalid_api_key", document.CodeOverloaded, document.CodeModelBusy, document.CodeEngineUnavailable, document.CodeStorageFull,
	}, failure.Code)
}

func (w *Watch) stage(ctx context.Context, relative, staging string) error {
	result := filepath.Join(staging, resultName)
	draft, err := newDraft(result)
	if err != nil {
		return err
	}
	defer draft.discard()
	path := filepath.Join(w.In, relative)
	kind, _ := w.Identify.file(path) // reading it will say why not
	outcome, err := w.runner.read(ctx, source{path: path, name: path, kind: kind}, w.Format, draft, func(int, int) {})
	if err != nil {
		return err
	}
	flaw := flawOf(outcome)
	if outcome.Repaired != "" { // a scan that broke off has lost pages
		flaw = cmp.Or(flaw, fmt.Sprintf("it is damaged (%s)", outcome.Repaired))
	}
	if flaw != "" {
		err = writeSynced(filepath.Join(staging, flawName), flaw)
	}
	if err = cmp.Or(err, writeSynced(filepath.Join(staging, sourceName), relative)); err != nil {
		return err
	}
	return draft.keepAs(result)
}

func writeSynced(path, text string) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Sync(), file.Close())
}

// deliver takes the last two steps, or only the last.
func (w *Watch) deliver(staging string, moveOriginal bool) error {
	source, err := os.ReadFile(filepath.Join(staging, sourceName))
	if err != nil {
		return err
	}
	relative := string(source)
	if !filepath.IsLocal(relative) {
		return fmt.Errorf("%s names no file in %s", staging, w.In)
	}
	target := filepath.Join(w.Out, stem(relative)+w.Format.Extension())
	flaw, err := os.ReadFile(filepath.Join(staging, flawName))
	switch flawed := err == nil; {
	case !moveOriginal:
		err = nil
	case flawed:
		err = w.setAside(relative, fmt.Errorf("%s; what was read is in %s", flaw, partialName(target)))
	default:
		_, err = w.move(filepath.Join(w.In, relative), filepath.Join(w.In, doneName, relative), nil)
	}
	if flaw != nil {
		target = partialName(target)
	}
	if err == nil {
		target, err = w.move(filepath.Join(staging, resultName), target, nil)
	}
	if err != nil {
		return err
	}
	w.runner.Bar.Printf("quire: %s is read into %s", relative, target)
	return os.RemoveAll(staging)
}

// setAside moves a file to the folder of failures, with the cause beside it.
func (w *Watch) setAside(relative string, cause error) error {
	aside, err := w.move(filepath.Join(w.In, relative), filepath.Join(w.In, failedName, relative), func(aside string) error {
		return writeSynced(aside+".error.txt", cause.Error()+"\n")
	})
	if err == nil {
		w.runner.Bar.Printf("quire: warning: %s is set aside as %s: %v", relative, aside, cause)
	}
	return err
}

// move renames a file, with a number if its new name is taken: scanners use the same names again. Before is told that name.
func (w *Watch) move(from, to string, before func(to string) error) (string, error) {
	w.naming.Lock()
	defer w.naming.Unlock()
	if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
		return "", err
	}
	for n, wanted := 2, to; ; n++ {
		if _, err := os.Lstat(to); errors.Is(err, fs.ErrNotExist) {
			break
		} else if err != nil {
			return "", err
		}
		to = fmt.Sprintf("%s-%d%s", stem(wanted), n, filepath.Ext(wanted))
	}
	if before != nil {
		if err := before(to); err != nil {
			return "", err
		}
	}
	return to, os.Rename(from, to)
}

// resume delivers the results that are staged, and clears the rest.
func (w *Watch) resume() {
	entries, _ := os.ReadDir(w.staging()) // there may be none
	for _, entry := range entries {
		staging := filepath.Join(w.staging(), entry.Name())
		source, err := os.ReadFile(filepath.Join(staging, sourceName))
		if _, unread := os.Stat(filepath.Join(staging, resultName)); err != nil || unread != nil {
			err = os.RemoveAll(staging)
		} else {
			now, _ := w.stagingFor(string(source)) // another, if the original has been moved
			err = w.deliver(staging, now == staging)
		}
		if err != nil {
			w.runner.Bar.Printf("quire: warning: %v", err)
		}
	}
}

package bulk

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"quire/internal/cli/scratch"
	"quire/internal/format"
	"quire/internal/resource/s3"
)

// output is a folder or a bucket of results. A target names one there.
type output interface {
	// path is the target at a relative path. shown is what to call a target, and real is the same for all of its names.
	path(relative string) string
	shown(target string) string
	real(target string) string
	// lookup says what a target was made from, if that is known, and whether there is anything of its name.
	lookup(ctx context.Context, target string) (made record, exists bool, err error)
	newDraft(ctx context.Context, target string) (*draft, error)
	// keep gives a whole draft its name. At no moment does that have a wrong record.
	keep(ctx context.Context, d *draft, target string, made record) error
	open(ctx context.Context, target string) (io.ReadCloser, error)
	rename(ctx context.Context, from, to string) error
	remove(ctx context.Context, target string) error
}

// folderOutput has its records in a journal in each folder.
type folderOutput struct {
	dir   string
	index *index
	// loading is held while a folder is looked at for the first time.
	loading sync.Mutex
}

func (o *folderOutput) path(relative string) string { return filepath.Join(o.dir, relative) }
func (*folderOutput) shown(target string) string    { return target }
func (*folderOutput) real(target string) string     { return realPath(target) }

// recorded is what the journal said when the command first looked.
func (o *folderOutput) recorded(ctx context.Context, target string) (made record, err error) {
	o.loading.Lock()
	defer o.loading.Unlock()
	dir := filepath.Dir(target)
	first, err := o.index.firstVisit(ctx, "journal "+dir)
	if first {
		err = o.index.loadJournal(ctx, dir)
	}
	var facts string
	err = errors.Join(err, o.index.get(ctx, "SELECT content, path, facts FROM journal WHERE result = ?", []any{target},
		&made.content, &made.path, &facts))
	made.facts = parseFacts(facts)
	return made, err
}

func (o *folderOutput) lookup(ctx context.Context, target string) (record, bool, error) {
	if info, err := os.Stat(target); err != nil || !info.Mode().IsRegular() {
		return record{}, false, nil //nolint:nilerr // what cannot be seen is not a result
	}
	made, err := o.recorded(ctx, target)
	return made, true, errors.Join(err, o.sweep(ctx, target))
}

// sweep clears the drafts that killed commands have left beside a target.
func (o *folderOutput) sweep(ctx context.Context, target string) error {
	first, err := o.index.firstVisit(ctx, "drafts "+filepath.Dir(target))
	if first {
		scratch.Sweep(filepath.Dir(target), draftName)
	}
	return err
}

func (o *folderOutput) newDraft(ctx context.Context, target string) (*draft, error) {
	if err := o.sweep(ctx, target); err != nil {
		return nil, err
	}
	return newDraft(target)
}

func (o *folderOutput) keep(ctx context.Context, d *draft, target string, made record) error {
	earlier, err := o.recorded(ctx, target)
	if err == nil && earlier.content != "" {
		err = appendToJournal(target, record{})
	}
	if err != nil {
		return err
	}
	if err := d.keepAs(target); err != nil || made.content == "" {
		return err
	}
	return appendToJournal(target, made)
}

func (*folderOutput) open(_ context.Context, target string) (io.ReadCloser, error) {
	return os.Open(target)
}
func (*folderOutput) rename(_ context.Context, from, to string) error { return os.Rename(from, to) }

func (*folderOutput) remove(_ context.Context, target string) error {
	if err := os.Remove(target); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// bucketOutput has each record with its object, so that both come at once. A fault of the bucket stops the command.
type bucketOutput struct{ *s3.Bucket }

// noteFormat starts with its version.
const noteFormat = "1 %s %s %s"

func (bucketOutput) path(relative string) string  { return relative }
func (o bucketOutput) shown(target string) string { return o.URL(target) }
func (o bucketOutput) real(target string) string  { return o.URL(target) }

func (o bucketOutput) explain(err error, target string) error {
	if err == nil {
		return nil
	}
	return stopError{fmt.Errorf("%s: %w", o.URL(target), err)}
}

func (o bucketOutput) lookup(ctx context.Context, target string) (made record, exists bool, err error) {
	object, err := o.Stat(ctx, target)
	if errors.Is(err, fs.ErrNotExist) {
		return record{}, false, nil
	}
	var facts string
	if n, _ := fmt.Sscanf(object.Note, noteFormat, &made.content, &made.path, &facts); n < 3 {
		return record{}, true, o.explain(err, target)
	}
	text, _ := base64.StdEncoding.DecodeString(facts) // what is damaged is not known
	made.facts = parseFacts(string(text))
	return made, true, nil
}

func (bucketOutput) newDraft(context.Context, string) (*draft, error) { return newDraft("") }

func (o bucketOutput) keep(ctx context.Context, d *draft, target string, made record) error {
	size, err := d.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	var note, mediaType string
	if facts, _ := json.Marshal(made.facts); made.content != "" { // its numbers are finite
		note = fmt.Sprintf(noteFormat, made.content, made.path, base64.StdEncoding.EncodeToString(facts))
	}
	for _, f := range format.All() {
		if f.Extension() == filepath.Ext(target) {
			mediaType = f.ContentType()
		}
	}
	return o.explain(o.Put(ctx, target, io.NewSectionReader(d, 0, size), size, mediaType, note), target)
}

func (o bucketOutput) open(ctx context.Context, target string) (io.ReadCloser, error) {
	content, err := o.Get(ctx, target)
	return content, o.explain(err, target)
}

// rename only copies, since what had the name is about to be replaced.
func (o bucketOutput) rename(ctx context.Context, from, to string) error {
	return o.explain(o.Copy(ctx, from, to), to)
}

func (o bucketOutput) remove(ctx context.Context, target string) error { return o.Remove(ctx, target) }

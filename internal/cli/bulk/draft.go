package bulk

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"regexp"

	"golang.org/x/sys/unix"

	"quire/internal/cli/scratch"
	"quire/internal/format"
)

// draftName is that of a draft that needs one.
var draftName = regexp.MustCompile(`^\.quire-[A-Z2-7]{26,}$`)

// draft is a result that is still being written. It has no name, so a command that is killed leaves
// nothing. Where the file system cannot do that it has a hidden one, which the next command clears.
type draft struct {
	*os.File
	path string // empty while it has no name
}

func newDraft(target string) (*draft, error) {
	if target == "" {
		file, err := os.CreateTemp("", "quire-result-")
		if err == nil {
			err = os.Remove(file.Name())
		}
		return &draft{File: file}, err
	}
	dir := filepath.Dir(target)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	if file, err := os.OpenFile(dir, os.O_RDWR|unix.O_TMPFILE, 0o666); err == nil {
		return &draft{File: file}, nil
	}
	return newNamedDraft(dir)
}

func newNamedDraft(dir string) (*draft, error) {
	// Not CreateTemp, whose mode would ignore the user's umask.
	file, err := scratch.Hold(func() (*os.File, error) { return os.OpenFile(hiddenIn(dir), os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o666) })
	if err != nil {
		return nil, err
	}
	return &draft{File: file, path: file.Name()}, nil
}

func hiddenIn(dir string) string { return filepath.Join(dir, ".quire-"+rand.Text()) }

func (d *draft) keepAs(path string) error {
	if err := d.Sync(); err != nil {
		return err
	}
	if d.path == "" { // a link cannot replace a file, so it takes a rename too
		_ = scratch.Lock(d.File) // it fails only where nobody can sweep
		d.path = hiddenIn(filepath.Dir(path))
		if err := unix.Linkat(unix.AT_FDCWD, fmt.Sprint("/proc/self/fd/", d.Fd()), unix.AT_FDCWD, d.path, unix.AT_SYMLINK_FOLLOW); err != nil {
			return fmt.Errorf("save %s: %w", path, err)
		}
	}
	return os.Rename(d.path, path)
}

func (d *draft) equals(file io.Reader) bool {
	ours, theirs := sha256.New(), sha256.New()
	_, ourErr := io.Copy(ours, io.NewSectionReader(d, 0, math.MaxInt64))
	_, err := io.Copy(theirs, file)
	return ourErr == nil && err == nil && bytes.Equal(ours.Sum(nil), theirs.Sum(nil))
}

// discard does nothing to a draft that was kept.
func (d *draft) discard() {
	_ = os.Remove(d.path)
	_ = d.Close()
}

// print copies the draft to out, with its file's name if it is one of several.
func (d *draft) print(out io.Writer, f format.Format, source string, several bool) error {
	var head, tail string
	var skip int64
	switch {
	case !several:
	case f == format.JSON:
		name, _ := json.Marshal(source) // a string always encodes
		head, skip = fmt.Sprintf(`{"filename":%s,`, name), int64(len("{"))
	default:
		head, tail = fmt.Sprintf("==> %s <==\n", source), "\n"
	}
	size, err := d.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	last := []byte{'\n'}
	_, _ = d.ReadAt(last, size-1) // an empty result has no line to end
	if last[0] != '\n' && f != format.PDF {
		tail += "\n"
	}
	if _, err := io.WriteString(out, head); err != nil {
		return err
	}
	if _, err := io.Copy(out, io.NewSectionReader(d, skip, size-skip)); err != nil {
		return err
	}
	_, err = io.WriteString(out, tail)
	return err
}

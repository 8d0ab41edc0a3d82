package bulk

import (
	"bufio"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
)

// journalName is the file, in each folder of results, that says what they were made from. It has
// a line for each result that was written, and is only appended to, so commands can share it.
const journalName = ".quire.done"

// origin is what a result was made from, as digests. It is zero if that is not known.
type origin struct {
	// content is of the file's bytes and the options, and path is of its real path.
	content, path string
}

func originOf(source, name, options string) (origin, error) {
	file, err := os.Open(source)
	if err != nil {
		return origin{}, err
	}
	defer file.Close()
	content := sha256.New()
	content.Write([]byte(strconv.Quote(options)))
	_, err = io.Copy(content, file)
	return origin{content: fmt.Sprintf("%x", content.Sum(nil)), path: fmt.Sprintf("%.8x", sha256.Sum256([]byte(realPath(name))))}, err
}

// journals reads each folder's journal once.
type journals struct {
	mu      sync.Mutex
	folders map[string]map[string]origin
}

// lookup gives a result's origin, as it was when the command started.
func (j *journals) lookup(result string) origin {
	j.mu.Lock()
	defer j.mu.Unlock()
	dir := filepath.Dir(result)
	if j.folders[dir] == nil {
		j.folders[dir] = map[string]origin{}
		if file, err := os.Open(filepath.Join(dir, journalName)); err == nil { // without it, files are read again
			defer file.Close()
			j.folders[dir] = parseJournal(file)
		}
	}
	return j.folders[dir][filepath.Base(result)]
}

// parseJournal takes each result's last line, and passes over any that a crash has cut.
func parseJournal(in io.Reader) map[string]origin {
	origins, lines := map[string]origin{}, bufio.NewScanner(in)
	for lines.Scan() {
		if fields := strings.SplitN(lines.Text(), " ", 3); len(fields) == 3 {
			if name, err := strconv.Unquote(fields[2]); err == nil {
				origins[name] = origin{content: fields[0], path: fields[1]}
			}
		}
	}
	if lines.Err() != nil { // the rest might take back any of these
		clear(origins)
	}
	return origins
}

func record(result string, from origin) error {
	file, err := os.OpenFile(filepath.Join(filepath.Dir(result), journalName), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	// The line break comes first, so that a line that was cut does not spoil this one.
	_, err = fmt.Fprintf(file, "\n%s %s %q", from.content, from.path, filepath.Base(result))
	if err == nil && from == (origin{}) { // it must be on disk before the result is replaced
		err = file.Sync()
	}
	return errors.Join(err, file.Close())
}

// keep gives a draft a result's name. At no moment does the journal have a wrong origin for that.
func (j *journals) keep(d *draft, result string, from origin) error {
	if j.lookup(result) != (origin{}) {
		if err := record(result, origin{}); err != nil {
			return err
		}
	}
	if err := d.keepAs(result); err != nil || from == (origin{}) {
		return err
	}
	return record(result, from)
}

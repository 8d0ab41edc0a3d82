package bulk

import (
	"bufio"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"quire/internal/format"
	"quire/internal/raster/protocol"
)

// journalName is the file, in each folder of results, that says what they were made from. It has a line
// for each result that was written, and is only appended to, so commands can share it. A line has two
// digests and the result's quoted name. From version 2 on, a JSON object follows.
const journalName = ".quire.done"

// record is what a result was made from. It is zero if that is not known.
type record struct {
	// content is a digest of the file's bytes and the options, and path one of where the file is.
	content, path string
	// facts is nil in a line of version 1.
	facts *facts
}

// facts is what a later command has to know of a file that it does not read again.
type facts struct {
	SHA256 string            `json:"sha256"`
	Type   protocol.FileKind `json:"type"`
	Pages  int               `json:"pages"`
	Tally  *format.Tally     `json:"tally"`
	// Members counts the documents inside the file.
	Members int `json:"members,omitempty"`
	// Stamp is a digest of the options and of what a bucket says of the file, which saves fetching it.
	Stamp string `json:"stamp,omitempty"`
}

func parseFacts(text string) (known *facts) {
	if json.Unmarshal([]byte(text), &known) != nil {
		return nil
	}
	return known
}

func shortDigest(text string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(text))) }

// digests are those of a file's bytes with the options, and of its bytes alone.
func digests(path, options string) (content, plain string, err error) {
	file, err := os.Open(path)
	if err != nil {
		return "", "", err
	}
	defer file.Close()
	withOptions, alone := sha256.New(), sha256.New()
	withOptions.Write([]byte(strconv.Quote(options)))
	_, err = io.Copy(io.MultiWriter(withOptions, alone), file)
	return hex.EncodeToString(withOptions.Sum(nil)), hex.EncodeToString(alone.Sum(nil)), err
}

// loadJournal takes each result's last line, and passes over any that a crash has cut.
func (x *index) loadJournal(ctx context.Context, dir string) error {
	file, err := os.Open(filepath.Join(dir, journalName))
	if err != nil {
		return nil // without it, files are read again
	}
	defer file.Close()
	lines := bufio.NewScanner(file)
	for lines.Scan() {
		fields := append(strings.SplitN(lines.Text(), " ", 3), "", "")
		quoted, _ := strconv.QuotedPrefix(fields[2])
		if name, err := strconv.Unquote(quoted); err == nil {
			_, err := x.exec(ctx, "REPLACE INTO journal VALUES (?, ?, ?, ?)", filepath.Join(dir, name), fields[0], fields[1],
				fields[2][len(quoted):])
			if err != nil {
				return err
			}
		}
	}
	if lines.Err() != nil { // the rest might take back any of these
		_, err = x.exec(ctx, "DELETE FROM journal WHERE ? = '.' OR instr(result, ?) = 1", dir, dir+"/")
	}
	return err
}

func appendToJournal(result string, made record) error {
	file, err := os.OpenFile(filepath.Join(filepath.Dir(result), journalName), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	facts, _ := json.Marshal(made.facts) // its numbers are finite
	// The line break comes first, so that a line that was cut does not spoil this one.
	_, err = fmt.Fprintf(file, "\n%s %s %q %s", made.content, made.path, filepath.Base(result), facts)
	if err == nil && made.content == "" { // it must be on disk before the result is replaced
		err = file.Sync()
	}
	return errors.Join(err, file.Close())
}

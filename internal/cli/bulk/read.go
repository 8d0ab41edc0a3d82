package bulk

import (
	"context"
	"io"
	"os"
	"strings"

	"quire/internal/cli/client"
	"quire/internal/cli/progress"
	"quire/internal/format"
	"quire/internal/raster"
	"quire/internal/raster/protocol"
)

// longDocumentBytes is about ten scanned pages. A page count would need the file to be opened.
const longDocumentBytes = 256 << 10

// Runner has files read.
type Runner struct {
	// Service starts what reads, the first time that it is called. A command with nothing left to read never does.
	Service func() (*Service, error)
	Fields  map[string]string
	// Parallel is how many files are under way at once.
	Parallel int
	// PagesRead, if set, counts pages as they are read, and not only as their files end.
	PagesRead func() int
	Stdout    io.Writer
	Bar       *progress.Bar
}

// Service reads documents, and takes them out of the files that hold them.
type Service struct {
	Client *client.Client
	Unpack func(context.Context, raster.Source) (*raster.Unpacked, error)
	// Jobs has long documents sent as jobs.
	Jobs bool
}

// source is a document on this machine.
type source struct {
	path, name string
	kind       protocol.FileKind
}

func (s source) isLong() bool {
	info, err := os.Stat(s.path)
	return err == nil && info.Size() >= longDocumentBytes && (s.kind == protocol.PDF || s.kind == protocol.TIFF || s.kind == protocol.Envelope)
}

// read has a document read, and tells the user what they should know of it that is no failure.
func (r Runner) read(ctx context.Context, doc source, f format.Format, out io.Writer, progress func(done, total int),
) (outcome client.Outcome, err error) {
	service, err := r.Service()
	if err != nil {
		return outcome, stopError{err}
	}
	upload := client.Upload{Path: doc.path, Name: doc.name, Format: f, Fields: r.Fields}
	if service.Jobs && doc.isLong() {
		outcome, err = service.Client.ReadAsJob(ctx, upload, out, progress)
	} else {
		outcome, err = service.Client.Read(ctx, upload, out)
	}
	say := func(what, message string) {
		if what != "" {
			r.Bar.Printf("quire: "+message, doc.name, what)
		}
	}
	say(outcome.Repaired, "warning: %s is damaged (%s); found "+counted(outcome.Pages, "page"))
	// Reading them again would change nothing, so these are no reason to keep a result from its name.
	if flawOf(outcome) == "" {
		say(outcome.Doubtful, "warning: %s has doubtful pages: %s (counted from 0; --format json has the boxes of ink that was not read)")
	}
	say(outcome.NoText, "%s has pages with a picture and no text: %s (counted from 0)")
	say(outcome.Rasterized, "warning: %s has pages that conform to PDF/A only as pictures with their text: %s (counted from 0)")
	say(outcome.Dropped, "warning: the copy of %s lacks what PDF/A forbids: %s")
	say(outcome.Removed, "the copy of %s lacks its blank pages: %s (counted from 0)")
	return outcome, err
}

// flawOf says why a result is not whole, or is empty.
func flawOf(outcome client.Outcome) string {
	var flaws []string
	if outcome.Unread != "" {
		flaws = append(flaws, "unread pages: "+outcome.Unread)
	}
	if outcome.Degraded != "" {
		flaws = append(flaws, "degraded pages: "+outcome.Degraded)
	}
	if len(flaws) == 0 {
		return ""
	}
	return strings.Join(flaws, "; ") + " (counted from 0; --format json says why)"
}

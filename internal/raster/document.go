package raster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync/atomic"

	"quire/internal/document"
	"quire/internal/raster/protocol"
	"quire/internal/resource/budget"
	"quire/internal/resource/spool"
	"quire/internal/resource/worker"
)

// KindPDF is the Kind of a PDF.
const KindPDF = string(protocol.PDF)

// Info is what opening a file tells.
type Info struct {
	Kind  string // "pdf", "jpeg", "tiff" and so on
	Pages []protocol.PageInfo
	// Repaired says what was wrong with a damaged file.
	Repaired string
	// Signed means that the file has a digital signature, or came in a signed envelope.
	Signed bool
	// Encrypted means that a PDF has a password, if only its owner's.
	Encrypted bool
	// Attachments names the files that a PDF or a message has attached.
	Attachments []string
	// Message means that the file is an e-mail, which has been set as a PDF.
	Message bool
	// Converted is the path of the PDF that was made of an Office file. It lasts until the document is closed.
	Converted string
	Metadata  document.Metadata
	Labels    []document.LabelRange
}

// Document is an open file. It holds a descriptor and no worker, and is safe for concurrent use.
// Its methods wait for memory, as Open does, so their caller must hold no reservation from Options.Ledger.
type Document struct {
	r         *Rasteriser
	id        uint64
	file      *os.File
	dir       string // for scratch files
	converted string // LibreOffice's folder, if there is one
	size      int64
	disk      *spool.Claim // for file, if that is a copy
	password  string
	info      Info
	frames    []protocol.Frame // of a file that is not a PDF

	history pageHistory
	// The memory that the last page took, which the next one is likely to take too.
	lastRender, lastText atomic.Int64
	// keep is what a worker last wanted for keeping the document open.
	keep atomic.Int64
}

// wholeFile is the index of calls that are about no one page.
const wholeFile = -1

// Open finds out what a file is and what pages it has, without loading any. It takes a
// file out of its signed envelope, repairs a damaged PDF, and makes a PDF of a message or an Office file, all beside path.
func (r *Rasteriser) Open(ctx context.Context, path, password string) (*Document, error) {
	d, err := r.newDocument(path, password)
	if err != nil {
		return nil, err
	}
	if err := d.open(ctx); err != nil {
		d.Close()
		return nil, err
	}
	return d, nil
}

func (r *Rasteriser) newDocument(path, password string) (*Document, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("open the upload: %w", err)
	}
	d := &Document{r: r, id: r.documents.Add(1), file: file, dir: filepath.Dir(path), disk: r.opts.Spool.NewClaim(), password: password}
	if d.size, err = file.Seek(0, io.SeekEnd); err != nil {
		return nil, errors.Join(fmt.Errorf("open the upload: %w", err), file.Close())
	}
	return d, nil
}

// replaceFile puts a copy, which the spool counts, in the place of the document's file.
func (d *Document) replaceFile(file *os.File) (err error) {
	_ = d.file.Close() // it was only read
	d.file = file
	d.size, err = file.Seek(0, io.SeekEnd)
	d.disk.Set(d.size) // copies on the way to it are gone
	return err
}

func (d *Document) open(ctx context.Context) error {
	reply, rewritten, err := d.callForFile(ctx, protocol.MethodOpen, protocol.Request{Dir: d.dir})
	if err == nil && rewritten != nil {
		err = d.replaceFile(rewritten)
	}
	if err != nil {
		return err
	}
	found := reply.Contents
	if found.Kind.IsOffice() && d.converted == "" {
		return d.convert(ctx, found.Kind)
	}
	if d.converted != "" {
		d.disk.Set(d.size)
	}
	d.info = Info{
		Kind: string(found.Kind), Pages: found.Pages, Repaired: found.Repaired, Signed: found.Signed, Encrypted: found.Encrypted,
		Attachments: found.Attachments, Message: found.Message, Metadata: found.Metadata, Labels: found.Labels,
	}
	d.frames = found.Frames
	for _, frame := range d.frames {
		d.info.Pages = append(d.info.Pages, protocol.PageInfo{Width: float64(frame.Width), Height: float64(frame.Height), Lost: frame.Lost})
	}
	return nil
}

// Info describes the file. The caller must not change its Pages.
func (d *Document) Info() Info { return d.info }

// Outline lists a PDF's bookmarks, each before its children.
func (d *Document) Outline(ctx context.Context) ([]document.Bookmark, error) {
	if d.info.Kind != KindPDF {
		return nil, nil
	}
	reply, _, err := d.callForFile(ctx, protocol.MethodOutline, protocol.Request{})
	return reply.Outline, err
}

// Close lets go of the file. Workers drop what they kept of it within seconds.
func (d *Document) Close() {
	_ = d.file.Close() // it was only read
	if d.converted != "" {
		_ = os.RemoveAll(d.converted) // else it goes with the request's folder
	}
	d.disk.Set(0)
}

// callWriting is call for a method that writes files, each byte of which is added to disk first.
func (d *Document) callWriting(ctx context.Context, disk *spool.Claim, method string,
	req protocol.Request, more ...*os.File,
) (reply protocol.Reply, file *os.File, err error) {
	disk.Set(0) // an earlier try has left nothing
	err = disk.Lend(func(meter *os.File) (err error) {
		reply, file, err = d.call(ctx, method, req, append(more, meter)...)
		return err
	})
	if document.CodeOf(err) == document.CodeStorageFull {
		if file != nil {
			_ = file.Close() // it has no name
		}
		return protocol.Reply{}, nil, err
	}
	return reply, file, err
}

// call runs a method, unless its page has already failed for good. It returns the reply's file, if that has one.
func (d *Document) call(ctx context.Context, method string, req protocol.Request, more ...*os.File) (protocol.Reply, *os.File, error) {
	req.Document, req.Password = d.id, d.password
	if req.Index != wholeFile && d.info.Pages[req.Index].Lost != "" {
		return protocol.Reply{}, nil, &document.PageError{Why: d.info.Pages[req.Index].Lost}
	}
	if err := d.history.of(req.Index).final; err != nil {
		return protocol.Reply{}, nil, err
	}
	q := request{method: method, args: req, files: append([]*os.File{d.file}, more...), history: &d.history, keep: d.keep.Load()}
	a, err := d.r.run(ctx, q)
	if err == nil && a.Cold {
		if err = d.r.rewarm(ctx, req.Reserved == 0); err == nil {
			a, err = d.r.run(ctx, q)
		}
	}
	if err == nil && a.NeedsMore == 0 {
		d.keep.Store(a.Keep)
	}
	d.history.note(req.Index, err)
	reply := a.Reply
	switch {
	case err != nil:
		return reply, nil, err
	case reply.NeedsMore > 0:
		return reply, nil, &needsMoreError{bytes: reply.NeedsMore}
	case reply.Unreadable != "":
		return reply, nil, &document.PageError{Why: reply.Unreadable}
	case reply.Cold:
		d.r.poolFailed.Store(nil) // the server cannot stand in for the pool, so the next call tries that again
		return reply, nil, document.Errorf(document.CodeUnavailable,
			"the PDF renderer is not in data.dir's cache, and there is no memory to compile it now: try again, and restart the server if that fails")
	case len(a.files) > 0:
		return reply, a.files[0], nil
	default:
		return reply, nil, nil
	}
}

// callForFile makes a call about the whole file. What an idle worker has is enough for all
// but giant files, so its price is 0. With a Dir, the call may write there.
func (d *Document) callForFile(ctx context.Context, method string, req protocol.Request) (reply protocol.Reply, file *os.File, err error) {
	req.Index = wholeFile
	reservation, err := d.r.underBudget(ctx, "", 0, func(bytes int64, _ *budget.Reservation) (err error) {
		if req.Reserved = bytes; req.Dir == "" {
			reply, file, err = d.call(ctx, method, req)
		} else {
			reply, file, err = d.callWriting(ctx, d.disk, method, req)
		}
		return err
	})
	switch limit := document.TimedOut(err); {
	case err == nil:
		reservation.Release()
	case limit > 0:
		err = document.Errorf(document.CodeTimeout, "opening the file took longer than the %s of ocr.page_timeout_s", limit)
	case worker.Died(err) != nil:
		err = document.Errorf(document.CodeCorruptDocument, "the file crashed its decoder twice").Because(worker.Died(err))
	case reply.Unreadable != "" && req.Reserved >= d.r.opts.Ceiling:
		err = document.Errorf(document.CodeTooLarge, "the file cannot be opened: %s", reply.Unreadable)
	case reply.Unreadable != "":
		err = document.Errorf(document.CodeCorruptDocument, "the file cannot be opened: %s", reply.Unreadable)
	}
	return reply, file, err
}

// Package child is the worker's side of package raster: it opens, prices, renders
// and decodes untrusted files, within the memory reserved for each call.
package child

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"sync"

	"quire/internal/raster/child/internal/pdfdict"
	"quire/internal/raster/child/internal/pdfium"
	"quire/internal/raster/protocol"
	"quire/internal/resource/spool"
	"quire/internal/resource/worker"
)

// unreadableError is a fault of one page. Its text goes to the caller.
type unreadableError string

func (e unreadableError) Error() string { return string(e) }

// Kind is the worker's name in worker.Kinds.
const Kind = protocol.Kind

// service does a raster worker's work, one call at a time.
type service struct {
	opts protocol.Options

	mu      sync.Mutex
	library *pdfium.Library // loaded on first use: images do not need it
	cache   documentCache
}

// New is the constructor for worker.Kinds.
func New(options json.RawMessage) (worker.Handler, error) {
	var opts protocol.Options
	if err := json.Unmarshal(options, &opts); err != nil {
		return nil, fmt.Errorf("decode the raster worker's options: %w", err)
	}
	s := NewService(opts)
	return func(call *worker.Request) (worker.Reply, error) {
		var req protocol.Request
		if err := call.Decode(&req); err != nil {
			return worker.Reply{}, err
		}
		reply, files, err := s.Do(context.Background(), call.Method, req, call.Files)
		return worker.Reply{Value: reply, Files: files}, err
	}, nil
}

// NewService makes the same service for use inside this process.
func NewService(opts protocol.Options) protocol.Service {
	s := &service{opts: opts}
	s.cache.lock = &s.mu
	return s
}

// Close frees all that the service holds.
func (s *service) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cache.clear()
	if s.library == nil {
		return nil
	}
	err := s.library.Close()
	s.library = nil
	debug.FreeOSMemory()
	return err
}

// call is one request, with the file that it is about.
type call struct {
	spool.Meter // of a method that writes
	*service
	protocol.Request
	ctx    context.Context
	file   *io.SectionReader
	pdf    *openPDF     // while one of its pages is loaded
	dict   pdfdict.Page // that page
	wanted int64        // the Keep that the document would have needed
	reply  protocol.Reply
	out    *os.File // goes back with the reply
}

// Do stops with ctx only in a service that is Interruptible: a worker is killed instead.
func (s *service) Do(ctx context.Context, method string, req protocol.Request, files []*os.File) (protocol.Reply, []*os.File, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if method == protocol.MethodWarm {
		return protocol.Reply{}, nil, warm(s.opts)
	}
	c := &call{service: s, Request: req, ctx: ctx}
	err := c.use(files[0])
	if err == nil {
		err = c.dispatch(method, files[1:])
	}
	if ctx.Err() != nil {
		// Reads have failed since, and whatever was made of that is void.
		c.cache.clear()
		err = context.Cause(ctx)
	}
	c.reply.Keep = max(c.wanted, c.cache.wanted())
	if err == nil && c.out != nil {
		return c.reply, []*os.File{c.out}, nil
	}
	if err == nil {
		return c.reply, nil, nil
	}
	if c.out != nil {
		err = errors.Join(err, c.out.Close())
	}
	reply, err := c.explain(err)
	reply.Keep = c.reply.Keep
	return reply, nil, err
}

func (c *call) use(file *os.File) error {
	info, err := file.Stat()
	if err == nil {
		c.file = io.NewSectionReader(interruptibleFile{c.ctx, file}, 0, info.Size())
	}
	return err
}

// interruptibleFile stops the parsers and decoders that are written in Go at their next read.
type interruptibleFile struct {
	ctx  context.Context
	file *os.File
}

func (f interruptibleFile) ReadAt(p []byte, at int64) (int, error) {
	if err := f.ctx.Err(); err != nil {
		return 0, err
	}
	return f.file.ReadAt(p, at)
}

func (c *call) dispatch(method string, more []*os.File) error {
	switch method {
	case protocol.MethodOpen:
		c.Socket = more[0]
		return c.open()
	case protocol.MethodUnpack:
		c.Socket = more[0]
		return c.unpack()
	case protocol.MethodMessage:
		return c.messagePage()
	case protocol.MethodRender:
		return c.render()
	case protocol.MethodDecode:
		return c.decode()
	case protocol.MethodText:
		return c.text()
	case protocol.MethodSearchable:
		c.Socket = more[2]
		return c.searchable(more[0], more[1])
	case protocol.MethodOutline:
		return c.withPDF(func(doc *pdfium.Document) (err error) {
			c.reply.Outline, err = doc.Outline(maxBookmarks)
			return err
		})
	default:
		return fmt.Errorf("the raster worker has no method %q", method)
	}
}

// explain turns the errors that the server can act on into replies.
func (c *call) explain(err error) (protocol.Reply, error) {
	if short, ok := errors.AsType[*pdfium.MemoryError](err); ok {
		if c.atCeiling() {
			return protocol.Reply{Unreadable: fmt.Sprintf("it needs more than the %d MiB that one page can have: "+
				"raise memory.limit_mb or the container's limit", c.opts.Ceiling>>20)}, nil
		}
		// What was refused is seldom the last thing needed, and tries should be few.
		return protocol.Reply{NeedsMore: min(c.opts.Ceiling, max(short.Wanted*3/2, 2*c.Reserved))}, nil
	}
	if why, ok := errors.AsType[unreadableError](err); ok {
		return protocol.Reply{Unreadable: string(why)}, nil
	}
	if errors.Is(err, errCold) {
		return protocol.Reply{Cold: true}, nil
	}
	return protocol.Reply{}, err
}

func (c *call) atCeiling() bool { return c.Reserved >= c.opts.Ceiling }

// Package child is the tesseract engine's worker: it loads libtesseract at run
// time and reads pages with it.
package child

import (
	"encoding/json"
	"fmt"
	"runtime/debug"

	"quire/internal/document/pixels"
	"quire/internal/engine/tesseract/protocol"
	"quire/internal/resource/worker"
)

// Kind names the worker.
const Kind = protocol.Kind

// New loads the library. Models are loaded as pages need them.
func New(json.RawMessage) (worker.Handler, error) {
	lib, err := openLibrary()
	if err != nil {
		return nil, fmt.Errorf("load libtesseract: %w", err)
	}
	// The heap is a few large pictures, which by default would pile up to twice their size.
	debug.SetGCPercent(10)
	s := &session{lib: lib}
	return func(req *worker.Request) (worker.Reply, error) {
		switch req.Method {
		case protocol.Languages:
			return worker.Reply{Value: lib.installed()}, nil
		case protocol.Read:
			return onPage(req, func(args protocol.ReadArgs) pixels.Shape { return args.Shape }, s.readPage)
		case protocol.Recognise:
			return onPage(req, func(args protocol.RecogniseArgs) pixels.Shape { return args.Shape }, s.readLines)
		default:
			return worker.Reply{}, fmt.Errorf("unknown method %q", req.Method)
		}
	}, nil
}

// onPage answers a call that comes with a page's file.
func onPage[Args any](req *worker.Request, shape func(Args) pixels.Shape, do func(*pixels.Image, Args) (any, error)) (worker.Reply, error) {
	defer debug.FreeOSMemory()
	var args Args
	if err := req.Decode(&args); err != nil {
		return worker.Reply{}, err
	}
	img, err := pixels.Map(req.Take(0), shape(args))
	if err != nil {
		return worker.Reply{}, err
	}
	defer img.Close()
	value, err := do(img, args)
	return worker.Reply{Value: value}, err
}

func (s *session) readPage(img *pixels.Image, args protocol.ReadArgs) (any, error) {
	return (&search{session: s, picture: newPicture(img, args.DPI), args: args}).run()
}

func (s *session) readLines(img *pixels.Image, args protocol.RecogniseArgs) (any, error) {
	return (&lineReader{session: s, page: img, args: args}).run()
}

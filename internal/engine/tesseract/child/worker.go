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
			defer debug.FreeOSMemory()
			return read(s, req)
		default:
			return worker.Reply{}, fmt.Errorf("unknown method %q", req.Method)
		}
	}, nil
}

func read(s *session, req *worker.Request) (worker.Reply, error) {
	var args protocol.ReadArgs
	if err := req.Decode(&args); err != nil {
		return worker.Reply{}, err
	}
	img, err := pixels.Map(req.Take(0), args.Shape)
	if err != nil {
		return worker.Reply{}, err
	}
	defer img.Close()
	page, err := (&search{session: s, picture: newPicture(img, args.DPI), args: args}).run()
	return worker.Reply{Value: page}, err
}

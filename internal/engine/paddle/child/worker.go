// Package child is the process that holds the paddle engine's models.
package child

import (
	"encoding/json"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"quire/internal/document"
	"quire/internal/document/pixels"
	"quire/internal/engine/paddle/child/internal/inference"
	"quire/internal/engine/paddle/protocol"
	"quire/internal/resource/worker"
)

// Kind is the name to give New in worker.Kinds.
const Kind = protocol.Kind

type server struct {
	setup       protocol.Setup
	detectors   map[protocol.Model]*inference.Detector
	recognisers map[protocol.Model]*inference.Recogniser
	// reported is the CPU time that replies have told of so far.
	reported time.Duration
}

// New loads the runtime alone. A model is loaded when it is first asked for.
func New(options json.RawMessage) (worker.Handler, error) {
	s := &server{detectors: map[protocol.Model]*inference.Detector{}, recognisers: map[protocol.Model]*inference.Recogniser{}}
	if err := json.Unmarshal(options, &s.setup); err != nil {
		return nil, fmt.Errorf("read the paddle worker's options: %w", err)
	}
	if err := inference.Start(s.setup.RuntimeLibrary); err != nil {
		return nil, err
	}
	s.reported = inference.ProcessTime()
	return s.serve, nil
}

func (s *server) serve(req *worker.Request) (worker.Reply, error) {
	if len(req.Files) != 1 {
		return worker.Reply{}, errors.New("the call has no page")
	}
	switch req.Method {
	case protocol.MethodDetect:
		return withPage(req, func(args protocol.Detect) pixels.Shape { return args.Page }, s.detect)
	case protocol.MethodRecognise:
		return withPage(req, func(args protocol.Recognise) pixels.Shape { return args.Page }, s.recognise)
	default:
		return worker.Reply{}, fmt.Errorf("no method %q", req.Method)
	}
}

// withPage decodes a call's arguments, and maps its page for as long as the method runs.
func withPage[A, R any](req *worker.Request, shape func(A) pixels.Shape, method func(*pixels.Image, A) (R, error)) (worker.Reply, error) {
	var args A
	if err := req.Decode(&args); err != nil {
		return worker.Reply{}, err
	}
	img, err := pixels.Map(req.Take(0), shape(args))
	if err != nil {
		return worker.Reply{}, err
	}
	defer img.Close()
	value, err := method(img, args)
	return worker.Reply{Value: value}, err
}

func (s *server) detect(img *pixels.Image, args protocol.Detect) (*protocol.Detected, error) {
	detector, err := loaded(s, s.detectors, args.Model, s.newDetector)
	if err != nil {
		return nil, err
	}
	before := detector.ModelTime()
	quads, marks, err := detector.Detect(img, args.Quarters, args.Coarse)
	return &protocol.Detected{Quads: quads, Marks: marks, Spent: s.spent(detector.ModelTime() - before)}, err
}

func (s *server) recognise(img *pixels.Image, args protocol.Recognise) (*protocol.Recognised, error) {
	recogniser, err := loaded(s, s.recognisers, args.Model, s.newRecogniser)
	if err != nil {
		return nil, err
	}
	before := recogniser.ModelTime()
	readings := make([]protocol.Reading, len(args.Lines))
	for i, line := range args.Lines {
		if readings[i], err = recogniser.Read(img, line, args.Letters); err != nil {
			return nil, err
		}
	}
	return &protocol.Recognised{Readings: readings, Spent: s.spent(recogniser.ModelTime() - before)}, nil
}

func (s *server) newDetector(model protocol.Model) (*inference.Detector, error) {
	if model == protocol.BuiltinDetector {
		return inference.NewBuiltinDetector()
	}
	return inference.NewPPOCRDetector(s.setup.Graph(model))
}

func (s *server) newRecogniser(model protocol.Model) (*inference.Recogniser, error) {
	if model == protocol.Builtin {
		return inference.NewBuiltinRecogniser()
	}
	return inference.NewPPOCRRecogniser(s.setup.Graph(model), s.setup.Settings(model))
}

// loaded is a model from the cache, which load fills the first time.
func loaded[T any](s *server, cache map[protocol.Model]*T, model protocol.Model, load func(protocol.Model) (*T, error)) (*T, error) {
	if cache[model] != nil {
		return cache[model], nil
	}
	before := inference.ProcessTime()
	fresh, err := load(model)
	debug.FreeOSMemory()
	s.reported += inference.ProcessTime() - before // loading is no page's cost
	if err != nil {
		return nil, document.Errorf(document.CodeEngineUnavailable,
			"the paddle engine cannot load %s; run `quire setup` to get it again", model).Because(err)
	}
	cache[model] = fresh
	return fresh, nil
}

func (s *server) spent(inModel time.Duration) protocol.Spent {
	before := s.reported
	s.reported = inference.ProcessTime()
	return protocol.Spent{Model: inModel, Other: max(0, s.reported-before-inModel)}
}

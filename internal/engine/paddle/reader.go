package paddle

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"golang.org/x/sync/errgroup"

	"quire/internal/document"
	"quire/internal/document/pixels"
	"quire/internal/engine"
	"quire/internal/engine/paddle/protocol"
	"quire/internal/resource/worker"
)

// reader reads one page. It holds one worker throughout, and borrows idle ones as it goes.
type reader struct {
	plan
	engine *Engine
	worker *worker.Worker
	img    *pixels.Image
	// turn is engine.Input's.
	turn *int
	// pitch is that of the page's print, once a sample has told it.
	pitch float32
	// known holds every reading so far, so that the lines tried for orientation are not read twice.
	known map[readingKey]protocol.Reading
}

type readingKey struct {
	model protocol.Model
	quad  document.Quad
}

func (e *Engine) newReader(ctx context.Context, img *pixels.Image, opts engine.Options) (*reader, error) {
	plan, err := newPlan(opts, e.setup.ModelsDir != "")
	if err != nil {
		return nil, err
	}
	if img == nil || img.File() == nil {
		return nil, errors.New("the paddle engine needs a page in shared memory")
	}
	w, err := e.pool.Acquire(ctx, e.spec)
	if errors.Is(err, worker.ErrStart) {
		why := cmp.Or(e.missing(), "ONNX Runtime would not load; run `quire setup` to get it again")
		return nil, document.Errorf(document.CodeEngineUnavailable, "the paddle engine cannot start: %s", why).Because(err)
	}
	if err != nil {
		return nil, err
	}
	return &reader{plan: plan, engine: e, worker: w, img: img, known: map[readingKey]protocol.Reading{}}, nil
}

func (r *reader) close() { r.worker.Release() }

func (r *reader) call(ctx context.Context, w *worker.Worker, method string, args, reply any) error {
	if _, err := w.Call(ctx, worker.Call{Method: method, Args: args, Files: []*os.File{r.img.File()}, Reply: reply}); err != nil {
		return fmt.Errorf("paddle: %s: %w", method, err)
	}
	return nil
}

func (r *reader) account(stage string, spent protocol.Spent) {
	r.engine.onCPU(stage, spent.Model)
	r.engine.onCPU(StageOther, spent.Other)
}

func (r *reader) detect(ctx context.Context, quarters int) (protocol.Detected, error) {
	var reply protocol.Detected
	args := protocol.Detect{Page: r.img.Shape, Model: r.detector(), Quarters: quarters, Coarse: r.quality == engine.Fast}
	if err := r.call(ctx, r.worker, protocol.MethodDetect, args, &reply); err != nil {
		return reply, err
	}
	r.account(StageDetect, reply.Spent)
	return reply, nil
}

// ask has one worker read some lines.
func (r *reader) ask(ctx context.Context, w *worker.Worker, model protocol.Model, lines []protocol.Line) ([]protocol.Reading, error) {
	var reply protocol.Recognised
	args := protocol.Recognise{Page: r.img.Shape, Model: model, Lines: lines, Letters: r.letters}
	if err := r.call(ctx, w, protocol.MethodRecognise, args, &reply); err != nil {
		return nil, err
	}
	r.account(StageRecognise, reply.Spent)
	return reply.Readings, nil
}

// read gives a line for each quad, in order, taking the print to be like the rest of the page.
func (r *reader) read(ctx context.Context, model protocol.Model, quads []document.Quad) ([]line, error) {
	// fastSqueeze saves its share of the recogniser's time. Much tighter, and narrow letters get dropped.
	const fastSqueeze = 0.9
	pitch := r.pitch
	if r.quality == engine.Fast {
		pitch /= fastSqueeze // print that is said to be wider gets squeezed more
	}
	asked := make([]protocol.Line, len(quads))
	for i, q := range quads {
		asked[i] = protocol.Line{Quad: q, Pitch: pitch}
	}
	return r.readEach(ctx, model, asked)
}

func (r *reader) readEach(ctx context.Context, model protocol.Model, asked []protocol.Line) ([]line, error) {
	batches := newBatches(model, slices.DeleteFunc(slices.Clone(asked), func(l protocol.Line) bool {
		_, known := r.known[readingKey{model, l.Quad}]
		return known
	}), r.engine.pool.Spare(r.engine.spec))
	if err := r.share(ctx, model, batches); err != nil {
		return nil, err
	}
	for _, b := range batches {
		for i, l := range b.lines {
			r.known[readingKey{model, l.Quad}] = b.readings[i]
		}
	}
	lines := make([]line, len(asked))
	for i, l := range asked {
		lines[i] = line{Reading: r.known[readingKey{model, l.Quad}], quad: l.Quad, model: model}
		lines[i].Words = slices.Clone(lines[i].Words)
	}
	return lines, nil
}

// learnPitch takes the page's pitch from a sample. If it is unusual, the sample is forgotten
// unless it read well all the same.
func (r *reader) learnPitch(sample []line) {
	const leeway, readWell = 0.04, 0.99
	usual := float32(0.44)
	if r.first == protocol.Builtin {
		usual = 0.35 // its lines are cut with more room above and below
	}
	var pitches []float32
	for _, l := range sample {
		if l.Pitch > 0 {
			pitches = append(pitches, l.Pitch)
		}
	}
	if len(pitches) == 0 {
		return
	}
	slices.Sort(pitches)
	r.pitch = (pitches[len(pitches)/2] + pitches[(len(pitches)-1)/2]) / 2
	for _, l := range sample {
		if (r.pitch < usual-leeway || r.pitch > usual+leeway) && confidence(l) < readWell {
			delete(r.known, readingKey{r.first, l.quad})
		}
	}
}

// batch is the lines of one call.
type batch struct {
	lines    []protocol.Line
	readings []protocol.Reading
}

// newBatches cuts the work into calls of some 150 ms, to hide the cost of a call. If spare
// workers will help, the calls shrink to a sixth of that, so that all finish together.
func newBatches(model protocol.Model, lines []protocol.Line, spare int) []*batch {
	longest := map[protocol.Model]float64{protocol.Builtin: 1500, protocol.Tiny: 520, protocol.Small: 130}[model] // in line heights
	shortest := longest
	if spare > 0 {
		shortest /= 6
	}
	size := func(l protocol.Line) float64 { return 1 + aspect(l.Quad) }
	var left, room float64
	for _, l := range lines {
		left += size(l)
	}
	var batches []*batch
	for _, l := range lines {
		if !(room > 0) {
			batches, room = append(batches, &batch{}), min(longest, max(shortest, left/float64(spare+2)))
		}
		last := batches[len(batches)-1]
		last.lines, room, left = append(last.lines, l), room-size(l), left-size(l)
	}
	return batches
}

// share reads the batches on the page's own worker, and on any other that would be idle.
// A borrowed worker goes back after every batch, so another page waits for one at most.
func (r *reader) share(ctx context.Context, model protocol.Model, batches []*batch) error {
	queue := make(chan *batch, len(batches))
	for _, b := range batches {
		queue <- b
	}
	close(queue)
	// A failure empties the queue instead of cancelling the others, which would kill sound workers.
	do := func(w *worker.Worker, b *batch) (err error) {
		if b.readings, err = r.ask(ctx, w, model, b.lines); err != nil {
			for range queue { //nolint:revive // only drains it
			}
		}
		return err
	}
	help := func() error {
		for len(queue) > 0 {
			w := r.engine.pool.TryAcquire(ctx, r.engine.spec)
			if w == nil {
				return nil
			}
			var err error
			if b, ok := <-queue; ok {
				err = do(w, b)
			}
			w.Release()
			if err != nil {
				return err
			}
		}
		return nil
	}
	var helpers errgroup.Group
	helpers.SetLimit(r.engine.pool.Size() - 1)
	var err error
	for b := range queue {
		for n := len(queue); n > 0 && helpers.TryGo(help); n-- { //nolint:revive // the condition starts them
		}
		if err = do(r.worker, b); err != nil {
			break
		}
	}
	return errors.Join(err, helpers.Wait())
}

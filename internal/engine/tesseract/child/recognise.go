package child

import (
	"cmp"
	"image"
	"math"
	"slices"

	"quire/internal/document"
	"quire/internal/document/pixels"
	"quire/internal/engine/tesseract/protocol"
)

const (
	// A line is cut out stripHeight pixels high, and gets stripMargin of paper on each side.
	stripHeight, stripMargin = 64, 16
	// sampleLines is how many lines the models compete on.
	sampleLines = 3
	// maxModels bounds the models that read one call's lines, beyond a sample.
	maxModels = 3
	// ownScriptConf is a confidence that a model does not reach on another script's lines.
	ownScriptConf = 0.88
	// A line with a word under settledConf is read in the next way too.
	settledConf = 0.9
	// A line that two ways leave under hopelessConf is not for this model.
	hopelessConf = 0.4
)

// way is one way to show Tesseract a line. Each fails on other words.
type way struct {
	// A line is levelled by its baseline, and a raw line taken as it is cut.
	mode int32
	// squeeze multiplies its width.
	squeeze float64
}

var ways = []way{{segmentLine, 1}, {segmentRawLine, 1}, {segmentLine, 1.25}, {segmentRawLine, 0.85}}

// lineReader reads given lines, each with the model that suits it. It holds the pixels of one line at a time.
type lineReader struct {
	session *session
	page    *pixels.Image
	args    protocol.RecogniseArgs
	err     error // the first failure, after which nothing more is read
}

// run has the best model for the longest lines read them all, and then does the same for those that it read badly.
func (r *lineReader) run() ([]document.Line, error) {
	readings, pending := make([]words, len(r.args.Quads)), make([]int, len(r.args.Quads))
	for i := range pending {
		pending[i] = i
	}
	slices.SortStableFunc(pending, func(a, b int) int { return cmp.Compare(r.args.Quads[b].Length(), r.args.Quads[a].Length()) })
	var used []string
	for len(pending) > 0 && len(used) < maxModels {
		model := r.choose(pending[:min(len(pending), sampleLines)], readings, used)
		if model == "" {
			break
		}
		for _, i := range pending {
			if read := r.read(r.args.Quads[i], model, ways); read.merit() > readings[i].merit() || readings[i] == nil {
				readings[i] = read
			}
		}
		used, pending = append(used, model), slices.DeleteFunc(pending, func(i int) bool { return readings[i].conf() >= sureConf })
	}
	lines := make([]document.Line, len(readings))
	for i, read := range readings {
		lines[i] = read.line(r.args.Quads[i])
	}
	return lines, r.err
}

// choose names the model that gains most on a sample's readings so far, or none.
func (r *lineReader) choose(sample []int, readings []words, used []string) (best string) {
	// A later model has to be clearly better than a likelier one, or chance would decide between two languages that share their words.
	const clearly = 1.03
	if all := slices.Concat(r.args.Models...); len(all) == 1 && len(used) == 0 {
		return all[0]
	}
	most, sure := 0.0, false
	for _, ofScript := range r.args.Models {
		for _, model := range ofScript {
			if slices.Contains(used, model) {
				continue
			}
			var all words
			gain := 0.0
			for _, i := range sample {
				read := r.read(r.args.Quads[i], model, ways[:1])
				all, gain = append(all, read...), gain+max(0, read.merit()-clearly*readings[i].merit())
			}
			if gain > clearly*most {
				best, most, sure = model, gain, all.conf() >= ownScriptConf
			}
		}
		if sure {
			break
		}
	}
	return best
}

// read reads one line in as many of the ways as it takes to be sure of each word.
func (r *lineReader) read(quad document.Quad, model string, ways []way) (read words) {
	if r.err != nil || quad.Length() < 1 || quad.Thickness() < 1 {
		return nil
	}
	strip := pixels.Strip(r.page, quad, stripHeight, maxSide/2)
	for i, w := range ways {
		var lines []document.Line
		if picture, inked := w.show(strip); inked {
			lines, r.err = r.session.recognise(picture, model, w.mode)
		}
		read = read.merged(wordsOf(lines))
		settled := len(read) > 0 && !slices.ContainsFunc(read, func(w word) bool { return w.conf < settledConf })
		if r.err != nil || settled || i > 0 && read.conf() < hopelessConf {
			break
		}
	}
	return read
}

// show trims a strip to its ink and puts paper around that. The picture's frame is the strip as a unit square.
func (w way) show(strip *pixels.Image) (p picture, inked bool) {
	const dpi = 300 // so that Tesseract takes no dot for a speck
	box := inkBox(strip)
	if box.Empty() {
		return p, false
	}
	above := stripMargin
	if w.mode == segmentRawLine { // it is scaled by its height, and the models were taught on lines with little room
		above = box.Dy() / 8
	}
	framed := pixels.New(pixels.Shape{Width: box.Dx() + 2*stripMargin, Height: box.Dy() + 2*above, Channels: pixels.Grey})
	for i := range framed.Pix {
		framed.Pix[i] = math.MaxUint8
	}
	for y := range box.Dy() {
		copy(framed.Row(above + y)[stripMargin:], strip.Row(box.Min.Y + y)[box.Min.X:box.Max.X])
	}
	if w.squeeze != 1 {
		framed = pixels.Resize(framed, int(w.squeeze*float64(framed.Width)), framed.Height, pixels.Lanczos)
	}
	toStrip := document.Transform{1 / w.squeeze, 0, 0, 1, float64(box.Min.X - stripMargin), float64(box.Min.Y - above)}
	return picture{framed, dpi, toStrip.Then(document.Transform{1 / float64(strip.Width), 0, 0, 1 / float64(strip.Height), 0, 0})}, true
}

// inkBox is the box around a strip's ink, with its blurred edges.
func inkBox(strip *pixels.Image) (box image.Rectangle) {
	const blur = 2 // pixels
	for y := range strip.Height {
		for x, level := range strip.Row(y) {
			if level < pixels.StripInk {
				box = box.Union(image.Rect(x-blur, y-blur, x+1+blur, y+1+blur))
			}
		}
	}
	return box.Intersect(image.Rect(0, 0, strip.Width, strip.Height))
}

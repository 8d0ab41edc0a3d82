package symbol

import (
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/makiuchi-d/gozxing"
	zxingaztec "github.com/makiuchi-d/gozxing/aztec"
	"github.com/makiuchi-d/gozxing/datamatrix"
	"github.com/makiuchi-d/gozxing/oned"
	"github.com/makiuchi-d/gozxing/oned/rss"
	"github.com/makiuchi-d/gozxing/qrcode"
	"golang.org/x/text/encoding/charmap"

	"quire/internal/document"
)

// reading is what a code says.
type reading struct{ kind, value string }

var unreadable = reading{kind: document.BarcodeUnreadable}

var kinds = map[gozxing.BarcodeFormat]string{
	gozxing.BarcodeFormat_QR_CODE: "qr_code", gozxing.BarcodeFormat_DATA_MATRIX: "data_matrix", gozxing.BarcodeFormat_AZTEC: "aztec",
	gozxing.BarcodeFormat_CODE_128: "code_128", gozxing.BarcodeFormat_CODE_39: "code_39", gozxing.BarcodeFormat_CODE_93: "code_93",
	gozxing.BarcodeFormat_EAN_13: "ean_13", gozxing.BarcodeFormat_EAN_8: "ean_8",
	gozxing.BarcodeFormat_UPC_A: "upc_a", gozxing.BarcodeFormat_UPC_E: "upc_e",
	gozxing.BarcodeFormat_CODABAR: "codabar", gozxing.BarcodeFormat_ITF: "itf", gozxing.BarcodeFormat_RSS_14: "databar",
}

var hints = map[gozxing.DecodeHintType]any{
	gozxing.DecodeHintType_TRY_HARDER: true,
	// Without it, the separators between the fields of a GS1-128 code are dropped.
	gozxing.DecodeHintType_ASSUME_GS1: true,
	gozxing.DecodeHintType_POSSIBLE_FORMATS: []gozxing.BarcodeFormat{
		gozxing.BarcodeFormat_EAN_13, gozxing.BarcodeFormat_UPC_A, gozxing.BarcodeFormat_EAN_8, gozxing.BarcodeFormat_UPC_E,
	},
}

// matrixKind is how a kind of matrix code is shown to its reader.
type matrixKind struct {
	newReader func() gozxing.Reader
	// marginModules is how much of the page goes with the code: its quiet zone, into which perspective may push a corner.
	marginModules float64
	// modulePx are the sizes to try.
	modulePx []float64
}

var (
	qrCode     = matrixKind{qrcode.NewQRCodeReader, 4, []float64{5}}
	dataMatrix = matrixKind{func() gozxing.Reader { return datamatrix.NewDataMatrixReader() }, 1, []float64{5, 8}}
	aztec      = matrixKind{func() gozxing.Reader { return zxingaztec.NewAztecReader() }, 1, []float64{9, 6}}
)

// linearReaders has those with the surest checks first.
func linearReaders() []gozxing.Reader {
	return []gozxing.Reader{
		oned.NewCode128Reader(), oned.NewCode93Reader(), oned.NewMultiFormatUPCEANReader(hints), oned.NewCode39Reader(),
		oned.NewITFReader(), oned.NewCodaBarReader(), rss.NewRSS14Reader(),
	}
}

// attempt gives nil if the library finds nothing. Some damaged codes make it panic, which means the same.
func attempt(decode func() (*gozxing.Result, error)) (result *gozxing.Result) {
	defer func() { _ = recover() }()
	if result, err := decode(); err == nil && result.GetText() != "" {
		return result
	}
	return nil
}

func readingOf(result *gozxing.Result) reading {
	const gs1Mark, groupSeparator = "]C1", "\x1d" // how the library says that a Code 128, or a Data Matrix, holds GS1 fields
	value := result.GetText()
	if !utf8.ValidString(value) {
		value, _ = charmap.ISO8859_1.NewDecoder().String(value) // every byte is a character
	}
	switch result.GetBarcodeFormat() {
	case gozxing.BarcodeFormat_CODE_128:
		value = strings.TrimPrefix(value, gs1Mark)
	case gozxing.BarcodeFormat_DATA_MATRIX:
		value = strings.TrimPrefix(value, groupSeparator)
	default:
	}
	return reading{kinds[result.GetBarcodeFormat()], value}
}

// treatment is one way to part dark modules from light ones.
type treatment struct {
	// sharpen undoes blur, which fades the narrowest bars and spaces.
	sharpen float64
	// darkBelow is the share of the way from ink to paper under which a level is dark. Ink that has spread needs a low one.
	darkBelow float64
}

var treatments = []treatment{{0, 0.5}, {1, 0.5}, {2.5, 0.5}, {1, 0.35}, {1, 0.65}, {0, 0.3}, {0, 0.7}}

// apply sharpens levels, with each one's neighbours so many places away, and says which are dark.
func (t treatment) apply(levels []float32, ink, paper float32, neighbours []int, setDark func(i int)) {
	bar := ink + float32(t.darkBelow)*(paper-ink)
	if t.sharpen == 0 {
		neighbours = nil
	}
	for i, level := range levels {
		var around float32
		for _, offset := range neighbours {
			around += levels[min(max(i+offset, 0), len(levels)-1)] / float32(len(neighbours))
		}
		if level+float32(t.sharpen)*(level-around) < bar {
			setDark(i)
		}
	}
}

// inkAndPaper are the usual dark level and the usual light one.
func inkAndPaper(levels []float32) (ink, paper float32) {
	const samples = 1000
	var sorted []float32
	for i := 0; i < len(levels); i += len(levels)/samples + 1 {
		sorted = append(sorted, levels[i])
	}
	slices.Sort(sorted)
	return sorted[len(sorted)/10], sorted[len(sorted)*9/10]
}

// givenUp bounds the time that a page of patterns can take: a code that fails is tried in every way, which takes up to 0.2 s.
func (s *search) givenUp() bool {
	const mostFailures = 48
	return s.failures >= mostFailures || s.ctx.Err() != nil
}

// decodeMatrix reads the code in a quad. It also returns the points that the library found.
func (s *search) decodeMatrix(kind matrixKind, q document.Quad, module float64) (r reading, points []document.Point, ok bool) {
	const longestPx = 720
	q = grown(q, kind.marginModules*module, kind.marginModules*module)
	for _, size := range kind.modulePx {
		if s.givenUp() {
			break
		}
		if r, points, ok = s.decodePicture(kind, q, module, min(size/module, longestPx/max(q.Length(), q.Thickness()))); ok {
			return r, points, true
		}
	}
	s.failures++
	return reading{}, nil, false
}

// decodePicture makes an upright picture of a quad, scaled, and reads that.
func (s *search) decodePicture(kind matrixKind, q document.Quad, module, scale float64) (reading, []document.Point, bool) {
	const quietPx, neighbourModules = 20, 0.8
	width, height := int(scale*q.Length())+1, int(scale*q.Thickness())+1
	toMask := document.Transform{1 / float64(width), 0, 0, 1 / float64(height), 0, 0}.Then(document.UnitSquareTo(q))
	levels := make([]float32, width*height)
	for i := range levels {
		levels[i] = float32(s.level(toMask.Apply(document.Point{float64(i%width) + 0.5, float64(i/width) + 0.5})))
	}
	ink, paper := inkAndPaper(levels)
	away := max(1, int(scale*module*neighbourModules))
	for _, t := range treatments {
		picture, err := gozxing.NewBitMatrix(width+2*quietPx, height+2*quietPx)
		if err != nil || s.ctx.Err() != nil {
			break
		}
		setDark := func(i int) { picture.Set(quietPx+i%width, quietPx+i/width) }
		t.apply(levels, ink, paper, []int{-away, away, -away * width, away * width}, setDark)
		result := attempt(func() (*gozxing.Result, error) {
			bitmap, err := gozxing.NewBinaryBitmap(binarised{matrix: picture})
			if err != nil {
				return nil, err
			}
			return kind.newReader().Decode(bitmap, hints)
		})
		if result != nil {
			var points []document.Point
			for _, p := range result.GetResultPoints() {
				points = append(points, toMask.Apply(document.Point{p.GetX() - quietPx, p.GetY() - quietPx}))
			}
			return readingOf(result), points, true
		}
	}
	return reading{}, nil, false
}

// binarised hands the library a picture that is black and white already. Its matrix readers ask for nothing else.
type binarised struct {
	gozxing.Binarizer
	matrix *gozxing.BitMatrix
}

func (b binarised) GetBlackMatrix() (*gozxing.BitMatrix, error) { return b.matrix, nil }

// scans are the parts of the bars' height that are averaged into one line. The whole evens out specks, and a
// part gets by a stain or a curve.
var scans = [][2]float64{{0.15, 0.85}, {0.4, 0.6}, {0.1, 0.3}, {0.7, 0.9}}

// decodeLinear reads the bars of a band. Several kinds have no check digit, so a value counts once two tries have given it.
func (s *search) decodeLinear(b band, from, to, module float64) (reading, bool) {
	const perModule, mostSamples, marginModules, linesPerScan, quietSamples = 6, 1 << 14, 2, 12, 20 * 6
	const agreeing, leastSpanShare = 2, 0.65
	from, to = from-marginModules*module, to+marginModules*module
	levels := make([]float32, min(mostSamples, int(perModule*(to-from)/module)))
	readers, votes := linearReaders(), map[reading]int{}
	for _, scan := range scans {
		if s.givenUp() {
			break
		}
		clear(levels)
		for i := range len(levels) * linesPerScan {
			x, line := i/linesPerScan, float64(i%linesPerScan)/(linesPerScan-1)
			at := b.within(from+(to-from)*(float64(x)+0.5)/float64(len(levels)), scan[0]+line*(scan[1]-scan[0]))
			levels[x] += float32(s.level(at)) / linesPerScan
		}
		ink, paper := inkAndPaper(levels)
		for _, t := range treatments {
			row := gozxing.NewBitArray(len(levels) + 2*quietSamples)
			t.apply(levels, ink, paper, []int{-perModule * 5 / 6, perModule * 5 / 6}, func(i int) { row.Set(quietSamples + i) })
			if r, ok := decodeRow(readers, row, leastSpanShare*float64(len(levels))); ok {
				if votes[r]++; votes[r] == agreeing {
					return r, true
				}
			}
		}
	}
	s.failures++
	return reading{}, false
}

// decodeRow reads a row either way. A reading that spans too little of it is a part of some other code.
func decodeRow(readers []gozxing.Reader, row *gozxing.BitArray, leastSpan float64) (reading, bool) {
	for _, reader := range readers {
		for range 2 {
			result := attempt(func() (*gozxing.Result, error) { return reader.(oned.RowDecoder).DecodeRow(0, row, hints) })
			if result != nil && (span(result) >= leastSpan || result.GetBarcodeFormat() == gozxing.BarcodeFormat_RSS_14) {
				return readingOf(result), true
			}
			row.Reverse()
		}
	}
	return reading{}, false
}

func span(result *gozxing.Result) float64 {
	from, to := math.Inf(1), math.Inf(-1)
	for _, p := range result.GetResultPoints() {
		from, to = min(from, p.GetX()), max(to, p.GetX())
	}
	return to - from
}

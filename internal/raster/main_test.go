package raster

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"quire/internal/document/pdffile"
	"quire/internal/raster/child"
	"quire/internal/raster/protocol"
	"quire/internal/resource/worker"
	"quire/internal/testkit/testenv"
)

const (
	mib     = 1 << 20
	ceiling = 175 * mib
)

var standard = Target{DPI: 200}

func cacheDir() string { return filepath.Join(testenv.Root(), ".cache", "pdfium") }

func TestMain(m *testing.M) {
	worker.Main(worker.Kinds{child.Kind: child.New})
	for _, inProcess := range []bool{false, true} { // each has a build of its own
		if err := Warm(context.Background(), Options{NewService: child.NewService, CacheDir: cacheDir(), InProcess: inProcess}); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
	}
	goleak.VerifyTestMain(m)
}

// start makes a Rasteriser with a pool of one, unless opts says otherwise.
func start(t testing.TB, opts Options) *Rasteriser {
	t.Helper()
	if opts.Pool == nil {
		opts.Pool = worker.NewPool(worker.PoolOptions{})
	}
	if opts.Ceiling == 0 {
		opts.Ceiling = ceiling
	}
	if opts.CacheDir == "" {
		opts.CacheDir = cacheDir()
	}
	opts.NewService = child.NewService
	r := New(opts)
	t.Cleanup(func() {
		opts.Pool.Close()
		require.NoError(t, r.Close())
	})
	return r
}

func save(t testing.TB, data []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "upload")
	require.NoError(t, os.WriteFile(path, data, 0o600))
	return path
}

func open(t testing.TB, r *Rasteriser, data []byte) *Document {
	t.Helper()
	doc, err := r.Open(t.Context(), save(t, data), "")
	require.NoError(t, err)
	t.Cleanup(doc.Close)
	return doc
}

// tryRender asks again for as long as the page needs more, and checks what it asks for.
func tryRender(t testing.TB, doc *Document, index int, target Target) (*Page, error) {
	for reserved := doc.price(index, target); ; {
		page, err := doc.renderWithin(t.Context(), index, target, reserved)
		more, ok := errors.AsType[*needsMoreError](err)
		if !ok {
			if err == nil {
				t.Cleanup(page.Image.Close)
			}
			return page, err
		}
		if more.bytes <= reserved || more.bytes > doc.r.opts.Ceiling {
			return nil, fmt.Errorf("a reservation of %d was answered with a need for %d", reserved, more.bytes)
		}
		reserved = more.bytes
	}
}

func render(t testing.TB, doc *Document, index int, target Target) *Page {
	t.Helper()
	page, err := tryRender(t, doc, index, target)
	require.NoError(t, err)
	return page
}

func text(t testing.TB, doc *Document, index int) *protocol.Layer {
	t.Helper()
	layer, err := doc.textWithin(t.Context(), index, standard, doc.textPrice())
	require.NoError(t, err)
	return layer
}

func texts(layer *protocol.Layer) (lines []string) {
	for _, line := range layer.Lines {
		lines = append(lines, line.Text)
	}
	return lines
}

// qpdf rewrites a file with these options.
func qpdf(t testing.TB, data []byte, options ...string) []byte {
	t.Helper()
	out, err := exec.Command(testenv.Program(t, "qpdf"), append(options, "--", save(t, data), "-")...).Output()
	require.NoError(t, err)
	return out
}

// sheet is a one-page PDF that is written by hand. Its font /F is Helvetica, not embedded.
type sheet struct {
	*pdffile.Writer
	out                         *bytes.Buffer
	width, height               float64
	fonts, xobjects             string // entries of the resources
	resources, entries, catalog string // further entries of the resources, the page and the catalogue
}

func newSheet(width, height float64) *sheet {
	out := &bytes.Buffer{}
	return &sheet{Writer: pdffile.NewWriter(out), out: out, width: width, height: height}
}

const helvetica = "/Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding"

// image adds /Im, which is deflated.
func (s *sheet) image(width, height int, entries string, data []byte) *sheet {
	ref := s.AddDeflated(fmt.Sprintf("/Subtype/Image/Width %d/Height %d%s", width, height, entries), data)
	s.xobjects += "/Im " + ref.String()
	return s
}

// fill is content that stretches /Im over the page.
func (s *sheet) fill() string { return fmt.Sprintf("q %g 0 0 %g 0 0 cm /Im Do Q", s.width, s.height) }

func (s *sheet) draw(t testing.TB, content ...string) []byte {
	t.Helper()
	tree := s.Reserve()
	page := s.Add("<</Type/Page/Parent %s/Contents %s/Resources<</Font<</F<<%s>>%s>>/XObject<<%s>>%s>>%s>>",
		tree, s.AddDeflated("", []byte(strings.Join(content, "\n"))), helvetica, s.fonts, s.xobjects, s.resources, s.entries)
	s.Put(tree, "<</Type/Pages/Count 1/Kids[%s]/MediaBox[0 0 %g %g]>>", page, s.width, s.height)
	require.NoError(t, s.Finish(s.Add("<</Type/Catalog/Pages %s%s>>", tree, s.catalog)))
	return s.out.Bytes()
}

const (
	grey8  = "/ColorSpace/DeviceGray/BitsPerComponent 8"
	rgb8   = "/ColorSpace/DeviceRGB/BitsPerComponent 8"
	bitmap = "/ColorSpace/DeviceGray/BitsPerComponent 1"
)

// ruled is the data of a white image in which an eighth of the rows are black.
func ruled(rowBytes, height int) []byte {
	data := bytes.Repeat([]byte{0xff}, rowBytes*height)
	for y := 0; y+8 <= height; y += 64 {
		clear(data[y*rowBytes : (y+8)*rowBytes])
	}
	return data
}

// Package enginetest is the conformance suite: what every engine.Engine has to do, however it reads.
package enginetest

import (
	"context"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"quire/internal/document"
	"quire/internal/document/pixels"
	"quire/internal/engine"
	"quire/internal/testkit/testdoc"
)

// Subject is an engine under test.
type Subject struct {
	Engine engine.Engine
	// Script is set for an engine whose model is a scripted server. It has the server
	// answer every request with this text from now on.
	Script func(text string)
}

const sampleDPI = 150

func sample() testdoc.Page {
	page := testdoc.Text("The quick brown fox jumps", "over the lazy dog", "Invoice 2041 is due in March")
	page.DPI, page.FontSize = sampleDPI, 14
	return page
}

func english() engine.Options { return engine.Options{Lang: "en", Quality: engine.Balanced} }

// Run runs the suite, as subtests that follow one another.
func Run(t *testing.T, s Subject) {
	t.Run("describes itself", s.describesItself)
	t.Run("reads a grey page", func(t *testing.T) { s.readsSample(t, sample().SharedImage()) })
	t.Run("reads a colour page", func(t *testing.T) { s.readsSample(t, tinted(t, sample().Image())) })
	t.Run("finds no text on an empty page", s.readsEmptyPages)
	t.Run("gives the same text under load", s.isRepeatable)
	t.Run("stops when cancelled, and reads on", s.survivesCancelling)
	if s.Engine.Info().LanguageAware {
		t.Run("refuses a language that it cannot spell", s.refusesLanguage)
	}
	if recogniser, ok := s.Engine.(engine.Recogniser); ok {
		t.Run("reads given lines", func(t *testing.T) { readsGivenLines(t, recogniser) })
	}
}

func (s Subject) expect(text string) {
	if s.Script != nil {
		s.Script(text)
	}
}

// input hands an image over as the pipeline does: a Stager gets it on disk, without the pixels.
func (s Subject) input(t *testing.T, img *pixels.Image) engine.Input {
	t.Helper()
	t.Cleanup(img.Close)
	stager, ok := s.Engine.(engine.Stager)
	if !ok {
		return engine.Input{Image: img, DPI: sampleDPI}
	}
	staged, err := stager.Stage(img, t.TempDir(), english())
	require.NoError(t, err)
	require.Equal(t, img.Shape, staged.Source)
	img.Close()
	return engine.Input{Staged: staged, DPI: sampleDPI}
}

func (s Subject) describesItself(t *testing.T) {
	info := s.Engine.Info()
	assert.NotEmpty(t, info.Name)
	assert.Empty(t, info.Disabled)
	assert.Positive(t, info.Instances)
	assert.GreaterOrEqual(t, info.BytesPerPixel, 0.0)
	for _, quality := range []engine.Quality{"", engine.Fast, engine.Balanced, engine.Best} {
		for _, language := range []string{"auto", "en"} {
			assert.NoError(t, s.Engine.Check(engine.Options{Lang: language, Quality: quality}))
		}
	}
}

func (s Subject) readsSample(t *testing.T, img *pixels.Image) {
	s.expect(sample().Truth())
	shape := img.Shape
	page, err := s.Engine.Read(t.Context(), s.input(t, img), english())
	require.NoError(t, err)

	assert.ElementsMatch(t, strings.Fields(sample().Truth()), words(page))
	assert.Empty(t, page.Degraded)
	assert.Empty(t, page.Unread)
	require.Positive(t, page.Width)
	require.Positive(t, page.Height)
	if s.Engine.Info().Arranged {
		assert.Equal(t, strings.Fields(sample().Truth()), strings.Fields(page.Text))
	}
	for _, line := range page.Lines {
		checkLine(t, page, line)
	}
	if s.Script == nil {
		assert.Equal(t, [2]int{shape.Width, shape.Height}, [2]int{page.Width, page.Height})
		checkPlaces(t, page)
	}
}

// checkLine holds a line to what layout and the output formats rely on.
func checkLine(t *testing.T, page *document.Page, line document.Line) {
	t.Helper()
	frame := page.Box()
	check := func(text string, quad document.Quad, conf float64) {
		assert.NotEmpty(t, strings.TrimSpace(text))
		assert.True(t, 0 <= conf && conf <= 1, "%q has confidence %v", text, conf)
		for _, corner := range quad {
			assert.True(t, frame.Contains(corner), "%q has a corner at %v, outside %v", text, corner, frame)
		}
	}
	check(line.Text, line.Quad, line.Conf)
	var texts []string
	for _, word := range line.Words {
		check(word.Text, word.Quad, word.Conf)
		texts = append(texts, word.Text)
	}
	if texts != nil {
		assert.Equal(t, strings.Fields(line.Text), texts)
	}
}

// checkPlaces wants each word's quad on its own word, and on no other.
func checkPlaces(t *testing.T, page *document.Page) {
	t.Helper()
	for _, line := range page.Lines {
		assert.Less(t, math.Abs(line.Quad.Angle()), 0.1, "%q is not upright", line.Text)
		require.NotEmpty(t, line.Words, "%q has no words", line.Text)
		for _, word := range line.Words {
			var under []string
			for _, truth := range sample().Words() {
				if word.Quad.Box().Contains(inPixels(truth.Box).Centre()) {
					under = append(under, truth.Text)
				}
			}
			assert.Equal(t, []string{word.Text}, under)
		}
	}
}

func (s Subject) readsEmptyPages(t *testing.T) {
	s.expect("")
	for _, size := range [][2]int{{400, 300}, {1, 1}, {3, 500}} {
		img, err := pixels.NewShared(pixels.Shape{Width: size[0], Height: size[1], Channels: pixels.Grey})
		require.NoError(t, err)
		for i := range img.Pix {
			img.Pix[i] = 0xff
		}
		page, err := s.Engine.Read(t.Context(), s.input(t, img), english())
		require.NoError(t, err, "size %v", size)
		assert.Empty(t, words(page), "size %v", size)
	}
}

func (s Subject) isRepeatable(t *testing.T) {
	s.expect(sample().Truth())
	inputs := []engine.Input{s.input(t, sample().SharedImage()), s.input(t, testdoc.Text("Another page altogether").SharedImage())}
	alone := make([]*document.Page, len(inputs))
	for i, in := range inputs {
		var err error
		alone[i], err = s.Engine.Read(t.Context(), in, english())
		require.NoError(t, err)
	}
	var crowd errgroup.Group
	together := make([]*document.Page, 3*len(inputs))
	for i := range together {
		crowd.Go(func() (err error) {
			together[i], err = s.Engine.Read(t.Context(), inputs[i%len(inputs)], english())
			return err
		})
	}
	require.NoError(t, crowd.Wait())
	for i, page := range together {
		assert.Equal(t, alone[i%len(inputs)].Text, page.Text)
		assert.Equal(t, alone[i%len(inputs)].Lines, page.Lines)
	}
}

func (s Subject) survivesCancelling(t *testing.T) {
	s.expect(sample().Truth())
	in := s.input(t, sample().SharedImage())
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	// More often than it has instances, so that one that is not given back would show.
	for range s.Engine.Info().Instances + 1 {
		_, err := s.Engine.Read(ctx, in, english())
		require.ErrorIs(t, err, context.Canceled)
	}
	page, err := s.Engine.Read(t.Context(), in, english())
	require.NoError(t, err)
	assert.ElementsMatch(t, strings.Fields(sample().Truth()), words(page))
}

func (s Subject) refusesLanguage(t *testing.T) {
	// No model has Cherokee's syllables, and test/deps installs no data for them.
	err := s.Engine.Check(engine.Options{Lang: "chr"})
	require.Equal(t, document.CodeUnsupportedLanguage, document.CodeOf(err))
	assert.Contains(t, document.AsError(err).Message, "chr")
}

func readsGivenLines(t *testing.T, recogniser engine.Recogniser) {
	img := sample().SharedImage()
	defer img.Close()
	var quads []document.Quad
	var want []string
	for _, word := range slices.Backward(sample().Words()[:4]) {
		box := inPixels(word.Box)
		quads = append(quads, document.Box{box[0] - 3, box[1] - 3, box[2] + 3, box[3] + 3}.Quad())
		want = append(want, word.Text)
	}
	// Bare paper, no area, and a place off the page.
	quads = append(quads, document.Box{0, 0, 60, 8}.Quad(), document.Quad{}, document.Box{-900, -90, -500, -50}.Quad())
	want = append(want, "", "", "")

	lines, err := recogniser.Recognise(t.Context(), img, quads, english())
	require.NoError(t, err)
	var got []string
	for _, line := range lines {
		got = append(got, line.Text)
	}
	assert.Equal(t, want, got)
}

func inPixels(points document.Box) document.Box {
	const scale = sampleDPI / 72.0
	return document.Box{points[0] * scale, points[1] * scale, points[2] * scale, points[3] * scale}
}

func words(page *document.Page) []string {
	if page.Text != "" {
		return strings.Fields(page.Text)
	}
	var all []string
	for _, line := range page.Lines {
		all = append(all, strings.Fields(line.Text)...)
	}
	return all
}

// tinted is a grey page as dark blue on cream, in shared memory.
func tinted(t *testing.T, grey *pixels.Image) *pixels.Image {
	t.Helper()
	img, err := pixels.NewShared(pixels.Shape{Width: grey.Width, Height: grey.Height, Channels: pixels.RGB})
	require.NoError(t, err)
	ink, paper := [3]int{20, 30, 110}, [3]int{255, 248, 225}
	for i, level := range grey.Pix {
		for c := range 3 {
			img.Pix[3*i+c] = byte(ink[c] + (paper[c]-ink[c])*int(level)/255)
		}
	}
	return img
}

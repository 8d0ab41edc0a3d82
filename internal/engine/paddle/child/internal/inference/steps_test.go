package inference

import (
	"image"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/document"
	"quire/internal/document/pixels"
	"quire/internal/engine/paddle/child/internal/builtin"
	"quire/internal/engine/paddle/protocol"
	"quire/internal/testkit/testenv"
)

func TestTilesFillAnyMapOnceWithinTheirBound(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for i := range 2000 {
		side := func() int { return int(math.Exp(random.Float64() * math.Log(30_000))) }
		whole := image.Rect(0, 0, side(), side())
		area := []look{{}, {regions: []document.Box{{}}}}[i%2].tileArea()
		filled, all := 0, tiles(whole.Dx(), whole.Dy(), area)
		for j, tile := range all {
			require.True(t, tile.filled.In(tile.seen) && tile.filled.In(whole), "%v of %v", tile, whole)
			require.LessOrEqual(t, tile.seen.Dx()*tile.seen.Dy(), area, "%v of %v", tile, whole)
			require.Zero(t, tile.seen.Dx()%sideStep+tile.seen.Dy()%sideStep)
			require.True(t, j == 0 || !tile.filled.Overlaps(all[j-1].filled))
			filled += tile.filled.Dx() * tile.filled.Dy()
		}
		require.Equal(t, whole.Dx()*whole.Dy(), filled, whole)
	}
}

func TestATurnedViewIsTheTileTurnedBack(t *testing.T) {
	upright := &pixels.Image{Shape: pixels.Shape{Width: 3, Height: 2, Channels: pixels.Grey}, Pix: []byte{1, 2, 3, 4, 5, 6}}
	for quarters := 1; quarters < 4; quarters++ {
		tile := pixels.Rotate(upright, 90*quarters)
		v, seen := turnedView(tile.Width, tile.Height, quarters), make([]byte, 6)
		for i, level := range tile.Pix {
			seen[v.index(i%tile.Width, i/tile.Width)] = level
		}
		assert.Equal(t, upright.Pix, seen, quarters)
		assert.Equal(t, upright.Width, v.width)
	}
}

func TestResamplingKeepsAFlatColourAtAnyScale(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	var r resampler
	for range 200 {
		img := pixels.New(pixels.Shape{Width: 1 + random.IntN(90), Height: 1 + random.IntN(90), Channels: pixels.RGB})
		colour := []byte{255, 128, 7}
		for i := range img.Pix {
			img.Pix[i] = colour[i%3]
		}
		heat := newHeatMap(&ppocrDetector, img.Shape, math.Exp(0.4-6*random.Float64()))
		out := r.tile(img, heat, tiles(heat.width, heat.height, 1<<20)[0].seen, pixels.RGB)
		require.Equal(t, slices.Repeat(colour, out.Width*out.Height), out.Pix, "%v at %v", img.Shape, heat.scale)
	}
}

func TestABandGivesItsLineWhicheverWayItRuns(t *testing.T) {
	const em = 24 // which the size map has as 127.5
	m := newHeatMap(&builtinDetector, pixels.Shape{Width: 400, Height: 400}, 1)
	paint := func(r image.Rectangle, sideways uint8) {
		for y := r.Min.Y; y < r.Max.Y; y++ {
			for x := r.Min.X; x < r.Max.X; x++ {
				at := y*m.columns + x
				m.heat[at], m.plane(sizeMap)[at], m.plane(sidewaysMap)[at] = 255, uint8(127+x%2), sideways
			}
		}
	}
	paint(image.Rect(20, 20, 120, 25), 0)
	paint(image.Rect(150, 40, 155, 140), 255)
	paint(image.Rect(20, 160, 26, 165), 0)
	paint(image.Rect(60, 160, 66, 165), 255)
	margin, half := marginEms*em, lineEms*em/2
	lines := m.lines()
	require.Len(t, lines, 4)
	for i, want := range []document.Box{
		{40 - margin, 45 - half, 240 + margin, 45 + half},
		{305 - half, 80 - margin, 305 + half, 280 + margin},
		{40 - margin, 325 - half, 52 + margin, 325 + half},
		{126 - half, 320 - margin, 126 + half, 330 + margin},
	} {
		for corner, p := range want.Quad() {
			assert.InDeltaSlice(t, p[:], lines[i][corner][:], 0.5, "line %d", i)
		}
	}
}

func TestOnlyPiecesOfOneLineAreJoined(t *testing.T) {
	var lines []document.Quad
	for _, box := range []document.Box{
		{0, 0, 200, 30}, {190, 1, 300, 31}, {80, -8, 110, 22}, // a line, its end, and a scrap
		{310, 0, 500, 30}, {0, 25, 300, 55}, {290, 10, 400, 90}, // the next column, the next line, and larger type
	} {
		lines = append(lines, box.Quad())
	}
	joined := joinPieces(slices.Clone(lines))
	assert.Equal(t, lines[3:], joined[1:])
	assert.InDelta(t, 300, joined[0].Length(), 0.1)
}

func TestCoresJoinAtCornersAndWeakOnesAreDropped(t *testing.T) {
	m := newHeatMap(&ppocrDetector, pixels.Shape{Width: 100, Height: 40}, 1)
	paint := func(r image.Rectangle, heat uint8) {
		for y := r.Min.Y; y < r.Max.Y; y++ {
			copy(m.row(y)[r.Min.X:], slices.Repeat([]uint8{heat}, r.Dx()))
		}
	}
	paint(image.Rect(5, 5, 45, 8), 255)
	paint(image.Rect(45, 8, 90, 11), 255)
	paint(image.Rect(5, 20, 90, 24), ppocrDetector.warm+1)
	paint(image.Rect(5, 30, 40, 34), 255)
	lines := m.lines()
	require.Len(t, lines, 2)
	assert.True(t, holds(lines[0], document.Point{6, 6}) && holds(lines[0], document.Point{89, 10}))
	assert.True(t, holds(lines[1], document.Point{4, 29}))
}

func TestALanguageSettlesDoubtsButNotCertainties(t *testing.T) {
	alphabet := []rune{blank, 'ä', 'ā', ' '}
	pick := func(letters string, chances ...float32) rune {
		c := newClasses(alphabet)
		c.expect(letters)
		f, _ := c.pick(chances)
		return f.best().character
	}
	assert.Equal(t, 'ā', pick("", 0, 0.3, 0.7, 0))
	assert.Equal(t, 'ä', pick("äöü", 0, 0.3, 0.7, 0))
	assert.Equal(t, 'ā', pick("äöü", 0, 0.01, 0.99, 0))
}

func TestLongGapsAreNotRead(t *testing.T) {
	img := pixels.New(pixels.Shape{Width: 2000, Height: 48, Channels: pixels.Grey})
	for i := range img.Pix {
		if x, y := i%img.Width, i/img.Width; y < 12 || y > 36 || x%10 > 3 || x > 200 && x < 1800 {
			img.Pix[i] = 0xff
		}
	}
	s := strip{lineFormat: ppocrFormat}
	s.cut(img, document.Box{0, 0, 2000, 48}.Quad(), 0)
	positions := s.columns(nil, 0)
	assert.Less(t, len(positions), 450)
	assert.True(t, slices.IsSorted(positions))
	assert.Greater(t, positions[len(positions)-1], float32(1990))
}

func TestTheAlphabetsAreAsTheEngineAssumes(t *testing.T) {
	setup := protocol.Setup{ModelsDir: testenv.ModelsDir(t)}
	tiny, err := readAlphabet(setup.Settings(protocol.Tiny))
	require.NoError(t, err)
	small, err := readAlphabet(setup.Settings(protocol.Small))
	require.NoError(t, err)
	assert.Subset(t, tiny, []rune("§°€ßœłőğ中\u3000"))
	for _, c := range "あアșțə" {
		assert.True(t, !slices.Contains(tiny, c) && slices.Contains(small, c), string(c))
	}
	for _, c := range "дάệ한" {
		assert.False(t, slices.Contains(small, c), string(c))
	}
}

func TestTheBuiltinModelIsAsTheEngineAssumes(t *testing.T) {
	var scripts []string
	for script := range protocol.ScriptCount {
		scripts = append(scripts, script.String())
	}
	assert.Equal(t, strings.Fields(builtin.Scripts), scripts)

	small, err := readAlphabet(protocol.Setup{ModelsDir: testenv.ModelsDir(t)}.Settings(protocol.Small))
	require.NoError(t, err)
	beyond := slices.DeleteFunc([]rune(strings.TrimSpace(builtin.LatinAlphabet)), func(c rune) bool { return slices.Contains(small, c) })
	assert.Subset(t, []rune(protocol.BeyondPPOCR), beyond)
}

func TestAnAlphabetThatDoesNotFitItsModelIsRefused(t *testing.T) {
	settings := filepath.Join(t.TempDir(), "inference.yml")
	require.NoError(t, os.WriteFile(settings, []byte("PostProcess: {character_dict: [a, b]}"), 0o600))
	_, err := NewPPOCRRecogniser(protocol.Setup{ModelsDir: testenv.ModelsDir(t)}.Graph(protocol.Tiny), settings)
	assert.ErrorContains(t, err, "its settings list 4")
}

func TestSignsAreSpeltAsTheyAreTyped(t *testing.T) {
	assert.Equal(t, "XII 4°C 5°C m² ½", plain([]rune("Ⅻ 4℃ 5°℃ m² ½")))
}

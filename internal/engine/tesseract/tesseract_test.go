package tesseract_test

import (
	"image"
	"image/draw"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/image/tiff"

	"quire/internal/document"
	"quire/internal/document/pixels"
	"quire/internal/engine"
	"quire/internal/engine/enginetest"
	"quire/internal/engine/tesseract"
	"quire/internal/engine/tesseract/child"
	"quire/internal/resource/worker"
	"quire/internal/testkit/testdoc"
	"quire/internal/testkit/testenv"
)

func TestMain(m *testing.M) {
	worker.Main(worker.Kinds{child.Kind: child.New})
	m.Run()
}

var russian = []string{
	"Договор вступает в силу с момента его подписания",
	"и действует до полного исполнения обязательств.",
	"Стороны обязуются хранить условия договора в тайне,",
	"если иное не предусмотрено действующим законом.",
	"Каждая сторона получает один подлинный экземпляр.",
}

// newEngine sees only the given models, or all that are installed.
func newEngine(t *testing.T, models ...string) *tesseract.Engine {
	if models != nil {
		listing, err := exec.Command(testenv.Program(t, "tesseract"), "--list-langs").Output()
		require.NoError(t, err)
		system, dir := string(regexp.MustCompile(`"(.*)"`).FindSubmatch(listing)[1]), t.TempDir()
		for _, model := range models {
			require.NoError(t, os.Symlink(filepath.Join(system, model+".traineddata"), filepath.Join(dir, model+".traineddata")))
		}
		t.Setenv("TESSDATA_PREFIX", dir)
	}
	pool := worker.NewPool(worker.PoolOptions{Size: 2})
	t.Cleanup(pool.Close)
	return tesseract.New(tesseract.Options{Pool: pool})
}

func read(t *testing.T, e *tesseract.Engine, img *pixels.Image, lang string) *document.Page {
	t.Helper()
	shared, err := pixels.NewShared(img.Shape)
	require.NoError(t, err)
	defer shared.Close()
	copy(shared.Pix, img.Pix)
	page, err := e.Read(t.Context(), engine.Input{Image: shared}, engine.Options{Lang: lang})
	require.NoError(t, err)
	return page
}

func texts(page *document.Page) []string {
	var all []string
	for _, line := range page.Lines {
		all = append(all, line.Text)
	}
	return all
}

func TestConformance(t *testing.T) {
	enginetest.Run(t, enginetest.Subject{Engine: newEngine(t)})
}

func TestTurnedPagesKeepTheirFrame(t *testing.T) {
	e := newEngine(t)
	long := testdoc.Text("The court finds that the parties agreed", "on the price before the goods were sent,",
		"and that nothing more is owed today.")
	for _, sample := range []testdoc.Page{long, testdoc.Text("Paid in full")} {
		for _, turn := range []int{90, 180, 270} {
			img := pixels.Rotate(sample.Image(), turn)
			page := read(t, e, img, "en")
			require.ElementsMatch(t, sample.Lines, texts(page), "turned by %d", turn)
			for _, line := range page.Lines {
				assert.InDelta(t, 1, math.Cos(line.Quad.Angle()-float64(turn)*math.Pi/180), 0.01, "turned by %d", turn)
				assert.Greater(t, inkWithin(img, line.Quad.Box()), 0.1, "turned by %d", turn)
			}
		}
	}
}

func inkWithin(img *pixels.Image, box document.Box) float64 {
	dark := 0.0
	for y := int(box[1]); y < int(box[3]); y++ {
		for _, level := range img.Row(y)[int(box[0]):int(box[2])] {
			dark += float64(255-level) / 255
		}
	}
	return dark / box.Area()
}

func TestAutoFindsTheScript(t *testing.T) {
	e := newEngine(t)
	for _, lines := range [][]string{russian, {"Договор подписан"}} {
		page := read(t, e, testdoc.Text(lines...).Image(), "auto")
		assert.Equal(t, lines, texts(page))
		assert.Empty(t, page.Degraded)
	}
}

func TestAutoKeepsAccents(t *testing.T) {
	lines := []string{"Der Käufer ist nicht verpflichtet, die Gebühr", "für das Gutachten und eine Prüfung zu zahlen."}
	assert.Equal(t, lines, texts(read(t, newEngine(t), testdoc.Text(lines...).Image(), "auto")))
}

func TestAScriptThatIsNotInstalledIsReported(t *testing.T) {
	e := newEngine(t, "eng", "osd")
	assert.Equal(t, document.DegradedScript, read(t, e, testdoc.Text(russian...).Image(), "auto").Degraded)

	for tag, want := range map[string]string{
		"ru": "tesseract-ocr-rus", "cyrillic": "tesseract-ocr-rus", "en+ch": "tesseract-ocr-chi-sim", "en+de+fr+it+es": "at most 4",
	} {
		err := e.Check(engine.Options{Lang: tag})
		assert.Equal(t, document.CodeUnsupportedLanguage, document.CodeOf(err), tag)
		assert.ErrorContains(t, err, want)
	}
	for _, tag := range []string{"en-gb", "eng", "latin"} {
		assert.NoError(t, e.Check(engine.Options{Lang: tag}))
	}
}

func TestABrokenModelIsNotLeftOutInSilence(t *testing.T) {
	newEngine(t, "eng")
	require.NoError(t, os.WriteFile(filepath.Join(os.Getenv("TESSDATA_PREFIX"), "deu.traineddata"), nil, 0o600))
	img, err := pixels.NewShared(pixels.Shape{Width: 50, Height: 50, Channels: pixels.Grey})
	require.NoError(t, err)
	defer img.Close()
	_, err = newEngine(t).Read(t.Context(), engine.Input{Image: img}, engine.Options{Lang: "en+de"})
	assert.ErrorContains(t, err, "could not load its eng+deu model")
}

func TestNoiseIsNotPassedOffAsText(t *testing.T) {
	// Without the orientation model, only the reading's own scores can tell.
	mirrored := testdoc.Text(russian[:2]...).Image()
	for y := range mirrored.Height {
		slices.Reverse(mirrored.Row(y))
	}
	assert.Equal(t, document.DegradedScript, read(t, newEngine(t, "eng"), mirrored, "en").Degraded)
}

func TestWithoutALanguageItIsDisabled(t *testing.T) {
	e := newEngine(t, "osd")
	assert.Contains(t, e.Info().Disabled, "tesseract-ocr-eng")
	assert.Equal(t, document.CodeEngineUnavailable, document.CodeOf(e.Check(engine.Options{})))
}

func TestRightToLeftComesInLogicalOrder(t *testing.T) {
	const sentence = "ذهب الولد إلى المدرسة في الصباح"
	base := filepath.Join(t.TempDir(), "page")
	require.NoError(t, os.WriteFile(base, []byte(sentence), 0o600))
	output, err := exec.Command(testenv.Program(t, "text2image"), "--text", base, "--outputbase", base, "--fontconfig_tmpdir", t.TempDir(),
		"--fonts_dir", "/usr/share/fonts/truetype/dejavu", "--font", "DejaVu Sans",
		"--xsize", "1200", "--ysize", "300", "--degrade_image=false").CombinedOutput()
	require.NoError(t, err, "%s", output)
	file, err := os.Open(base + ".tif")
	require.NoError(t, err)
	defer file.Close()
	drawn, err := tiff.Decode(file)
	require.NoError(t, err)
	img := pixels.New(pixels.Shape{Width: 1200, Height: 300, Channels: pixels.Grey})
	draw.Draw(img.Std().(*image.Gray), drawn.Bounds(), drawn, image.Point{}, draw.Src)

	page := read(t, newEngine(t), img, "ar")
	require.Equal(t, []string{sentence}, texts(page))
	words := page.Lines[0].Words
	assert.Greater(t, words[0].Quad[0][0], words[len(words)-1].Quad[0][0])
}

// The worker is killed if it passes its cap, which fails the read.
func TestAHugeSpeckledPageStaysWithinTheCap(t *testing.T) {
	heading := testdoc.Text("Halftone plate")
	heading.FontSize = 60
	text := heading.Image()
	img := pixels.New(pixels.Shape{Width: 6000, Height: 6000, Channels: pixels.Grey})
	random := rand.New(rand.NewPCG(1, 2))
	for i := range img.Pix {
		if img.Pix[i] = 0xff; i > len(img.Pix)/4 && random.IntN(8) == 0 {
			img.Pix[i] = 0
		}
	}
	for y := range text.Height {
		copy(img.Row(y), text.Row(y))
	}
	page := read(t, newEngine(t), img, "en")
	assert.Contains(t, strings.Join(texts(page), " "), "Halftone plate")
	assert.Less(t, page.Meta["tesseract_scale"], 0.6)
}

package inference

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"quire/internal/engine/paddle/child/internal/onnx"
)

const (
	// quantiseFrom is the narrowest block that runs faster in integers.
	quantiseFrom = 96
	// One frame in checkedShare is scored against the whole alphabet, to see if the line needs it.
	checkedShare = 24
	// That is skipped, on a page said to be in Latin script, if every frame has a closeFit.
	// Nine in ten Latin lines do, and one in fifty with a Chinese character.
	closeFit = 0.47
	// narrowestInput is what a short line is padded to.
	narrowestInput = 128
	// rareBatch is how many frames are scored against the whole alphabet in one run.
	rareBatch = 16
)

var ppocrFormat = lineFormat{
	height: 48, widthStep: 8, frameWidth: 8,
	wantedPitch: 15.5, usualSqueeze: 0.75, tightest: 0.52, loosest: 0.92,
	spaceGain: 2.5,
}

// ppocrRecogniser is one of PP-OCRv6's recognisers.
//
// Scoring thousands of Chinese characters takes a tenth of a model's time, so its last
// layer is split: the common classes are scored for every frame, and the whole alphabet
// only for lines whose worst-fitting frames turn out to need it.
type ppocrRecogniser struct {
	body, classifier *network
	common, all      classes
	featureCount     int

	input, features, chances, rare, rareChances tensor[float32]
}

// NewPPOCRRecogniser loads a recognition model, and the alphabet in its settings file.
func NewPPOCRRecogniser(modelPath, settingsPath string) (*Recogniser, error) {
	alphabet, err := readAlphabet(settingsPath)
	if err != nil {
		return nil, err
	}
	r := &ppocrRecogniser{all: newClasses(alphabet)}
	err = withGraph(modelPath, func(graph *onnx.Graph) error {
		all, err := graph.CutClassifier()
		if err != nil {
			return err
		}
		if all.Bias.Len() != len(alphabet) {
			return fmt.Errorf("the model has %d classes, but its settings list %d", all.Bias.Len(), len(alphabet))
		}
		if err := graph.TakeGrey(); err != nil {
			return err
		}
		common, runes := commonLayer(all, alphabet)
		r.common, r.featureCount = newClasses(runes), all.Weight.Dims[0]
		graph.Attach(graph.Outputs[0].Name, 3, common)
		graph.Quantise(quantiseFrom)
		graph.CheapenGELU()
		if r.body, err = graphNetwork(graph); err != nil {
			return err
		}
		r.classifier, err = graphNetwork(all.Graph())
		return err
	})
	return &Recogniser{model: r, strip: strip{lineFormat: ppocrFormat}}, err
}

func (r *ppocrRecogniser) modelTime() time.Duration { return r.body.spent + r.classifier.spent }

func (r *ppocrRecogniser) guess(s *strip, positions []float32, letters string) ([]frame, error) {
	r.all.expect(letters)
	r.common.expect(letters)
	width := max(len(positions), narrowestInput)
	frames, outputs := make([]frame, len(positions)/s.frameWidth), len(r.common.runes)+1
	s.fill(r.input.shape(1, 1, s.height, width), positions, greyLevels(s))
	features, chances := r.features.shape(1, width/s.frameWidth, r.featureCount), r.chances.shape(1, width/s.frameWidth, outputs)
	if err := infer(r.body, &r.input, &r.features, &r.chances); err != nil {
		return nil, err
	}
	order, fit := make([]int, len(frames)), make([]float64, len(frames))
	for i := range frames {
		row := chances[i*outputs:][:outputs]
		var best float32
		frames[i], best = r.common.pick(row)
		// The lead over the mean rare class, for features of unit length, is least where a rare class wins.
		lead := math.Log(float64(best) / float64(max(row[outputs-1], math.SmallestNonzeroFloat32)))
		order[i], fit[i] = i, lead/length(features[i*r.featureCount:][:r.featureCount])
	}
	if letters != "" && slices.Min(fit) > closeFit {
		return frames, nil
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(fit[a], fit[b]) })
	return frames, r.findRare(frames, order)
}

// greyLevels takes black to -1 and white to 1. Faint print is darkened, but not so far that the
// grain of the paper turns into print.
func greyLevels(s *strip) *[256]float32 {
	const mostGain = 3
	gain := min(mostGain, max(1, 200/float32(max(1, s.depth()))))
	middle := float32(s.paper+s.ink) / 2
	centre := min(max(middle, 100), 155)
	var levels [256]float32
	for v := range levels {
		levels[v] = min(255, max(0, (float32(v)-middle)*gain+centre))/127.5 - 1
	}
	return &levels
}

// findRare scores frames against the whole alphabet, worst fit first, for as long as that finds rare classes.
func (r *ppocrRecogniser) findRare(frames []frame, order []int) error {
	isRare := func(i int) bool { return !isCommon(frames[i].best().character) }
	done := 0
	for size := 2 + len(order)/checkedShare; done < len(order); size = rareBatch {
		batch := order[done:min(len(order), done+size)]
		if err := r.rescore(frames, batch); err != nil {
			return err
		}
		found := slices.ContainsFunc(batch, isRare)
		if !found && done == 0 {
			return nil
		}
		if done += len(batch); !found {
			break
		}
	}
	// Chinese punctuation fits its Latin likeness too well to come up early.
	return r.rescore(frames, slices.DeleteFunc(order[done:], func(i int) bool { return frames[i].best().character == blank }))
}

func length(vector []float32) float64 {
	// Four sums, so that none waits for the last. The models' vectors are multiples of that.
	var a, b, c, d float32
	for v := vector; len(v) >= 4; v = v[4:] {
		a, b, c, d = a+v[0]*v[0], b+v[1]*v[1], c+v[2]*v[2], d+v[3]*v[3]
	}
	return math.Sqrt(float64(a + b + c + d))
}

// rescore guesses some of the last run's frames again, from the whole alphabet.
func (r *ppocrRecogniser) rescore(frames []frame, which []int) error {
	for batch := range slices.Chunk(which, rareBatch) {
		rows, chances := r.rare.shape(len(batch), r.featureCount), r.rareChances.shape(len(batch), len(r.all.runes))
		for j, i := range batch {
			copy(rows[j*r.featureCount:], r.features.data[i*r.featureCount:][:r.featureCount])
		}
		if err := infer(r.classifier, &r.rare, &r.rareChances); err != nil {
			return err
		}
		for j, i := range batch {
			frames[i], _ = r.all.pick(chances[j*len(r.all.runes):])
		}
	}
	return nil
}

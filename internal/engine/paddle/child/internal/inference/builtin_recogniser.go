package inference

import (
	"fmt"
	"strings"
	"time"

	"quire/internal/engine/paddle/child/internal/builtin"
	"quire/internal/engine/paddle/protocol"
)

var builtinFormat = lineFormat{
	height: 32, widthStep: 4, frameWidth: 2,
	wantedPitch: 9.2, usualSqueeze: 0.8, tightest: 0.52, loosest: 1.1,
	spaceGain: 1,
}

// builtinRecogniser is Quire's own. One network reads Latin script, and names the script of each widthStep
// columns. A line in which it sees Cyrillic or Greek goes through a second as well.
type builtinRecogniser struct {
	latin, cyrillicGreek    alphabetNetwork
	input, letters, scripts tensor[float32]
}

// alphabetNetwork is a network with its classes.
type alphabetNetwork struct {
	*network
	classes classes
}

func newAlphabetNetwork(model []byte, alphabet string) (alphabetNetwork, error) {
	network, err := newNetwork(model, []string{"pixels"}, []string{"letters", "scripts"})
	if err != nil {
		return alphabetNetwork{}, fmt.Errorf("load a built-in recogniser: %w", err)
	}
	return alphabetNetwork{network, newClasses(append([]rune{blank}, []rune(strings.TrimSuffix(alphabet, "\n"))...))}, nil
}

// NewBuiltinRecogniser loads the recogniser that is in the binary.
func NewBuiltinRecogniser() (*Recogniser, error) {
	latin, err := newAlphabetNetwork(builtin.Latin, builtin.LatinAlphabet)
	if err != nil {
		return nil, err
	}
	cyrillicGreek, err := newAlphabetNetwork(builtin.CyrillicGreek, builtin.CyrillicGreekAlphabet)
	if err != nil {
		return nil, err
	}
	return &Recogniser{model: &builtinRecogniser{latin: latin, cyrillicGreek: cyrillicGreek}, strip: strip{lineFormat: builtinFormat}}, nil
}

func (r *builtinRecogniser) modelTime() time.Duration { return r.latin.spent + r.cyrillicGreek.spent }

func (r *builtinRecogniser) guess(s *strip, positions []float32, letters string) ([]frame, error) {
	r.latin.classes.expect(letters)
	s.fill(r.input.shape(1, 1, s.height, len(positions)), positions, inkLevels(s))
	latin, err := r.run(&r.latin, s, positions)
	for i := range latin {
		if s.latinOnly && (latin[i].script == protocol.Cyrillic || latin[i].script == protocol.Greek) {
			latin[i].foreign = 0
		}
	}
	if err != nil || s.latinOnly || !showsCyrillicOrGreek(latin) {
		return latin, err
	}
	frames, err := r.run(&r.cyrillicGreek, s, positions)
	if err != nil {
		return nil, err
	}
	keepLatinWords(frames, latin)
	return frames, nil
}

// run has one network guess at the input.
func (r *builtinRecogniser) run(n *alphabetNetwork, s *strip, positions []float32) ([]frame, error) {
	frames, outputs := make([]frame, len(positions)/s.frameWidth), len(n.classes.runes)
	chances, scripts := r.letters.shape(len(frames), outputs), r.scripts.shape(len(positions)/s.widthStep, int(protocol.ScriptCount))
	if err := infer(n.network, &r.input, &r.letters, &r.scripts); err != nil {
		return nil, err
	}
	for i := range frames {
		frames[i], _ = n.classes.pick(chances[i*outputs:][:outputs])
		shares := scripts[i*s.frameWidth/s.widthStep*int(protocol.ScriptCount):][:protocol.ScriptCount]
		f := &frames[i]
		f.script, f.foreign, f.inked = protocol.Inverted, 1-shares[protocol.Latin], !s.isEmpty(int(positions[i*s.frameWidth]))
		for script := f.script; script < protocol.ScriptCount; script++ {
			if shares[script] > shares[f.script] {
				f.script = script
			}
		}
	}
	return frames, nil
}

// inkLevels takes paper to 0 and ink to 1, whichever is the darker, as the recogniser was taught.
func inkLevels(s *strip) *[256]float32 {
	const leastDepth = 30
	depth := float32(max(s.depth(), leastDepth))
	if s.ink <= s.paper {
		depth = -depth
	}
	var levels [256]float32
	for v := range levels {
		levels[v] = min(1.5, max(-1, float32(v-s.paper)/depth))
	}
	return &levels
}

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

// builtinRecogniser is Quire's own recogniser. Beside its letters, it names the script of each widthStep columns.
type builtinRecogniser struct {
	network                 *network
	classes                 classes
	input, letters, scripts tensor[float32]
}

// NewBuiltinRecogniser loads the recogniser that is in the binary.
func NewBuiltinRecogniser() (*Recogniser, error) {
	network, err := newNetwork(builtin.Recogniser, []string{"pixels"}, []string{"letters", "scripts"})
	if err != nil {
		return nil, fmt.Errorf("load the built-in recogniser: %w", err)
	}
	alphabet := append([]rune{blank}, []rune(strings.TrimSuffix(builtin.Alphabet, "\n"))...)
	return &Recogniser{
		model: &builtinRecogniser{network: network, classes: newClasses(alphabet)},
		strip: strip{lineFormat: builtinFormat},
	}, nil
}

func (r *builtinRecogniser) modelTime() time.Duration { return r.network.spent }

func (r *builtinRecogniser) guess(s *strip, positions []float32, letters string) ([]frame, error) {
	r.classes.expect(letters)
	frames, outputs := make([]frame, len(positions)/s.frameWidth), len(r.classes.runes)
	s.fill(r.input.shape(1, 1, s.height, len(positions)), positions, inkLevels(s))
	chances, scripts := r.letters.shape(len(frames), outputs), r.scripts.shape(len(positions)/s.widthStep, int(protocol.ScriptCount))
	if err := infer(r.network, &r.input, &r.letters, &r.scripts); err != nil {
		return nil, err
	}
	for i := range frames {
		frames[i], _ = r.classes.pick(chances[i*outputs:][:outputs])
		shares := scripts[i*s.frameWidth/s.widthStep*int(protocol.ScriptCount):][:protocol.ScriptCount]
		f := &frames[i]
		f.script, f.foreign = protocol.Inverted, 1-shares[protocol.Latin]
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

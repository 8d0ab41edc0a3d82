package bench

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// sureWord is the confidence from which a word is claimed to be right.
const sureWord = 0.99

// judged is a word's confidence, and whether the truth has that word.
type judged struct {
	conf  float64
	right bool
}

// judge looks for each word of the lines in the truth, in any place. It leaves out the halves
// of a word that is broken at a line's end, and words that are all punctuation.
func judge(truth string, lines []line) (words []judged) {
	known, _ := bagOfWords(canonical(truth))
	broken := false
	for _, l := range lines {
		for i, w := range l.Words {
			continues := broken && i == 0
			broken = i == len(l.Words)-1 && strings.HasSuffix(w.Text, "-")
			parts, count := bagOfWords(canonical(w.Text))
			if count == 0 || broken || continues {
				continue
			}
			right := true
			for part := range parts {
				right = right && known[part] > 0
			}
			words = append(words, judged{w.Conf, right})
		}
	}
	return words
}

// calibration gives three shares: of the words, those that are sure; of those, the right
// ones; and of the wrong words, those in the least sure tenth.
func calibration(words []judged) (sure, sureRight, wrongInTenth float64) {
	slices.SortStableFunc(words, func(a, b judged) int { return cmp.Compare(a.conf, b.conf) })
	wrong := func(some []judged) float64 {
		return float64(len(slices.DeleteFunc(slices.Clone(some), func(w judged) bool { return w.right })))
	}
	first, _ := slices.BinarySearchFunc(words, sureWord, func(w judged, conf float64) int { return cmp.Compare(w.conf, conf) })
	count := float64(len(words) - first)
	return count / float64(len(words)), 1 - wrong(words[first:])/count, wrong(words[:len(words)/10]) / wrong(words)
}

func printConfidence(pages []page, runs []*run) {
	fmt.Printf("\n%-18s %15s %14s %30s %15s\n", "confidence", "words at 0.99 %", "of them right", "errors in the least sure tenth",
		"doubtful pages")
	for _, r := range runs {
		if r.server == nil {
			continue
		}
		var words []judged
		doubtful := 0
		for _, p := range pages {
			words = append(words, judge(p.truth, r.readings[p.path].Lines)...)
			if len(r.readings[p.path].Doubts) > 0 {
				doubtful++
			}
		}
		sure, right, caught := calibration(words)
		fmt.Printf("%-18s %15.1f %14.2f %30.1f %15d\n", r.name, 100*sure, 100*right, 100*caught, doubtful)
	}
}

func TestCalibration(t *testing.T) {
	lines := []line{
		{[]word{{"One,", 1}, {"twa", 0.2}, {"—", 0.1}, {"thr-", 0.1}}},
		{append([]word{{"ee", 0.1}, {"fuor", 0.99}}, slices.Repeat([]word{{"five", 0.9}}, 7)...)},
	}
	sure, right, caught := calibration(judge("one two three four five", lines))
	assert.InDeltaSlice(t, []float64{0.2, 0.5, 0.5}, []float64{sure, right, caught}, 1e-9)
}

package config

import (
	"errors"
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// report gathers everything that is wrong, so that one run shows it all.
type report struct {
	problems, warnings []string
}

func (r *report) problemf(format string, args ...any) {
	r.problems = append(r.problems, fmt.Sprintf(format, args...))
}

func (r *report) warnf(format string, args ...any) {
	r.warnings = append(r.warnings, fmt.Sprintf(format, args...))
}

func (r *report) err() error {
	if len(r.problems) == 0 {
		return nil
	}
	return errors.New("bad settings:\n  " + strings.Join(r.problems, "\n  "))
}

// suggest ends a message with the choice that is nearest to given, if any is near.
func suggest(given string, choices []string) string {
	nearest, least := "", max(len(given)/2, 2)+1
	for _, choice := range choices {
		distance := levenshtein.ComputeDistance(given, choice)
		if lastPart(given) == lastPart(choice) { // the right name in the wrong section
			distance = min(distance, 2)
		}
		if distance < least {
			nearest, least = choice, distance
		}
	}
	if nearest == "" {
		return ""
	}
	return "; did you mean " + nearest + "?"
}

func lastPart(key string) string { return key[strings.LastIndex(key, ".")+1:] }

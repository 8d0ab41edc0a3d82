package recode

import (
	"errors"
	"io"
)

// smallest is the choice that takes the fewest bytes, or nil if none takes fewer than a size.
func smallest(choices []Coded, than int64) (best *Coded, err error) {
	for _, choice := range choices {
		t := &trial{limit: than}
		switch err := choice.Write(t); {
		case errors.Is(err, errLarger):
			continue
		case err != nil:
			return nil, err
		case t.size <= mostKept:
			choice.Write = t.replay
		}
		best, than = &choice, t.size
	}
	return best, nil
}

// mostKept is the size of the largest trial that is kept. A larger one is coded again.
const mostKept = 2 << 20

var errLarger = errors.New("the coding is no smaller")

// trial measures a coding, and stops it at a limit.
type trial struct {
	size, limit int64
	kept        []byte
}

func (t *trial) Write(data []byte) (int, error) {
	switch t.size += int64(len(data)); {
	case t.size >= t.limit:
		return 0, errLarger
	case t.size > mostKept:
		t.kept = nil
	default:
		t.kept = append(t.kept, data...)
	}
	return len(data), nil
}

func (t *trial) replay(w io.Writer) error {
	_, err := w.Write(t.kept)
	return err
}

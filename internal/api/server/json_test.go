package server

import (
	"encoding/json"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyAKeyWithTwoValuesIsRefused(t *testing.T) {
	assert.Equal(t, repeatedKey("pages"), Unmarshal([]byte(`{"pages":[0],"a":1,"Pages":[1]}`), new(any)))
	assert.NoError(t, Unmarshal([]byte(`{"a":1,"a":1,"b":{"a":2}}`), new(any)))
}

func FuzzUnmarshal(f *testing.F) {
	for _, seed := range []string{`{"a":1,"a":2}`, `null`, `[{"a":1}]`, `{"a":`, `{"":{}}`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		var want, got any
		wantErr, err := json.Unmarshal(text, &want), Unmarshal(text, &got)
		if !errors.As(err, new(repeatedKey)) {
			assert.Equal(t, wantErr, err)
		}
		assert.Equal(t, want, got)
	})
}

// Package jsonbody decodes the JSON object that a request sends.
package jsonbody

import (
	"bytes"
	"encoding/json"
	"strings"
)

// RepeatedKey is a key that an object has twice, with different values.
type RepeatedKey string

func (k RepeatedKey) Error() string { return "a key of the JSON object is repeated" }

// Unmarshal is json.Unmarshal, but fails for a repeated key of the outermost object,
// where that would silently keep the last value. Like it, it takes keys in any case.
func Unmarshal(text []byte, into any) error {
	if err := json.Unmarshal(text, into); err != nil {
		return err
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	if start, err := decoder.Token(); err != nil || start != json.Delim('{') {
		return err
	}
	seen := map[string]json.RawMessage{}
	for decoder.More() {
		token, err := decoder.Token()
		if err != nil {
			return err
		}
		var value json.RawMessage
		if err := decoder.Decode(&value); err != nil {
			return err
		}
		key, _ := token.(string)
		key = strings.ToLower(key)
		if earlier, repeated := seen[key]; repeated && !bytes.Equal(earlier, value) {
			return RepeatedKey(key)
		}
		seen[key] = value
	}
	return nil
}

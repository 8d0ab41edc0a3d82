package client

import (
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"

	"quire/internal/document"
)

// copyRecords copies an ndjson reply. Its status was sent before its pages were
// read, so only its records can say how the reading went.
func copyRecords(out io.Writer, body io.Reader) (Outcome, error) {
	records := json.NewDecoder(io.TeeReader(body, out))
	var outcome Outcome
	var unread, degraded []string
	for {
		var record struct {
			Type, Detail, Unread string
			Code                 document.Code
			Index                int
			Meta                 struct{ Degraded, Repaired string }
		}
		if err := records.Decode(&record); err != nil {
			return Outcome{}, fmt.Errorf("the reply broke off: %w", err)
		}
		switch record.Type {
		case "error":
			return Outcome{}, &document.Error{Code: record.Code, Message: record.Detail}
		case "summary":
			_, err := io.Copy(out, body)
			outcome.Unread, outcome.Degraded = strings.Join(unread, ","), strings.Join(degraded, ",")
			return outcome, err
		}
		outcome.Pages++
		outcome.Repaired = record.Meta.Repaired
		if record.Unread != "" {
			unread = append(unread, strconv.Itoa(record.Index))
		} else if record.Meta.Degraded != "" {
			degraded = append(degraded, strconv.Itoa(record.Index))
		}
	}
}

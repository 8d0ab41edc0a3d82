package client

import (
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"

	"quire/internal/document"
	"quire/internal/format"
)

// copyRecords copies an ndjson reply. Its status was sent before its pages were
// read, so only its records can say how the reading went.
func copyRecords(out io.Writer, body io.Reader) (Outcome, error) {
	records := json.NewDecoder(io.TeeReader(body, out))
	var outcome Outcome
	list := func(pages *string, index int) { *pages = strings.TrimPrefix(*pages+","+strconv.Itoa(index), ",") }
	for {
		var record struct {
			Type, Detail, Unread string
			Code                 document.Code
			Index                int
			Tally                *format.Tally
			NoText               bool `json:"no_text"`
			Doubts               []struct{}
			Meta                 struct{ Degraded, Repaired string }
		}
		if err := records.Decode(&record); err != nil {
			return Outcome{}, fmt.Errorf("the reply broke off: %w", err)
		}
		switch record.Type {
		case "error":
			return Outcome{}, &document.Error{Code: record.Code, Message: record.Detail}
		case "summary":
			outcome.Tally = record.Tally
			_, err := io.Copy(out, body)
			return outcome, err
		}
		outcome.Pages++
		outcome.Repaired = record.Meta.Repaired
		if record.Unread != "" {
			list(&outcome.Unread, record.Index)
		} else if record.Meta.Degraded != "" {
			list(&outcome.Degraded, record.Index)
		}
		if len(record.Doubts) > 0 {
			list(&outcome.Doubtful, record.Index)
		}
		if record.NoText {
			list(&outcome.NoText, record.Index)
		}
	}
}

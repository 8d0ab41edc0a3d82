package bench

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"quire/internal/document"
	"quire/test/harness"
)

// BenchmarkStamps counts the stamps and signatures that are found, and those reported where there is none.
func BenchmarkStamps(b *testing.B) {
	type mark struct {
		Type string
		Box  document.Box
		BBox document.Box
	}
	var labels struct{ Pages map[string][]mark }
	data, err := os.ReadFile(filepath.Join("testdata", "stamps.json"))
	require.NoError(b, err)
	require.NoError(b, json.Unmarshal(data, &labels))
	server, pages := harness.Start(b, nil), loadPages(b)

	for _, mode := range []string{"layout", "detector"} {
		counts, wrong := map[string]int{}, []string{}
		for _, p := range pages {
			image, err := os.ReadFile(p.path)
			require.NoError(b, err)
			var reply struct {
				Stamps, Signatures []mark
				Pages              []struct{ Width, Height float64 }
			}
			server.OCR(b, image, "detect", mode).Expect(b, http.StatusOK).Decode(b, &reply)
			name := strings.TrimSuffix(filepath.Base(p.path), filepath.Ext(p.path))
			truth := slices.Clone(labels.Pages[name])
			for _, label := range truth {
				counts[label.Type+"s there"]++
			}
			for _, found := range slices.Concat(reply.Stamps, reply.Signatures) {
				box := document.Transform{1 / reply.Pages[0].Width, 0, 0, 1 / reply.Pages[0].Height, 0, 0}.ApplyQuad(found.BBox.Quad()).Box()
				i := slices.IndexFunc(truth, func(label mark) bool {
					const leastOverlap = 0.3
					return (label.Type == found.Type || label.Type == "unclear") &&
						label.Box.Intersect(box).Area() > leastOverlap*label.Box.Union(box).Area()
				})
				if i < 0 {
					wrong = append(wrong, fmt.Sprintf("%s/%s: %s %.2f", p.set, name, found.Type, box))
					continue
				}
				counts[truth[i].Type+"s found"]++
				truth = slices.Delete(truth, i, i+1)
			}
		}
		say("detect=%s on %d pages: %v, and %d wrong\n%s", mode, len(pages), counts, len(wrong), strings.Join(wrong, "\n"))
	}
}

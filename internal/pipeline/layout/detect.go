package layout

import (
	"slices"
	"strings"

	"quire/internal/document"
)

// Detect picks the stamps and signatures among a page's regions, by their labels.
func Detect(page *document.Page) []document.Detection {
	var found []document.Detection
	for _, region := range page.Regions {
		if kind := detectionType(region.Label); kind != "" {
			found = append(found, document.Detection{
				Type: kind, Label: region.Label, Box: region.Box, Conf: region.Conf, Source: "layout",
			})
		}
	}
	return found
}

func detectionType(label string) string {
	label = strings.ToLower(label)
	has := func(parts ...string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(label, part) })
	}
	switch {
	case has("sign", "firma", "autograph"):
		return "signature"
	case has("figure", "image", "graphic", "seal", "stamp", "timbro", "sigillo", "bollo"):
		return "stamp"
	default:
		return ""
	}
}

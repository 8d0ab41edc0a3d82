package structure

import (
	"regexp"
	"slices"

	"quire/internal/document"
)

var (
	tableCaption = regexp.MustCompile(`^(?i:tab|табл|表)`)
	captionName  = regexp.MustCompile(`^\pL+\.?\s*(?:\d+(?:[.-]\d+)*|[IVX]+\b)`)
)

func figureName(label string) string {
	switch label {
	case document.LabelStamp:
		return "Stamp"
	case document.LabelSignature:
		return "Signature"
	default:
		return "Figure"
	}
}

// withCaptions gives each figure the caption that comes after it, or else the one before it.
func withCaptions(blocks []Block) []Block {
	for _, side := range []int{1, -1} {
		for i := 0; i < len(blocks); i++ {
			figure, at := &blocks[i], i+side
			if figure.Role != document.RoleFigure || figure.Spans != nil || at < 0 || at == len(blocks) {
				continue
			}
			caption := blocks[at]
			if caption.Role != document.RoleCaption || caption.Markup || tableCaption.MatchString(caption.Text()) {
				continue
			}
			if name := captionName.FindString(caption.Text()); name != "" {
				figure.Marker = name
			}
			figure.Spans, figure.Regions = caption.Spans, append(figure.Regions, caption.Regions...)
			blocks, i = slices.Delete(blocks, at, at+1), min(i, at)
		}
	}
	return blocks
}

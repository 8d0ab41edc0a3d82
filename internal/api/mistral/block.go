package mistral

import "quire/internal/document"

type block struct {
	Type    string `json:"type"`
	Content string `json:"content"`
	corners
	TableID    string           `json:"table_id,omitempty"`
	ImageID    string           `json:"image_id,omitempty"`
	Confidence *blockConfidence `json:"confidence_scores,omitempty"`
}

type blockConfidence struct {
	Average float64 `json:"average_content_confidence_score"`
	Minimum float64 `json:"minimum_content_confidence_score"`
}

// blocks lists a page's regions. ids names those that are among the page's tables or images.
func blocks(page *document.Page, ids map[int]string, scored bool) []block {
	all := []block{}
	for i, region := range page.Regions {
		b := block{Type: string(region.Role), Content: region.Text, corners: cornersOf(region.Box)}
		switch role := region.Role; {
		case region.Label == document.LabelSignature:
			b.Type = "signature"
		case role == document.RoleFigure && ids[i] != "":
			b.Type, b.ImageID = "image", ids[i]
		case region.Text == "":
			continue
		case role == document.RoleTable:
			b.TableID = ids[i]
		case role == document.RoleHeading:
			b.Type = "title"
		case role == document.RoleMargin:
			b.Type = "aside_text"
		case role == document.RoleFigure, role == document.RoleFootnote: // an image block has to name one of the page's images
			b.Type = "text"
		}
		if scored && len(region.Lines) > 0 {
			b.Confidence = &blockConfidence{Average: region.Conf, Minimum: leastConfidence(page, region)}
		}
		all = append(all, b)
	}
	return all
}

func leastConfidence(page *document.Page, region document.Region) float64 {
	least := region.Conf
	for _, line := range region.Lines {
		least = min(least, page.Lines[line].Conf)
		for _, word := range page.Lines[line].Words {
			least = min(least, word.Conf)
		}
	}
	return least
}

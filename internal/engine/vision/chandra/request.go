// Package chandra is the format of the Chandra model: the image sizes that it
// takes, and its replies, which are blocks of HTML with a box and a label.
package chandra

import "math"

const (
	contentRules = `Keep the wording, the language and the reading order. Use only p, h1 to h5, ul, ol, li, table, ` +
		`thead, tbody, tr, th, td, caption, b, i, u, sub, sup, br, pre, code, math, chem, img and input.
- Tables: keep their structure, with colspan and rowspan.
- Mathematics: LaTeX inside <math>, with display="block" if it stands alone.
- Forms: each checkbox or radio button is an <input>, with checked if it is marked.
- Pictures: an <img> with a description in alt, and no src.
- Chemical structures: SMILES inside <chem>.`

	layoutRules = `Write this page as HTML. Make each block of its layout one top-level div, with ` +
		`data-bbox="x0 y0 x1 y1", on a scale of 0 to 1000 from the top left, and a data-label out of: Text, ` +
		`Section-Header, Caption, Footnote, Table, Form, Image, Figure, Diagram, List-Group, Equation-Block, Code-Block, ` +
		`Chemical-Block, Complex-Block, Table-Of-Contents, Bibliography, Page-Header, Page-Footer, Blank-Page.`
)

// Prompt asks for a page in Chandra's format. The model does best with the prompt it was trained on.
func Prompt(layout bool) string {
	if layout {
		return layoutRules + "\n" + contentRules
	}
	return "Write this page as HTML.\n" + contentRules
}

const (
	patch       = 28 // the model sees squares of this many pixels
	leastPixels = 1792 * 28
	mostPixels  = 3072 * 2048
)

// Fit is the size at which the model takes an image: whole patches, within its
// range of areas, and as near to the image's proportions as that allows.
func Fit(width, height int) (int, int) {
	w, h := float64(width), float64(height)
	scale := math.Sqrt(min(max(w*h, leastPixels), mostPixels) / (w * h))
	const mostPatches = mostPixels / (patch * patch)
	patches := func(length float64) int { return min(max(1, int(math.Round(length*scale/patch))), mostPatches) }
	across, down := patches(w), patches(h)

	distortion := func(across, down int) float64 { return math.Abs(float64(across)/float64(down) - w/h) }
	for across*down > mostPatches {
		if down == 1 || across > 1 && distortion(across-1, down) < distortion(across, down-1) {
			across--
		} else {
			down--
		}
	}
	return across * patch, down * patch
}

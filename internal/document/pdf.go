package document

// PDFOptions say what a searchable PDF is to be besides searchable. Their names are OCRmyPDF's.
type PDFOptions struct {
	// OutputType is OutputPDF, which "" stands for, or OutputPDFA.
	OutputType       string   `json:"output_type,omitempty"`
	RotatePages      bool     `json:"rotate_pages,omitempty"`
	Deskew           bool     `json:"deskew,omitempty"`
	RemoveBlankPages bool     `json:"remove_blank_pages,omitempty"`
	Optimize         Optimize `json:"optimize,omitempty"`
}

// The types of output.
const (
	OutputPDF  = "pdf"
	OutputPDFA = "pdfa"
)

// Optimize is how much a PDF's pictures may lose for the sake of its size.
type Optimize int

// The levels of optimisation.
const (
	OptimizeNone Optimize = iota
	OptimizeLossless
	OptimizeLossy
	OptimizeSmall
)

// ArchivePDF is the usual choice for an archive.
var ArchivePDF = PDFOptions{OutputType: OutputPDFA, RotatePages: true, Deskew: true, Optimize: OptimizeLossy}

// PDFA reports whether the file is to conform to PDF/A.
func (o PDFOptions) PDFA() bool { return o.OutputType == OutputPDFA }

// Rewrites reports whether a PDF is written anew, and not merely added to.
func (o PDFOptions) Rewrites() bool {
	return o.PDFA() || o.RemoveBlankPages || o.Optimize > OptimizeNone
}

// PDFReport is what a searchable PDF's maker has to say of it. Pages count from 0, in the uploaded document.
type PDFReport struct {
	// Conformance is the part and level of PDF/A that it has, as in "2b".
	Conformance string `json:"conformance,omitempty"`
	// Rasterized are the pages that could conform only as pictures.
	Rasterized []int `json:"rasterized,omitempty"`
	// Removed are the blank pages that were left out.
	Removed []int `json:"removed,omitempty"`
	// Dropped names the kinds of things that were left out because PDF/A forbids them.
	Dropped []string `json:"dropped,omitempty"`
}

// Package protocol is what the server and a raster worker both need: the calls and their
// replies, and the sizes from which a page is priced. It parses no upload.
package protocol

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/cpu"

	"quire/internal/document"
)

// Kind is the worker's name in worker.Kinds.
const Kind = "raster"

// The methods of a raster worker. Each takes a Request and gives a Reply, and all but
// MethodWarm take the document's file. Those that write take the socket of a spool.Meter last.
const (
	MethodWarm    = "warm"
	MethodOpen    = "open"   // gives a file too, if it had to unwrap or repair
	MethodRender  = "render" // gives the pixels' file
	MethodDecode  = "decode" // MethodRender for a file that is not a PDF
	MethodText    = "text"
	MethodOutline = "outline"
	MethodMessage = "message" // gives a whole page of an e-mail
	MethodUnpack  = "unpack"  // gives the list of members as a file
	// MethodSearchable also takes the pages' text, and the file to write.
	MethodSearchable = "searchable"
)

// Service does a raster worker's work inside the server, one call at a time.
type Service interface {
	// Do serves one call. The files that it is given stay the caller's, and so do those that it returns.
	Do(ctx context.Context, method string, req Request, files []*os.File) (Reply, []*os.File, error)
	Close() error
}

// Options configures a worker.
type Options struct {
	// CacheDir holds compiled pdfium.
	CacheDir string `json:"cache_dir"`
	// Ceiling is the largest reservation that any call can have.
	Ceiling int64 `json:"ceiling"`
	// MaxPixels is the size of the largest image that is accepted.
	MaxPixels int64 `json:"max_pixels"`
	// Interruptible is for a service inside the server, which cannot be killed. It has its own, slower, build of pdfium.
	Interruptible bool `json:"interruptible,omitempty"`
}

const (
	// OpenPDFBytes is the part of an idle worker's memory that open documents may hold.
	// Large ones hold Request.Keep more.
	OpenPDFBytes = 12 << 20
	// OpenPDFLife is how long an unused document stays open. Nobody tells a worker that a
	// document is finished: it may be busy with another.
	OpenPDFLife = 3 * time.Second
)

// BuildDir is named after all that the compiled code depends on. wazero does not tell
// whether it has a module, so a file in this folder has to mean that it does.
func (o Options) BuildDir() string {
	key := fmt.Append(nil, o.Interruptible, cpu.X86, cpu.ARM64)
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, dep := range info.Deps {
			if strings.HasSuffix(dep.Path, "/go-pdfium") || strings.HasSuffix(dep.Path, "/wazero") {
				key = append(key, dep.Version...)
			}
		}
	}
	return filepath.Join(o.CacheDir, fmt.Sprintf("pdfium-%.6x", sha256.Sum256(key)))
}

// Compiled reports whether the cache has the build of pdfium that these options need.
func (o Options) Compiled() bool {
	files, _ := fs.Glob(os.DirFS(o.BuildDir()), "*/*") // fails only for a bad pattern
	return slices.ContainsFunc(files, func(name string) bool { return !strings.HasSuffix(name, ".tmp") })
}

// Target is the resolution that a page is wanted at.
type Target struct {
	// DPI is what a PDF page is rendered at, unless it is a scan with a resolution of its own.
	DPI int `json:"dpi"`
	// MaxDPIFactor is how many times DPI a scan can have and keep its resolution. 0 is 3.
	MaxDPIFactor float64 `json:"max_dpi_factor,omitempty"`
	// NativeDPI removes that limit.
	NativeDPI bool `json:"native_dpi,omitempty"`
	// Enlarge renders at DPI even the scans that have less.
	Enlarge bool `json:"enlarge,omitempty"`
	// Colour keeps an image's faint tints and thin coloured marks, which do not help OCR.
	Colour bool `json:"colour,omitempty"`
	// Symbols has the page searched for codes, which are painted over, and for tick boxes.
	Symbols bool `json:"symbols,omitempty"`
	// LongestSide, unless 0, is the most pixels that either side may have.
	LongestSide int `json:"longest_side,omitempty"`
	// Region has a render cut to it, and OCR of a text layer's pictures kept within it.
	Region Region `json:"region,omitzero"`
	// Part asks for only a part of a PDF page.
	Part *Part `json:"part,omitempty"`
}

// Part is a window on the frame of a page's text layer.
type Part struct {
	Box document.Box `json:"box"` // in whole pixels
	// WithoutText leaves out what the text layer has, so that OCR finds only the rest.
	WithoutText bool `json:"without_text,omitempty"`
}

// Request is the arguments of any method.
type Request struct {
	// Document tells files apart, so that a worker can keep a PDF open between calls.
	Document uint64 `json:"document"`
	Password string `json:"password,omitempty"`
	// Reserved is the memory that the call may use, beyond what an idle worker has.
	Reserved int64 `json:"reserved"`
	// Keep is the memory beyond OpenPDFBytes that is paid for until the next call, or for OpenPDFLife.
	Keep int64 `json:"keep,omitempty"`

	// Dir is where MethodOpen, MethodUnpack and MethodSearchable may write.
	Dir string `json:"dir,omitempty"`

	Index  int    `json:"index"`
	Target Target `json:"target"`
	// Frame is the image that MethodDecode decodes.
	Frame  *Frame `json:"frame,omitempty"`
	Unpack Unpack `json:"unpack,omitzero"`
	// Pages is how many MethodSearchable is to find. A call has more time for more.
	Pages int `json:"pages,omitempty"`
	// Unlock has MethodSearchable remove a PDF's encryption.
	Unlock bool `json:"unlock,omitempty"`
	// PDF is what MethodSearchable is to make.
	PDF Searchable `json:"pdf,omitzero"`
}

// Searchable describes a searchable PDF.
type Searchable struct {
	document.PDFOptions
	// Remove are the pages to leave out, in order.
	Remove []int `json:"remove,omitempty"`
	// Title, Language and Date are for a PDF/A file, where the document has none of its own.
	Title    string    `json:"title,omitempty"`
	Language string    `json:"language,omitempty"`
	Date     time.Time `json:"date"`
}

// Reply is the result of any method.
type Reply struct {
	// NeedsMore, Unreadable and Cold each stand alone. NeedsMore is the reservation to come back with.
	NeedsMore  int64  `json:"needs_more,omitempty"`
	Unreadable string `json:"unreadable,omitempty"`
	// Cold means that the cache does not have pdfium.
	Cold bool `json:"cold,omitempty"`

	Contents *Contents           `json:"contents,omitempty"`
	Rendered *Rendered           `json:"rendered,omitempty"`
	Layer    *Layer              `json:"layer,omitempty"`
	Page     *document.Page      `json:"page,omitempty"`
	Unpacked Unpacked            `json:"unpacked,omitzero"`
	Outline  []document.Bookmark `json:"outline,omitempty"`
	Report   document.PDFReport  `json:"report,omitzero"`

	// Used is the least reservation that pdfium would have done with.
	Used int64 `json:"used,omitempty"`
	// Keep is the Request.Keep that would keep the worker's large documents open. It holds no more than that, nor than it was given.
	Keep int64 `json:"keep"`
	// Damage says why a page that was rendered or extracted may not be whole.
	Damage string `json:"damage,omitempty"`
}

// Contents is what MethodOpen finds in a file.
type Contents struct {
	Kind FileKind `json:"kind"`
	// A PDF has Pages, and any other file has Frames.
	Pages     []PageInfo `json:"pages,omitempty"`
	Frames    []Frame    `json:"frames,omitempty"`
	Repaired  string     `json:"repaired,omitempty"`
	Signed    bool       `json:"signed,omitempty"`
	Encrypted bool       `json:"encrypted,omitempty"`
	// Attachments names the files that a PDF or a message has attached.
	Attachments []string `json:"attachments,omitempty"`
	// Message means that the PDF was set from an e-mail.
	Message  bool                  `json:"message,omitempty"`
	Metadata document.Metadata     `json:"metadata,omitzero"`
	Labels   []document.LabelRange `json:"labels,omitempty"`
}

// PageInfo is what is known of a page that has not been loaded.
type PageInfo struct {
	// Width and Height are as displayed: in units of user space for a PDF, which are nearly always points, else in pixels.
	Width  float64 `json:"w"`
	Height float64 `json:"h"`
	// Lost says why the page cannot be read, if that is known already.
	Lost string `json:"lost,omitempty"`
}

// Rendered describes a page's pixels.
type Rendered struct {
	Geometry
	// Whole is the frame that these pixels were cut from, if the target has a Region.
	Whole    *Geometry `json:"whole,omitempty"`
	Channels int       `json:"channels"`
	// Wanted is the width and height that there was not the memory for, or zero.
	Wanted  [2]int           `json:"wanted"`
	Symbols document.Symbols `json:"symbols,omitzero"`
	// Annotations come with a whole page of a PDF.
	Annotations Annotations `json:"annotations,omitzero"`
}

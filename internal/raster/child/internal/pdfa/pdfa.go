// Package pdfa makes a PDF conform to PDF/A-2b, ISO 19005-2. It mends what it can without changing how
// the pages look, leaves out what the standard forbids, and names the pages that neither helps.
//
// What it cannot tell to conform counts as not conforming. The numbers in comments are the standard's clauses.
package pdfa

import (
	"errors"
	"maps"
	"slices"

	"quire/internal/document/pdffile"
)

// Conformance is the part and level that a mended file has.
const Conformance = "2b"

// The kinds of things that are left out.
const (
	droppedActions     = "actions"
	droppedAttachments = "attachments"
	droppedHidden      = "hidden-annotations"
	droppedMedia       = "media"
	droppedSignatures  = "signatures"
	droppedXFA         = "xfa"
	droppedLongText    = "overlong-text"
)

// Mender changes one file, in memory.
type Mender struct {
	in *pdffile.Reader
	// standardFont gives the program of one of PDF's fourteen standard fonts.
	standardFont func(name string) ([]byte, error)

	dropped map[string]bool
	// verdicts has what is known of the objects that pages can share.
	verdicts map[pdffile.Ref]error
	fonts    map[pdffile.Ref]*font
	embedded map[string]pdffile.Ref
	shared   map[string]pdffile.Ref // the objects that were added, by their source
	// resources are the objects that DeviceCMYK needs a default in, if it is used at all.
	resources map[pdffile.Ref]bool
	usesCMYK  bool
	// inks has the definition of each spot colour.
	inks map[string]string
	// staleFields means that viewers are told to draw the form's fields anew.
	staleFields bool
	// inPicture means that the page in hand is a picture, which shows its annotations.
	inPicture bool
	err       error
}

// NewMender starts on a file that is not encrypted.
func NewMender(in *pdffile.Reader, standardFont func(name string) ([]byte, error)) *Mender {
	return &Mender{
		in: in, standardFont: standardFont, dropped: map[string]bool{}, verdicts: map[pdffile.Ref]error{}, fonts: map[pdffile.Ref]*font{},
		embedded: map[string]pdffile.Ref{}, shared: map[string]pdffile.Ref{}, resources: map[pdffile.Ref]bool{}, inks: map[string]string{},
	}
}

// fault is why a page does not conform.
type fault string

func (f fault) Error() string { return string(f) }

// Mend changes the file, whose page tree is flat, and of whose pages some may have been replaced by their pictures.
// It returns why each page that still does not conform does not. Without any, the file conforms
// once it has been described, and copied through Clean with its LZW coded anew.
func (m *Mender) Mend(pages []pdffile.Ref, pictures map[int]bool) (faults map[int]error, err error) {
	faults = map[int]error{}
	m.in.Edit(m.in.Trailer["/Root"], m.catalogue)
	for i, page := range pages {
		if m.in.Resolve(page) == pdffile.Null { // it has been removed
			continue
		}
		m.inPicture = pictures[i]
		err := m.page(page)
		if errors.Is(err, pdffile.ErrMemory) {
			return nil, err
		}
		if m.err != nil {
			return nil, m.err
		}
		if err != nil {
			faults[i] = err
		}
	}
	if m.usesCMYK {
		m.defineCMYK()
	}
	return faults, m.in.Err()
}

// Dropped names the kinds of things that have been left out.
func (m *Mender) Dropped() []string { return slices.Sorted(maps.Keys(m.dropped)) }

// drop removes entries from a dictionary, and notes their kind if there were any.
func (m *Mender) drop(dict pdffile.Dict, kind string, keys ...pdffile.Name) {
	for _, key := range keys {
		if value := m.in.Resolve(dict[key]); kind != "" && value != nil && !isEmpty(value) {
			m.dropped[kind] = true
		}
		delete(dict, key)
	}
}

func isEmpty(value any) bool {
	dict, ok := value.(pdffile.Dict)
	return ok && len(dict) == 0 || value == pdffile.Null
}

// once mends an object that may be shared, or a dictionary inside another.
func (m *Mender) once(value any, mend func(pdffile.Dict) error) (err error) {
	ref, indirect := value.(pdffile.Ref)
	if verdict, known := m.verdicts[ref]; indirect && known {
		return verdict
	}
	if indirect {
		m.verdicts[ref] = nil // in case it leads to itself
		defer func() { m.verdicts[ref] = err }()
	}
	err = fault("an object that it uses is missing")
	m.in.Edit(value, func(dict pdffile.Dict) { err = mend(dict) })
	return err
}

// share adds an object, unless the same has been added.
func (m *Mender) share(source string, data []byte) pdffile.Ref {
	key := source + string(data)
	if _, known := m.shared[key]; !known {
		value := pdffile.Parse(source)
		if data != nil {
			value = pdffile.NewStream(pdffile.DictOf(value), data)
		}
		m.shared[key] = m.in.Add(value)
	}
	return m.shared[key]
}

func (m *Mender) page(ref pdffile.Ref) error {
	const shortest, longest = 3, 14400 // 6.1.13
	return m.once(ref, func(page pdffile.Dict) error {
		m.drop(page, droppedActions, "/AA")
		m.drop(page, "", "/PresSteps", "/Thumb", "/OutputIntents", "/SeparationInfo")
		var err error
		for _, key := range []pdffile.Name{"/MediaBox", "/CropBox", "/BleedBox", "/TrimBox", "/ArtBox"} {
			box := m.in.Box(page[key])
			if min(box.Width(), box.Height()) >= shortest && max(box.Width(), box.Height()) <= longest {
				continue
			}
			if key == "/MediaBox" || key == "/CropBox" && page[key] != nil {
				err = fault("its size is out of range")
			}
			delete(page, key)
		}
		return errors.Join(err, m.annotations(page), m.group(page), m.content(page, m.in.Array(page["/Contents"]), nil, state{}))
	})
}

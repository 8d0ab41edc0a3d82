package unpack

import (
	"cmp"
	"errors"
	"io"
	"slices"

	"quire/internal/document"
	"quire/internal/document/pdffile"
	"quire/internal/raster/protocol"
)

// pdf lists a PDF as a document, unless it is a portfolio's cover, and then the files that are attached to it or to its pages.
func (h *holder) pdf(src *io.SectionReader, self protocol.Member) error {
	file, err := pdffile.Open(src, h.Password, h.Memory)
	if errors.Is(err, pdffile.ErrMemory) && !h.LastTry {
		return ErrMemory
	}
	if err != nil { // opening it as a document will mend it, or say what is wrong
		return h.keep(self, src.Size(), h.depth-1)
	}
	root := file.Dict(file.Trailer["/Root"])
	a := attachments{file: file, seen: map[pdffile.Ref]bool{}}
	a.walk(file.Dict(root["/Names"])["/EmbeddedFiles"], 0)
	named := len(a.found)
	a.walk(root["/Pages"], 0)
	if root["/Collection"] != nil && named > 0 && file.Int(file.Dict(root["/Pages"])["/Count"], 0) == 1 {
		defer h.discard(self)
	} else if err := h.keep(self, src.Size(), h.depth-1); err != nil {
		return err
	}
	for _, found := range a.found {
		err := h.unsized(found.name, func() (io.Reader, error) {
			if stream := file.Stream(found.stream); stream != nil {
				return file.Decoded(stream)
			}
			return nil, document.Errorf(document.CodeCorruptDocument, "the PDF only names this file, and does not hold it")
		})
		if err != nil {
			return err
		}
	}
	return nil
}

type attachment struct {
	name   string
	stream any
}

type attachments struct {
	file  *pdffile.Reader
	seen  map[pdffile.Ref]bool
	found []attachment
}

// first reports whether a value has not been met before.
func (a *attachments) first(value any) bool {
	ref, indirect := value.(pdffile.Ref)
	seen := a.seen[ref]
	a.seen[ref] = indirect
	return !seen
}

// walk goes through a tree of names or of pages.
func (a *attachments) walk(value any, depth int) {
	const deepest = 64
	if depth > deepest || !a.first(value) {
		return
	}
	node := a.file.Dict(value)
	for pair := range slices.Chunk(a.file.Array(node["/Names"]), 2) {
		a.add(pair[len(pair)-1])
	}
	if a.first(node["/Annots"]) {
		for _, annotation := range a.file.Array(node["/Annots"]) {
			if dict := a.file.Dict(annotation); a.file.Name(dict["/Subtype"]) == "/FileAttachment" {
				a.add(dict["/FS"])
			}
		}
	}
	for _, kid := range a.file.Array(node["/Kids"]) {
		a.walk(kid, depth+1)
	}
}

func (a *attachments) add(value any) {
	spec := a.file.Dict(value)
	streams := a.file.Dict(spec["/EF"])
	if stream := pdffile.Either(streams["/F"], streams["/UF"]); a.first(stream) {
		name := cmp.Or(a.file.Text(spec["/UF"]), a.file.Text(spec["/F"]), "attachment")
		a.found = append(a.found, attachment{document.ShortName(name, maxNameBytes), stream})
	}
}

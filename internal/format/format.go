// Package format writes a document that has been read in the form that a client
// asked for. Every writer streams, with one page in memory at a time.
package format

import (
	"fmt"
	"io"
	"mime"
	"slices"
	"strconv"
	"strings"

	"quire/internal/document"
)

// Format names a form of the result.
type Format string

// The formats.
const (
	JSON     Format = "json"
	Text     Format = "text"
	Markdown Format = "markdown"
	HOCR     Format = "hocr"
	ALTO     Format = "alto"
	PDF      Format = "pdf"
	NDJSON   Format = "ndjson"
	Chunks   Format = "chunks"
	CSV      Format = "csv"
	XLSX     Format = "xlsx"
	HTML     Format = "html"
)

type definition struct {
	name                 Format
	mediaType, extension string
	write                func(io.Writer, *document.Result, Options) error
}

// definitions has every format, the default first.
var definitions = []definition{
	{JSON, "application/json", ".json", func(w io.Writer, result *document.Result, opts Options) error { return WriteJSON(w, result, opts) }},
	{Text, "text/plain", ".txt", writeText},
	{Markdown, "text/markdown", ".md", writeMarkdown},
	{HOCR, "text/vnd.hocr+html", ".hocr", writeHOCR},
	{ALTO, "application/alto+xml", ".xml", writeALTO},
	{PDF, "application/pdf", ".pdf", nil}, // it needs the upload, so package task has it made
	{NDJSON, "application/x-ndjson", ".ndjson", writeNDJSON},
	{Chunks, "application/vnd.quire.chunks+json", ".chunks.json", writeChunks},
	{CSV, "text/csv", ".csv", writeCSV},
	{XLSX, sheetType + ".sheet", ".xlsx", writeXLSX},
	{HTML, "text/html", ".html", writeHTML},
}

// All lists the formats, the default first.
func All() (all []Format) {
	for _, d := range definitions {
		all = append(all, d.name)
	}
	return all
}

func (f Format) definition() definition {
	if i := slices.IndexFunc(definitions, func(d definition) bool { return d.name == f }); i >= 0 {
		return definitions[i]
	}
	return definition{mediaType: "application/" + string(f), extension: "." + string(f)} // such as the zip of sections
}

// Parse reads a format's name in any case. The empty name is JSON.
func Parse(name string) (Format, error) {
	f := Format(strings.ToLower(strings.TrimSpace(name)))
	if f == "" {
		return JSON, nil
	}
	if slices.Contains(All(), f) {
		return f, nil
	}
	var names []string
	for _, known := range All() {
		names = append(names, string(known))
	}
	return "", document.Errorf(document.CodeInvalidField, "format must be one of %s", strings.Join(names, ", "))
}

// Negotiate picks the format that an Accept header prefers. A header that takes
// JSON as gladly as anything else, or names no format, gets JSON: HTTP libraries
// send "application/json, text/plain, */*" by themselves. Every browser prefers HTML, so that is never picked.
func Negotiate(accept string) Format {
	best, bestWeight := JSON, 0.0
	for item := range strings.SplitSeq(accept, ",") {
		mediaType, params, err := mime.ParseMediaType(item)
		if err != nil {
			continue
		}
		weight, err := strconv.ParseFloat(params["q"], 64)
		if err != nil {
			weight = 1
		}
		for _, d := range definitions {
			if d.mediaType == mediaType && d.name != HTML && (weight > bestWeight || weight == bestWeight && d.name == JSON) {
				best, bestWeight = d.name, weight
			}
		}
	}
	return best
}

// ContentType is the value of the Content-Type header.
func (f Format) ContentType() string {
	mediaType := f.definition().mediaType
	if strings.HasPrefix(mediaType, "text/") {
		return mediaType + "; charset=utf-8"
	}
	return mediaType
}

// Extension ends the name of a file in this format, and starts with a dot.
func (f Format) Extension() string { return f.definition().extension }

// Write writes the result in any format but PDF. After an error, what was written is incomplete.
func Write(w io.Writer, f Format, result *document.Result, opts Options) error {
	if write := f.definition().write; write != nil {
		return write(w, result, opts)
	}
	return fmt.Errorf("format %q cannot be written from pages alone", f)
}

// pageBreak joins the texts of pages.
const pageBreak = "\n\n"

func byPage(around frame, write func(*output, *document.Page)) func(io.Writer, *document.Result) error {
	return func(w io.Writer, result *document.Result) error {
		out := newOutput(w)
		out.each(result.Pages, around, write)
		return out.flush()
	}
}

func writeText(w io.Writer, result *document.Result, opts Options) error {
	if opts.FormFeeds {
		return byPage(frame{between: "\n\f", tail: "\n\f"}, textPage)(w, result)
	}
	return byPage(frame{between: pageBreak, tail: "\n"}, textPage)(w, result)
}

func textPage(out *output, page *document.Page) {
	notice := page.Notice()
	if out.put(page.Text); page.Text != "" && notice != "" {
		out.put("\n")
	}
	out.put(notice)
}

// MemberPath keeps a folder that is named after a file, in a path such as "a.pdf/annex.pdf", apart from that file's own result.
func (f Format) MemberPath(path string) string {
	return strings.ReplaceAll(path, f.Extension()+"/", f.Extension()+".d/")
}

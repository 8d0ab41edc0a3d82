package child

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"quire/internal/document"
	"quire/internal/document/pdffile"
)

// describe adds what a PDF says of itself and of its pages' labels. A file that only pdfium can make sense of says nothing.
func (c *call) describe() error {
	const mostRanges, mostPrefixBytes = 20_000, 40
	file, err := pdffile.Open(c.file, c.Password, c.syntaxLimit())
	if err != nil {
		return c.outOfRoom(err)
	}
	info, xmp, contents := file.Dict(file.Trailer["/Info"]), file.XMP(), c.reply.Contents
	first := func(name string) string { return append(xmp[name], "")[0] }
	text := func(key pdffile.Name) string { return strings.TrimSpace(file.Text(info[key])) }
	created, _ := pdffile.ParseDate(cmp.Or(text("/CreationDate"), first("xmp:CreateDate")))
	modified, _ := pdffile.ParseDate(cmp.Or(text("/ModDate"), first("xmp:ModifyDate")))
	contents.Metadata = bounded(document.Metadata{
		Title: cmp.Or(text("/Title"), first("dc:title")), Author: cmp.Or(text("/Author"), strings.Join(xmp["dc:creator"], "; ")),
		Created: created, Modified: modified,
	})
	ranges := file.LabelRanges()
	if len(ranges) > mostRanges {
		return nil
	}
	for _, r := range ranges {
		style := file.Dict(r.Style)
		contents.Labels = append(contents.Labels, document.LabelRange{
			First: r.First, Prefix: shortened(file.Text(style["/P"]), mostPrefixBytes), Style: shortened(file.Text(style["/S"]), 1),
			Start: int(file.Int(style["/St"], 1)),
		})
	}
	slices.SortStableFunc(contents.Labels, func(a, b document.LabelRange) int { return cmp.Compare(a.First, b.First) })
	return nil
}

// bounded keeps metadata short, and leaves out a date that JSON cannot hold.
func bounded(m document.Metadata) document.Metadata {
	const mostBytes = 1000
	for _, date := range []*time.Time{&m.Created, &m.Modified} {
		if _, err := date.MarshalJSON(); err != nil {
			*date = time.Time{}
		}
	}
	m.Title, m.Author = shortened(m.Title, mostBytes), shortened(m.Author, mostBytes)
	return m
}

func shortened(text string, bytes int) string {
	return strings.ToValidUTF8(text[:min(len(text), bytes)], "")
}

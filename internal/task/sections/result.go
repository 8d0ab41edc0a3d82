package sections

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"strings"
	"time"

	"quire/internal/format"
	"quire/internal/resource/spool"
)

const noModelNote = "there are no summaries, keywords or entities, because no model is configured (vlm.url)"

// Result is a document's sections, ready on disk.
type Result struct {
	run  *run
	head head
	rows blob
}

// head is all of the reply but its rows.
type head struct {
	Object      string              `json:"object"`
	Filename    string              `json:"filename"`
	NumPages    int                 `json:"num_pages"`
	NumRows     int                 `json:"num_rows"`
	Summaries   bool                `json:"summaries"`
	Note        string              `json:"note,omitempty"`
	UnreadPages []format.UnreadPage `json:"unread_pages,omitempty"`
	Config      Config              `json:"page_memory_config"`
	Timers      map[string]float64  `json:"timers"`
}

func (res *Result) finish() {
	r := res.run
	res.head = head{
		Object: "sections", Filename: r.in.Name, NumPages: len(r.pages), NumRows: r.rows,
		Summaries: r.Client != nil, Config: r.Config, Timers: map[string]float64{},
	}
	if r.Client == nil {
		res.head.Note = noModelNote
	}
	var titlesCut []int
	for _, pg := range r.pages {
		if pg.titlesCut {
			titlesCut = append(titlesCut, pg.number())
		}
		if pg.unread != "" {
			res.head.UnreadPages = append(res.head.UnreadPages, format.UnreadPage{Page: pg.number(), Why: pg.unread})
		}
	}
	if titlesCut != nil {
		res.head.Note = fmt.Sprintf("the model may list %d headings on a page, and pages %v may have more: "+
			"the text of those is in the row of the last one listed", mostTitles, titlesCut)
	}
	for _, timer := range []string{
		timeScope, timeTitleRender, timeTitleDetection, timeHierarchy, timeTagging, timeNodeOCR, timeNodeSummary, timeNodeRows,
	} {
		res.head.Timers[timer+"_s"] = float64(r.timers[timer].Microseconds()) / 1e6
		if r.Observe != nil {
			r.Observe(timer, r.timers[timer])
		}
	}
}

// WriteJSON writes the reply: what is known of the document, and its rows.
func (res *Result) WriteJSON(w io.Writer) error {
	opening := append(bytes.TrimSuffix(encode(res.head), []byte("}")), `,"rows":[`...)
	_, err := spool.Copy(w, io.MultiReader(bytes.NewReader(opening), res.run.scratch.open(res.rows), strings.NewReader("]}\n")))
	return err
}

// WriteZIP writes the same as sections.json, with the page images that its rows name.
// There are none unless Input.Images was set.
func (res *Result) WriteZIP(w io.Writer) error {
	archive := zip.NewWriter(w)
	// Images are compressed already, and a deflater would cost a megabyte for each slow reader.
	create := func(name string) (io.Writer, error) {
		return archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Store, Modified: time.Now()})
	}
	entry, err := create("sections.json")
	if err != nil {
		return err
	}
	if err := res.WriteJSON(entry); err != nil {
		return err
	}
	for _, pg := range res.run.pages {
		if !res.run.in.Images || pg.image.size == 0 {
			continue
		}
		if entry, err = create(pg.imageName()); err != nil {
			return err
		}
		if _, err := spool.Copy(entry, res.run.scratch.open(pg.image)); err != nil {
			return err
		}
	}
	return archive.Close()
}

// Close gives up the result's file.
func (res *Result) Close() error { return res.run.scratch.file.Close() }

func (pg *pageInfo) imageName() string { return fmt.Sprintf("pages/page-%04d.jpg", pg.number()) }

package azure

import (
	"cmp"
	"encoding/json"
	"io"
	"mime"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"quire/internal/api/server"
	"quire/internal/api/server/inline"
	"quire/internal/document"
	"quire/internal/format"
	"quire/internal/task"
)

const modelRead, modelLayout = "prebuilt-read", "prebuilt-layout"

// options are what shapes a result. A job stores their JSON.
type options struct {
	Model         string `json:"model"`
	ContentFormat string `json:"content_format"`
	IndexType     string `json:"index_type"`
	Languages     bool   `json:"languages,omitempty"`
	Pairs         bool   `json:"pairs,omitempty"`
}

func (o options) markdown() bool { return o.ContentFormat == "markdown" }

// parseSpec is the task that a query asks for.
func parseSpec(model string, query *server.Form) (spec task.Spec, err error) {
	if model != modelRead && model != modelLayout {
		return spec, document.Errorf(document.CodeNotFound, "this server has the models %s and %s", modelRead, modelLayout)
	}
	oneOf := func(name string, values ...string) string {
		value := cmp.Or(query.Text(name), values[0])
		if !slices.Contains(values, value) {
			err = document.Errorf(document.CodeInvalidField, "%s must be %s", name, strings.Join(values, " or "))
		}
		return value
	}
	o := options{
		Model: model, ContentFormat: oneOf("outputContentFormat", "text", "markdown"),
		IndexType: oneOf("stringIndexType", textElements, codePoints, utf16Units),
	}
	spec.Task, spec.Format, spec.Request.Lang = task.OCR, format.JSON, query.Text("locale")
	if query.Text("output") != "" && oneOf("output", "pdf") != "" {
		// The caller keeps the signed original, and has no way to agree to this.
		spec.Format, spec.PDFOptions, spec.InvalidateSignatures = format.PDF, document.ArchivePDF, true
	}
	for feature := range strings.FieldsFuncSeq(query.Text("features"), func(r rune) bool { return r == ',' || r == ' ' }) {
		const highDPI = 300
		switch feature {
		case "ocrHighResolution":
			spec.Request.DPI = highDPI
		case "barcodes":
			spec.Request.Barcodes = true
		case "keyValuePairs":
			spec.Request.Fields, o.Pairs = true, true
		case "languages":
			o.Languages = true
		default:
			err = document.Errorf(document.CodeInvalidField,
				"this server has no feature %.40q: it has ocrHighResolution, barcodes, keyValuePairs and languages", feature)
		}
	}
	pages, pagesErr := pagesFromZero(query.Text("pages"))
	spec.Request.Pages, spec.Request.PagesIfThere = pages, pages != ""
	spec.Reply, _ = json.Marshal(o) // it has only text and booleans
	return spec, cmp.Or(query.Err(), err, pagesErr)
}

var (
	pageList   = regexp.MustCompile(`^([1-9]\d{0,8}(-[1-9]\d{0,8})?(,|$))*$`)
	pageNumber = regexp.MustCompile(`\d+`)
)

func pagesFromZero(pages string) (string, error) {
	if pages = strings.ReplaceAll(pages, " ", ""); !pageList.MatchString(pages) {
		return "", document.Errorf(document.CodeInvalidField, `pages must list page numbers from 1 and rising ranges, as in "1,3-5"`)
	}
	return pageNumber.ReplaceAllStringFunc(strings.TrimSuffix(pages, ","), func(digits string) string {
		n, _ := strconv.Atoi(digits) // it has been matched
		return strconv.Itoa(n - 1)
	}), nil
}

// receive saves the document, which is the body itself, or is in a JSON body, or is at an address that this names.
func (h handlers) receive(c *server.Call, body io.Reader) (file server.Upload, err error) {
	if mediaType, _, _ := mime.ParseMediaType(c.Request.Header.Get("Content-Type")); mediaType != "application/json" {
		return c.Save(body)
	}
	var source struct {
		URL    string `json:"urlSource"`
		Base64 string `json:"base64Source"`
	}
	text, save := c.AroundFile(body, &file)
	rest, err := inline.Take(text, func(topKey, key string) inline.Form {
		if topKey == "base64Source" && key == topKey {
			return inline.Base64
		}
		return inline.None
	}, save)
	if err == nil {
		err = server.Unmarshal(rest, &source)
	}
	switch {
	case err != nil:
		return file, server.InvalidJSON(err)
	case (source.URL == "") == (file.Path == ""):
		return file, document.Errorf(document.CodeInvalidField, "the body must have either urlSource or base64Source")
	case file.Path != "":
		return file, nil
	}
	content, err := h.Fetcher.Open(c.Request.Context(), source.URL)
	if err != nil {
		return file, err
	}
	defer content.Close()
	return c.Save(content)
}

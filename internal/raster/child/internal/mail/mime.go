package mail

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"mime"
	"net/url"
	"regexp"
	"strings"

	"github.com/emersion/go-message"
	"github.com/emersion/go-message/charset"

	"quire/internal/document"
)

var (
	// headerLines may end anywhere, since only a file's start is looked at.
	headerLines = regexp.MustCompile(`^\x{FEFF}?(?:[!-9;-~]+ *:.*\n(?:[ \t].*\n)*)+(?:\r?\n|.*$)`)
	mailHeader  = regexp.MustCompile(`(?im)^\x{FEFF}?(?:from|to|subject|received|message-id|return-path|delivered-to|mime-version):`)
	otherHeader = regexp.MustCompile(`(?im)^(?:date|content-type|arc-seal|dkim-signature|x-received):`)
)

// IsMessage reports whether a file starts with the headers of an e-mail.
func IsMessage(head string) bool {
	headers := headerLines.FindString(head)
	own := len(mailHeader.FindAllString(headers, 2))
	return own == 2 || own == 1 && otherHeader.MatchString(headers)
}

type mimeMessage struct{ src *io.SectionReader }

// errStopped carries the error of a caller's take past the parts' own errors.
type errStopped struct{ error }

// Read implements Source.
func (s mimeMessage) Read(take func(Attachment) error) (*Message, error) {
	file := bufio.NewReader(io.NewSectionReader(s.src, 0, s.src.Size()))
	if mark, _, _ := file.ReadRune(); mark != '\uFEFF' {
		_ = file.UnreadRune() // it fails only for an empty file
	}
	entity, err := message.Read(file)
	if entity == nil {
		return nil, document.Errorf(document.CodeCorruptDocument, "the message's headers are damaged").Because(err)
	}
	header := func(name string) string { return oneLine(decodeWords(strings.Join(entity.Header.Values(name), ", "))) }
	w := walker{take: take, Message: &Message{
		From: header("From"), To: header("To"), Cc: header("Cc"), Subject: header("Subject"), Date: parseDate(entity.Header.Get("Date")),
	}}
	body, err := w.text(entity, 0, "")
	if stopped, ok := errors.AsType[errStopped](err); ok {
		return nil, stopped.error
	}
	if w.Body = body; err != nil {
		w.Damage = document.Errorf(document.CodeCorruptDocument, "the message is damaged or cut short, and may lack text or attachments")
	}
	return w.Message, nil
}

func decodeWords(text string) string {
	decoded, err := (&mime.WordDecoder{CharsetReader: charset.Reader}).DecodeHeader(text)
	if err != nil {
		return text
	}
	return decoded
}

type walker struct {
	*Message
	take      func(Attachment) error
	bodyBytes int
}

// text is what a part adds to the body. It hands on the attachments that it meets. With an error, it is what came before that.
func (w *walker) text(part *message.Entity, depth int, within string) (string, error) {
	const deepest = 32
	kind, parameters, _ := part.Header.ContentType()
	kind, _, _ = strings.Cut(strings.ToLower(kind), ";") // of a header that is malformed further on
	if within == "multipart/digest" && !part.Header.Has("Content-Type") {
		kind = "message/rfc822"
	}
	if parts := part.MultipartReader(); parts != nil {
		if depth == deepest {
			return "", errors.New("the parts lie too deep")
		}
		return w.textOfParts(parts, depth, kind)
	}
	name := fileName(part.Header)
	attached := strings.HasPrefix(strings.ToLower(strings.TrimSpace(part.Header.Get("Content-Disposition"))), "attachment")
	switch kind = strings.TrimSpace(kind); {
	case strings.HasSuffix(kind, "-signature"), kind == "application/applefile":
		return "", nil
	case kind == "message/rfc822":
		name = cmp.Or(name, "message.eml")
	case name == "" && !attached && isText(kind):
		return w.readBody(part.Body, kind, parameters)
	}
	// Some programs call the pictures within a text attachments too.
	inline := part.Header.Has("Content-Id") && !attached || within == "multipart/related"
	if err := w.attach(Attachment{Name: name, Content: part.Body}, inline, w.take); err != nil {
		return "", errStopped{err}
	}
	return "", nil
}

// isText is also true for a type that makes no sense, which is plain text by the standard.
func isText(kind string) bool {
	return strings.HasPrefix(kind, "text/") && kind != "text/calendar" || strings.HasSuffix(kind, "/delivery-status") ||
		!strings.Contains(kind, "/")
}

func (w *walker) textOfParts(parts message.MultipartReader, depth int, kind string) (text string, err error) {
	var texts []string
	for err == nil {
		var part *message.Entity
		if part, err = parts.NextPart(); part == nil {
			break
		}
		// With a part, the error is only an encoding that is not known.
		if text, err = w.text(part, depth+1, kind); text != "" {
			texts = append(texts, text)
		}
	}
	if err == io.EOF { //nolint:errorlint // a wrapped EOF is a message that was cut short
		err = nil
	}
	if kind == "multipart/alternative" && len(texts) > 1 {
		return better(texts[0], texts[len(texts)-1]), err
	}
	return strings.Join(texts, "\n\n"), err
}

var softBreak = regexp.MustCompile(`(?m)^(-- )$|( )\n`)

func (w *walker) readBody(content io.Reader, kind string, parameters map[string]string) (string, error) {
	text, err := readText(content)
	if w.bodyBytes += len(text); errors.Is(err, errLongBody) || w.bodyBytes > 2*maxBodyBytes {
		return "", errStopped{errLongBody}
	}
	switch text = tidyBody(text); {
	case kind == "text/html":
		text = textOfHTML(text)
	case !strings.EqualFold(parameters["format"], "flowed"):
	case strings.EqualFold(parameters["delsp"], "yes"):
		text = softBreak.ReplaceAllString(text, "$1")
	default:
		text = softBreak.ReplaceAllString(text, "$1$2")
	}
	return text, err
}

// namePart is a file's name, or a numbered part of one. Package mime drops a name that is in a legacy
// encoding, or that has spaces and no quotes, and mail programs write both.
var namePart = regexp.MustCompile(`(?i);\s*(?:file)?name(?:\*\d+)?(\*)?\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^;]*))`)

func fileName(header message.Header) string {
	parts := namePart.FindAllStringSubmatch(header.Get("Content-Disposition"), -1)
	if parts == nil {
		parts = namePart.FindAllStringSubmatch(header.Get("Content-Type"), -1)
	}
	var plain, escaped strings.Builder
	for _, part := range parts {
		if value := strings.ReplaceAll(part[2], `\"`, `"`) + strings.TrimSpace(part[3]); part[1] != "" || escaped.Len() > 0 && part[2] == "" {
			escaped.WriteString(value)
		} else {
			plain.WriteString(value)
		}
	}
	encoding, rest, _ := strings.Cut(escaped.String(), "'")
	_, rest, _ = strings.Cut(rest, "'")
	raw, err := url.PathUnescape(rest)
	if err != nil || raw == "" {
		return decodeWords(plain.String())
	}
	if decoded, err := charset.Reader(encoding, strings.NewReader(raw)); err == nil {
		raw, _ = readText(decoded) // a string cannot fail
	}
	return raw
}

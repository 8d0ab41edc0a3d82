package mail

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/richardlehane/mscfb"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"

	"quire/internal/document"
)

// The properties of a message and of an attachment, from Microsoft's MS-OXPROPS.
const (
	subject, submitTime, deliveryTime     = 0x0037, 0x0039, 0x0E06
	senderName, senderAddress, senderSMTP = 0x0C1A, 0x0C1F, 0x5D01
	displayCc, displayTo                  = 0x0E03, 0x0E04
	plainBody, rtfBody, htmlBody          = 0x1000, 0x1009, 0x1013
	internetCodePage, messageCodePage     = 0x3FDE, 0x3FFD
	displayName, shortName, longName      = 0x3001, 0x3704, 0x3707
	attachedData, contentID               = 0x3701, 0x3712
)

// storage is a folder of a compound file: a message or an attachment.
type storage struct {
	streams  map[string]*mscfb.File
	storages map[string]*storage
}

func (s *storage) child(name string) *storage {
	if s.storages[name] == nil {
		s.storages[name] = &storage{streams: map[string]*mscfb.File{}, storages: map[string]*storage{}}
	}
	return s.storages[name]
}

func propertyName(id, kind int) string { return fmt.Sprintf("__substg1.0_%04X%04X", id, kind) }

// open is nil for a stream that is not there.
func (s *storage) open(name string) io.Reader {
	file := s.streams[name]
	if file == nil {
		return nil
	}
	if file.Size == 0 {
		return strings.NewReader("")
	}
	_, _ = file.Seek(0, io.SeekStart) // reading reports a fault
	return file
}

// outlookMessage is a message in MS-OXMSG's format.
type outlookMessage struct {
	*storage
	// beforeValues is the length of the head of its list of short properties.
	beforeValues int
}

func openOutlook(src *io.SectionReader) (Source, error) {
	file, err := mscfb.New(src)
	if err != nil {
		return nil, err
	}
	root := (&storage{storages: map[string]*storage{}}).child("")
	for _, entry := range file.File {
		folder := root
		for _, name := range entry.Path {
			folder = folder.child(name)
		}
		folder.streams[entry.Name] = entry
	}
	return outlookMessage{root, 32}, nil
}

// properties reads those of one storage, and keeps the first error.
type properties struct {
	*storage
	// legacy is the encoding of text that is not Unicode, or nil.
	legacy encoding.Encoding
	err    error
}

func (p *properties) read(name string, as encoding.Encoding) string {
	content := p.open(name)
	if content == nil {
		return ""
	}
	if as != nil {
		content = as.NewDecoder().Reader(content)
	}
	text, err := readText(content)
	p.err = cmp.Or(p.err, err)
	return text
}

func (p *properties) text(id int) string {
	const unicodeText, legacyText = 0x001F, 0x001E
	wide := p.read(propertyName(id, unicodeText), unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM))
	return strings.TrimRight(cmp.Or(wide, p.read(propertyName(id, legacyText), p.legacy)), "\x00")
}

// numbers are the properties that fit 8 bytes.
func (p *properties) numbers(skip int) map[int]uint64 {
	const entryBytes = 16
	list, values := []byte(p.read("__properties_version1.0", nil)), map[int]uint64{}
	for at := skip; at+entryBytes <= len(list); at += entryBytes {
		values[int(binary.LittleEndian.Uint16(list[at+2:]))] = binary.LittleEndian.Uint64(list[at+8:])
	}
	return values
}

// codePage is nil for a number that names none.
func codePage(value uint64) encoding.Encoding {
	const isoLatin = 28590
	number := uint32(value)
	name := map[uint32]string{
		932: "shift_jis", 936: "gbk", 949: "euc-kr", 950: "big5", 20866: "koi8-r", 50220: "iso-2022-jp", 51932: "euc-jp", 65001: "utf-8",
	}[number]
	if number > isoLatin && number <= isoLatin+15 {
		name = fmt.Sprint("iso-8859-", number-isoLatin)
	}
	page, _ := htmlindex.Get(cmp.Or(name, fmt.Sprint("windows-", number)))
	return page
}

const binaryData, storedObject = 0x0102, 0x000D

// Read implements Source.
func (o outlookMessage) Read(take func(Attachment) error) (*Message, error) {
	const ticksPerSecond, secondsBefore1970 = 10_000_000, 11_644_473_600
	p := &properties{storage: o.storage}
	numbers := p.numbers(o.beforeValues)
	p.legacy = codePage(cmp.Or(numbers[messageCodePage], numbers[internetCodePage]))
	m := &Message{
		From: oneLine(p.text(senderName)), To: oneLine(p.text(displayTo)), Cc: oneLine(p.text(displayCc)), Subject: oneLine(p.text(subject)),
	}
	if address := oneLine(cmp.Or(p.text(senderSMTP), p.text(senderAddress))); strings.Contains(address, "@") && address != m.From {
		m.From = strings.TrimSpace(m.From + " <" + address + ">")
	}
	if ticks := cmp.Or(numbers[submitTime], numbers[deliveryTime]); ticks > 0 {
		m.Date = time.Unix(int64(ticks/ticksPerSecond)-secondsBefore1970, 0).UTC()
	}
	page := cmp.Or(p.text(htmlBody), p.read(propertyName(htmlBody, binaryData), codePage(numbers[internetCodePage])))
	m.Body = better(tidyBody(p.text(plainBody)), textOfHTML(tidyBody(page)))
	if p.open(propertyName(rtfBody, binaryData)) != nil && page == "" && p.text(plainBody) == "" {
		m.Damage = document.Errorf(document.CodeUnsupportedFormat, "the message has its text only as rich text: save it as .eml")
	}
	for _, name := range slices.Sorted(maps.Keys(o.storages)) {
		if !strings.HasPrefix(name, "__attach") {
			continue
		}
		if err := attachStored(m, &properties{storage: o.storages[name], legacy: p.legacy}, take); err != nil {
			return nil, err
		}
	}
	return m, p.err
}

func attachStored(m *Message, p *properties, take func(Attachment) error) error {
	a := Attachment{
		Name:    cmp.Or(p.text(longName), p.text(shortName), p.text(displayName)),
		Content: p.open(propertyName(attachedData, binaryData)),
	}
	if a.Content != nil {
		return m.attach(a, p.text(contentID) != "", take)
	}
	a.Content = strings.NewReader("") // it is a link, or an object that only its own program can show
	if inner := p.storages[propertyName(attachedData, storedObject)]; inner != nil && inner.streams["__properties_version1.0"] != nil {
		a.Name, a.Message = strings.TrimSuffix(cmp.Or(a.Name, "message"), ".msg")+".msg", outlookMessage{inner, 24}
	}
	return m.attach(a, false, take)
}

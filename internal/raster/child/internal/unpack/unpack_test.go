package unpack_test

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"quire/internal/document"
	"quire/internal/raster/child"
	"quire/internal/raster/child/internal/mail"
	"quire/internal/raster/child/internal/unpack"
	"quire/internal/raster/protocol"
	"quire/internal/testkit/testdoc"
	"quire/internal/testkit/testenv"
)

type file = testdoc.File

var pdf = testdoc.Attaching("A line", "")

func section(data []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
}

// unpacked has, by their names, the kind of each document, the text of each message, and the cause of each failure.
func unpacked(t *testing.T, data []byte, limits protocol.Unpack) (map[string]string, error) {
	var index bytes.Buffer
	dir, got := t.TempDir(), map[string]string{}
	found, err := unpack.All(section(data), &index, unpack.Options{
		Unpack: limits, Dir: dir, Memory: 16 << 20, LastTry: true, Identify: child.Identify,
		Writer: func(f *os.File) (io.Writer, error) { return f, nil },
	})
	if err != nil {
		return nil, err
	}
	if found.Own != nil {
		require.NoError(t, json.NewEncoder(&index).Encode(found.Own))
	}
	var size int64
	for list := json.NewDecoder(&index); list.More(); {
		var m protocol.Member
		require.NoError(t, list.Decode(&m))
		assert.True(t, m.Name == "" || filepath.IsLocal(m.Name), m.Name)
		content, _ := os.ReadFile(filepath.Join(dir, strconv.Itoa(m.File)))
		switch size += int64(len(content)); {
		case m.Error != nil:
			got[m.Name] = m.Error.Message
		case m.Kind.IsMessage():
			source, _ := mail.Open(section(content), protocol.Mail)
			message, err := source.Read(nil)
			require.NoError(t, err)
			got[m.Name] = message.Text()
		default:
			got[m.Name] = string(m.Kind)
		}
	}
	assert.Equal(t, size, found.Bytes, "the spool is charged what is left")
	return got, nil
}

func expect(t *testing.T, data []byte, limits protocol.Unpack, want map[string]string) {
	t.Helper()
	got, err := unpacked(t, data, limits)
	require.NoError(t, err)
	assert.Len(t, got, len(want), "%q", got)
	for name, pattern := range want {
		assert.Regexp(t, pattern, got[name], "%s of %q", name, got)
	}
}

func through(t *testing.T, data []byte, program string, args ...string) []byte {
	cmd := exec.CommandContext(t.Context(), testenv.Program(t, program), args...)
	cmd.Stdin = bytes.NewReader(data)
	out, err := cmd.Output()
	require.NoError(t, err)
	return out
}

func TestEveryCompression(t *testing.T) {
	for _, program := range []string{"gzip", "bzip2", "xz", "zstd"} {
		expect(t, through(t, testdoc.Tar(file{Name: "./a/b.pdf", Data: pdf}), program), protocol.Unpack{}, map[string]string{"a/b.pdf": "^pdf$"})
		expect(t, through(t, pdf, program), protocol.Unpack{Name: "in/scan.pdf.gz"}, map[string]string{"scan.pdf": "^pdf$"})
	}
	_, err := unpacked(t, through(t, pdf, "xz", "--lzma2=dict=32MiB"), protocol.Unpack{})
	assert.ErrorContains(t, err, "more memory")
}

func TestACompressedTarsChecksumIsChecked(t *testing.T) {
	var stored bytes.Buffer
	w, _ := gzip.NewWriterLevel(&stored, gzip.NoCompression)
	_, err := w.Write(append(testdoc.Tar(file{Name: "a.pdf", Data: pdf}), make([]byte, 10240)...))
	require.NoError(t, errors.Join(err, w.Close()))
	for _, padding := range []int{0, 3, 512} {
		expect(t, slices.Concat(stored.Bytes(), make([]byte, padding)), protocol.Unpack{}, map[string]string{"a.pdf": "^pdf$"})
	}
	expect(t, bytes.Replace(stored.Bytes(), []byte("endobj"), []byte("endobk"), 1), protocol.Unpack{},
		map[string]string{"a.pdf": "^pdf$", "(the rest)": "damaged"})
}

func TestNames(t *testing.T) {
	named := func(names ...string) (data []byte) {
		var files []file
		for _, name := range names {
			files = append(files, file{Name: name, Data: pdf})
		}
		return testdoc.ZIP(files...)
	}
	expect(t, named("M\x84rz \x9d.pdf", "cafe\u0301.pdf", `win\a.pdf`, "../../up.pdf", "/root.pdf", "twice.pdf", "twice.pdf",
		"__MACOSX/._a.pdf", "x/.DS_Store", "folder/"), protocol.Unpack{},
		map[string]string{
			"März Ø.pdf": "pdf", "café.pdf": "pdf", "win/a.pdf": "pdf", "_/_/up.pdf": "pdf", "root.pdf": "pdf",
			"twice.pdf": "pdf", "twice (2).pdf": "pdf",
		})
	expect(t, named("\x91\xe7\xa5\xe2.pdf"), protocol.Unpack{Lang: "ru"}, map[string]string{"Счет.pdf": "pdf"})
	expect(t, named("\x95\x5c.pdf"), protocol.Unpack{Lang: "en+ja"}, map[string]string{"表.pdf": "pdf"})
}

func TestWhatIsDamagedStopsNothingElse(t *testing.T) {
	noise := testdoc.Prose(1, 5).PNG()
	archive := testdoc.Tar(file{Name: "first.pdf", Data: pdf}, file{Name: "second.png", Data: noise})
	changed := testdoc.ZIP(file{Name: "a.png", Data: noise}, file{Name: "b.pdf", Data: pdf})
	changed[len(changed)/2] ^= 0xFF
	message := testdoc.Mail("Cut", "The body", file{Name: "a.png", Data: noise})
	expect(t, testdoc.ZIP(file{Name: "cut.tar", Data: archive[:len(archive)/2]}, file{Name: "changed.zip", Data: changed},
		file{Name: "cut.zip", Data: changed[:200]}, file{Name: "cut.eml", Data: message[:len(message)/2]}, file{Name: "last.pdf", Data: pdf}),
		protocol.Unpack{}, map[string]string{
			"cut.tar/first.pdf": "^pdf$", "cut.tar/second.png": "cut short", "cut.tar/(the rest)": "cut short",
			"changed.zip/a.png": "damaged|cut short",
			"changed.zip/b.pdf": "^pdf$", "cut.zip": "damaged", "cut.eml": "The body", "cut.eml/a.png": "cut short|damaged",
			"cut.eml/(the rest)": "may lack", "last.pdf": "^pdf$",
		})
}

func TestLimits(t *testing.T) {
	files := []file{{Name: "a.pdf", Data: pdf}, {Name: "b.pdf", Data: pdf}, {Name: "c.pdf", Data: pdf}}
	for _, holder := range [][]byte{
		testdoc.ZIP(files...), testdoc.Tar(files...), testdoc.Mail("", "", files...), testdoc.Attaching("", "", files...),
	} {
		_, err := unpacked(t, holder, protocol.Unpack{MaxMembers: 2})
		assert.ErrorContains(t, err, "ocr.max_members")
		_, err = unpacked(t, testdoc.ZIP(file{Name: "inner", Data: holder}), protocol.Unpack{MaxBytes: int64(len(holder) + 2*len(pdf))})
		assert.ErrorContains(t, err, "ocr.max_unpacked_mb")
		_, err = unpacked(t, holder, protocol.Unpack{MaxMembers: 3, MaxBytes: int64(3 * len(pdf))})
		assert.NoError(t, err)
	}
	deep := pdf
	for range unpack.MaxDepth {
		deep = testdoc.ZIP(file{Name: "z", Data: deep})
	}
	path := strings.Repeat("z/", unpack.MaxDepth-1) + "z"
	expect(t, deep, protocol.Unpack{}, map[string]string{path: "^pdf$"})
	expect(t, testdoc.ZIP(file{Name: "z", Data: deep}), protocol.Unpack{}, map[string]string{path + "/z": "more than 16 files deep"})
}

func TestMailAsProgramsWriteIt(t *testing.T) {
	const head = "From: =?iso-8859-1?Q?J=F6rg?= <j@example.com>\nSubject: =?utf-8?B?0KHRh9C10YI=?=\n"
	part := func(headers, body string) string { return "--b\n" + headers + "\n\n" + body + "\n" }
	multipart := func(kind string, parts ...string) string {
		return head + "Content-Type: multipart/" + kind + "; boundary=b\n\n" + strings.Join(parts, "") + "--b--\n"
	}
	for message, want := range map[string]map[string]string{
		"\uFEFF" + head + "\nPlain": {"": "^From: Jörg <j@example.com>\nSubject: Счет\n\nPlain$"},
		head + "\nGr\xfc\xdfe":      {"": "Grüße$"},
		head + "Content-Type: text/plain; charset=koi8-r\n\n\xe4\xc1":  {"": "Да$"},
		head + "Content-Type: text/plain; format=flowed\n\nOne \nline": {"": "One line$"},
		head + "Content-Type: text/html\n\n<style>p{}</style><p>A&amp;\nB</p><table><tr><td>1<td>2<tr><td>3</table>": {
			"": "\n\nA& B\n\n1\t2\n3$",
		},
		multipart("alternative", part("Content-Type: text/plain", "The text"),
			part("Content-Type: text/html", "<b>In HTML</b>")): {"": "\n\nThe text$"},
		multipart("alternative", part("Content-Type: text/plain", "See"),
			part("Content-Type: text/html", "All of the text")): {"": "\n\nAll of the text$"},
		multipart("mixed",
			part("Content-Type: application/pdf; name=my scan.pdf", "%PDF-1.4"),
			part("Content-Disposition: attachment; filename*0*=iso-8859-1''M%E4; filename*1*=rz.pdf", "%PDF-1.4"),
			part(`Content-Type: application/pdf; name="=?utf-8?Q?a/=C3=A9.pdf?="`, "%PDF-1.4"),
			part("Content-Type: application/pgp-signature", "x"), part("Content-Type: message/rfc822", head+"\nForwarded"),
		): {"": "Счет$", "my scan.pdf": "pdf", "März.pdf": "pdf", "a_é.pdf": "pdf", "message.eml": "Forwarded$"},
		"From a Tue Mar  3 09:30:00 2026\n" + head + "\nOne\n>From here\nFrom there\n\nFrom - Tue Mar  3 09:31:00 2026\n" + head + "\nTwo": {
			"1.eml": "One\nFrom here\nFrom there$", "2.eml": "Two$",
		},
	} {
		expect(t, []byte(message), protocol.Unpack{}, want)
		expect(t, []byte(strings.ReplaceAll(message, "\n", "\r\n")), protocol.Unpack{}, want)
	}
	small := testdoc.Page{Lines: []string{"Logo"}, DPI: 40}.PNG()
	expect(t, testdoc.Mail("", "", file{Name: "cid:logo.png", Data: small}, file{Name: "cid:pasted.png", Data: testdoc.Prose(1, 3).PNG()},
		file{Name: "attached.png", Data: small}), protocol.Unpack{}, map[string]string{"": "Ann", "pasted.png": "png", "attached.png": "png"})
	expect(t, []byte(multipart("related", part("Content-Type: text/html", "Regards <img src=cid:1>"), part(
		"Content-Disposition: attachment; filename=logo.png\nContent-Id: <1>\nContent-Transfer-Encoding: base64",
		base64.StdEncoding.EncodeToString(small)))), protocol.Unpack{}, map[string]string{"": "Regards$"})
}

func TestOutlooksMessages(t *testing.T) {
	wide := func(text string) []byte {
		data, _ := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewEncoder().Bytes([]byte(text))
		return data
	}
	numbers := make([]byte, 32)
	for id, value := range map[uint64]uint64{0x0039: (1_772_530_200 + 11_644_473_600) * 10_000_000, 0x3FFD: 1251} {
		numbers = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(numbers, id<<16), value)
	}
	const first, second, third = "__attach_version1.0_#00000000/", "__attach_version1.0_#00000001/", "__attach_version1.0_#00000002/"
	dir, inner := t.TempDir(), second+"__substg1.0_3701000D/"
	for name, content := range map[string][]byte{
		"__properties_version1.0": numbers, "__substg1.0_0037001F": wide("Angebot für Sie"), "__substg1.0_1000001E": []byte("\xc4\xe0"),
		"__substg1.0_0C1A001F": wide("Ann"), "__substg1.0_5D01001F": wide("ann@example.com"),
		first + "__substg1.0_3707001F": wide("offer.pdf"), first + "__substg1.0_37010102": pdf,
		second + "__substg1.0_3001001F": wide("Earlier"), inner + "__properties_version1.0": make([]byte, 24),
		inner + "__substg1.0_10130102": []byte("<p>In HTML"), inner + first + "__substg1.0_37010102": pdf,
		third + "__substg1.0_3712001F": wide("logo"), third + "__substg1.0_37010102": testdoc.Page{DPI: 40, Lines: []string{"Logo"}}.PNG(),
	} {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, "in", name)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(dir, "in", name), content, 0o600))
	}
	testenv.Output(t, "sh", "-c", `cd "$0/in" && gsf createole ../a.msg *`, dir)
	message, err := os.ReadFile(filepath.Join(dir, "a.msg"))
	require.NoError(t, err)
	expect(t, message, protocol.Unpack{}, map[string]string{
		"":          "^From: Ann <ann@example.com>\nDate: Tue, 03 Mar 2026 09:30:00 \\+0000\nSubject: Angebot für Sie\n\nДа$",
		"offer.pdf": "^pdf$", "Earlier.msg": "^In HTML$", "Earlier.msg/attachment 1": "^pdf$",
	})
}

func TestWhatOnlyLooksLikeAHolderIsLeftWhole(t *testing.T) {
	office := func(part string) []byte { return testdoc.ZIP(file{Name: "[Content_Types].xml"}, file{Name: part}) }
	for want, data := range map[protocol.FileKind][]byte{
		"docx": office("word/document2.xml"), "xlsx": office("xl/workbook.xml"), "pptx": office("ppt/presentation.xml"),
		"":           office("visio/a.xml"),
		protocol.ZIP: testdoc.ZIP(file{Name: "word/document.pdf"}, file{Name: "a.docx", Data: office("word/document.xml")}),
		protocol.PDF: append([]byte("Date: today\r\nContent-Type: application/pdf\r\n\r\n"), pdf...),
	} {
		kind, _ := child.Identify(section(data))
		assert.Equal(t, want, kind)
	}
}

func FuzzAll(f *testing.F) {
	files := []file{{Name: "a.pdf", Data: pdf}, {Name: "b.eml", Data: testdoc.Mail("Subject", "Body")}}
	for _, seed := range [][]byte{
		testdoc.ZIP(files...), testdoc.Tar(files...), testdoc.Mail("A", "B", files...), testdoc.Attaching("A", "/Collection<<>>", files...),
		fmt.Appendf(nil, "From a 1:00\n%s", testdoc.Mail("A", "B")),
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		got, err := unpacked(t, data, protocol.Unpack{MaxMembers: 100, MaxBytes: 10 << 20})
		assert.True(t, document.CodeOf(err).CallerFault() || err == nil && len(got) > 0, "%v", err)
	})
}

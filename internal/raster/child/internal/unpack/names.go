package unpack

import (
	"archive/zip"
	"encoding/binary"
	"hash/crc32"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/korean"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/traditionalchinese"
	"golang.org/x/text/unicode/norm"

	"quire/internal/document/lang"
)

// zipName prefers the Unicode name that some programs add, unless the member was renamed since.
func (u *unpacker) zipName(file *zip.File) string {
	const unicodePath, headBytes, beforeName = 0x7075, 4, 5
	for extra := file.Extra; len(extra) >= headBytes; {
		id, end := binary.LittleEndian.Uint16(extra), min(len(extra), headBytes+int(binary.LittleEndian.Uint16(extra[2:])))
		field := extra[headBytes:end]
		if id == unicodePath && len(field) > beforeName && binary.LittleEndian.Uint32(field[1:]) == crc32.ChecksumIEEE([]byte(file.Name)) {
			return u.decodeName(string(field[beforeName:]))
		}
		extra = extra[end:]
	}
	return u.decodeName(file.Name)
}

// decodeName takes UTF-8, which macOS writes decomposed and unmarked, or else the code page of Windows in the request's language.
func (u *unpacker) decodeName(name string) string {
	if !utf8.ValidString(name) {
		name, _ = codePage(u.Lang).NewDecoder().String(name) // it replaces what is invalid
	}
	return norm.NFC.String(name)
}

func codePage(tag string) encoding.Encoding {
	languages, _ := lang.Parse(tag) // the request was checked
	for _, l := range languages {
		switch l.Code {
		case "pl", "cs", "sk", "hu", "hr", "sl", "ro", "sq", "bs":
			return charmap.CodePage852
		}
		if page, ok := map[lang.Script]encoding.Encoding{
			lang.Cyrillic: charmap.CodePage866, lang.Japanese: japanese.ShiftJIS, lang.Korean: korean.EUCKR, "Hebr": charmap.CodePage862,
			lang.SimplifiedChinese: simplifiedchinese.GBK, lang.TraditionalChinese: traditionalchinese.Big5, "Thai": charmap.Windows874,
		}[l.Script]; ok {
			return page
		}
	}
	return charmap.CodePage850 // Western Europe's, which also has all the Latin letters of the American one
}

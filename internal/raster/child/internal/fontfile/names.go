package fontfile

import (
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/unicode/norm"
)

// standardNames are the strings that CFF numbers, from appendix A of Adobe's Technical Note 5176.
var standardNames = strings.Fields(`
.notdef space exclam quotedbl numbersign dollar percent ampersand quoteright parenleft parenright asterisk plus comma hyphen
period slash zero one two three four five six seven eight nine colon semicolon less equal greater question at A B C D E F G H I J
K L M N O P Q R S T U V W X Y Z bracketleft backslash bracketright asciicircum underscore quoteleft a b c d e f g h i j k l m n o
p q r s t u v w x y z braceleft bar braceright asciitilde exclamdown cent sterling fraction yen florin section currency
quotesingle quotedblleft guillemotleft guilsinglleft guilsinglright fi fl endash dagger daggerdbl periodcentered paragraph bullet
quotesinglbase quotedblbase quotedblright guillemotright ellipsis perthousand questiondown grave acute circumflex tilde macron
breve dotaccent dieresis ring cedilla hungarumlaut ogonek caron emdash AE ordfeminine Lslash Oslash OE ordmasculine ae dotlessi
lslash oslash oe germandbls onesuperior logicalnot mu trademark Eth onehalf plusminus Thorn onequarter divide brokenbar degree
thorn threequarters twosuperior registered minus eth multiply threesuperior copyright Aacute Acircumflex Adieresis Agrave Aring
Atilde Ccedilla Eacute Ecircumflex Edieresis Egrave Iacute Icircumflex Idieresis Igrave Ntilde Oacute Ocircumflex Odieresis Ograve
Otilde Scaron Uacute Ucircumflex Udieresis Ugrave Yacute Ydieresis Zcaron aacute acircumflex adieresis agrave aring atilde
ccedilla eacute ecircumflex edieresis egrave iacute icircumflex idieresis igrave ntilde oacute ocircumflex odieresis ograve otilde
scaron uacute ucircumflex udieresis ugrave yacute ydieresis zcaron exclamsmall Hungarumlautsmall dollaroldstyle dollarsuperior
ampersandsmall Acutesmall parenleftsuperior parenrightsuperior twodotenleader onedotenleader zerooldstyle oneoldstyle twooldstyle
threeoldstyle fouroldstyle fiveoldstyle sixoldstyle sevenoldstyle eightoldstyle nineoldstyle commasuperior threequartersemdash
periodsuperior questionsmall asuperior bsuperior centsuperior dsuperior esuperior isuperior lsuperior msuperior nsuperior
osuperior rsuperior ssuperior tsuperior ff ffi ffl parenleftinferior parenrightinferior Circumflexsmall hyphensuperior Gravesmall
Asmall Bsmall Csmall Dsmall Esmall Fsmall Gsmall Hsmall Ismall Jsmall Ksmall Lsmall Msmall Nsmall Osmall Psmall Qsmall Rsmall
Ssmall Tsmall Usmall Vsmall Wsmall Xsmall Ysmall Zsmall colonmonetary onefitted rupiah Tildesmall exclamdownsmall centoldstyle
Lslashsmall Scaronsmall Zcaronsmall Dieresissmall Brevesmall Caronsmall Dotaccentsmall Macronsmall figuredash hypheninferior
Ogoneksmall Ringsmall Cedillasmall questiondownsmall oneeighth threeeighths fiveeighths seveneighths onethird twothirds
zerosuperior foursuperior fivesuperior sixsuperior sevensuperior eightsuperior ninesuperior zeroinferior oneinferior twoinferior
threeinferior fourinferior fiveinferior sixinferior seveninferior eightinferior nineinferior centinferior dollarinferior
periodinferior commainferior Agravesmall Aacutesmall Acircumflexsmall Atildesmall Adieresissmall Aringsmall AEsmall Ccedillasmall
Egravesmall Eacutesmall Ecircumflexsmall Edieresissmall Igravesmall Iacutesmall Icircumflexsmall Idieresissmall Ethsmall
Ntildesmall Ogravesmall Oacutesmall Ocircumflexsmall Otildesmall Odieresissmall OEsmall Oslashsmall Ugravesmall Uacutesmall
Ucircumflexsmall Udieresissmall Yacutesmall Thornsmall Ydieresissmall 001.000 001.001 001.002 001.003 Black Bold Book Light Medium
Regular Roman Semibold`)

// latin has the character of each of the first standard names.
var latin = []rune("\x00 !\"#$%&’()*+,-./0123456789:;<=>?@ABCDEFGHIJKLMNOPQRSTUVWXYZ[\\]^_‘abcdefghijklmnopqrstuvwxyz{|}~" +
	"¡¢£⁄¥ƒ§¤'“«‹›ﬁﬂ–†‡·¶•‚„”»…‰¿`´ˆ˜¯˘˙¨˚¸˝˛ˇ—ÆªŁØŒºæıłøœß¹¬µ™Ð½±Þ¼÷¦°" +
	"þ¾²®−ð×³©ÁÂÄÀÅÃÇÉÊËÈÍÎÏÌÑÓÔÖÒÕŠÚÛÜÙÝŸŽáâäàåãçéêëèíîïìñóôöòõšúûüùýÿž")

// Encoding is the name of the glyph for each code, or "".
type Encoding [256]string

// StandardEncoding is that of a Type 1 font which has no other.
func StandardEncoding() (e Encoding) {
	// The standard names are in the order of their codes.
	next := 1
	for _, run := range [][2]int{
		{32, 126},
		{161, 175},
		{177, 180},
		{182, 189},
		{191, 191},
		{193, 200},
		{202, 203},
		{205, 208},
		{225, 225},
		{227, 227},
		{232, 235},
		{241, 241},
		{245, 245},
		{248, 251},
	} {
		next += copy(e[run[0]:run[1]+1], standardNames[next:])
	}
	return e
}

// WinAnsiEncoding is PDF's name for Windows-1252.
func WinAnsiEncoding() Encoding {
	e := encodingOf(charmap.Windows1252)
	e[0x80], e[0xa0], e[0xad] = "Euro", "space", "hyphen"
	return e
}

// MacRomanEncoding is the Macintosh's, from before the euro.
func MacRomanEncoding() Encoding {
	e := encodingOf(charmap.Macintosh)
	e[0xca], e[0xdb] = "space", "currency"
	return e
}

func encodingOf(characters *charmap.Charmap) (e Encoding) {
	for code := range e {
		if i := slices.Index(latin, characters.DecodeByte(byte(code))); i > 0 {
			e[code] = standardNames[i]
		}
	}
	return e
}

var accents = map[string]rune{
	"acute": 0x301, "breve": 0x306, "caron": 0x30c, "circumflex": 0x302, "dotaccent": 0x307,
	"hungarumlaut": 0x30b, "macron": 0x304, "ogonek": 0x328, "ring": 0x30a, "cedilla": 0x327, "tilde": 0x303,
}

// Character is what a glyph's name stands for in the Adobe Glyph List, or 0. It knows only Latin.
func Character(name string) rune {
	const lastExtendedA = 0x17f
	if i := slices.Index(standardNames[:len(latin)], name); i >= 0 {
		return latin[i]
	}
	if name == "Euro" {
		return '€'
	}
	if len(name) < 2 || accents[name[1:]] == 0 {
		return 0
	}
	composed := norm.NFC.String(name[:1] + string(accents[name[1:]]))
	if r, size := utf8.DecodeRuneInString(composed); size == len(composed) && r <= lastExtendedA {
		return r
	}
	return 0
}

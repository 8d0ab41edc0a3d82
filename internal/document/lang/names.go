package lang

// scriptNames are Paddle's names for recognisers that cover a whole script.
var scriptNames = map[string]Script{
	"latin":      Latin,
	"cyrillic":   Cyrillic,
	"eslav":      Cyrillic,
	"arabic":     Arabic,
	"devanagari": Devanagari,
}

// aliases gives the BCP 47 tag of each name that is not one itself.
var aliases = map[string]string{
	// Paddle. Its "ch" is Chinese, and wins over ISO's Chamorro.
	"ch": "zh-Hans", "chinese-cht": "zh-Hant", "japan": "ja", "korean": "ko",
	"french": "fr", "german": "de", "rs-latin": "sr-Latn", "rs-cyrillic": "sr-Cyrl",

	// Tesseract.
	"chi-sim": "zh-Hans", "chi-tra": "zh-Hant", "chi-sim-vert": "zh-Hans", "chi-tra-vert": "zh-Hant",
	"jpn-vert": "ja", "kor-vert": "ko", "ita-old": "it", "spa-old": "es", "kat-old": "ka",
	"frk": "de", "deu-latf": "de", "enm": "en", "frm": "fr", "grc": "el", "kmr": "ku-Latn",

	// ISO 639-2/B, the codes of library catalogues.
	"alb": "sq", "arm": "hy", "baq": "eu", "bur": "my", "chi": "zh", "cze": "cs", "dut": "nl",
	"fre": "fr", "geo": "ka", "ger": "de", "gre": "el", "ice": "is", "mac": "mk", "mao": "mi",
	"may": "ms", "per": "fa", "rum": "ro", "slo": "sk", "tib": "bo", "wel": "cy",
}

// tesseractVariants name a model other than their language's usual one.
var tesseractVariants = []string{
	"chi-sim-vert", "chi-tra-vert", "jpn-vert", "kor-vert",
	"ita-old", "spa-old", "kat-old", "frk", "deu-latf", "enm", "frm", "grc",
}

// tesseractExceptions are the models that are not named by an ISO 639-3 code alone.
var tesseractExceptions = map[string]string{
	"zh-Hans": "chi_sim", "zh-Hant": "chi_tra",
	"sr-Latn": "srp_latn", "az-Cyrl": "aze_cyrl", "uz-Cyrl": "uzb_cyrl",
	"nb-Latn": "nor", "nn-Latn": "nor", "ku-Latn": "kmr",
}

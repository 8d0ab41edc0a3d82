package wordlist

import (
	_ "embed" // for the lists
	"math"
)

// A table gives the chance of a key: a word, or "#" and a few letters, where "^" is a word's start
// and "$" its end. It is a hash table with linear probing, so that it is used straight from the
// binary, and takes no memory and no time to load.
//
// A key's first slot is its 64-bit FNV-1a hash modulo the number of slots. A slot is four bytes,
// little-endian: bits 24 to 47 of the hash, above a byte of cost. A cost of 0 is an empty slot.
type table string

// costSteps is how many steps of cost make one unit of negative natural logarithm.
const costSteps = 10

// logChance looks a key up. About one absent key in a million is mistaken for another.
func (t table) logChance(key string) (float64, bool) {
	hash := uint64(0xcbf29ce484222325)
	for i := range len(key) {
		hash = (hash ^ uint64(key[i])) * 0x100000001b3
	}
	slots := uint64(len(t) / 4)
	for at := hash % slots; t[4*at] != 0; at = (at + 1) % slots {
		if s := t[4*at:]; s[1] == byte(hash>>24) && s[2] == byte(hash>>32) && s[3] == byte(hash>>40) {
			return -float64(s[0]) / costSteps, true
		}
	}
	return math.Inf(-1), false
}

// The lists are made from wordfreq by training/recipe/wordlists.py. lists/README.md has their licence.
var (
	//go:embed lists/ca.bin
	caList table
	//go:embed lists/cs.bin
	csList table
	//go:embed lists/da.bin
	daList table
	//go:embed lists/de.bin
	deList table
	//go:embed lists/en.bin
	enList table
	//go:embed lists/es.bin
	esList table
	//go:embed lists/fi.bin
	fiList table
	//go:embed lists/fil.bin
	filList table
	//go:embed lists/fr.bin
	frList table
	//go:embed lists/hu.bin
	huList table
	//go:embed lists/id.bin
	idList table
	//go:embed lists/is.bin
	isList table
	//go:embed lists/it.bin
	itList table
	//go:embed lists/lt.bin
	ltList table
	//go:embed lists/lv.bin
	lvList table
	//go:embed lists/ms.bin
	msList table
	//go:embed lists/nb.bin
	nbList table
	//go:embed lists/nl.bin
	nlList table
	//go:embed lists/pl.bin
	plList table
	//go:embed lists/pt.bin
	ptList table
	//go:embed lists/ro.bin
	roList table
	//go:embed lists/sh.bin
	shList table
	//go:embed lists/sk.bin
	skList table
	//go:embed lists/sl.bin
	slList table
	//go:embed lists/sv.bin
	svList table
	//go:embed lists/tr.bin
	trList table
	//go:embed lists/vi.bin
	viList table
	//go:embed lists/bg.bin
	bgList table
	//go:embed lists/mk.bin
	mkList table
	//go:embed lists/ru.bin
	ruList table
	//go:embed lists/uk.bin
	ukList table
	//go:embed lists/el.bin
	elList table
)

// languages are those that have a list, by script, with their ISO 639 codes. Each script's commonest is first.
var languages = [scriptCount][]language{
	latin: {
		{"en", enList},
		{"ca", caList},
		{"cs", csList},
		{"da", daList},
		{"de", deList},
		{"es", esList},
		{"fi", fiList},
		{"fil", filList},
		{"fr", frList},
		{"hu", huList},
		{"id", idList},
		{"is", isList},
		{"it", itList},
		{"lt", ltList},
		{"lv", lvList},
		{"ms", msList},
		{"nb", nbList},
		{"nl", nlList},
		{"pl", plList},
		{"pt", ptList},
		{"ro", roList},
		{"sh", shList},
		{"sk", skList},
		{"sl", slList},
		{"sv", svList},
		{"tr", trList},
		{"vi", viList},
	},
	cyrillic: {{"ru", ruList}, {"uk", ukList}, {"bg", bgList}, {"mk", mkList}},
	greek:    {{"el", elList}},
}

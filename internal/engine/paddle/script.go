package paddle

import (
	"slices"

	"quire/internal/engine/paddle/protocol"
)

const (
	// foreignShare is how much of a page has to be in another script for the page to be.
	foreignShare = 0.3
	// foreignLine is how much of a line has to be for the line to be.
	foreignLine = 0.5
	// someCJK is the share of a line from which it is worth a model that has Chinese and Japanese.
	someCJK = 0.08
	// kanaShare is how much of that has to be kana for the writing to be Japanese.
	kanaShare = 0.15
	// leastWriting is the length, in line heights, under which lines tell nothing of their page's script.
	leastWriting = 6
)

// scriptsOf is each script's share of the lines' ink. It is all zero if there is too little to tell.
func scriptsOf(lines ...line) (shares protocol.ScriptShares) {
	lines = slices.DeleteFunc(slices.Clone(lines), func(l line) bool { return aspect(l.quad) < 2 || l.Contrast < faintest })
	writing, all := 0.0, ink(lines...)
	for _, l := range lines {
		writing += aspect(l.quad)
		for script, share := range l.Scripts {
			shares[script] += share * float32(ink(l)/all)
		}
	}
	if writing < leastWriting {
		return protocol.ScriptShares{}
	}
	return shares
}

// cjkModel is the cheaper of PP-OCRv6's recognisers that can read writing with these shares. The tiny one lacks kana.
func cjkModel(shares protocol.ScriptShares) protocol.Model {
	if shares[protocol.Kana] > kanaShare*shares.CJK() {
		return protocol.Small
	}
	return protocol.Tiny
}

// isCJK reports whether writing with these shares is for PP-OCRv6 to read as a whole.
func isCJK(shares protocol.ScriptShares) bool {
	return shares.CJK() >= foreignShare/2 && shares.CJK() > shares.Foreign()/2
}

// isForeign reports whether the line is in a script that the model which read it only names.
func (l line) isForeign() bool { return l.Scripts.Foreign() > foreignLine }

// isBeyondPPOCR reports whether a line has any script that PP-OCRv6 would make junk of.
func (l line) isBeyondPPOCR() bool {
	return l.isForeign() || l.hasCyrillicOrGreek() ||
		slices.ContainsFunc(l.Unread, func(s protocol.Stretch) bool { return s.Script != protocol.Latin })
}

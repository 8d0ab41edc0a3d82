package layout

import "quire/internal/document"

// sideways gathers the lines that run across or against the rest, and orders each group in its
// own direction. Turned lines out in the margin, such as an archive's stamp, are
// marginal: they are no part of the text. A vertical headline is.
func (a *arranger) sideways(pieces []*piece) (units []*unit, marginal []block, rest []*piece) {
	turned, rest := partition(pieces, func(p *piece) bool { return p.turn != 0 })
	wordy, _ := partition(rest, (*piece).wordy)
	text := xSpan(boxOf(wordy))
	for _, group := range clusters(turned, func(p, q *piece) bool {
		reach := min(p.size, q.size)
		return p.turn == q.turn && touch(p.box.Grow(reach, reach), q.box)
	}) {
		own := newFrame(a.frame.angle+float64(group[0].turn)*quarterTurn, a.frame.mirrored)
		upright := make([]*piece, len(group))
		for i, p := range group {
			upright[i] = new(*p)
			upright[i].measureIn(own)
		}
		b := block{role: document.RoleText, rows: own.rowsOf(upright)}
		if u := newUnit(group, &b); group[0].vertical || group[0].turn == 2 || xSpan(u.box).overlap(text) > 0 {
			units = append(units, u)
		} else {
			const edgeShare, minTextLines = 0.1, 5
			if inner := xSpan(a.bounds).grow(-edgeShare * a.bounds.Width()); len(wordy) >= minTextLines && !inner.contains(u.box.Centre()[0]) {
				b.role = document.RoleMargin
			}
			marginal = append(marginal, b)
		}
	}
	return units, marginal, rest
}

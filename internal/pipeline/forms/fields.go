package forms

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"strings"
	"unicode"

	"quire/internal/document"
)

// Fields pairs the labels of an arranged page with their values, from the top. It is never nil.
func Fields(page *document.Page) []document.Field {
	upright := uprightOf(page)
	f := &finder{rows: rowsOf(page, upright), upright: upright, fields: []document.Field{}}
	f.addChoices()
	for _, widget := range page.Widgets {
		if widget.Kind == document.WidgetText {
			f.addWidget(widget)
		}
	}
	for _, find := range []func(row, column int){f.addBeside, f.addUnder, f.addWithoutColon} {
		for y, r := range f.rows {
			for x, s := range r {
				if !s.used && !s.inProse {
					find(y, x)
				}
			}
		}
	}
	style := styleOf(page.Text)
	for i := range f.fields {
		style.standardise(&f.fields[i])
	}
	slices.SortStableFunc(f.fields, f.compare)
	return f.fields
}

type finder struct {
	rows    []row
	upright document.Transform
	fields  []document.Field
}

// compare orders fields by the rows of their values.
func (f *finder) compare(a, b document.Field) int {
	p, q := f.upright.Apply(a.ValueBox.Centre()), f.upright.Apply(b.ValueBox.Centre())
	return cmp.Or(f.rowAt(p[1])-f.rowAt(q[1]), cmp.Compare(p[0], q[0]))
}

// rowAt is the first row that reaches below y.
func (f *finder) rowAt(y float64) int {
	return sort.Search(len(f.rows), func(i int) bool { return f.rows[i][0].box[3] > y })
}

// The trust in each way of finding a pair.
const besideConf, underConf, withoutColonConf = 0.95, 0.8, 0.85

func (f *finder) add(label, value *segment, conf float64) {
	label.used, value.used = true, true
	text := value.text()
	if value.inBoxes() {
		text = strings.ReplaceAll(text, " ", "")
	}
	f.fields = append(f.fields, document.Field{
		Label: labelText(label), Value: text, LabelBox: label.onPage(), ValueBox: value.onPage(), Conf: conf * min(label.conf(), value.conf()),
	})
}

func labelText(s *segment) string { return strings.TrimRight(s.text(), colons+" ") }

// addChoices makes a field of each question, whose value is the answers that are ticked.
func (f *finder) addChoices() {
	at := map[*segment]int{}
	for _, c := range choicesOf(f.rows) {
		if c.group == nil || c.label == nil {
			continue
		}
		if _, known := at[c.group]; !known {
			at[c.group], c.group.used = len(f.fields), true
			f.fields = append(f.fields, document.Field{Label: labelText(c.group), LabelBox: c.group.onPage(), Conf: c.group.conf()})
		}
		field := &f.fields[at[c.group]]
		field.ValueBox, field.Conf = field.ValueBox.Union(c.tick.onPage()).Union(c.label.onPage()), min(field.Conf, c.tick.conf())
		if c.checked() {
			field.Value = strings.TrimPrefix(field.Value+", "+labelText(c.label), ", ")
		}
	}
}

// addWidget labels a PDF's form field with the words before it or over it, or else as its author did.
func (f *finder) addWidget(widget document.Widget) {
	const maxGapHeights, maxRiseHeights = 12, 1.2
	box := f.upright.ApplyQuad(widget.Box.Quad()).Box()
	field := document.Field{Label: cmp.Or(widget.Tooltip, widget.Name), Value: widget.Value, ValueBox: widget.Box, Conf: 1, Name: widget.Name}
	var label *segment
	least := math.Inf(1)
	for _, r := range f.rows[max(0, f.rowAt(box[1])-2):] {
		if r[0].box[1] > box[3] {
			break
		}
		for _, s := range r {
			height, centre := s.box.Height(), s.box.Centre()
			gap, rise := (box[0]-s.box[2])/height, (box[1]-s.box[3])/height
			switch {
			case s.used || !hasLetter(s.text()) && !box.Contains(centre):
			case box.Contains(centre) && strings.Contains(document.Fold(widget.Value), document.Fold(s.text())):
				s.used = true
			case box[1] < centre[1] && centre[1] < box[3] && s.box[0] < box[0] && gap < min(least, maxGapHeights):
				label, least = s, gap
			case centre[1] < box[1] && rise < maxRiseHeights && s.box[0] < box[2] && s.box[2] > box[0] && least > maxGapHeights/2:
				label, least = s, maxGapHeights/2
			}
		}
	}
	if label != nil {
		field.Label, field.LabelBox, label.used = labelText(label), label.onPage(), true
	}
	f.fields = append(f.fields, field)
}

// isLabel reports whether a segment is a few words and a colon.
func (s *segment) isLabel() bool {
	const maxWords = 7
	return endsLabel(s.text()) && hasLetter(s.text()) && len(s.words) <= maxWords
}

// isHint reports whether a segment is a form's own remark, in brackets.
func (s *segment) isHint() bool {
	text := s.text()
	return len(s.words) > 1 && strings.HasPrefix(text, "(") && strings.HasSuffix(text, ")") && hasLetter(text)
}

func (s *segment) isValue() bool {
	const maxWords = 14
	return !s.used && !s.isHint() && !s.isTick() && !endsLabel(s.text()) && document.CountLetters(s.text()) > 0 && len(s.words) <= maxWords
}

func (f *finder) addBeside(y, x int) {
	const maxGapHeights = 14
	r := f.rows[y]
	if !r[x].isLabel() || x+1 == len(r) {
		return
	}
	if r[x+1].isLabel() {
		if value, label, ok := r[x+1].cutNextLabel(); ok {
			r[x+1] = label
			f.add(r[x], value, underConf)
		}
		return
	}
	next := x + 1
	if r[next].isHint() && next+1 < len(r) {
		next++
	}
	value := r.withAmount(next)
	if value.isValue() && (value.box[0]-r[x].box[2] < maxGapHeights*r[x].box.Height() || isFigure(value.text())) {
		f.add(r[x], value, besideConf)
	}
}

// cutNextLabel parts "01/02/2020 Time:", where a value runs into the next label with no more than a space.
func (s *segment) cutNextLabel() (value, label *segment, ok bool) {
	at := len(s.words) - 1
	for at > 0 && !hasDigit(s.words[at-1].Text) {
		at--
	}
	if at == 0 {
		return nil, nil, false
	}
	return &segment{words: s.words[:at], box: s.box}, &segment{words: s.words[at:], box: s.box}, true
}

// withAmount joins a currency that stands by itself to the amount after it.
func (r row) withAmount(x int) *segment {
	if x+1 == len(r) || !loneCurrency.MatchString(r[x].text()) || !isFigure(r[x+1].text()) {
		return r[x]
	}
	r[x].used = true
	r[x+1].words, r[x+1].box = slices.Concat(r[x].words, r[x+1].words), r[x+1].box.Union(r[x].box)
	return r[x+1]
}

func (f *finder) addUnder(y, x int) {
	const maxDropHeights, maxIndentHeights = 1.1, 2
	label := f.rows[y][x]
	if !label.isLabel() || y+1 == len(f.rows) {
		return
	}
	height, below := label.box.Height(), f.rows[y+1]
	at := slices.IndexFunc(below, func(s *segment) bool { return math.Abs(s.box[0]-label.box[0]) < maxIndentHeights*height })
	if at >= 0 && y+2 < len(f.rows) && slices.ContainsFunc(f.rows[y+2], func(s *segment) bool {
		return s.isLabel() && math.Abs(s.box[0]-below[at].box[0]) < height && s.box[1]-below[at].box[3] < below[at].box[1]-label.box[3]-height/4
	}) {
		return // it is the first row of the next label
	}
	// What has a value after it is the next label, though it lacks a colon.
	if at >= 0 && below[at].isValue() && !below[at].inProse && !below[at].inTable && below[at].box[1]-label.box[3] < maxDropHeights*height &&
		len(below) <= len(f.rows[y]) {
		f.add(label, below[at], underConf)
	}
}

// addWithoutColon takes a few words and the one amount, date or code that ends their row, as under a bill's items.
func (f *finder) addWithoutColon(y, x int) {
	const maxWords = 5
	r := f.rows[y]
	label := r[x]
	if x > 0 && !r[x-1].used || label.isTick() {
		return
	}
	var value *segment
	switch last := len(label.words) - 1; {
	case x+1 < len(r):
		if value = r.withAmount(x + 1); value != r[len(r)-1] && !r[len(r)-1].used {
			return
		}
	case last > 0:
		if last > 1 && loneCurrency.MatchString(label.words[last-1].Text) {
			last--
		}
		label, value = &segment{words: label.words[:last]}, &segment{words: label.words[last:]}
	default:
		return
	}
	name := label.text()
	first := []rune(name)[0]
	if len(label.words) > maxWords || !unicode.IsLetter(first) || unicode.IsLower(first) || !value.isValue() ||
		document.CountLetters(name) < 2 {
		return
	}
	text, alone := value.text(), x == 0 && len(r) <= 3 && x+1 < len(r)
	if value.inBoxes() || numberLabel.MatchString(name) && hasDigit(text) || isFigure(text) && (!label.inTable || alone) ||
		label.inPairs && alone && !hasDigit(name) && len(value.words) <= maxWords && strings.ToUpper(text) == text {
		f.add(label, value, withoutColonConf)
	}
}

package document

// Move maps every place on the page by to, which may bend it. A box becomes the one around its mapped outline.
func (p *Page) Move(to func(Point) Point) {
	m := mover(to)
	for i := range p.Lines {
		m.quad(&p.Lines[i].Quad)
		for j := range p.Lines[i].Words {
			m.quad(&p.Lines[i].Words[j].Quad)
		}
	}
	for i := range p.Doubts {
		m.quad(&p.Doubts[i].Quad)
	}
	for i := range p.Regions {
		m.box(&p.Regions[i].Box)
	}
	for i := range p.Tables {
		m.box(&p.Tables[i].Box)
		for j := range p.Tables[i].Cells {
			m.box(&p.Tables[i].Cells[j].Box)
		}
	}
	for i := range p.Detections {
		m.box(&p.Detections[i].Box)
	}
	for i := range p.Comments {
		m.box(&p.Comments[i].Box)
	}
	for i := range p.Widgets {
		m.box(&p.Widgets[i].Box)
	}
	for i := range p.Checkboxes {
		m.box(&p.Checkboxes[i].Box)
	}
	for i := range p.Barcodes {
		m.box(&p.Barcodes[i].Box)
	}
	for i := range p.Fields {
		m.box(&p.Fields[i].LabelBox)
		m.box(&p.Fields[i].ValueBox)
	}
}

// mover leaves a place that is unknown so.
type mover func(Point) Point

func (m mover) quad(q *Quad) {
	if *q != (Quad{}) {
		*q = Quad{m(q[0]), m(q[1]), m(q[2]), m(q[3])}
	}
}

func (m mover) box(b *Box) {
	const pointsPerSide = 16
	if *b == (Box{}) {
		return
	}
	var around Box
	for i := range pointsPerSide {
		x, y := b.Width()*float64(i)/pointsPerSide, b.Height()*float64(i)/pointsPerSide
		q := Quad{{b[0] + x, b[1]}, {b[2], b[1] + y}, {b[2] - x, b[3]}, {b[0], b[3] - y}}
		m.quad(&q)
		around = around.Union(q.Box())
	}
	*b = around
}

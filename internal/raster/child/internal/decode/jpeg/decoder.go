package jpeg

import (
	"errors"
	"io"
	"slices"
)

// component is one channel of the image.
type component struct {
	id           byte
	across, down int // blocks in a coding unit
	quantiserID  byte
	quantiser    *[blockSize]uint16
	exact        uint64 // the coefficients whose last bit is in one of the scans so far

	blocksAcross, blocksDown int // that hold any of the image
	transform                *transform
	blocks                   []block // of the current band, row by row
	samples                  []byte  // likewise
	stretched                []byte  // one row, at the image's width
}

// Decoder gives an image's rows from the top.
type Decoder struct {
	// Header's YCbCr may be changed before the first row, by a container that knows better.
	Header
	// LumaOnly, set before the first row of a three-component YCbCr image, makes rows grey.
	LumaOnly bool

	components          []*component
	scans               []*scan
	maxAcross, maxDown  int
	unitsAcross, y, hue int
	row                 []byte
}

// Memory is the most bytes that a Decoder takes for an image.
func (h Header) Memory() int64 {
	const perColumn = 4*(2*blockSize+8+blockSize)/blockSide + 2 // a component's blocks, samples and rows
	const perScan = 32 << 10
	return int64(h.Width+4*blockSide)*int64(h.Components)*perColumn + maxScans*perScan/4
}

// NewDecoder finds the scans in src. Tables, unless nil, is a JPEG stream of tables that src relies on.
func NewDecoder(src, tables *io.SectionReader) (*Decoder, error) {
	var p parser
	complete := func() bool {
		return p.Height > 0 && len(p.scans) > 0 && !slices.ContainsFunc(p.components, func(c *component) bool { return ^c.exact != 0 })
	}
	if tables != nil {
		if err := p.parse(tables, complete); err != nil {
			return nil, err
		}
	}
	if err := p.parse(src, complete); err != nil {
		return nil, err
	}
	if p.Width == 0 || p.Height == 0 || slices.ContainsFunc(p.components, uncoded) {
		return nil, errors.New("it holds no picture")
	}
	d := &Decoder{Header: p.Header, components: p.components, scans: p.scans}
	for _, c := range d.components {
		d.maxAcross, d.maxDown = max(d.maxAcross, c.across), max(d.maxDown, c.down)
	}
	d.unitsAcross = divideUp(d.Width, blockSide*d.maxAcross)
	return d, nil
}

func uncoded(c *component) bool { return c.quantiser == nil }

func divideUp(n, by int) int { return (n + by - 1) / by }

func (d *Decoder) allocate() {
	for _, c := range d.components {
		c.blocksAcross = divideUp(d.Width*c.across, blockSide*d.maxAcross)
		c.blocksDown = divideUp(d.Height*c.down, blockSide*d.maxDown)
		c.transform = newTransform(c.quantiser)
		c.blocks = make([]block, d.unitsAcross*c.across*c.down)
		c.samples = make([]byte, len(c.blocks)*blockSize)
		c.stretched = make([]byte, d.Width+1)
	}
	d.row = make([]byte, d.Width*d.Components)
	if d.LumaOnly {
		d.scans = slices.DeleteFunc(d.scans, func(s *scan) bool { return s.first > 0 && s.parts[0].component != d.components[0] })
	}
}

// Next is the next row, valid until the call after. Its components are interleaved,
// with YCbCr turned into RGB, or into CMY if there is a fourth.
func (d *Decoder) Next() ([]byte, error) {
	if d.y == 0 {
		d.allocate()
	}
	band, y := d.y/(blockSide*d.maxDown), d.y%(blockSide*d.maxDown)
	d.y++
	if y == 0 {
		if err := d.readBand(band); err != nil {
			return nil, err
		}
	}
	switch {
	case d.LumaOnly || d.Components == 1:
		return d.samples(0, y), nil
	case d.YCbCr && d.Components == 3:
		toRGB(d.row, d.samples(0, y), d.samples(1, y), d.samples(2, y), 3)
	case d.YCbCr && d.Components == 4:
		toRGB(d.row, d.samples(0, y), d.samples(1, y), d.samples(2, y), 4)
		for x, black := range d.samples(3, y) {
			p := d.row[4*x:]
			p[0], p[1], p[2], p[3] = ^p[0], ^p[1], ^p[2], black
		}
	default:
		for i := range d.components {
			for x, level := range d.samples(i, y) {
				d.row[x*d.Components+i] = level
			}
		}
	}
	return d.row, nil
}

// Colourfulness is, with LumaOnly, the widest gap between red, green and blue in
// the mean colour of any block so far.
func (d *Decoder) Colourfulness() int { return d.hue }

func (d *Decoder) readBand(band int) error {
	for _, s := range d.scans {
		if err := s.readBand(band, d.unitsAcross); err != nil {
			return err
		}
	}
	if d.LumaOnly {
		cb, cr := d.components[1], d.components[2]
		for i := range min(len(cb.blocks), len(cr.blocks)) {
			r, g, b := colourOffsets(cb.transform.mean(&cb.blocks[i]), cr.transform.mean(&cr.blocks[i]))
			d.hue = max(d.hue, max(r, g, b)-min(r, g, b))
		}
	}
	for i, c := range d.components {
		if i > 0 && d.LumaOnly {
			break
		}
		across := d.unitsAcross * c.across
		for y := range c.down {
			for x := range across {
				b := &c.blocks[y*across+x]
				c.transform.apply(b, c.samples[y*across*blockSize+x*blockSide:], across*blockSide)
				b.present = 0
			}
		}
	}
	return nil
}

// samples is row y of the band for one component, at the image's width.
func (d *Decoder) samples(index, y int) []byte {
	c := d.components[index]
	row := c.samples[y*c.down/d.maxDown*d.unitsAcross*c.across*blockSide:]
	switch {
	case c.across == d.maxAcross:
		return row[:d.Width]
	case y > 0 && y*c.down/d.maxDown == (y-1)*c.down/d.maxDown: // stretched for the row above
	case 2*c.across == d.maxAcross:
		for x, level := range row[:divideUp(d.Width, 2)] {
			*(*[2]byte)(c.stretched[2*x:]) = [2]byte{level, level}
		}
	default:
		for x := range d.Width {
			c.stretched[x] = row[x*c.across/d.maxAcross]
		}
	}
	return c.stretched[:d.Width]
}

// colourOffsets is what chroma adds to luma for red, green and blue, by JFIF's formula.
func colourOffsets(cb, cr int) (r, g, b int) {
	const half = 1 << 15
	return (91881*cr + half) >> 16, (half - 22554*cb - 46802*cr) >> 16, (116130*cb + half) >> 16
}

func toRGB(out, luma, cb, cr []byte, step int) {
	cb, cr = cb[:len(luma)], cr[:len(luma)]
	for x, level := range luma {
		r, g, b := colourOffsets(int(cb[x])-128, int(cr[x])-128)
		p := (*[3]byte)(out[x*step:])
		p[0], p[1], p[2] = clamp(int(level)+r), clamp(int(level)+g), clamp(int(level)+b)
	}
}

// Quality is about what libjpeg would call that of the first component, from 1 to 100.
func (d *Decoder) Quality() int {
	const usualSum = 3688 // of table K.1, which is quality 50
	sum := 0
	for _, step := range d.components[0].quantiser {
		sum += int(step)
	}
	percent := 100 * sum / usualSum
	if percent > 100 {
		return 5000 / percent
	}
	return 100 - percent/2
}

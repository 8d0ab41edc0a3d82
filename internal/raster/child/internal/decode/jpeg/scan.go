package jpeg

import "math/bits"

const (
	blockSide = 8
	blockSize = blockSide * blockSide
)

// block is the coefficients of 8 by 8 samples, in zigzag order.
type block struct {
	// present has bit k set if AC coefficient k is not zero. Other entries of coefficients are stale.
	present      uint64
	coefficients [blockSize]int16
}

// scan is one pass over some coefficients of some components.
type scan struct {
	parts       []part
	first, last int  // coefficients
	refines     bool // it adds one bit to what earlier scans gave
	shift       byte
	interval    int // units between restarts, or 0

	bits        bitReader
	units       int // read so far
	emptyBlocks int // still to come, in which this scan starts no coefficient
}

// coefficients has a bit for each that the scan codes.
func (s *scan) coefficients() uint64 {
	return ^uint64(0) << s.first & (^uint64(0) >> (blockSize - 1 - s.last))
}

// part is a component as one scan codes it.
type part struct {
	*component
	dc, ac    *huffman
	predicted int
}

// readBand reads this scan's share of a band, which is one row of coding units.
func (s *scan) readBand(band, unitsAcross int) error {
	if len(s.parts) == 1 {
		return s.readAlone(&s.parts[0], band)
	}
	for unit := range unitsAcross {
		if err := s.startUnit(); err != nil {
			return err
		}
		for i := range s.parts {
			p := &s.parts[i]
			for y := range p.down {
				for x := range p.across {
					s.readBlock(p, &p.blocks[(y*unitsAcross+unit)*p.across+x])
				}
			}
		}
	}
	return s.bits.err()
}

// readAlone reads a scan of one component, which leaves out the blocks that only pad a unit.
func (s *scan) readAlone(p *part, band int) error {
	for y := range min(p.down, p.blocksDown-band*p.down) {
		row := p.blocks[y*len(p.blocks)/p.down:]
		for x := range p.blocksAcross {
			if err := s.startUnit(); err != nil {
				return err
			}
			s.readBlock(p, &row[x])
		}
	}
	return s.bits.err()
}

func (s *scan) startUnit() error {
	done := s.units
	s.units++
	if s.interval == 0 || done == 0 || done%s.interval != 0 {
		return nil
	}
	s.emptyBlocks = 0
	for i := range s.parts {
		s.parts[i].predicted = 0
	}
	return s.bits.restart(done/s.interval - 1)
}

func (s *scan) readBlock(p *part, b *block) {
	switch {
	case s.first > 0 && s.refines:
		s.refineAC(p.ac, b)
	case s.first > 0 && s.emptyBlocks > 0:
		s.emptyBlocks--
	case s.first > 0:
		s.readAC(p.ac, b)
	case s.refines:
		b.coefficients[0] |= int16(s.bits.bit() << s.shift)
	default:
		p.predicted += s.bits.signed(s.bits.symbol(p.dc) & 15)
		b.coefficients[0] = int16(p.predicted << s.shift)
		if s.last > 0 {
			s.readAC(p.ac, b)
		}
	}
}

// longRun is the run that, with no value, stands for sixteen zeros instead of a block's end.
const longRun = 15

// readAC is where most of the time goes, so it has the body of bitReader.symbol in line.
func (s *scan) readAC(table *huffman, b *block) {
	in, present := &s.bits, b.present
	for k := max(s.first, 1); k <= s.last; k++ {
		if in.count < enough {
			in.fill()
		}
		entry := table.short[in.word>>(64-shortBits)]
		if entry == 0 {
			entry = in.longCode(table)
		}
		in.take(int(entry >> 8))
		run, size := int(entry>>4&15), int(entry&15)
		if size == 0 && run != longRun {
			s.emptyBlocks = 1<<run + in.take(run) - 1
			break
		}
		if k += run; size == 0 {
			continue
		}
		if k > s.last {
			in.corrupt = true
			break
		}
		b.coefficients[k&63] = int16(in.signed(size) << (s.shift & 15))
		present |= 1 << (k & 63)
	}
	b.present = present
}

// refineAC follows section G.1.2.3 of T.81: runs count only coefficients that
// are still zero, and each known coefficient that is passed gains a bit.
func (s *scan) refineAC(table *huffman, b *block) {
	ahead := s.coefficients()
	for s.emptyBlocks == 0 && ahead != 0 {
		symbol := s.bits.symbol(table)
		run, value := symbol>>4, 0
		if symbol&15 != 0 {
			value = 2*s.bits.take(1) - 1
		} else if run != longRun {
			s.emptyBlocks = 1<<run + s.bits.take(run)
			break
		}
		zeros := ahead &^ b.present
		for range run {
			zeros &= zeros - 1
		}
		landing := zeros & -zeros // 0 if the run leaves the block
		s.correct(b, ahead&(landing-1))
		ahead &^= landing<<1 - 1
		if value != 0 {
			s.bits.corrupt = s.bits.corrupt || landing == 0
			b.coefficients[max(bits.TrailingZeros64(landing)&63, 1)] = int16(value << s.shift)
			b.present |= landing
		}
	}
	if s.emptyBlocks > 0 {
		s.emptyBlocks--
		s.correct(b, ahead)
	}
}

// correct reads one more bit of magnitude for each known coefficient among these.
func (s *scan) correct(b *block, among uint64) {
	for known := b.present & among; known != 0; known &= known - 1 {
		c := &b.coefficients[bits.TrailingZeros64(known)&63]
		*c += int16(s.bits.bit()<<(s.shift&15)) * (*c>>15 | 1)
	}
}

package pdffile

// place is where an object is: at an offset, or in the object stream numbered container, or nowhere.
type place struct {
	offset    int64
	container int
}

// places holds a place in eight bytes. Objects are numbered in long runs, so it keeps them in blocks.
type places map[int]*[blockObjects]uint64

const (
	blockObjects = 64
	blockBytes   = 8*blockObjects + 48 // with its entry in the map

	knownBit, packedBit = 1, 2
	flagBits            = 2
)

func (p places) at(number int) place {
	block := p[number/blockObjects]
	if block == nil || number < 0 {
		return place{}
	}
	entry := block[number%blockObjects]
	if entry&packedBit != 0 {
		return place{container: int(entry >> flagBits)}
	}
	return place{offset: int64(entry >> flagBits)}
}

// add records an object's place, unless it has one.
func (p places) add(number int, at place) {
	block := p[number/blockObjects]
	if block == nil {
		block = new([blockObjects]uint64)
		p[number/blockObjects] = block
	}
	switch entry := &block[number%blockObjects]; {
	case *entry != 0:
	case at.container != 0:
		*entry = uint64(at.container)<<flagBits | packedBit | knownBit
	default:
		*entry = uint64(at.offset)<<flagBits | knownBit
	}
}

func (p places) bytes() int64 { return int64(len(p)) * blockBytes }

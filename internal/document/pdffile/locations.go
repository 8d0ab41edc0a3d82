package pdffile

// location is where an object is: at an offset, or in the object stream numbered container, or nowhere.
type location struct {
	offset    int64
	container int
}

// locations holds a location in eight bytes. Objects are numbered in long runs, so it keeps them in blocks.
type locations map[int]*[blockObjects]uint64

const (
	blockObjects = 64
	blockBytes   = 8*blockObjects + 48 // with its entry in the map

	knownBit, packedBit = 1, 2
	flagBits            = 2
)

func (p locations) at(number int) location {
	block := p[number/blockObjects]
	if block == nil || number < 0 {
		return location{}
	}
	entry := block[number%blockObjects]
	if entry&packedBit != 0 {
		return location{container: int(entry >> flagBits)}
	}
	return location{offset: int64(entry >> flagBits)}
}

// add records an object's location, unless it has one.
func (p locations) add(number int, at location) {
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

func (p locations) bytes() int64 { return int64(len(p)) * blockBytes }

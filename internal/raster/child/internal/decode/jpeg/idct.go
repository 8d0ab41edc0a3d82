package jpeg

import (
	"encoding/binary"
	"math"
	"math/bits"
)

// precision is the number of fractional bits in a transform's values.
const precision = 16

// transform turns blocks into samples with the inverse DCT of Arai, Agui and
// Nakajima, whose scale factors are folded into the quantiser.
type transform struct {
	factor   [blockSize]int  // by zigzag index
	position [blockSize]byte // 8 × column + row, by zigzag index
}

func newTransform(quantiser *[blockSize]uint16) *transform {
	var scale [blockSide]float64
	for i := range scale {
		scale[i] = math.Sqrt2 * math.Cos(float64(i)*math.Pi/16)
	}
	scale[0] = 1
	t, k := new(transform), 0
	for diagonal := range 2*blockSide - 1 {
		for step := max(0, diagonal-blockSide+1); step <= min(diagonal, blockSide-1); step++ {
			x, y := step, diagonal-step
			if diagonal%2 == 1 {
				x, y = y, x
			}
			t.position[k] = byte(blockSide*x + y)
			t.factor[k] = int(math.Round(float64(quantiser[k]) * scale[x] * scale[y] / blockSide * (1 << precision)))
			k++
		}
	}
	return t
}

// mean is the average of a block's samples, less 128.
func (t *transform) mean(b *block) int { return int(b.coefficients[0]) * t.factor[0] >> precision }

// apply writes a block's samples at the start of out, whose rows are stride apart.
func (t *transform) apply(b *block, out []byte, stride int) {
	const offset = 128<<precision + 1<<(precision-1) // centres and rounds
	dc := int(b.coefficients[0])*t.factor[0] + offset
	if b.present == 0 {
		flat := uint64(clamp(dc>>precision)) * 0x0101010101010101
		for y := range blockSide {
			binary.LittleEndian.PutUint64(out[y*stride:], flat)
		}
		return
	}
	var v [blockSide][blockSide]int // by column, then row
	var used uint64
	v[0][0] = dc
	for present := b.present; present != 0; present &= present - 1 {
		k := bits.TrailingZeros64(present) & 63
		at := t.position[k]
		v[at>>3&7][at&7] = int(b.coefficients[k]) * t.factor[k]
		used |= 1 << (at & 63)
	}
	for x := range v {
		if c := &v[x]; used>>(blockSide*x)&0xfe != 0 {
			e0, e1, e2, e3 := even(c[0], c[2], c[4], c[6])
			o0, o1, o2, o3 := odd(c[1], c[3], c[5], c[7])
			c[0], c[1], c[2], c[3], c[4], c[5], c[6], c[7] = e0+o0, e1+o1, e2+o2, e3+o3, e3-o3, e2-o2, e1-o1, e0-o0
		} else {
			level := c[0]
			c[1], c[2], c[3], c[4], c[5], c[6], c[7] = level, level, level, level, level, level, level
		}
	}
	for y := range blockSide {
		e0, e1, e2, e3 := even(v[0][y], v[2][y], v[4][y], v[6][y])
		o0, o1, o2, o3 := odd(v[1][y], v[3][y], v[5][y], v[7][y])
		row := (*[blockSide]byte)(out[y*stride:])
		row[0], row[7] = clamp((e0+o0)>>precision), clamp((e0-o0)>>precision)
		row[1], row[6] = clamp((e1+o1)>>precision), clamp((e1-o1)>>precision)
		row[2], row[5] = clamp((e2+o2)>>precision), clamp((e2-o2)>>precision)
		row[3], row[4] = clamp((e3+o3)>>precision), clamp((e3-o3)>>precision)
	}
}

// The algorithm's multipliers, with c(n) = cos(nπ/16).
const (
	twoC4        = 92682  // 2·c(4)
	twoC2        = 121095 // 2·c(2)
	twoC2MinusC6 = 70936  // 2·(c(2) − c(6))
	twoC2PlusC6  = 171254 // 2·(c(2) + c(6))
)

func even(f0, f2, f4, f6 int) (_, _, _, _ int) {
	sum, difference, outer := f0+f4, f0-f4, f2+f6
	inner := (f2-f6)*twoC4>>precision - outer
	return sum + outer, difference + inner, difference - inner, sum - outer
}

func odd(f1, f3, f5, f7 int) (o0, o1, o2, o3 int) {
	shared := (f5 - f3 + f1 - f7) * twoC2
	o0 = f1 + f7 + f5 + f3
	o1 = (shared-(f5-f3)*twoC2PlusC6)>>precision - o0
	o2 = (f1+f7-f5-f3)*twoC4>>precision - o1
	return o0, o1, o2, (shared-(f1-f7)*twoC2MinusC6)>>precision - o2
}

// clamp has no branch, because around black text on white one would be a coin toss.
func clamp(level int) byte { return byte(level&^(level>>63) | (255-level)>>63) }

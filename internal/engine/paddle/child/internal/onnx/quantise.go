package onnx

import (
	"math"
	"slices"
)

// weightLevels keeps weights to 7 bits. AVX2 adds pairs of 8-bit products in 16 bits, and
// would saturate on more; using the same range everywhere gives every CPU the same sums.
const weightLevels = 63

// Quantise runs in integers each block that widens at least minChannels channels with a
// pointwise convolution, applies GELU and narrows them with another. Activations are
// scaled afresh on every run, so nothing is calibrated. Narrower blocks would lose the
// gain in changing layout.
func (g *Graph) Quantise(minChannels int) {
	rowsOf := map[string]string{}
	g.replace([]string{"Conv", "Gelu", "Conv"}, func(run []*Node) []*Node {
		widen, narrow := run[0], run[2]
		if !g.isPointwise(widen) || !g.isPointwise(narrow) || g.floats(widen, 1).Dims[1] < minChannels {
			return nil
		}
		rows, result := g.newName(), g.newName()
		rowsOf[widen.In[0]] = rows
		return []*Node{
			transpose(widen.In[0], rows, 0, 2, 3, 1),
			g.integerProduct(widen, rows, widen.Out[0]),
			run[1],
			g.integerProduct(narrow, narrow.In[0], result),
			transpose(result, narrow.Out[0], 0, 3, 1, 2),
		}
	})
	// A block's input is added back while the channels are still last, which saves two changes of layout.
	g.replace([]string{"Transpose", "Add"}, func(run []*Node) []*Node {
		back, sum := run[0], run[1]
		rows, ok := rowsOf[sum.In[0]]
		if !ok || !slices.Equal(back.ints("perm"), []int{0, 3, 1, 2}) {
			return nil
		}
		total := g.newName()
		return []*Node{{Op: "Add", In: []string{rows, back.In[0]}, Out: []string{total}}, transpose(total, sum.Out[0], 0, 3, 1, 2)}
	})
}

// isPointwise reports whether a convolution is a plain matrix product with a bias.
func (g *Graph) isPointwise(conv *Node) bool {
	weight := g.floats(conv, 1)
	return weight != nil && len(weight.Dims) == 4 && weight.Dims[2] == 1 && weight.Dims[3] == 1 &&
		g.floats(conv, 2) != nil && conv.allAre("group", 1) && conv.allAre("strides", 1) && conv.allAre("pads", 0)
}

func transpose(in, out string, order ...uint64) *Node {
	return &Node{Op: "Transpose", In: []string{in}, Out: []string{out}, attributes: [][]byte{intsAttribute("perm", order...)}}
}

const integerProductOp = "DynamicQuantizeMatMul"

// integerProduct is a pointwise convolution for a tensor whose channels come last.
func (g *Graph) integerProduct(conv *Node, in, out string) *Node {
	weight := g.floats(conv, 1)
	outputs, inputs := weight.Dims[0], weight.Dims[1]
	levels, scales := make([]byte, inputs*outputs), make([]float32, outputs)
	exact := make([]float64, inputs)
	for o := range outputs {
		largest := 1e-20
		for i := range exact {
			exact[i] = float64(weight.At(o*inputs + i))
			largest = max(largest, math.Abs(exact[i]))
		}
		scales[o] = float32(largest / weightLevels)
		for i := range exact {
			exact[i] *= weightLevels / largest
		}
		for i, level := range roundKeepingSum(exact) {
			levels[i*outputs+o] = byte(level)
		}
	}
	return &Node{Op: integerProductOp, Domain: runtimeDomain, Out: []string{out}, In: []string{
		in,
		g.Add(&Tensor{Dims: []int{inputs, outputs}, kind: typeInt8, data: levels}),
		g.Add(Floats(scales, outputs)),
		"", // no zero point
		conv.In[2],
	}}
}

// roundKeepingSum rounds the nearest ties the other way until the errors cancel. GELU leaves
// most channels at much the same small negative value, so errors that add up shift the whole
// output; this cuts the worst layers' error to a third.
func roundKeepingSum(exact []float64) []int8 {
	levels, short := make([]int8, len(exact)), 0.0
	for i, v := range exact {
		levels[i] = int8(math.Round(v))
		short += v - float64(levels[i])
	}
	step := math.Copysign(1, short)
	for range int(math.Abs(math.Round(short))) {
		nearest, most := 0, 0.0
		for i, v := range exact {
			if off := step * (v - float64(levels[i])); off > most {
				nearest, most = i, off
			}
		}
		levels[nearest] += int8(step)
	}
	return levels
}

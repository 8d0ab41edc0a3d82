package onnx

import "slices"

// The rules in this file save passes over tensors that are too large for the caches.

// gateOnce turns x + x·gate into x·(1 + gate).
func (g *Graph) gateOnce(run []*Node) []*Node {
	gate, product, sum := run[0], run[1], run[2]
	x := product.In[0]
	if !slices.Equal(product.In, []string{x, gate.Out[0]}) || !slices.Equal(sum.In, []string{x, product.Out[0]}) {
		return nil
	}
	raised := g.newName()
	return []*Node{
		gate,
		{Op: "Add", In: []string{gate.Out[0], g.Add(Floats([]float32{1}))}, Out: []string{raised}},
		{Op: "Mul", In: []string{x, raised}, Out: sum.Out},
	}
}

// convolveApart convolves the parts of a stack of channels one by one, and adds the
// results, which the runtime does as it convolves.
func (g *Graph) convolveApart(run []*Node) []*Node {
	stack, conv := run[0], run[1]
	weight := g.floats(conv, 1)
	if weight == nil || len(weight.Dims) != 4 || !slices.Equal(stack.ints("axis"), []int{1}) || !conv.allAre("group", 1) {
		return nil
	}
	outputs, inputs, taps := weight.Dims[0], weight.Dims[1], weight.Dims[2]*weight.Dims[3]
	each := inputs / len(stack.In)
	if each*len(stack.In) != inputs || slices.ContainsFunc(stack.In, func(part string) bool { return g.channels(part) != each }) {
		return nil
	}
	var nodes []*Node
	for i, part := range stack.In {
		share := make([]float32, outputs*each*taps)
		for j := range share {
			share[j] = weight.At((j/(each*taps)*inputs+i*each)*taps + j%(each*taps))
		}
		one := *conv
		one.In, one.Out = []string{part, g.Add(Floats(share, outputs, each, weight.Dims[2], weight.Dims[3]))}, []string{g.newName()}
		if i == 0 {
			one.In = append(one.In, conv.In[2:]...)
			nodes = append(nodes, &one)
		} else {
			nodes = append(nodes, &one, &Node{Op: "Add", In: []string{one.Out[0], nodes[len(nodes)-1].Out[0]}, Out: []string{g.newName()}})
		}
	}
	nodes[len(nodes)-1].Out = conv.Out
	return nodes
}

// channels is how many channels a result has, or 0 if that is not plain to see.
func (g *Graph) channels(name string) int {
	for _, n := range slices.Backward(g.Nodes) {
		switch weight := g.floats(n, 1); {
		case n.Out[0] != name:
		case n.Op == "Conv" && weight != nil && len(weight.Dims) == 4:
			return weight.Dims[0]
		case slices.Contains([]string{"Relu", "MaxPool", "Resize", "Mul"}, n.Op):
			name = n.In[0]
		}
	}
	return 0
}

// enlargeLast takes two transposed convolutions that each turn a pixel into four. It works
// out all sixteen as channels of the small image, and only then spreads them out.
func (g *Graph) enlargeLast(run []*Node) []*Node {
	first, firstBias, second, secondBias := g.floats(run[0], 1), g.floats(run[1], 1), g.floats(run[3], 1), g.floats(run[4], 1)
	doubles := func(n *Node, weight *Tensor) bool {
		return weight != nil && len(weight.Dims) == 4 && weight.Dims[2] == 2 && weight.Dims[3] == 2 && len(n.In) == 2 &&
			slices.Equal(n.ints("strides"), []int{2, 2}) && n.allAre("group", 1) && n.allAre("pads", 0) && n.allAre("dilations", 1)
	}
	if !doubles(run[0], first) || !doubles(run[3], second) || firstBias == nil || secondBias == nil {
		return nil
	}
	inputs, between := first.Dims[0], first.Dims[1]
	if firstBias.Len() != between || second.Len() != 4*between || secondBias.Len() != 1 {
		return nil
	}
	widen, widenBias := make([]float32, 4*between*inputs), make([]float32, 4*between)
	spread := make([]float32, 16*4*between)
	for channel := range 4 * between {
		quarter, c := channel/between, channel%between
		widenBias[channel] = firstBias.At(c)
		for i := range inputs {
			widen[channel*inputs+i] = first.At((i*between+c)*4 + quarter)
		}
		for corner := range 4 {
			y, x := quarter/2*2+corner/2, quarter%2*2+corner%2
			spread[(4*y+x)*4*between+channel] = second.At(4*c + corner)
		}
	}
	spreadBias := slices.Repeat([]float32{secondBias.At(0)}, 16)
	chances := g.newName()
	return []*Node{
		{
			Op: "Conv", Out: run[1].Out,
			In: []string{run[0].In[0], g.Add(Floats(widen, 4*between, inputs, 1, 1)), g.Add(Floats(widenBias, 4*between))},
		},
		run[2],
		{Op: "Conv", In: []string{run[2].Out[0], g.Add(Floats(spread, 16, 4*between, 1, 1)), g.Add(Floats(spreadBias, 16))}, Out: run[4].Out},
		{Op: "Sigmoid", In: run[4].Out, Out: []string{chances}},
		{Op: "DepthToSpace", In: []string{chances}, Out: run[5].Out, attributes: [][]byte{intAttribute("blocksize", 4)}},
	}
}

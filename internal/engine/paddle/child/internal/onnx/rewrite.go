package onnx

import (
	"errors"
	"math"
	"slices"
)

// Simplify undoes what the exporter spelt out: copies, biases added apart from their
// convolutions, and GELU in five steps. It then saves what passes over memory it can.
// It changes no result, and the other rewrites rely on it.
func (g *Graph) Simplify() {
	g.dropCopies()
	g.replace([]string{"Conv", "Add"}, func(run []*Node) []*Node {
		conv, weight, bias := *run[0], g.floats(run[0], 1), g.floats(run[1], 1)
		if len(conv.In) != 2 || weight == nil || len(weight.Dims) != 4 || bias == nil ||
			!slices.Equal(bias.Dims, []int{1, weight.Dims[0], 1, 1}) {
			return nil
		}
		flat := &Tensor{Dims: weight.Dims[:1], kind: typeFloat, data: bias.data}
		conv.In, conv.Out = append(conv.In, g.Add(flat)), run[1].Out
		return []*Node{&conv}
	})
	g.replace([]string{"Div", "Erf", "Add", "Mul", "Mul"}, func(run []*Node) []*Node {
		if !g.isScalar(run[0], math.Sqrt2) || !g.isScalar(run[2], 1) || !g.isScalar(run[4], 0.5) ||
			!slices.Contains(run[3].In, run[0].In[0]) {
			return nil
		}
		return []*Node{{Op: "Gelu", Domain: runtimeDomain, In: run[0].In[:1], Out: run[4].Out}}
	})
	g.replace([]string{"HardSigmoid", "Mul", "Add"}, g.gateOnce)
	g.replace([]string{"Concat", "Conv"}, g.convolveApart)
	g.replace([]string{"ConvTranspose", "Add", "Relu", "ConvTranspose", "Add", "Sigmoid"}, g.enlargeLast)
}

// isScalar reports whether the node's second input is the constant want.
func (g *Graph) isScalar(n *Node, want float64) bool {
	t := g.floats(n, 1)
	return t != nil && t.Len() == 1 && math.Abs(float64(t.At(0))-want) < 1e-3
}

func (g *Graph) dropCopies() {
	original := map[string]string{}
	rename := func(name *string) {
		if to, ok := original[*name]; ok {
			*name = to
		}
	}
	g.Nodes = slices.DeleteFunc(g.Nodes, func(n *Node) bool {
		for i := range n.In {
			rename(&n.In[i])
		}
		if n.Op == "Identity" {
			original[n.Out[0]] = n.In[0]
		}
		return n.Op == "Identity"
	})
	for i := range g.Outputs {
		rename(&g.Outputs[i].Name)
	}
}

// CheapenGELU swaps GELU for x·sigmoid(1.702x), which is within 0.021 of it. The factor goes
// into the layers on both sides, and leaves x·sigmoid(x), for which the runtime has its fastest kernel.
func (g *Graph) CheapenGELU() {
	const factor = 1.702
	for _, around := range []struct {
		before, after string
		// The inputs that scale the first one's result, and the second one's argument.
		gain, bias, nextGain int
	}{
		{"Conv", "Conv", 1, 2, 1},
		{"BatchNormalization", "Conv", 1, 2, 1},
		{integerProductOp, integerProductOp, 2, 4, 2},
	} {
		g.replace([]string{around.before, "Gelu", around.after}, func(run []*Node) []*Node {
			before, gelu, after := run[0], run[1], run[2]
			gain, bias, nextGain := g.floats(before, around.gain), g.floats(before, around.bias), g.floats(after, around.nextGain)
			if gain == nil || bias == nil || nextGain == nil {
				return nil
			}
			before.In[around.gain], before.In[around.bias] = g.Add(gain.times(factor)), g.Add(bias.times(factor))
			after.In[around.nextGain] = g.Add(nextGain.times(1 / factor))
			gelu.Op, gelu.attributes = "QuickGelu", [][]byte{floatAttribute("alpha", 1)}
			return run
		})
	}
}

// TakeGrey makes a model of colour images take one channel, with the result that it
// would give if all three were alike.
func (g *Graph) TakeGrey() error {
	if len(g.Nodes) == 0 {
		return errors.New("the model does nothing")
	}
	conv, input := g.Nodes[0], &g.Inputs[0]
	weight := g.floats(conv, 1)
	if conv.Op != "Conv" || conv.In[0] != input.Name || len(input.Dims) != 4 ||
		weight == nil || len(weight.Dims) != 4 || weight.Dims[1] != 3 {
		return errors.New("the model does not start with a convolution of three channels")
	}
	taps := weight.Dims[2] * weight.Dims[3]
	summed := make([]float32, weight.Dims[0]*taps)
	for i := range weight.Len() {
		summed[i/(3*taps)*taps+i%taps] += weight.At(i)
	}
	conv.In[1] = g.Add(Floats(summed, weight.Dims[0], 1, weight.Dims[2], weight.Dims[3]))
	input.Dims[1] = 1
	return nil
}

// UseBytes makes a model take an image's own levels, which it normalises by each channel's mean
// and deviation, and give chances out of 255. Floats would be four times the memory to pass over.
func (g *Graph) UseBytes(mean [3]uint8, deviation [3]float32) {
	input, output := &g.Inputs[0], &g.Outputs[0]
	levels, rounded := g.newName(), g.newName()
	scales := Floats([]float32{1 / deviation[0], 1 / deviation[1], 1 / deviation[2]}, 3)
	g.Nodes = slices.Concat([]*Node{{
		Op: "DequantizeLinear", Out: []string{input.Name}, attributes: [][]byte{intAttribute("axis", 1)},
		In: []string{levels, g.Add(scales), g.Add(&Tensor{Dims: []int{3}, kind: typeUint8, data: mean[:]})},
	}}, g.Nodes, []*Node{{
		Op: "QuantizeLinear", In: []string{output.Name, g.Add(Floats([]float32{1.0 / 255}))}, Out: []string{rounded},
	}})
	input.Name, input.Bytes = levels, true
	output.Name, output.Bytes = rounded, true
}

// Layer is a fully connected layer. Weight has a row for each input and a column for each output.
type Layer struct{ Weight, Bias *Tensor }

// CutClassifier takes off the layer and the softmax that end the graph, so that it ends
// in the features that the layer was given.
func (g *Graph) CutClassifier() (Layer, error) {
	at := len(g.Nodes) - 3
	if at < 1 || g.Nodes[at].Op != "MatMul" || g.Nodes[at+1].Op != "Add" || g.Nodes[at+2].Op != "Softmax" {
		return Layer{}, errors.New("the model does not end in a classifier")
	}
	layer := Layer{Weight: g.floats(g.Nodes[at], 1), Bias: g.floats(g.Nodes[at+1], 1)}
	if layer.Weight == nil || layer.Bias == nil || len(layer.Weight.Dims) != 2 || layer.Weight.Dims[1] != layer.Bias.Len() {
		return Layer{}, errors.New("the model's classifier has no constant weights")
	}
	g.Nodes, g.Outputs = g.Nodes[:at], []Port{{Name: g.Nodes[at].In[0]}}
	return layer, nil
}

// Attach adds an output: the layer and a softmax, applied to the named tensor of that rank.
func (g *Graph) Attach(from string, rank uint64, layer Layer) {
	product, sum, chances := g.newName(), g.newName(), g.newName()
	g.Nodes = append(g.Nodes,
		&Node{Op: "MatMul", In: []string{from, g.Add(layer.Weight)}, Out: []string{product}},
		&Node{Op: "Add", In: []string{product, g.Add(layer.Bias)}, Out: []string{sum}},
		&Node{Op: "Softmax", In: []string{sum}, Out: []string{chances}, attributes: [][]byte{intAttribute("axis", rank-1)}})
	g.Outputs = append(g.Outputs, Port{Name: chances})
}

// Graph is the layer alone, applied to each row of its input.
func (l Layer) Graph() *Graph {
	const input, opset = "rows", 13
	g := &Graph{Weights: map[string]*Tensor{}, Inputs: []Port{{Name: input, Dims: []int{-1, l.Weight.Dims[0]}}}, opset: opset}
	g.Attach(input, 2, l)
	return g
}

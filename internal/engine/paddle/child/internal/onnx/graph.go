// Package onnx reads, rewrites and writes the graphs of ONNX models. It knows only as
// much of the format as it takes to make a published model cheaper to run.
package onnx

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
)

// Graph is a model's computation. Its nodes are in an order in which they can run.
type Graph struct {
	Nodes           []*Node
	Weights         map[string]*Tensor
	Inputs, Outputs []Port
	opset           uint64
	named           int
}

// Port is an input or an output of a graph.
type Port struct {
	Name string
	// Dims has -1 where the size varies. It is nil if even the rank is left open.
	Dims []int
	// Bytes means that it holds uint8, and not float32.
	Bytes bool
}

// Node is one operator.
type Node struct {
	Op, Domain string
	In, Out    []string
	attributes [][]byte
}

// allAre reports whether an attribute holds no other value. A missing one holds none.
func (n *Node) allAre(attribute string, want int) bool {
	return !slices.ContainsFunc(n.ints(attribute), func(v int) bool { return v != want })
}

// The element types that rewriting needs, numbered as in onnx.proto.
const (
	typeFloat = 1
	typeUint8 = 2
	typeInt8  = 3
)

// Tensor is a constant.
type Tensor struct {
	Dims []int
	kind uint64
	data []byte
	rest []byte // encoded fields that are passed through
}

// Floats makes a float tensor.
func Floats(values []float32, dims ...int) *Tensor {
	data := make([]byte, 4*len(values))
	for i, v := range values {
		binary.LittleEndian.PutUint32(data[4*i:], math.Float32bits(v))
	}
	return &Tensor{Dims: dims, kind: typeFloat, data: data}
}

// At is the ith element of a float tensor, in row-major order.
func (t *Tensor) At(i int) float32 {
	return math.Float32frombits(binary.LittleEndian.Uint32(t.data[4*i:]))
}

func (t *Tensor) times(factor float32) *Tensor {
	values := make([]float32, t.Len())
	for i := range values {
		values[i] = factor * t.At(i)
	}
	return Floats(values, t.Dims...)
}

// Len is the number of elements.
func (t *Tensor) Len() int {
	n := 1
	for _, d := range t.Dims {
		n *= d
	}
	return n
}

// Add stores a constant and returns its name.
func (g *Graph) Add(t *Tensor) string {
	name := g.newName()
	g.Weights[name] = t
	return name
}

func (g *Graph) newName() string {
	g.named++
	return fmt.Sprintf("quire.%d", g.named)
}

// floats is a node's ith input if that is a float constant, and else nil.
func (g *Graph) floats(n *Node, i int) *Tensor {
	if i >= len(n.In) {
		return nil
	}
	if t := g.Weights[n.In[i]]; t != nil && t.kind == typeFloat && len(t.data) == 4*t.Len() {
		return t
	}
	return nil
}

// replace offers rule each run of nodes that has the given operators, feeds each into
// the next, and shows nothing but its last result to the rest of the graph. The rule
// returns the nodes that take the run's place, or nil to leave it.
func (g *Graph) replace(ops []string, rule func(run []*Node) []*Node) {
	readers := map[string]int{}
	for _, n := range g.Nodes {
		for _, name := range n.In {
			readers[name]++
		}
	}
	for _, port := range g.Outputs {
		readers[port.Name]++
	}
	var nodes []*Node
	for rest := g.Nodes; len(rest) > 0; {
		with, used := rest[:1], 1
		if isChain(rest, ops, readers) {
			if better := rule(rest[:len(ops)]); better != nil {
				with, used = better, len(ops)
			}
		}
		nodes, rest = append(nodes, with...), rest[used:]
	}
	g.Nodes = nodes
}

func isChain(nodes []*Node, ops []string, readers map[string]int) bool {
	if len(nodes) < len(ops) {
		return false
	}
	for i, op := range ops {
		if nodes[i].Op != op {
			return false
		}
		if i > 0 {
			link := nodes[i-1].Out[0]
			if readers[link] != 1 || !slices.Contains(nodes[i].In, link) {
				return false
			}
		}
	}
	return true
}

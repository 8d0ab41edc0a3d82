package onnx

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

// Field numbers, from onnx.proto.
const (
	modelIRVersion, modelGraph, modelOpset                      = 1, 7, 8
	opsetDomain, opsetVersion                                   = 1, 2
	graphNode, graphName, graphWeight, graphInput, graphOutput  = 1, 2, 5, 11, 12
	nodeInput, nodeOutput, nodeOp, nodeAttribute, nodeDomain    = 1, 2, 4, 5, 7
	attributeName, attributeFloat, attributeInt, attributeInts  = 1, 2, 3, 8
	attributeType, isFloat, isInt, isInts                       = 20, 1, 2, 7
	tensorDims, tensorType, tensorFloats, tensorName, tensorRaw = 1, 2, 4, 8, 9
	portName, portType, typeTensor, tensorElement, tensorShape  = 1, 2, 1, 1, 2
	shapeDim, dimValue                                          = 1, 1
)

const (
	irVersion = 8
	// runtimeDomain holds ONNX Runtime's own operators.
	runtimeDomain = "com.microsoft"
)

// field is one field of a protocol buffer. Its slices point into the message.
type field struct {
	number  protowire.Number
	kind    protowire.Type
	value   uint64
	bytes   []byte
	encoded []byte
}

// numbers is the content of a repeated integer field, packed or not.
func (f field) numbers() []int {
	if f.kind == protowire.VarintType {
		return []int{int(f.value)}
	}
	var all []int
	for rest := f.bytes; ; {
		v, n := protowire.ConsumeVarint(rest)
		if n < 0 {
			return all
		}
		all, rest = append(all, int(v)), rest[n:]
	}
}

// decoder remembers the first malformed message, so that its callers need not check each.
type decoder struct{ err error }

func (d *decoder) fields(message []byte) []field {
	var all []field
	for len(message) > 0 && d.err == nil {
		number, kind, size := protowire.ConsumeField(message)
		if size < 0 {
			d.err = protowire.ParseError(size)
			break
		}
		f := field{number: number, kind: kind, encoded: message[:size]}
		_, _, tag := protowire.ConsumeTag(message)
		switch kind {
		case protowire.VarintType:
			f.value, _ = protowire.ConsumeVarint(message[tag:])
		case protowire.BytesType:
			f.bytes, _ = protowire.ConsumeBytes(message[tag:])
		}
		all, message = append(all, f), message[size:]
	}
	return all
}

// find is the first field with the number, or an empty one.
func (d *decoder) find(message []byte, number protowire.Number) field {
	for _, f := range d.fields(message) {
		if f.number == number {
			return f
		}
	}
	return field{}
}

// Parse reads a model. The graph keeps pointing into it.
func Parse(model []byte) (*Graph, error) {
	var d decoder
	g := &Graph{Weights: map[string]*Tensor{}}
	for _, f := range d.fields(model) {
		if f.number == modelOpset && len(d.find(f.bytes, opsetDomain).bytes) == 0 {
			g.opset = d.find(f.bytes, opsetVersion).value
		}
	}
	for _, f := range d.fields(d.find(model, modelGraph).bytes) {
		switch f.number {
		case graphNode:
			g.Nodes = append(g.Nodes, d.node(f.bytes))
		case graphWeight:
			g.Weights[string(d.find(f.bytes, tensorName).bytes)] = d.tensor(f.bytes)
		case graphInput:
			g.Inputs = append(g.Inputs, d.port(f.bytes))
		case graphOutput:
			g.Outputs = append(g.Outputs, Port{Name: d.port(f.bytes).Name})
		}
	}
	if d.err == nil && (len(g.Nodes) == 0 || len(g.Inputs) == 0 || len(g.Outputs) == 0) {
		d.err = errors.New("it has no graph")
	}
	if d.err != nil {
		return nil, fmt.Errorf("not an ONNX model: %w", d.err)
	}
	return g, nil
}

func (d *decoder) node(message []byte) *Node {
	n := &Node{}
	for _, f := range d.fields(message) {
		switch f.number {
		case nodeInput:
			n.In = append(n.In, string(f.bytes))
		case nodeOutput:
			n.Out = append(n.Out, string(f.bytes))
		case nodeOp:
			n.Op = string(f.bytes)
		case nodeDomain:
			n.Domain = string(f.bytes)
		case nodeAttribute:
			n.attributes = append(n.attributes, f.bytes)
		}
	}
	if d.err == nil && (len(n.Out) == 0 || len(n.In) == 0 && n.Op != "Constant") {
		d.err = fmt.Errorf("a %q node is not connected", n.Op)
	}
	return n
}

func (d *decoder) tensor(message []byte) *Tensor {
	t := &Tensor{}
	for _, f := range d.fields(message) {
		switch {
		case f.number == tensorDims:
			t.Dims = append(t.Dims, f.numbers()...)
		case f.number == tensorType:
			t.kind = f.value
		case f.number == tensorRaw, f.number == tensorFloats && f.kind == protowire.BytesType:
			t.data = f.bytes // packed floats are laid out as raw ones are
		case f.number != tensorName:
			t.rest = append(t.rest, f.encoded...)
		}
	}
	size := 1.0
	for _, dim := range t.Dims {
		size *= math.Max(1, float64(uint(dim)))
	}
	if d.err == nil && size > math.MaxInt32 {
		d.err = fmt.Errorf("a weight has the shape %v", t.Dims)
	}
	return t
}

func (d *decoder) port(message []byte) Port {
	p := Port{Name: string(d.find(message, portName).bytes)}
	shape := d.find(d.find(d.find(message, portType).bytes, typeTensor).bytes, tensorShape)
	for _, dim := range d.fields(shape.bytes) {
		size := int(d.find(dim.bytes, dimValue).value)
		if size == 0 {
			size = -1
		}
		p.Dims = append(p.Dims, size)
	}
	return p
}

// ints is the value of an attribute that holds one integer or several.
func (n *Node) ints(name string) []int {
	var d decoder
	var values []int
	for _, attribute := range n.attributes {
		if string(d.find(attribute, attributeName).bytes) != name {
			continue
		}
		for _, f := range d.fields(attribute) {
			if f.number == attributeInt || f.number == attributeInts {
				values = append(values, f.numbers()...)
			}
		}
	}
	return values
}

// message is a protocol buffer being written.
type message []byte

func (m message) number(number protowire.Number, v uint64) message {
	return protowire.AppendVarint(protowire.AppendTag(m, number, protowire.VarintType), v)
}

func (m message) bytes(number protowire.Number, v []byte) message {
	return protowire.AppendBytes(protowire.AppendTag(m, number, protowire.BytesType), v)
}

func (m message) text(number protowire.Number, v string) message { return m.bytes(number, []byte(v)) }

// open starts a field whose content, of the given size, follows.
func (m message) open(number protowire.Number, size int) message {
	return protowire.AppendVarint(protowire.AppendTag(m, number, protowire.BytesType), uint64(size))
}

func floatAttribute(name string, value float32) []byte {
	m := message{}.text(attributeName, name).number(attributeType, isFloat)
	return protowire.AppendFixed32(protowire.AppendTag(m, attributeFloat, protowire.Fixed32Type), math.Float32bits(value))
}

func intAttribute(name string, value uint64) []byte {
	return message{}.text(attributeName, name).number(attributeType, isInt).number(attributeInt, value)
}

func intsAttribute(name string, values ...uint64) []byte {
	m := message{}.text(attributeName, name).number(attributeType, isInts)
	for _, v := range values {
		m = m.number(attributeInts, v)
	}
	return m
}

// Encode writes the graph as a model, without the weights that no node uses.
func (g *Graph) Encode() []byte {
	head := message{}.text(graphName, "quire")
	for _, p := range g.Inputs {
		head = head.bytes(graphInput, p.encode())
	}
	for _, p := range g.Outputs {
		head = head.bytes(graphOutput, p.encode())
	}
	// Weights are most of a model, so they are gathered in place and copied only once.
	var weights [][]byte
	size, written := 0, map[string]bool{}
	for _, n := range g.Nodes {
		head = head.bytes(graphNode, n.encode())
		for _, name := range n.In {
			if t := g.Weights[name]; t != nil && !written[name] {
				written[name] = true
				header := t.header(name)
				weights = append(weights, header, t.data)
				size += len(header) + len(t.data)
			}
		}
	}
	model := message{}.number(modelIRVersion, irVersion).
		bytes(modelOpset, message{}.number(opsetVersion, g.opset)).
		bytes(modelOpset, message{}.text(opsetDomain, runtimeDomain).number(opsetVersion, 1)).
		open(modelGraph, len(head)+size)
	return slices.Concat(append([][]byte{model, head}, weights...)...)
}

func (n *Node) encode() message {
	m := message{}.text(nodeOp, n.Op).text(nodeDomain, n.Domain)
	for _, name := range n.In {
		m = m.text(nodeInput, name)
	}
	for _, name := range n.Out {
		m = m.text(nodeOutput, name)
	}
	for _, attribute := range n.attributes {
		m = m.bytes(nodeAttribute, attribute)
	}
	return m
}

// header is the tensor's field in a graph, up to its data.
func (t *Tensor) header(name string) message {
	m := append(message{}.text(tensorName, name).number(tensorType, t.kind), t.rest...)
	for _, d := range t.Dims {
		m = m.number(tensorDims, uint64(d))
	}
	if len(t.data) > 0 {
		m = m.open(tensorRaw, len(t.data))
	}
	return append(message{}.open(graphWeight, len(m)+len(t.data)), m...)
}

func (p Port) encode() message {
	element := uint64(typeFloat)
	if p.Bytes {
		element = typeUint8
	}
	tensor := message{}.number(tensorElement, element)
	if p.Dims != nil {
		var shape message
		for _, size := range p.Dims {
			var dim message
			if size >= 0 {
				dim = dim.number(dimValue, uint64(size))
			}
			shape = shape.bytes(shapeDim, dim)
		}
		tensor = tensor.bytes(tensorShape, shape)
	}
	return message{}.text(portName, p.Name).bytes(portType, message{}.bytes(typeTensor, tensor))
}

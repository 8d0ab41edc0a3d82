package onnx

import (
	"math"
	"math/rand/v2"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/engine/paddle/protocol"
	"quire/internal/testkit/testenv"
)

func published(t *testing.T, model protocol.Model) *Graph {
	t.Helper()
	file, err := os.ReadFile(protocol.Setup{ModelsDir: testenv.ModelsDir(t)}.Graph(model))
	require.NoError(t, err)
	g, err := Parse(file)
	require.NoError(t, err)
	return g
}

func count(g *Graph) map[string]int {
	ops := map[string]int{}
	for _, n := range g.Nodes {
		ops[n.Op]++
	}
	return ops
}

// block is the smallest graph that every rewrite applies to.
func block() *Graph {
	g := &Graph{Weights: map[string]*Tensor{}, Inputs: []Port{{Name: "x", Dims: []int{-1, 3, 4, -1}}}, Outputs: []Port{{Name: "y"}}, opset: 11}
	constant := func(dims ...int) string {
		return g.Add(Floats(make([]float32, (&Tensor{Dims: dims}).Len()), dims...))
	}
	scalar := func(v float32) string { return g.Add(Floats([]float32{v})) }
	for _, n := range [][]string{
		{"Conv", "a", "x", constant(4, 3, 1, 1)},
		{"Add", "b", "a", constant(1, 4, 1, 1)},
		{"Identity", "c", "b"},
		{"Div", "d", "c", scalar(math.Sqrt2)},
		{"Erf", "e", "d"},
		{"Add", "f", "e", scalar(1)},
		{"Mul", "g", "c", "f"},
		{"Mul", "h", "g", scalar(0.5)},
		{"Conv", "i", "h", constant(2, 4, 1, 1), constant(2)},
		{"MatMul", "j", "i", constant(2, 5)},
		{"Add", "k", "j", constant(5)},
		{"Softmax", "y", "k"},
	} {
		g.Nodes = append(g.Nodes, &Node{Op: n[0], Out: n[1:2:2], In: n[2:]})
	}
	return g
}

// A rewrite that stopped matching would leave every reading right and only cost time.
func TestTheRewritesMatchThePublishedModels(t *testing.T) {
	for model, want := range map[protocol.Model]struct{ gelus, products, stacks int }{
		protocol.TinyDetector: {13, 4, 0}, protocol.Tiny: {10, 12, 0}, protocol.Small: {13, 26, 2},
	} {
		g := published(t, model)
		g.Simplify()
		g.Quantise(96)
		g.CheapenGELU()
		ops := count(g)
		assert.Zero(t, ops["Erf"]+ops["Gelu"]+ops["Identity"]+ops["ConvTranspose"], model)
		assert.Equal(t, want.stacks, ops["Concat"], model)
		assert.Equal(t, want.gelus, ops["QuickGelu"], model)
		assert.Equal(t, want.products, ops["DynamicQuantizeMatMul"], model)
	}
}

func TestEncodeKeepsTheGraph(t *testing.T) {
	g := published(t, protocol.Tiny)
	again, err := Parse(g.Encode())
	require.NoError(t, err)
	assert.Equal(t, g, again)
}

func TestAResultThatOthersReadIsNotFusedAway(t *testing.T) {
	g := block()
	g.Outputs = append(g.Outputs, Port{Name: "e"})
	g.Simplify()
	assert.Equal(t, 1, count(g)["Erf"])
}

func TestAStridedConvolutionIsNotQuantised(t *testing.T) {
	for stride, want := range map[uint64]int{1: 2, 2: 0} {
		g := block()
		g.Nodes[0].attributes = [][]byte{intsAttribute("strides", stride, 1)}
		g.Simplify()
		g.Quantise(1)
		assert.Equal(t, want, count(g)["DynamicQuantizeMatMul"])
	}
}

func TestAModelOfAnotherShapeIsRefused(t *testing.T) {
	_, err := published(t, protocol.TinyDetector).CutClassifier()
	require.ErrorContains(t, err, "classifier")
	g := block()
	require.NoError(t, g.TakeGrey())
	require.ErrorContains(t, g.TakeGrey(), "three channels")
	_, err = Parse([]byte("<html>Forbidden</html>"))
	require.ErrorContains(t, err, "not an ONNX model")
}

func TestRoundingKeepsTheSumAndTheRange(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		exact := make([]float64, 1+random.IntN(400))
		for i := range exact {
			exact[i] = max(-weightLevels, min(weightLevels, 40*random.NormFloat64()))
		}
		off := 0.0
		for i, level := range roundKeepingSum(exact) {
			require.Less(t, math.Abs(float64(level)-exact[i]), 1.0)
			require.LessOrEqual(t, math.Abs(float64(level)), float64(weightLevels))
			off += float64(level) - exact[i]
		}
		require.InDelta(t, 0, off, 0.5)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(block().Encode())
	f.Fuzz(func(t *testing.T, model []byte) {
		g, err := Parse(model)
		if err != nil {
			return
		}
		g.Simplify()
		_, _ = g.CutClassifier()
		g.Quantise(1)
		_ = g.TakeGrey()
		if len(g.Nodes) > 0 {
			_, err = Parse(g.Encode())
			require.NoError(t, err)
		}
	})
}

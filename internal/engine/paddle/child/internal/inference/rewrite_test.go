package inference

import (
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/document/pixels"
	"quire/internal/engine/paddle/child/internal/onnx"
	"quire/internal/engine/paddle/protocol"
	"quire/internal/testkit/testenv"
)

func TestRewritesLeaveTheResultsAsPublished(t *testing.T) {
	require.NoError(t, Start(testenv.RuntimeLibrary(t)))
	const width, height = 160, 64
	page := pixels.New(pixels.Shape{Width: width, Height: height, Channels: pixels.Grey})
	for i := range page.Pix {
		if x, y := i%width, i/width; y < 16 || y > 34 || x < 20 || x > 140 || (x*x/7+y/5)%3 > 0 {
			page.Pix[i] = 0xff
		}
	}
	for _, test := range []struct {
		model  protocol.Model
		height int
		output []int
	}{
		{protocol.TinyDetector, height, []int{1, 1, height, width}},
		{protocol.Tiny, ppocrFormat.height, []int{1, width / ppocrFormat.frameWidth, 6906}},
		{protocol.Small, ppocrFormat.height, []int{1, width / ppocrFormat.frameWidth, 18710}},
	} {
		results := func(rewrite func(*onnx.Graph)) []float32 {
			file, err := os.ReadFile(protocol.Setup{ModelsDir: testenv.ModelsDir(t)}.Graph(test.model))
			require.NoError(t, err)
			graph, err := onnx.Parse(file)
			require.NoError(t, err)
			rewrite(graph)
			network, err := graphNetwork(graph)
			require.NoError(t, err)
			var input, output tensor[float32]
			for i := range input.shape(1, 3, test.height, width) {
				input.data[i] = float32(page.Pix[i%(test.height*width)])/127.5 - 1
			}
			output.shape(test.output...)
			require.NoError(t, infer(network, &input, &output))
			return output.data
		}
		published := results(func(*onnx.Graph) {})
		require.Greater(t, slices.Max(published), float32(0.5), "the model sees something")
		assert.InDeltaSlice(t, published, results((*onnx.Graph).Simplify), 1e-3, test.model)
	}
}

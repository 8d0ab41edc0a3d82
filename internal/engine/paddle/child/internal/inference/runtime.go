// Package inference runs the detectors and the recognisers on ONNX Runtime, with all that
// comes before and after them. It belongs in a worker: it loads native code, and nothing
// in it is safe for concurrent use.
//
// No tensor's size depends on the page beyond a fixed bound, and a line's reading depends
// on nothing but its own pixels.
package inference

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"time"

	ort "github.com/yalue/onnxruntime_go"
	"golang.org/x/sys/unix"

	"quire/internal/engine/paddle/child/internal/onnx"
)

// Start loads ONNX Runtime, once for the process.
func Start(library string) error {
	if ort.IsInitialized() {
		return nil
	}
	// The runtime reads this as it starts, and would otherwise report home.
	if err := os.Setenv("ORT_DISABLE_TELEMETRY", "1"); err != nil {
		return fmt.Errorf("turn off ONNX Runtime's telemetry: %w", err)
	}
	ort.SetSharedLibraryPath(library)
	if err := ort.InitializeEnvironment(ort.WithLogLevelError()); err != nil {
		return fmt.Errorf("load ONNX Runtime: %w", err)
	}
	if err := shareArena(); err != nil {
		return fmt.Errorf("give ONNX Runtime its memory: %w", err)
	}
	return nil
}

// shareArena gives all networks one arena, since an arena keeps its peak and only one network
// runs at a time. It is a single block, so what is freed always joins up again, and only the
// part that has been used is resident. Plain malloc fragments, to twice the size.
func shareArena() error {
	const size, growByPowersOfTwo, mostWaste = 128 << 20, 0, 4096
	config, err := ort.NewArenaCfg(0, growByPowersOfTwo, size, mostWaste)
	if err != nil {
		return err
	}
	defer config.Destroy()
	memory, err := ort.GetMemoryInfo()
	if err != nil {
		return err
	}
	return ort.CreateAndRegisterAllocator(memory, config)
}

// withGraph lends use the simplified graph of a model file. The file is mapped, so that
// its weights take no private memory until the runtime has its own copy.
func withGraph(path string, use func(*onnx.Graph) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	model, err := unix.Mmap(int(file.Fd()), 0, int(info.Size()), unix.PROT_READ, unix.MAP_SHARED)
	if err != nil {
		return fmt.Errorf("map %s: %w", path, err)
	}
	graph, err := onnx.Parse(model)
	if err == nil {
		graph.Simplify()
		err = use(graph)
	}
	if err = errors.Join(err, unix.Munmap(model)); err != nil {
		return fmt.Errorf("load %s: %w", path, err)
	}
	return nil
}

// network is a graph that is ready to run on the calling thread.
type network struct {
	session *ort.DynamicAdvancedSession
	spent   time.Duration
}

func graphNetwork(graph *onnx.Graph) (*network, error) {
	return newNetwork(graph.Encode(), names(graph.Inputs), names(graph.Outputs))
}

func newNetwork(model []byte, inputs, outputs []string) (*network, error) {
	options, err := ort.NewSessionOptions()
	if err != nil {
		return nil, err
	}
	err = errors.Join(options.SetIntraOpNumThreads(1), options.SetInterOpNumThreads(1),
		options.SetMemPattern(false), // it would plan, and keep, a block for every new shape
		options.AddSessionConfigEntry("session.use_env_allocators", "1"))
	n := &network{}
	if err == nil {
		n.session, err = ort.NewDynamicAdvancedSessionWithONNXData(model, inputs, outputs, options)
	}
	return n, errors.Join(err, options.Destroy())
}

func names(ports []onnx.Port) []string {
	all := make([]string, len(ports))
	for i, port := range ports {
		all[i] = port.Name
	}
	return all
}

// tensor is a buffer that is used again from run to run.
type tensor[T float32 | uint8] struct {
	data []T
	dims ort.Shape
}

// shape sizes the tensor, without clearing it, and returns its elements.
func (t *tensor[T]) shape(dims ...int) []T {
	t.dims = t.dims[:0]
	for _, d := range dims {
		t.dims = append(t.dims, int64(d))
	}
	t.data = resized(t.data, int(t.dims.FlattenedSize()))
	return t.data
}

// resized is a buffer of n elements with any content, in the old one's memory if it fits.
func resized[T any](buffer []T, n int) []T {
	if cap(buffer) < n {
		return make([]T, n)
	}
	return buffer[:n]
}

// infer feeds the network its input and fills its outputs, which must have their shapes.
func infer[T float32 | uint8](n *network, input *tensor[T], outputs ...*tensor[T]) (err error) {
	var values []ort.Value
	defer func() {
		for _, value := range values {
			err = errors.Join(err, value.Destroy())
		}
	}()
	for _, t := range append([]*tensor[T]{input}, outputs...) {
		value, err := ort.NewTensor(t.dims, t.data)
		if err != nil {
			return err
		}
		values = append(values, value)
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	start := cpuTime(unix.CLOCK_THREAD_CPUTIME_ID)
	err = n.session.Run(values[:1], values[1:])
	n.spent += cpuTime(unix.CLOCK_THREAD_CPUTIME_ID) - start
	return err
}

// ProcessTime is the CPU time that the process has used.
func ProcessTime() time.Duration { return cpuTime(unix.CLOCK_PROCESS_CPUTIME_ID) }

func cpuTime(clock int32) time.Duration {
	var t unix.Timespec
	_ = unix.ClockGettime(clock, &t) // fails only for a clock that does not exist
	return time.Duration(t.Nano())
}

package setup

import "path/filepath"

// RuntimeVersion is the release of ONNX Runtime that is installed.
const RuntimeVersion = "1.32.0"

// runtimeBuild is ONNX Runtime for one architecture.
type runtimeBuild struct {
	platform string // the wheel's tag
	// sha256 is the library's. It is the same in the wheel for every Python.
	sha256 string
}

var runtimeBuilds = map[string]runtimeBuild{
	"amd64": {"manylinux_2_28_x86_64", "6c1585d1bbf45b0712ea4a21b705c5fcb4ba04ff2e30f1fbf81a49faf658638f"},
	"arm64": {"manylinux_2_28_aarch64", "49852228a93995158b2a813d4df487d47a1b76b0eaa894507ef49e91b6d7954a"},
}

// modelFile is a file of one of PaddlePaddle's repositories on the hub.
type modelFile struct {
	repository, revision, name, sha256 string
}

func (f modelFile) path(dir string) string { return filepath.Join(dir, f.repository, f.name) }

const (
	tinyDetRevision  = "2ba1506c0380b8f0b03dd142459aac66d4421f6c"
	tinyRecRevision  = "2612ab37152ae0a677521bae4e1e3d4fb4cf7c30"
	smallRecRevision = "b8f84f0b80c529de40b4fbb3544b84fa7233a513"
)

var modelFiles = []modelFile{
	{"PP-OCRv6_tiny_det_onnx", tinyDetRevision, "inference.onnx", "193bab7a04fca699a6c82e6abb5b81bdb28177f0abd4062552b04908dafb19f8"},
	{"PP-OCRv6_tiny_det_onnx", tinyDetRevision, "inference.yml", "3ac018be6f97499a08faa3bbdeb33640968d9307f6736d152902747a9f259593"},
	{"PP-OCRv6_tiny_rec_onnx", tinyRecRevision, "inference.onnx", "9ef676d6ed3c88256a2d92c640c44f25b0c40947e111b14b8be8f594091563e6"},
	{"PP-OCRv6_tiny_rec_onnx", tinyRecRevision, "inference.yml", "66170210bad538e83fff3c4a3867e547d6bf20b50d64b20347c4b913f3034ea1"},
	{"PP-OCRv6_small_rec_onnx", smallRecRevision, "inference.onnx", "5435fd747c9e0efe15a96d0b378d5bd157e9492ed8fd80edf08f30d02fa24634"},
	{"PP-OCRv6_small_rec_onnx", smallRecRevision, "inference.yml", "ab078671bb49f06228eadccd34f1bb501e157f7a047095ffb943ba81512c77d1"},
}

package config

import (
	"errors"
	"os"
	"path/filepath"
)

// Data is where Quire keeps what outlives a run.
type Data struct {
	Dir string `key:"dir" as:"path" help:"Holds jobs, stored files, caches and what quire setup downloads. Empty is $XDG_DATA_HOME/quire, or ~/.local/share/quire."`
}

// Models is where the PP-OCRv6 models are.
type Models struct {
	Dir      string `key:"dir" as:"path" help:"Holds the optional PP-OCRv6 models, a folder each. Empty looks in data.dir/models, then in the package's own copy."`
	Endpoint string `key:"endpoint" default:"https://huggingface.co" as:"url" env:"HF_ENDPOINT" help:"The Hugging Face hub, or a mirror of it, for quire setup."`
	Token    string `key:"token" secret:"true" env:"HF_TOKEN" help:"A token for that hub, which then allows more requests."`
}

// Runtime is where ONNX Runtime is.
type Runtime struct {
	Library string `key:"library" as:"path" help:"ONNX Runtime's shared library. Empty looks in data.dir/runtime, then in the package's own copy."`
	Mirror  string `key:"mirror" secret:"true" help:"Where quire setup gets ONNX Runtime: the URL or path of the makers' wheel, or of a folder that holds it. Empty uses pip."`
}

// Memory bounds the whole process tree.
type Memory struct {
	Limit MiB `key:"limit_mb" default:"0" help:"The memory that the server and its workers may use together. 0 is the cgroup's limit, or half of the available RAM."`
}

// Spool holds uploads and finished pages while their request runs.
type Spool struct {
	Dir string `key:"dir" as:"path" help:"Holds uploads and finished pages while a request runs. Empty is data.dir/spool. On tmpfs it counts as memory."`
	Max MiB    `key:"max_mb" default:"20480" help:"The disk space that the spool may use; past it, requests get a 507. 0 is no limit."`
}

// Workers are the child processes that render and read.
type Workers struct {
	IdleExit Seconds `key:"idle_exit_s" default:"300" help:"How long an idle worker keeps its memory before it exits. 0 is for ever."`
}

// deriveFolders fills in the folders whose defaults follow from others.
func (c *Config) deriveFolders() error {
	if c.Data.Dir == "" {
		base := os.Getenv("XDG_DATA_HOME")
		if !filepath.IsAbs(base) {
			home, err := os.UserHomeDir()
			if err != nil {
				return errors.New("data.dir: must be set, because there is no home folder")
			}
			base = filepath.Join(home, ".local", "share")
		}
		c.Data.Dir = filepath.Join(base, "quire")
	}
	if c.Spool.Dir == "" {
		c.Spool.Dir = filepath.Join(c.Data.Dir, "spool")
	}
	return nil
}

// Office is how Office files are read.
type Office struct {
	Program string `key:"program" default:"soffice" help:"LibreOffice's command, which converts Office files to PDF. off refuses them."`
}

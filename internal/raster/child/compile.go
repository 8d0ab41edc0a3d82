package child

import (
	"errors"
	"os"
	"runtime/debug"

	"quire/internal/raster/child/internal/pdfium"
	"quire/internal/raster/protocol"
)

// errCold stops a call from compiling pdfium, which takes more memory than it has.
var errCold = errors.New("pdfium is not in the cache")

// warm leaves pdfium in the cache, replacing a copy that does not load.
func warm(o protocol.Options) error {
	defer debug.FreeOSMemory()
	library, err := pdfium.Load(o.BuildDir(), o.Interruptible)
	if err != nil {
		if err := os.RemoveAll(o.BuildDir()); err != nil {
			return err
		}
		if library, err = pdfium.Load(o.BuildDir(), o.Interruptible); err != nil {
			return err
		}
	}
	return library.Close()
}

func (s *service) pdfium() (_ *pdfium.Library, err error) {
	if s.library == nil {
		if !s.opts.Compiled() {
			return nil, errCold
		}
		if s.library, err = pdfium.Load(s.opts.BuildDir(), s.opts.Interruptible); err != nil {
			return nil, errors.Join(errCold, err)
		}
		debug.FreeOSMemory()
	}
	return s.library, nil
}

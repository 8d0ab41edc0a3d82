package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"

	"quire/internal/app"
	"quire/internal/app/config"
	"quire/internal/app/setup"
	"quire/internal/cli/client"
	"quire/internal/format"
	"quire/internal/resource/budget"
	"quire/internal/resource/spool"
)

// The outcomes of a check. Only a failure makes the command fail.
const (
	statusOK   = "ok"
	statusOff  = "off"
	statusWarn = "warn"
	statusFail = "FAIL"
)

const (
	lowDiskBytes = 1 << 30
	testTimeout  = 2 * time.Minute
	testText     = "Quire reads this page"
)

// testPage is a PDF that shows testText. pdfium rebuilds the table of objects that it lacks.
const testPage = `%PDF-1.4
1 0 obj <</Type /Catalog /Pages 2 0 R>> endobj
2 0 obj <</Type /Pages /Kids [3 0 R] /Count 1>> endobj
3 0 obj <</Type /Page /Parent 2 0 R /MediaBox [0 0 240 80] /Contents 4 0 R
  /Resources <</Font <</F <</Type /Font /Subtype /Type1 /BaseFont /Helvetica>>>>>>>> endobj
4 0 obj <</Length 50>> stream
BT /F 18 Tf 24 36 Td (` + testText + `) Tj ET
endstream endobj
trailer <</Root 1 0 R>>
%%EOF
`

func doctorCommand() *cobra.Command {
	return withSettings(&cobra.Command{
		Use:   "doctor",
		Short: "Check the settings, limits, runtime, models and engines, and say how to mend each",
		Long:  "Every enabled engine reads a test page, so a configured model server gets one call.",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			d := &doctor{cmd: cmd}
			d.checkAll()
			if d.failed {
				return errors.New("some checks failed")
			}
			return nil
		},
	})
}

type doctor struct {
	cmd    *cobra.Command
	failed bool
}

func (d *doctor) report(status, subject, format string, args ...any) {
	d.failed = d.failed || status == statusFail
	d.cmd.Printf("%-4s  %-10s %s\n", status, subject, fmt.Sprintf(format, args...))
}

func (d *doctor) checkAll() {
	cfg := d.checkSettings()
	if cfg == nil {
		return
	}
	fits := d.checkMemory(cfg)
	d.checkFolder("data.dir", cfg.Data.Dir)
	d.checkFolder("spool.dir", cfg.Spool.Dir)
	d.checkInstallation(cfg)
	if !fits {
		return
	}
	if err := d.checkEngines(*cfg); err != nil {
		d.report(statusFail, "engines", "%v", err)
	}
}

func (d *doctor) checkSettings() *config.Config {
	cfg, warnings, err := config.Load(d.cmd.Flags())
	if err == nil {
		_, teamsErr := cfg.Server.Directory()
		_, certificateErr := cfg.Server.Certificate()
		err = errors.Join(cfg.Server.CheckExposure(), teamsErr, certificateErr)
	}
	for _, warning := range warnings {
		d.report(statusWarn, "settings", "%s", warning)
	}
	if err != nil {
		d.report(statusFail, "settings", "%v", err)
	} else {
		d.report(statusOK, "settings", "`quire config` shows them")
	}
	return cfg
}

func (d *doctor) checkMemory(cfg *config.Config) (fits bool) {
	s, err := app.Size(cfg)
	if err != nil {
		d.report(statusFail, "memory", "%v", err)
		return false
	}
	d.report(statusOK, "memory", "%d MiB from %s: %d for pages, %d engine and %d raster worker(s)",
		s.Limit/budget.MiB, s.Source, s.Pages/budget.MiB, s.EngineWorkers, s.RasterWorkers)
	if s.EngineWorkers < s.Host.Cores && cfg.OCR.PaddleInstances == 0 {
		d.report(statusWarn, "cores", "memory allows %d of %d to read: raise the limit to use them all", s.EngineWorkers, s.Host.Cores)
	}
	return true
}

// freeBytes is the free bytes of a folder that can be written. One that does not exist yet is
// judged by the folder that it would be made in.
func freeBytes(dir string) (int64, error) {
	var disk unix.Statfs_t
	for errors.Is(unix.Statfs(dir, &disk), os.ErrNotExist) {
		dir = filepath.Dir(dir)
	}
	if err := unix.Access(dir+"/.", unix.W_OK); err != nil {
		return 0, fmt.Errorf("cannot write in %s (%w)", dir, err)
	}
	return int64(disk.Bavail) * disk.Bsize, nil
}

func (d *doctor) checkFolder(key, dir string) {
	switch free, err := freeBytes(dir); {
	case err != nil:
		d.report(statusFail, key, "%v: change its owner, or set %s", err, key)
	case spool.InMemory(dir):
		d.report(statusWarn, key, "%s is in memory, and counts against the limit: set %s to a folder on a disk", dir, key)
	case free < lowDiskBytes:
		d.report(statusWarn, key, "%s has only %d MiB free: make room, or set %s", dir, free/budget.MiB, key)
	default:
		d.report(statusOK, key, "%s, %d GiB free", dir, free>>30)
	}
}

func (d *doctor) checkInstallation(cfg *config.Config) {
	found := setup.Locate(app.InstallPaths(cfg))
	if found.Library == "" {
		d.report(statusWarn, "runtime", "ONNX Runtime was not found: run `quire setup`, or correct runtime.library")
	} else {
		d.report(statusOK, "runtime", "%s", found.Library)
	}
	if found.ModelsDir == "" {
		d.report(statusOff, "models", "%s; for PP-OCRv6, run `quire setup` or correct models.dir", setup.WithoutModels)
	} else if err := setup.VerifyModels(found.ModelsDir); err != nil {
		d.report(statusWarn, "models", "%v: unless it is your own, delete it and run `quire setup`", err)
	} else {
		d.report(statusOK, "models", "%s", found.ModelsDir)
	}
}

// checkEngines has each enabled engine read a page, without fallback.
func (d *doctor) checkEngines(cfg config.Config) error {
	ctx := d.cmd.Context()
	scratch, err := os.MkdirTemp("", "quire-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch) //nolint:errcheck // only tidies up
	page := filepath.Join(scratch, "test.pdf")
	if err := os.WriteFile(page, []byte(testPage), 0o600); err != nil {
		return err
	}

	cfg.OCR.FallbackEngines, cfg.OCR.RetryDegraded = nil, nil
	log := io.Discard
	if cfg.Log.Level == "debug" {
		log = d.cmd.ErrOrStderr()
	}
	service, err := startLocal(ctx, cfg, scratch, log)
	if err != nil {
		return err
	}
	defer service.close()
	engines, err := service.Engines(ctx)
	if err != nil {
		return err
	}
	d.checkOffice(ctx, &cfg, service.Client, scratch)
	for _, e := range engines {
		switch {
		case e.Enabled:
			d.tryEngine(ctx, service.Client, e.ID, page)
		case strings.EqualFold(e.ID, cfg.OCR.DefaultEngine):
			d.report(statusFail, e.ID, "it is the default engine, but %s", e.Reason)
		default:
			d.report(statusOff, e.ID, "%s", e.Reason)
		}
	}
	return nil
}

func (d *doctor) tryEngine(ctx context.Context, c *client.Client, engine, page string) {
	ctx, cancel := context.WithTimeout(ctx, testTimeout)
	defer cancel()
	var text strings.Builder
	upload := client.Upload{Path: page, Format: format.Text, Fields: map[string]string{"engine": engine, "text_layer": "off"}}
	switch _, err := c.Read(ctx, upload, &text); {
	case err != nil:
		d.report(statusFail, engine, "%v (--log.level=debug shows the cause)", err)
	case !strings.Contains(text.String(), testText):
		d.report(statusWarn, engine, "misread a test page as %.60q: check its model and language", text.String())
	default:
		d.report(statusOK, engine, "read a test page")
	}
}

func (d *doctor) checkOffice(ctx context.Context, cfg *config.Config, c *client.Client, scratch string) {
	if _, err := app.FindOffice(cfg); err != nil {
		d.report(statusOff, "office", "Office files are refused: %v", err)
		return
	}
	var text strings.Builder
	path := filepath.Join(scratch, "test.rtf")
	err := os.WriteFile(path, []byte(`{\rtf1 `+testText+`}`), 0o600)
	if err == nil {
		_, err = c.Read(ctx, client.Upload{Path: path, Format: format.Text}, &text)
	}
	switch {
	case err != nil:
		d.report(statusWarn, "office", "%v", err)
	case !strings.Contains(text.String(), testText):
		d.report(statusWarn, "office", "misread a test document as %.60q: check LibreOffice's fonts", text.String())
	default:
		d.report(statusOK, "office", "LibreOffice converted a test document")
	}
}

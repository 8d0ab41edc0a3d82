package cli

import (
	"context"
	"io"
	"path/filepath"

	"quire/internal/app"
	"quire/internal/app/config"
	"quire/internal/cli/client"
	"quire/internal/cli/scratch"
	"quire/internal/resource/spool"
)

// local is the whole service inside this process, for one command.
type local struct {
	*client.Client
	app        *app.App
	stopClient func()
	spool      *scratch.Dir // nil unless it is under spool.dir
}

// startLocal keeps its spool in temp, since data.dir may belong to a server's user,
// unless temp is in memory.
func startLocal(ctx context.Context, cfg config.Config, temp string, log io.Writer) (*local, error) {
	cfg.Local = true
	l := &local{}
	if spool.InMemory(temp) {
		if dir, err := scratch.NewDir(cfg.Spool.Dir); err == nil {
			l.spool, temp = dir, dir.Path()
		}
	}
	cfg.Spool.Dir = filepath.Join(temp, "spool")
	// These guard a server from its clients. The user's own files need none of them.
	cfg.Server.PathPrefix, cfg.OCR.Enabled = "", true
	cfg.OCR.MaxUpload, cfg.OCR.MaxPages, cfg.OCR.RequestTimeout = 0, 0, 0
	if cfg.Log.Level == "info" {
		cfg.Log.Level = "warn"
	}
	service, err := app.New(ctx, &cfg, newLogger(log, cfg.Log))
	if err != nil {
		l.removeSpool()
		return nil, err
	}
	l.app = service
	l.Client, l.stopClient = client.InProcess(service.Handler())
	return l, nil
}

func (l *local) close() {
	l.stopClient()
	l.app.Close()
	l.removeSpool()
}

func (l *local) removeSpool() {
	if l.spool != nil {
		l.spool.Remove()
	}
}

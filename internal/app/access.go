package app

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"

	"quire/internal/api/metrics"
	"quire/internal/app/config"
	"quire/internal/resource/team"
)

// pollInterval is how often the files of tokens, teams and the certificate are looked at. Polling sees
// what Kubernetes does, which is to swap a link above the file, and works on any file system.
const pollInterval = time.Second

func (a *App) wireAccess(ctx context.Context) error {
	a.teams.Store(&team.Directory{})
	if a.cfg.Local {
		return nil
	}
	a.reloaded.Store(true)
	a.metrics.Watch(metrics.ReloadOK, func() float64 { return map[bool]float64{true: 1}[a.reloaded.Load()] })
	a.loadedStamp = stampOf(a.cfg.AccessFiles())
	return errors.Join(a.loadTeams(ctx, a.cfg), a.loadCertificate(a.cfg))
}

func (a *App) loadTeams(ctx context.Context, cfg *config.Config) error {
	teams, err := cfg.Server.Directory()
	if err != nil {
		return err
	}
	if teams.Open() && !a.teams.Load().Open() {
		return errors.New("no token is left, and only a restart opens the server to all")
	}
	a.metrics.ExpectTeams(teams.Names())
	if a.adopter != nil { // which it is not at the start, when the teams are checked before anything is opened
		a.storeTeams(ctx, teams)
	}
	a.teams.Store(teams)
	return nil
}

// storeTeams comes before they take effect, so that a token that joins a team finds its data there at once.
func (a *App) storeTeams(ctx context.Context, teams *team.Directory) {
	const patience = 5 * time.Second // a database that hangs must not keep a revoked token alive
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	_ = a.adopter.SetTeams(ctx, teams.Named()) // it is tried again with each flush of usage, which logs a failure
}

func (a *App) loadCertificate(cfg *config.Config) error {
	certificate, err := cfg.Server.Certificate()
	if certificate != nil {
		a.certificate.Store(certificate)
	}
	return err
}

// tlsConfig is nil for plain HTTP. Only HTTP/1.1 is spoken, where each client's pace can be told by its connection.
func (a *App) tlsConfig() *tls.Config {
	if a.certificate.Load() == nil {
		return nil
	}
	return &tls.Config{
		NextProtos:     []string{"http/1.1"},
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return a.certificate.Load(), nil },
	}
}

// KeepReloading takes tokens, teams and the certificate from load, at each hangUp and when a file of theirs has changed, until ctx ends.
func (a *App) KeepReloading(ctx context.Context, hangUp <-chan os.Signal, load func() (*config.Config, error)) {
	poll, files, last := time.NewTicker(pollInterval), a.cfg.AccessFiles(), a.loadedStamp
	defer poll.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-hangUp:
		case <-poll.C:
			// A file that is still being written may be valid as far as it goes, so it has to stay the same for one poll.
			before := last
			if last = stampOf(files); last != before || last == a.loadedStamp {
				continue
			}
		}
		a.loadedStamp = stampOf(files)
		cfg, err := load()
		if err == nil {
			files, err = cfg.AccessFiles(), errors.Join(a.loadTeams(ctx, cfg), a.loadCertificate(cfg))
		}
		if a.reloaded.Store(err == nil); err != nil {
			a.logger.ErrorContext(ctx, "a reload is refused, and what it would replace stays in force", "error", err)
		} else {
			a.logger.InfoContext(ctx, "reloaded", "teams", len(a.teams.Load().Named()))
		}
	}
}

// stampOf changes when any of the files does, wherever its links lead.
func stampOf(files []string) string {
	var stamp []byte
	for _, path := range files {
		var stat syscall.Stat_t
		_ = syscall.Stat(path, &stat) // zeros stand for a file that is not there
		stamp = fmt.Appendln(stamp, stat.Ino, stat.Size, stat.Mtim, stat.Ctim)
	}
	return string(stamp)
}

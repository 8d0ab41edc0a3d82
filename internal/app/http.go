package app

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"quire/internal/api"
	"quire/internal/api/native"
	"quire/internal/api/server"
	"quire/internal/api/server/admission"
	"quire/internal/api/server/clients"
	"quire/internal/api/server/fetch"
	"quire/internal/resource/worker"
	"quire/internal/task"
)

func (a *App) wireAPI(context.Context) (err error) {
	cfg := a.cfg
	a.api, err = api.New(server.Options{
		Pipeline: a.pipeline,
		Spool:    a.spool,
		Heap:     a.heap,
		Tasks:    a.tasks(),
		Schemas:  a.models.Schemas,
		Files:    a.files,
		Jobs:     a.jobs,
		Usage:    a.usage,
		Fetcher:  fetch.New(cfg.Mistral.AllowedHosts),
		Metrics:  a.metrics,
		Logger:   a.logger,

		Teams:        a.teams.Load,
		Origins:      cfg.Server.CORSOrigins,
		PathPrefix:   cfg.Server.PathPrefix,
		TLS:          a.tlsConfig() != nil,
		PublicURL:    cfg.Server.PublicURL,
		Hosts:        cfg.Server.AllowedHosts,
		PrivateHosts: cfg.Server.AllowUnauthenticated,
		Disabled:     !cfg.OCR.Enabled,
		UnreadStatus: cfg.OCR.UnreadStatus,
		Limits: server.Limits{
			Requests:       cfg.OCR.MaxQueuedRequests,
			UploadBytes:    cfg.OCR.MaxUpload.Bytes(),
			BatchBytes:     cfg.OCR.MaxBatch.Bytes(),
			BatchFiles:     cfg.OCR.MaxBatchFiles,
			RequestTimeout: cfg.OCR.RequestTimeout.Duration(),
			Wait:           cfg.Mistral.Wait.Duration(),
			Keep:           cfg.Mistral.Keep.Duration(),
			Waiting:        (cfg.Server.MaxConnections + 1) / 2,
			Downloads:      (cfg.Server.MaxConnections + 3) / 4,
		},
	}, a.resources)
	return err
}

func (a *App) tasks() *task.Runner {
	return &task.Runner{Pipeline: a.pipeline, Spool: a.spool, Heap: a.heap, Extractor: a.models.Extractor, Sections: a.models.Sections}
}

func (a *App) resources() native.Resources {
	ledger := a.memory.Stats()
	return native.Resources{
		Memory: native.Memory{
			Limit: a.sizing.Limit, Used: a.memoryUsed(), Budget: ledger.Capacity, Reserved: ledger.Reserved, Requests: a.heap.Reserved(),
		},
		Workers: []native.Workers{
			poolStatus("engine", a.enginePool.Size(), a.enginePool.Workers()),
			poolStatus("raster", a.rasterPool.Size(), append(a.rasterPool.Workers(), a.sparePool.Workers()...)),
		},
	}
}

func poolStatus(name string, size int, workers []worker.Status) native.Workers {
	status := native.Workers{Pool: name, Size: size}
	for _, w := range workers {
		status.Running++
		if w.Busy {
			status.Busy++
		}
	}
	return status
}

// Serve answers on server.listen until ctx ends, and then lets admitted requests finish.
func (a *App) Serve(ctx context.Context) error {
	listener, err := net.Listen("tcp", a.cfg.Server.Listen)
	if err != nil {
		return fmt.Errorf("server.listen: %w", err)
	}
	requests, abort := context.WithCancelCause(context.WithoutCancel(ctx))
	defer abort(nil)
	httpServer := &http.Server{
		Handler:     a.api,
		BaseContext: func(net.Listener) context.Context { return requests },
		ErrorLog:    slog.NewLogLogger(a.logger.Handler(), slog.LevelWarn),
	}
	defer httpServer.Close()

	failed := make(chan error, 1)
	go func() {
		failed <- clients.Serve(httpServer, listener, clients.Limits{
			Connections: a.cfg.Server.MaxConnections,
			Timeout:     a.cfg.Server.ReadStall.Duration(),
			TLS:         a.tlsConfig(),
		})
	}()
	a.logger.InfoContext(ctx, "listening", "address", listener.Addr().String())
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}

	stopWithin(ctx, a.cfg.Server.ShutdownGrace.Duration(), a.logger, a.api.Drain(), abort, httpServer.Shutdown)
	return nil
}

// maxStopTime is the end of the grace that is kept for stopping, since whoever sent the signal may kill the process after it.
const maxStopTime = 3 * time.Second

// stopWithin waits until requests are drained, aborts those that take too long, and shuts the server down, all within grace.
// The listener stays open until that last step, because clients retry a 503 more readily than a refused connection.
func stopWithin(
	ctx context.Context, grace time.Duration, logger *slog.Logger,
	drained <-chan struct{}, abort func(error), shutdown func(context.Context) error,
) {
	logger.InfoContext(ctx, "draining", "grace", grace)
	stopTime := min(maxStopTime, grace/2)
	// Aborted requests get two thirds of it to end, and the rest to say so.
	replyTime, deadline := stopTime/3, time.Now().Add(grace-stopTime)
	select {
	case <-drained:
	case <-time.After(time.Until(deadline)):
		logger.WarnContext(ctx, "requests are still running near the end of server.shutdown_grace_s; their callers get a 503")
		abort(admission.ShuttingDown())
		select {
		case <-drained:
		case <-time.After(stopTime - replyTime):
		}
	}
	// Slow readers get what is left until the deadline, and the last replies a moment to leave.
	closing, cancel := context.WithTimeout(context.WithoutCancel(ctx), max(time.Until(deadline), replyTime))
	defer cancel()
	if err := shutdown(closing); err != nil {
		logger.WarnContext(ctx, "hanging up on clients that are still sending or receiving")
	}
}

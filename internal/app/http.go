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
		Fetcher:  fetch.New(cfg.Mistral.AllowedHosts),
		Metrics:  a.metrics,
		Logger:   a.logger,

		Tokens:       cfg.Server.Tokens,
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

// Requests that do not finish in time get abortWait to end, and replyWait to say so.
const abortWait, replyWait = 2 * time.Second, time.Second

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
		})
	}()
	a.logger.InfoContext(ctx, "listening", "address", listener.Addr().String())
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}

	// The listener stays open meanwhile, because clients retry a 503 more readily than a refused connection.
	grace, drained := a.cfg.Server.ShutdownGrace.Duration(), a.api.Queue.Drain()
	a.logger.InfoContext(ctx, "draining", "grace", grace)
	// The end of the grace is kept for stopping, since whoever sent the signal may kill the process after it.
	finishing := grace - min(abortWait+replyWait, grace/2)
	deadline := time.Now().Add(finishing)
	select {
	case <-drained:
	case <-time.After(finishing):
		a.logger.WarnContext(ctx, "requests are still running near the end of server.shutdown_grace_s; their callers get a 503")
		abort(admission.ShuttingDown())
		select {
		case <-drained:
		case <-time.After(abortWait):
		}
	}
	// Slow readers get what is left of that time, and the last replies a moment to leave.
	closing, cancel := context.WithTimeout(context.WithoutCancel(ctx), max(time.Until(deadline), replyWait))
	defer cancel()
	if err := httpServer.Shutdown(closing); err != nil {
		a.logger.WarnContext(ctx, "hanging up on clients that are still sending or receiving")
	}
	return nil
}

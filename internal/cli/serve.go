package cli

import (
	"errors"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"quire/internal/app"
	"quire/internal/app/config"
)

func serveCommand() *cobra.Command {
	return withSettings(&cobra.Command{
		Use:   "serve",
		Short: "Run the HTTP service",
		Long: "It never downloads anything. SIGTERM lets running requests finish; a second signal ends it at once.\n" +
			"SIGHUP reloads tokens, teams and the certificate.",
		Example: "  quire serve\n  quire serve --server.listen :8776 --server.tokens_file /run/secrets/tokens",
		Args:    cobra.NoArgs,
		RunE:    serve,
	}, "server.listen", "server.tokens_file", "data.dir", "models.dir", "memory.limit_mb", "log.level", "log.format")
}

func serve(cmd *cobra.Command, _ []string) error {
	ctx := cmd.Context()
	cfg, warnings, err := config.Load(cmd.Flags())
	if err == nil {
		err = cfg.Server.CheckExposure()
	}
	if err != nil {
		return usageError{err}
	}
	logger := newLogger(cmd.ErrOrStderr(), cfg.Log)
	logger.InfoContext(ctx, "starting", "version", buildVersion(), "data_dir", cfg.Data.Dir)
	for _, warning := range warnings {
		logger.WarnContext(ctx, warning)
	}

	hangUp := make(chan os.Signal, 1)
	signal.Notify(hangUp, syscall.SIGHUP)
	service, err := app.New(ctx, cfg, logger)
	if err != nil {
		if errors.Is(err, ctx.Err()) { // asked to stop before it had started
			return nil
		}
		return err
	}
	defer service.Close()
	go service.KeepReloading(ctx, hangUp, func() (*config.Config, error) {
		cfg, _, err := config.Load(cmd.Flags())
		return cfg, err
	})
	return service.Serve(ctx)
}

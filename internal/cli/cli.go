// Package cli is the quire command: it turns arguments into calls of the other packages.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"quire/internal/api/metrics"
	"quire/internal/app/config"
)

// The exit statuses besides 0.
const (
	exitFailure     = 1
	exitUsage       = 2
	exitInterrupted = 130
)

// usageError is a fault in the arguments or the settings.
type usageError struct{ error }

// Run carries out a command line, without the program's name, and returns the exit status.
func Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	// A later signal ends the process at once. Supervisors that signal both a process
	// and its group deliver two together, which count as one.
	context.AfterFunc(ctx, func() { time.AfterFunc(time.Second, stop) })

	root := rootCommand()
	root.SetArgs(append([]string{}, args...)) // cobra takes nil for os.Args
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	parsed := false
	root.PersistentPreRun = func(*cobra.Command, []string) { parsed = true }

	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	root.PrintErrln("quire:", strings.ReplaceAll(err.Error(), context.Canceled.Error(), "interrupted"))
	switch _, usage := errors.AsType[usageError](err); {
	case !parsed:
		root.PrintErrf("Run '%s --help' for usage.\n", cmd.CommandPath())
		return exitUsage
	case usage:
		return exitUsage
	case ctx.Err() != nil:
		return exitInterrupted
	default:
		return exitFailure
	}
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "quire",
		Short:         "Quire reads the text of PDFs and images, as a service or from the command line.",
		Version:       describeBuild(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetVersionTemplate("{{.Version}}\n")
	root.AddCommand(serveCommand(), ocrCommand(), watchCommand(), setupCommand(), doctorCommand(), configCommand(), versionCommand())
	return root
}

// withSettings gives a command a flag for every setting. Its help lists only --config and the shown ones.
func withSettings(cmd *cobra.Command, shown ...string) *cobra.Command {
	flags := config.Flags()
	flags.VisitAll(func(flag *pflag.Flag) { flag.Hidden = strings.Contains(flag.Name, ".") })
	for _, name := range shown {
		flags.Lookup(name).Hidden = false
	}
	cmd.Flags().AddFlagSet(flags)
	cmd.Flags().SortFlags = false
	cmd.Flags().SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		if strings.Contains(name, ".") {
			name = strings.ReplaceAll(name, "-", "_")
		}
		return pflag.NormalizedName(name)
	})
	cmd.Long = strings.TrimSpace(cmd.Short+".\n\n"+cmd.Long) +
		"\n\nEvery setting is also a flag, such as --ocr.dpi=300. `quire config` lists them."
	return cmd
}

// loadSettings resolves the settings for a command that a person is watching.
func loadSettings(cmd *cobra.Command) (*config.Config, error) {
	cfg, warnings, err := config.Load(cmd.Flags())
	for _, warning := range warnings {
		cmd.PrintErrln("quire: warning:", warning)
	}
	if err != nil {
		return nil, usageError{err}
	}
	return cfg, nil
}

func newLogger(out io.Writer, settings config.Log) *slog.Logger {
	var level slog.Level
	_ = level.UnmarshalText([]byte(settings.Level)) // config has checked it
	options := &slog.HandlerOptions{Level: level}
	if settings.Format == "json" {
		return slog.New(metrics.LogHandler(slog.NewJSONHandler(out, options)))
	}
	return slog.New(metrics.LogHandler(slog.NewTextHandler(out, options)))
}

func configCommand() *cobra.Command {
	return withSettings(&cobra.Command{
		Use:   "config",
		Short: "Print the resolved settings, and where each came from",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			cfg, err := loadSettings(cmd)
			if err != nil {
				return err
			}
			if err := cfg.Describe(cmd.OutOrStdout()); err != nil {
				return fmt.Errorf("print the settings: %w", err)
			}
			return nil
		},
	})
}

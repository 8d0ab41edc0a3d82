package cli

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"

	"github.com/spf13/cobra"

	"quire/internal/app"
	"quire/internal/app/setup"
	"quire/internal/cli/progress"
)

func setupCommand() *cobra.Command {
	var arch string
	cmd := &cobra.Command{
		Use:   "setup [runtime|models|languages]",
		Short: "Download ONNX Runtime and the optional PP-OCRv6 models",
		Long: "Both go under data.dir, checked against pinned checksums. What is already there is kept.\n" +
			"`quire setup languages` names the package that each further script needs.",
		ValidArgs: []string{"runtime", "models", "languages"},
		Args:      cobra.OnlyValidArgs,
		RunE:      func(cmd *cobra.Command, parts []string) error { return install(cmd, parts, arch) },
	}
	cmd.Flags().StringVar(&arch, "arch", runtime.GOARCH, "the runtime's architecture: amd64 or arm64")
	return withSettings(cmd, "data.dir", "models.dir", "models.endpoint", "runtime.mirror")
}

func install(cmd *cobra.Command, parts []string, arch string) error {
	cfg, err := loadSettings(cmd)
	if err != nil {
		return err
	}
	bar := progress.New(cmd.ErrOrStderr())
	current := ""
	installer := setup.Installer{
		Paths: app.InstallPaths(cfg), Endpoint: cfg.Models.Endpoint, Token: cfg.Models.Token, Mirror: cfg.Runtime.Mirror, Arch: arch,
		Waiting: func(why error) { bar.Printf("Waiting: %v", why) },
		Progress: func(name string, done, total int64) {
			if name != current {
				current = name
				bar.Printf("Downloading %s", name)
			}
			if total > 0 {
				bar.Set(float64(done)/float64(total), fmt.Sprintf("%.1f of %.1f MB", float64(done)/1e6, float64(total)/1e6))
			}
		},
	}

	var errs []error
	for _, part := range []struct {
		name, title string
		install     func(context.Context) (string, error)
	}{
		{"runtime", "ONNX Runtime", installer.Runtime},
		{"models", "PP-OCRv6 models", installer.Models},
	} {
		if len(parts) > 0 && !slices.Contains(parts, part.name) {
			continue
		}
		path, err := part.install(cmd.Context())
		bar.Close()
		if err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", part.title, err))
			continue
		}
		cmd.Printf("%s: %s\n", part.title, path)
	}
	if len(parts) == 0 {
		cmd.Println("Arabic, Hebrew, Korean and other scripts: `quire setup languages` names their packages")
	} else if slices.Contains(parts, "languages") {
		errs = append(errs, listLanguages(cmd.OutOrStdout()))
	}
	return errors.Join(errs...)
}

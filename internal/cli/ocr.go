package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"quire/internal/app"
	"quire/internal/app/config"
	"quire/internal/cli/bulk"
	"quire/internal/cli/client"
	"quire/internal/cli/progress"
	"quire/internal/cli/scratch"
	"quire/internal/format"
)

// fieldFlags are the API's form fields that have flags of their own.
var fieldFlags = []struct{ name, short, help string }{
	{"lang", "l", "the language, such as de or en+de (default auto)"},
	{"quality", "q", "fast, balanced or best"},
	{"engine", "e", "paddle, tesseract, or another engine of the catalogue"},
	{"pages", "p", "the pages to read, counted from 0, such as 0,2-4"},
	{"password", "", "the PDFs' password, which other users can see here but not in " + config.EnvPassword},
}

// remoteParallel is how many files are sent to a server at once, unless --parallel says.
const remoteParallel = 4

type ocrOptions struct {
	to             bulk.Destination
	format, server string
	fields         []string
	parallel       int
	force          bool
}

func ocrCommand() *cobra.Command {
	var o ocrOptions
	cmd := &cobra.Command{
		Use:   "ocr FILE|DIR...",
		Short: "Read PDFs and images, here or on a server",
		Long: "Folders are searched, and - is standard input. With -o FOLDER, a file is skipped if its\n" +
			"result came from the same bytes and options. A bad file does not stop the rest; they are\nlisted at the end.",
		Example: "  quire ocr scan.pdf\n  quire ocr scan.pdf -o searchable.pdf\n  quire ocr archive/ -o text/ -f markdown\n" +
			"  QUIRE_TOKEN=... quire ocr archive/ -o text/ --server https://ocr.example.com",
		Args: cobra.MinimumNArgs(1),
		RunE: o.run,
	}
	flags := cmd.Flags()
	flags.StringVarP(&o.to.Path, "output", "o", "", "a folder for the results, or a file for one (default standard output)")
	flags.StringVarP(&o.format, "format", "f", "",
		"text, markdown, json, ndjson, chunks, csv, xlsx, hocr, alto or pdf "+
			"(default by -o's extension, else text)")
	for _, field := range fieldFlags {
		flags.StringP(field.name, field.short, "", field.help)
	}
	flags.StringArrayVarP(&o.fields, "field", "F", nil, "any other field of the API, as `name=value`")
	flags.BoolVar(&o.force, "force", false, "read files again that already have a result")
	flags.StringVarP(&o.server, "server", "s", "",
		"read on the server at this `URL` (also "+config.EnvServer+"), with the token in "+config.EnvToken)
	flags.IntVarP(&o.parallel, "parallel", "j", 0, "files under way at once (default one more than the cores, or 4 with --server)")
	return withSettings(cmd)
}

func (o *ocrOptions) run(cmd *cobra.Command, inputs []string) error {
	fields, err := o.formFields(cmd)
	if err = cmp.Or(err, o.to.Check()); err != nil {
		return usageError{err}
	}
	server := cmp.Or(o.server, os.Getenv(config.EnvServer))
	if name := settingFlag(cmd); server != "" && name != "" {
		return usageError{fmt.Errorf("--%s does not reach the server, which has its own settings: -F sets a request's fields", name)}
	}
	// As in `quire ocr ... | head`. The signal would end the process with documents left in scratch.
	brokenPipe := make(chan os.Signal, 1)
	signal.Notify(brokenPipe, syscall.SIGPIPE)
	defer signal.Stop(brokenPipe)

	runner := bulk.Runner{Fields: fields, Parallel: o.parallel, Stdout: cmd.OutOrStdout(), Bar: progress.New(cmd.ErrOrStderr())}
	var cfg *config.Config
	var reader any // what stands for the settings that the files are read under
	if server == "" {
		if cfg, err = loadSettings(cmd); err != nil {
			return err
		}
		reader = cfg.OutputSettings()
	} else {
		if runner.Client, err = client.New(server, strings.TrimSpace(os.Getenv(config.EnvToken))); err != nil {
			return usageError{err}
		}
		reader = runner.Client.Address()
	}

	ctx := cmd.Context()
	temp, err := scratch.NewDir(os.TempDir())
	if err != nil {
		return err
	}
	defer temp.Remove()
	names, err := saveStreams(ctx, inputs, cmd.InOrStdin(), temp.Path())
	if err != nil {
		return err
	}
	plan, err := o.plan(ctx, inputs, cmd.OutOrStdout())
	if err != nil {
		return cmp.Or(ctx.Err(), error(usageError{err}))
	}
	plan.Names = names
	if err := plan.Resume(ctx, describeOptions(fields, reader), o.force); err != nil {
		return err
	}

	switch {
	case plan.Finished():
	case server != "":
		if _, err := runner.Client.Engines(ctx); err != nil {
			return fmt.Errorf("cannot use the server: %w", err)
		}
		runner.Jobs, runner.Parallel = true, cmp.Or(o.parallel, remoteParallel)
	default:
		service, err := startLocal(ctx, *cfg, temp.Path(), runner.Bar)
		if err != nil {
			return err
		}
		defer service.close()
		runner.Client, runner.PagesRead = service.Client, service.app.PagesRead
	}
	runner.Parallel = cmp.Or(runner.Parallel, runtime.GOMAXPROCS(0)+1)
	return runner.Run(ctx, plan)
}

// describeOptions is the same text for two commands that make the same result of a file. The
// password changes no result, and could be guessed from the digest that this goes into.
func describeOptions(fields map[string]string, reader any) string {
	fields = maps.Clone(fields)
	maps.DeleteFunc(fields, func(name, value string) bool { return name == "password" || value == "" })
	return fmt.Sprintf("%q %q", fields, reader) // fmt sorts a map
}

// settingFlag names a setting that was given as a flag, or is empty.
func settingFlag(cmd *cobra.Command) (name string) {
	settings := config.Flags()
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if settings.Lookup(flag.Name) != nil {
			name = flag.Name
		}
	})
	return name
}

func (o *ocrOptions) formFields(cmd *cobra.Command) (map[string]string, error) {
	fields := map[string]string{}
	for _, field := range fieldFlags {
		if flag := cmd.Flags().Lookup(field.name); flag.Changed {
			fields[field.name] = flag.Value.String()
		}
	}
	for _, field := range o.fields {
		name, value, ok := strings.Cut(field, "=")
		if !ok || name == "" || name == "format" || name == "file" {
			return nil, fmt.Errorf("--field %s: expected name=value, for a field other than file and format", name)
		}
		if earlier, given := fields[name]; given && earlier != value {
			return nil, fmt.Errorf("--field %s: it is given twice, with different values", name)
		}
		fields[name] = value
	}
	if _, given := fields["password"]; !given && os.Getenv(config.EnvPassword) != "" {
		fields["password"] = os.Getenv(config.EnvPassword)
	}
	return fields, nil
}

func (o *ocrOptions) plan(ctx context.Context, inputs []string, stdout io.Writer) (*bulk.Plan, error) {
	if o.to.Path == "-" {
		o.to.Path = ""
	}
	name := o.format
	for _, f := range format.All() {
		if name == "" && o.to.IsFile(inputs) && strings.EqualFold(filepath.Ext(o.to.Path), filepath.Ext(f.Extension())) {
			name = string(f)
		}
	}
	f, err := format.Parse(cmp.Or(name, string(format.Text)))
	switch {
	case err != nil:
		return nil, err
	case o.parallel < 0:
		return nil, errors.New("--parallel cannot be negative")
	case (f == format.PDF || f == format.XLSX) && o.to.Path == "" && progress.IsTerminal(stdout):
		return nil, errors.New("a PDF cannot be shown on a terminal: name a file with -o")
	}
	return bulk.NewPlan(ctx, inputs, o.to, f, app.Identify)
}

// saveStreams replaces standard input and pipes with files, since a call may have to be sent again.
// It returns the inputs that it replaced, by their files.
func saveStreams(ctx context.Context, inputs []string, stdin io.Reader, dir string) (map[string]string, error) {
	save := func(name string, stream io.Reader) (string, error) {
		file, err := os.Create(filepath.Join(dir, "stdin"+name))
		if err != nil {
			return "", err
		}
		// A read of standard input cannot be interrupted, only left behind.
		copied := make(chan error, 1)
		go func() {
			_, err := io.Copy(file, stream)
			copied <- err
		}()
		select {
		case err = <-copied:
		case <-ctx.Done():
			return "", ctx.Err()
		}
		return file.Name(), errors.Join(err, file.Close())
	}
	names := map[string]string{}
	for i, input := range inputs {
		var err error
		if input == "-" {
			inputs[i], err = save("", stdin)
		} else if info, statErr := os.Stat(input); statErr == nil && info.Mode()&os.ModeNamedPipe != 0 {
			var pipe *os.File
			if pipe, err = os.Open(input); err == nil {
				inputs[i], err = save("-"+filepath.Base(input), pipe)
				_ = pipe.Close()
			}
		}
		if err != nil {
			return nil, fmt.Errorf("read %s: %w", input, err)
		}
		if inputs[i] != input {
			names[inputs[i]] = input
		}
	}
	return names, nil
}

package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"quire/internal/app"
	"quire/internal/cli/bulk"
	"quire/internal/cli/progress"
	"quire/internal/cli/scratch"
	"quire/internal/format"
)

type ocrOptions struct {
	readOptions
	to       bulk.Destination
	manifest string
	force    bool
}

func ocrCommand() *cobra.Command {
	var o ocrOptions
	cmd := &cobra.Command{
		Use:   "ocr FILE|DIR|s3://...",
		Short: "Read documents, and the archives and e-mail that hold them, here or on a server",
		Long: "Folders are searched, and - is standard input. With -o FOLDER, a file is skipped if its\n" +
			"result came from the same bytes and options. A bad file does not stop the rest; they are\nlisted at the end.",
		Example: "  quire ocr scan.pdf\n  quire ocr scan.pdf -o searchable.pdf\n  quire ocr scans/ -o pdfa/ --archive\n" +
			"  quire ocr archive/ -o text/ -f markdown\n  quire ocr s3://in/2024/ -o s3://out/text/\n" +
			"  QUIRE_TOKEN=... quire ocr archive/ -o text/ --server https://ocr.example.com",
		Args: cobra.MinimumNArgs(1),
		RunE: o.run,
	}
	flags := cmd.Flags()
	flags.StringVarP(&o.to.Path, "output", "o", "",
		"a folder or an s3:// address for the results, or a file for one (default standard output)")
	o.addFlags(flags, "by -o's extension, else text")
	flags.BoolVar(&o.force, "force", false, "read files again that already have a result")
	flags.StringVar(&o.manifest, "manifest", "ndjson", "the format of the list of files that goes with the results: ndjson or csv")
	return withSettings(cmd)
}

func (o *ocrOptions) run(cmd *cobra.Command, inputs []string) error {
	if err := o.to.Check(); err != nil {
		return usageError{err}
	}
	if o.manifest != string(format.NDJSON) && o.manifest != string(format.CSV) {
		return usageError{errors.New("--manifest must be ndjson or csv")}
	}
	r, err := o.newReader(cmd)
	if err != nil {
		return err
	}
	// As in `quire ocr ... | head`. The signal would end the process with documents left in scratch.
	brokenPipe := make(chan os.Signal, 1)
	signal.Notify(brokenPipe, syscall.SIGPIPE)
	defer signal.Stop(brokenPipe)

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
	f, err := o.resultFormat(inputs, cmd.OutOrStdout())
	if err != nil {
		return usageError{err}
	}
	plan, err := bulk.NewPlan(ctx, bulk.PlanOptions{
		Inputs: inputs, Names: names, To: o.to, Format: f, Manifest: format.Format(o.manifest), Options: r.describe(), Force: o.force,
		Identify: app.Identify, Temp: temp.Path(),
	})
	if err != nil {
		return cmp.Or(ctx.Err(), error(usageError{err}))
	}
	defer plan.Close()
	defer r.prepare(ctx, temp.Path())()
	return r.Run(ctx, plan)
}

func (o *ocrOptions) resultFormat(inputs []string, stdout io.Writer) (format.Format, error) {
	if o.to.Path == "-" {
		o.to.Path = ""
	}
	usual := format.Text
	for _, f := range slices.Backward(format.All()) {
		if o.to.IsFile(inputs) && strings.EqualFold(filepath.Ext(o.to.Path), filepath.Ext(f.Extension())) {
			usual = f
		}
	}
	f, err := o.chosenFormat(usual)
	if (f == format.PDF || f == format.XLSX) && o.to.Path == "" && progress.IsTerminal(stdout) {
		err = errors.New("a PDF cannot be shown on a terminal: name a file with -o")
	}
	return f, err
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

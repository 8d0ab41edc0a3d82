package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/agnivade/levenshtein"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"quire/internal/app"
	"quire/internal/app/config"
	"quire/internal/cli/bulk"
	"quire/internal/cli/client"
	"quire/internal/cli/progress"
	"quire/internal/document"
	"quire/internal/format"
	"quire/internal/task"
)

// fieldFlags are the API's form fields that have flags of their own.
var fieldFlags = []struct {
	name, short string
	boolean     bool
	help        string
}{
	{"lang", "l", false, "the language, such as de or en+de (default auto)"},
	{"quality", "q", false, "fast, balanced or best"},
	{"engine", "e", false, "paddle, tesseract, or another engine of the catalogue"},
	{"pages", "p", false, "the pages to read, counted from 0, such as 0,2-4"},
	{"password", "", false, "the PDFs' password, which other users can see here but not in " + config.EnvPassword},
	{"output-type", "", false, "pdf, or pdfa for PDF/A-2b"},
	{"rotate-pages", "", true, "turn a PDF's pages upright"},
	{"deskew", "", true, "straighten a PDF's pages"},
	{"remove-blank-pages", "", true, "leave blank pages out of a PDF"},
	{"optimize", "O", false, "make a PDF smaller: 0 (off), 1 (lossless), 2 (lossy) or 3 (small)"},
}

// remoteParallel is how many files are sent to a server at once, unless --parallel says.
const remoteParallel = 4

// readOptions are the flags of the commands that read files.
type readOptions struct {
	format, server string
	fields         []string
	parallel       int
	archive        bool
}

func (o *readOptions) addFlags(flags *pflag.FlagSet, usualFormat string) {
	flags.StringVarP(&o.format, "format", "f", "",
		"text, markdown, html, json, ndjson, chunks, csv, xlsx, hocr, alto or pdf (default "+usualFormat+")")
	for _, field := range fieldFlags {
		if field.boolean {
			flags.BoolP(field.name, field.short, false, field.help)
		} else {
			flags.StringP(field.name, field.short, "", field.help)
		}
	}
	flags.BoolVar(&o.archive, "archive", false, "short for -f pdf --output-type pdfa --rotate-pages --deskew -O 2")
	flags.StringArrayVarP(&o.fields, "field", "F", nil, "any other field of the API, as `name=value`")
	flags.StringVarP(&o.server, "server", "s", "",
		"read on the server at this `URL` (also "+config.EnvServer+"), with the token in "+config.EnvToken)
	flags.IntVarP(&o.parallel, "parallel", "j", 0, "files under way at once (default one more than the cores, or 4 with --server)")
}

func (o *readOptions) chosenFormat(usual format.Format) (format.Format, error) {
	if o.archive && usual == format.Text {
		usual = format.PDF
	}
	f, err := format.Parse(cmp.Or(o.format, string(usual)))
	if err == nil && o.archive && f != format.PDF {
		err = fmt.Errorf("--archive makes a PDF, and not %s", f)
	}
	return f, err
}

func (o *readOptions) formFields(cmd *cobra.Command) (map[string]string, error) {
	fields := map[string]string{}
	for _, field := range fieldFlags {
		if flag := cmd.Flags().Lookup(field.name); flag.Changed {
			fields[strings.ReplaceAll(field.name, "-", "_")] = flag.Value.String()
		}
	}
	for _, field := range o.fields {
		name, value, ok := strings.Cut(field, "=")
		if !ok || name == "" || name == "format" || name == "file" {
			return nil, fmt.Errorf("--field %s: expected name=value, for a field other than file and format", name)
		}
		if !slices.Contains(task.OptionNames, name) {
			return nil, fmt.Errorf("--field %s: there is no such field; the nearest is %s", name, nearest(name, task.OptionNames))
		}
		if earlier, given := fields[name]; given && earlier != value {
			return nil, fmt.Errorf("--field %s: it is given twice, with different values", name)
		}
		fields[name] = value
	}
	usual := map[string]string{"password": os.Getenv(config.EnvPassword)}
	if a := document.ArchivePDF; o.archive {
		usual["output_type"], usual["optimize"] = a.OutputType, strconv.Itoa(int(a.Optimize))
		usual["rotate_pages"], usual["deskew"] = strconv.FormatBool(a.RotatePages), strconv.FormatBool(a.Deskew)
	}
	for name, value := range usual {
		if _, given := fields[name]; !given && value != "" {
			fields[name] = value
		}
	}
	return fields, nil
}

func nearest(name string, names []string) string {
	return slices.MinFunc(names, func(a, b string) int {
		return levenshtein.ComputeDistance(name, a) - levenshtein.ComputeDistance(name, b)
	})
}

// reader reads files on a server, or else in this process.
type reader struct {
	bulk.Runner
	// It has either the settings to read with, or a client of a server.
	local  *config.Config
	client *client.Client
}

func (o *readOptions) newReader(cmd *cobra.Command) (*reader, error) {
	fields, err := o.formFields(cmd)
	if err != nil {
		return nil, usageError{err}
	}
	if o.parallel < 0 {
		return nil, usageError{errors.New("--parallel cannot be negative")}
	}
	r := &reader{Runner: bulk.Runner{Fields: fields, Parallel: o.parallel, Stdout: cmd.OutOrStdout(), Bar: progress.New(cmd.ErrOrStderr())}}
	server := cmp.Or(o.server, os.Getenv(config.EnvServer))
	if server == "" {
		r.local, err = loadSettings(cmd)
		return r, err
	}
	if name := settingFlag(cmd); name != "" {
		return nil, usageError{fmt.Errorf("--%s does not reach the server, which has its own settings: -F sets a request's fields", name)}
	}
	if r.client, err = client.New(server, strings.TrimSpace(os.Getenv(config.EnvToken))); err != nil {
		return nil, usageError{err}
	}
	return r, nil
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

// describe is the same text for two commands that make the same result of a file. The
// password changes no result, and could be guessed from the digest that this goes into.
func (r *reader) describe() string {
	fields := maps.Clone(r.Fields)
	maps.DeleteFunc(fields, func(name, value string) bool { return name == "password" || value == "" })
	if r.local == nil {
		return fmt.Sprintf("%q %q", fields, r.client.Address()) // fmt sorts a map
	}
	return fmt.Sprintf("%q %q", fields, r.local.OutputSettings())
}

// prepare has the service start when it is first needed, with scratch files in temp.
func (r *reader) prepare(ctx context.Context, temp string) (stop func()) {
	stopService := func() {}
	var running atomic.Pointer[app.App]
	r.Service = sync.OnceValues(func() (*bulk.Service, error) {
		if r.local == nil {
			if _, err := r.client.Engines(ctx); err != nil {
				return nil, fmt.Errorf("cannot use the server: %w", err)
			}
			unpacker, stop := app.NewUnpacker(temp)
			stopService = stop
			return &bulk.Service{Client: r.client, Unpack: unpacker.Unpack, Jobs: true}, nil
		}
		service, err := startLocal(ctx, *r.local, temp, r.Bar)
		if err != nil {
			return nil, err
		}
		stopService = service.close
		running.Store(service.app)
		return &bulk.Service{Client: service.Client, Unpack: service.app.Unpack}, nil
	})
	if r.local == nil {
		r.Parallel = cmp.Or(r.Parallel, remoteParallel)
	} else {
		r.Parallel, r.PagesRead = cmp.Or(r.Parallel, runtime.GOMAXPROCS(0)+1), func() int {
			if service := running.Load(); service != nil {
				return service.PagesRead()
			}
			return 0
		}
	}
	return func() { stopService() }
}

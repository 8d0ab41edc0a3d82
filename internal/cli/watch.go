package cli

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"os"
	"time"

	"github.com/spf13/cobra"

	"quire/internal/api/server"
	"quire/internal/app"
	"quire/internal/cli/bulk"
	"quire/internal/cli/scratch"
	"quire/internal/format"
	"quire/internal/task"
)

type watchOptions struct {
	readOptions
	settle time.Duration
}

func watchCommand() *cobra.Command {
	var o watchOptions
	cmd := &cobra.Command{
		Use:   "watch IN OUT",
		Short: "Read what a scanner drops in a folder",
		Long: "Each file is read once it has stopped growing, and its result is put in OUT. The original then moves to\n" +
			"IN/done, or to IN/failed with the cause beside it. Nothing is replaced or deleted.",
		Example: "  quire watch /srv/scans /srv/archive --archive",
		Args:    cobra.ExactArgs(2),
		RunE:    o.run,
	}
	o.addFlags(cmd.Flags(), "pdf")
	cmd.Flags().DurationVar(&o.settle, "settle", 10*time.Second, "how long a file must stay the same before it is read")
	return withSettings(cmd)
}

func (o *watchOptions) run(cmd *cobra.Command, folders []string) error {
	r, err := o.newReader(cmd)
	if err != nil {
		return err
	}
	f, err := o.chosenFormat(format.PDF)
	if o.settle <= 0 {
		err = errors.New("--settle must be more than 0, such as 10s")
	}
	if bulk.IsBucket(folders[1]) {
		err = errors.New("OUT must be a local folder, and no s3:// address")
	}
	if err = cmp.Or(err, checkFields(r.Fields, f), bulk.Destination{Path: folders[1]}.Check()); err != nil {
		return usageError{err}
	}
	watch, err := bulk.NewWatch(bulk.WatchOptions{In: folders[0], Out: folders[1], Format: f, Settle: o.settle, Identify: app.Identify})
	if err != nil {
		return usageError{err}
	}
	defer watch.Close()
	temp, err := scratch.NewDir(os.TempDir())
	if err != nil {
		return err
	}
	defer temp.Remove()
	defer r.prepare(cmd.Context(), temp.Path())()
	if _, err := r.Service(); err != nil {
		return err
	}
	return watch.Run(cmd.Context(), r.Runner)
}

// checkFields finds the wrong values for which every file would be set aside.
func checkFields(fields map[string]string, f format.Format) error {
	query := url.Values{"format": {string(f)}}
	for name, value := range fields {
		if name != "password" {
			query.Set(name, value)
		}
	}
	_, err := task.Parse(task.OCR, server.QueryForm(&http.Request{URL: &url.URL{RawQuery: query.Encode()}}), "")
	return err
}

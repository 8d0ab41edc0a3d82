// Package bulk reads many files through a client: it finds them, in folders, buckets and other files,
// names their results, skips what is finished, continues past what fails, and lists it all.
package bulk

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"quire/internal/format"
	"quire/internal/resource/s3"
)

// PlanOptions is what a command line asks for.
type PlanOptions struct {
	Inputs []string
	// Names has what to call the inputs that are only copies, such as that of standard input.
	Names    map[string]string
	To       Destination
	Format   format.Format
	Manifest format.Format
	// Options is whatever else shapes a result.
	Options string
	// Force has files read again whose results are finished.
	Force    bool
	Identify Identify
	// Temp is a folder that goes with the command.
	Temp string
}

// Plan is the files to read, and where their results go.
type Plan struct {
	PlanOptions
	index   *index
	buckets []*s3.Bucket
	// output is nil for standard output.
	output output
	// inFolder means that the results go in a folder or a bucket, which says what they were made from.
	inFolder bool
	// files counts the inputs that are to be read.
	files int
}

// Destination is where results go.
type Destination struct {
	// Path is a folder, an s3:// URL, or a file if there is one input. Empty is standard output.
	Path string
}

var urlScheme = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9+.-]*://`)

// IsBucket reports whether an input or a destination is in a bucket.
func IsBucket(path string) bool { return strings.HasPrefix(path, "s3://") }

// Check refuses any other URL, which would become a local folder named after its scheme.
func (d Destination) Check() error {
	if scheme := urlScheme.FindString(d.Path); scheme != "" && !IsBucket(d.Path) {
		return fmt.Errorf("-o takes a local file or folder or an s3:// address, and no %s address", scheme)
	}
	return nil
}

// IsFile reports whether the destination names one file, given these inputs.
func (d Destination) IsFile(inputs []string) bool {
	return len(inputs) == 1 && !isDir(inputs[0]) && !isDir(d.Path) && !IsBucket(d.Path) && filepath.Ext(d.Path) != ""
}

// NewPlan finds the inputs' files and names their results. It writes only in Temp. The plan must be closed.
func NewPlan(ctx context.Context, opts PlanOptions) (p *Plan, err error) {
	opts.Options = string(opts.Format) + " " + opts.Options
	p = &Plan{PlanOptions: opts, inFolder: opts.To.Path != "" && !opts.To.IsFile(opts.Inputs)}
	if p.index, err = openIndex(ctx, opts.Temp); err != nil {
		return nil, err
	}
	if err := p.make(ctx); err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

func (p *Plan) make(ctx context.Context) error {
	switch {
	case IsBucket(p.To.Path):
		bucket, err := p.openBucket(p.To.Path)
		if err != nil {
			return err
		}
		p.output = bucketOutput{bucket}
	case p.To.Path != "":
		p.output = &folderOutput{dir: p.To.Path, index: p.index}
	}
	for i, input := range p.Inputs {
		if err := p.find(ctx, fmt.Sprintf("%08d", i), input); err != nil {
			return err
		}
	}
	switch {
	case p.files == 0:
		var list strings.Builder
		err := p.listOmitted(ctx, func(line string) { list.WriteString("\n" + line) })
		return errors.Join(errors.New("found no PDFs, images or other documents there"+list.String()), err)
	case p.output == nil && p.files > 1 && !p.sharesStdout():
		return fmt.Errorf("several %s results cannot share standard output: name a folder with -o", p.Format)
	case !p.inFolder && p.files > 1 && p.output != nil:
		return fmt.Errorf("several results cannot share the file %s: name a folder with -o", p.To.Path)
	default:
		return p.nameResults(ctx, "")
	}
}

func (p *Plan) sharesStdout() bool {
	return slices.Contains([]format.Format{format.Text, format.Markdown, format.JSON}, p.Format)
}

func (p *Plan) openBucket(address string) (*s3.Bucket, error) {
	location, err := url.Parse(address)
	if err != nil || location.Fragment != "" {
		return nil, errors.New("an s3:// address is a URL: write % as %25, # as %23 and ? as %3F")
	}
	bucket, err := s3.Open(location, "an s3:// address")
	if err == nil {
		p.buckets = append(p.buckets, bucket)
	}
	return bucket, err
}

// Close gives up the index and the buckets.
func (p *Plan) Close() {
	for _, bucket := range p.buckets {
		bucket.Close()
	}
	_ = p.index.db.Close() // it goes with the command
}

// nameResults names those of the inputs, or of the members of the file at a place.
func (p *Plan) nameResults(ctx context.Context, under string) error {
	if p.output == nil {
		return nil
	}
	for t, err := range p.index.tasks(ctx, under, "omitted = '' AND failure = ''") {
		if err == nil {
			err = p.nameResult(ctx, t)
		}
		if err == nil {
			err = p.index.update(ctx, t)
		}
		if err = errors.Join(err, ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}

// nameResult gives a/scan.pdf the result a/scan.txt, or a/scan.pdf.txt if there is an a/scan.png too.
// Beside an a/scan.docx, it is that which gets the longer name.
func (p *Plan) nameResult(ctx context.Context, t *task) error {
	var owner, input string
	target := p.To.Path
	if p.inFolder {
		name, alike := stem(t.relative), 0
		const count = "SELECT count(*) FROM (SELECT 1 FROM files WHERE stem = ? AND plain >= ? AND omitted = '' LIMIT 2)"
		if err := p.index.get(ctx, count, []any{name, t.isPlain()}, &alike); err != nil {
			return err
		}
		if alike > 1 {
			name = t.relative
		}
		target = p.output.path(name + p.Format.Extension())
	}
	err := errors.Join(p.index.get(ctx, "SELECT name FROM files WHERE target = ?", []any{target}, &owner),
		p.index.get(ctx, "SELECT name FROM files WHERE real = ? AND omitted = ''", []any{p.output.real(target)}, &input))
	switch {
	case input != "" && !t.member:
		return fmt.Errorf("a result would replace the input %s: name another place with -o", p.output.shown(target))
	case input != "":
		t.failure = "its result would replace the input " + input
	case owner != "":
		t.failure = fmt.Sprintf("its result would replace that of %s; name their folders instead", owner)
	default:
		t.target = target
	}
	return err
}

func stem(path string) string { return strings.TrimSuffix(path, filepath.Ext(path)) }

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// realPath is the best that can be told of where a path leads.
func realPath(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

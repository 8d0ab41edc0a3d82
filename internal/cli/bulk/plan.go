// Package bulk reads many files through a client: it finds them, names their
// results, skips what is finished and continues past what fails.
package bulk

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"quire/internal/cli/scratch"
	"quire/internal/format"
)

// Plan is the work that a command line asks for.
type Plan struct {
	Format format.Format
	// Names has what to call the inputs that are only copies, such as that of standard input.
	Names map[string]string

	identify Identify
	tasks    []task
	omitted  []omission
	// resumes means that the results go in a folder, whose journals say which are finished.
	resumes  bool
	options  string
	journals journals
}

// task is one file to read.
type task struct {
	source string
	// relative is its path under the output folder.
	relative string
	// target is its result's path, or empty for standard output.
	target   string
	finished bool
	// err is why it cannot be tried.
	err error
}

// Destination is where results go.
type Destination struct {
	// Path is a folder, or a file if there is one input. Empty is standard output.
	Path string
}

var urlScheme = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9+.-]*://`)

// Check refuses a URL, which would otherwise become a local folder named after its scheme.
func (d Destination) Check() error {
	if scheme := urlScheme.FindString(d.Path); scheme != "" {
		return fmt.Errorf("-o takes a local file or folder, and no %s address: write to a folder, and copy that", scheme)
	}
	return nil
}

// IsFile reports whether the destination names one file, given these inputs.
func (d Destination) IsFile(inputs []string) bool {
	return d.Path != "" && len(inputs) == 1 && !isDir(inputs[0]) && !isDir(d.Path) && filepath.Ext(d.Path) != ""
}

// NewPlan finds the inputs' files and names their results. It writes nothing.
func NewPlan(ctx context.Context, inputs []string, to Destination, f format.Format, identify Identify) (*Plan, error) {
	p := &Plan{Format: f, identify: identify, journals: journals{folders: map[string]map[string]origin{}}}
	for _, input := range inputs {
		if !isDir(input) {
			_, err := os.Stat(input)
			p.tasks = append(p.tasks, task{source: filepath.Clean(input), relative: filepath.Base(input), err: err})
		} else if err := p.walk(ctx, input, len(inputs) > 1, to.Path); err != nil {
			return nil, err
		}
	}
	seen := map[string]bool{}
	p.tasks = slices.DeleteFunc(p.tasks, func(t task) bool {
		repeated := seen[t.source]
		seen[t.source] = true
		return repeated
	})

	switch {
	case len(p.tasks) == 0:
		return nil, errors.New(strings.TrimSpace("found no PDFs or images there\n" + p.Omitted()))
	case to.Path == "" && len(p.tasks) > 1 && !slices.Contains([]format.Format{format.Text, format.Markdown, format.JSON}, f):
		return nil, fmt.Errorf("several %s results cannot share standard output: name a folder with -o", f)
	case to.IsFile(inputs):
		p.tasks[0].target = to.Path
	case to.Path != "":
		p.resumes = true
		p.nameResults(to)
		// Results may lie among the inputs.
		p.omitted = slices.DeleteFunc(p.omitted, func(o omission) bool { return p.journals.lookup(o.path) != origin{} })
	}
	return p, p.checkInputsAreKept()
}

// nameResults gives a/scan.pdf the result a/scan.txt, or a/scan.pdf.txt if there is an a/scan.png too.
func (p *Plan) nameResults(to Destination) {
	stems := map[string]int{}
	for _, t := range p.tasks {
		stems[stem(t.relative)]++
	}
	owners := map[string]string{}
	for i := range p.tasks {
		t := &p.tasks[i]
		if t.err != nil {
			continue
		}
		name := stem(t.relative)
		if stems[name] > 1 {
			name = t.relative
		}
		target := filepath.Join(to.Path, name+p.Format.Extension())
		if owner, taken := owners[target]; taken {
			t.err = fmt.Errorf("its result would replace that of %s; name their folders instead", owner)
			continue
		}
		owners[target] = t.source
		t.target = target
	}
}

func (p *Plan) checkInputsAreKept() error {
	sources := map[string]bool{}
	for _, t := range p.tasks {
		sources[realPath(t.source)] = true
	}
	for _, t := range p.tasks {
		if t.target != "" && sources[realPath(t.target)] {
			return fmt.Errorf("a result would replace the input %s: name another place with -o", t.target)
		}
	}
	return nil
}

// Resume marks the files whose result came from the same bytes and the same options, which are
// whatever else shapes a result. It also clears the drafts that killed commands have left.
func (p *Plan) Resume(ctx context.Context, options string, force bool) error {
	p.options = string(p.Format) + " " + options
	swept := map[string]bool{}
	for i := range p.tasks {
		t := &p.tasks[i]
		if t.target == "" || ctx.Err() != nil {
			continue
		}
		if dir := filepath.Dir(t.target); !swept[dir] {
			swept[dir] = true
			scratch.Sweep(dir, draftName)
		}
		if earlier := p.earlier(*t); !force && earlier.content != "" {
			now, err := p.originOf(*t)
			t.finished = err == nil && now.content == earlier.content
		}
	}
	return ctx.Err()
}

// earlier is the origin of the result that a task has already.
func (p *Plan) earlier(t task) origin {
	if info, err := os.Stat(t.target); err != nil || !info.Mode().IsRegular() {
		return origin{}
	}
	return p.journals.lookup(t.target)
}

// originOf is zero for a result that is not to be recorded.
func (p *Plan) originOf(t task) (origin, error) {
	if !p.resumes {
		return origin{}, nil
	}
	return originOf(t.source, p.name(t), p.options)
}

// Finished reports whether there is nothing left to read.
func (p *Plan) Finished() bool {
	return !slices.ContainsFunc(p.tasks, func(t task) bool { return !t.finished && t.err == nil })
}

func (p *Plan) name(t task) string { return cmp.Or(p.Names[t.source], t.source) }

func stem(path string) string { return strings.TrimSuffix(path, filepath.Ext(path)) }

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func sameFile(a, b string) bool { return b != "" && realPath(a) == realPath(b) }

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

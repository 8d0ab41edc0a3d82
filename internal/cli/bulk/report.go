package bulk

import (
	"context"
	"errors"
	"fmt"
	"strings"
)

// mostListed bounds each list of files on the terminal, where a manifest has them all.
const mostListed = 200

// report tells what the command has done. Its error lists the files that failed.
func (r *run) report(ctx context.Context) error {
	var manifest string
	var err error
	if r.inFolder && r.counts.ended() > 0 {
		if manifest, err = r.writeManifest(ctx); err != nil {
			err = fmt.Errorf("write the manifest: %w", err)
		}
	}
	omitted := 0
	err = errors.Join(err, r.index.get(ctx, "SELECT count(*) FROM files WHERE omitted <> ''", nil, &omitted),
		r.listOmitted(ctx, func(line string) { r.Bar.Printf("%s", line) }))
	if c := r.counts; c.expected+omitted > 1 || c.by[statusSkipped] > 0 {
		r.Bar.Printf("%s", c.summary(omitted, manifest))
	}
	return errors.Join(r.failures(ctx), err)
}

// listOmitted gives a heading, and a line for each file that is not read, if there is any.
func (p *Plan) listOmitted(ctx context.Context, line func(string)) error {
	heading := "Not read, since only documents and the files that hold them are, and nothing hidden:"
	_, err := p.listFiles(ctx, "omitted <> ''", func(text string) {
		if heading != "" {
			line(heading)
		}
		heading = ""
		line("  " + text)
	})
	return err
}

func (p *Plan) listFiles(ctx context.Context, where string, line func(string)) (count int, err error) {
	for t, err := range p.index.tasks(ctx, "", where) {
		if err != nil {
			return count, err
		}
		if count++; count <= mostListed || !p.inFolder {
			line(t.name + ": " + t.failure + t.omitted)
		}
	}
	if count > mostListed && p.inFolder {
		line(fmt.Sprintf("and %d more", count-mostListed))
	}
	return count, nil
}

func (r *run) failures(ctx context.Context) error {
	var lines []string
	count, err := r.listFiles(ctx, "failure <> ''", func(line string) { lines = append(lines, line) })
	switch {
	case count == 0:
		return err
	case r.counts.expected == 1:
		return errors.New(lines[0])
	default:
		return errors.Join(fmt.Errorf("%s failed:\n  %s", counted(count, "file"), strings.Join(lines, "\n  ")), err)
	}
}

package bulk

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"sync"
	"time"

	"quire/internal/cli/progress"
)

const showEvery = 200 * time.Millisecond

// counts is how far a plan has got.
type counts struct {
	plan      *Plan
	pagesRead func() int // may be nil
	start     time.Time

	mu                           sync.Mutex
	read, failed, skipped, pages int
	underWay                     map[int]pageCount
	errs                         []error // by task
}

type pageCount struct{ done, total int }

func newCounts(plan *Plan, pagesRead func() int) *counts {
	c := &counts{plan: plan, pagesRead: pagesRead, start: time.Now(), underWay: map[int]pageCount{}, errs: make([]error, len(plan.tasks))}
	for _, task := range plan.tasks {
		if task.finished {
			c.skipped++
		}
	}
	return c
}

func (c *counts) advance(task, done, total int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.underWay[task] = pageCount{done, total}
}

func (c *counts) finish(task, pages int, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.underWay, task)
	c.pages += pages
	if c.errs[task] = err; err != nil {
		c.failed++
	} else {
		c.read++
	}
}

// show keeps the bar up to date until the returned function is called.
func (c *counts) show(bar *progress.Bar) (stop func()) {
	stopped := make(chan struct{})
	var showing sync.WaitGroup
	showing.Go(func() {
		defer bar.Close()
		for {
			bar.Set(c.position())
			select {
			case <-time.After(showEvery):
			case <-stopped:
				return
			}
		}
	})
	return func() {
		close(stopped)
		showing.Wait()
	}
}

func (c *counts) position() (share float64, caption string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	ended, files, pages := c.read+c.failed, len(c.plan.tasks)-c.skipped, c.pages
	share = float64(ended)
	for _, count := range c.underWay {
		share += float64(count.done) / float64(max(count.total, 1))
		pages += count.done
	}
	if c.pagesRead != nil {
		pages = c.pagesRead()
	}
	caption = fmt.Sprintf("%d of %s, %s, %s", ended, counted(files, "file"), counted(pages, "page"), time.Since(c.start).Round(time.Second))
	return share / float64(max(files, 1)), caption
}

func (c *counts) summary() string {
	took := time.Since(c.start).Round(100 * time.Millisecond)
	line := fmt.Sprintf("Read %s (%s) in %s", counted(c.read, "file"), counted(c.pages, "page"), took)
	if c.skipped > 0 {
		line += fmt.Sprintf("; skipped %d already finished", c.skipped)
	}
	if omitted := len(c.plan.omitted); omitted > 0 {
		line += fmt.Sprintf("; passed over %d, listed above", omitted)
	}
	return line + "."
}

func (c *counts) failures() error {
	var lines []string
	for i, err := range c.errs {
		task := c.plan.tasks[i]
		if about, ok := errors.AsType[*fs.PathError](err); ok && about.Path == task.source {
			err = about.Err
		}
		if err != nil {
			lines = append(lines, fmt.Sprintf("%s: %v", c.plan.name(task), err))
		}
	}
	switch {
	case len(lines) == 0:
		return nil
	case len(c.errs) == 1:
		return errors.New(lines[0])
	default:
		return fmt.Errorf("%s failed:\n  %s", counted(len(lines), "file"), strings.Join(lines, "\n  "))
	}
}

func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

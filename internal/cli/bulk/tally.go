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

// tally is how far a plan has got.
type tally struct {
	plan      *Plan
	pagesRead func() int // may be nil
	start     time.Time

	mu                           sync.Mutex
	read, failed, skipped, pages int
	underWay                     map[int]pageCount
	errs                         []error // by task
}

type pageCount struct{ done, total int }

func newTally(plan *Plan, pagesRead func() int) *tally {
	t := &tally{plan: plan, pagesRead: pagesRead, start: time.Now(), underWay: map[int]pageCount{}, errs: make([]error, len(plan.tasks))}
	for _, task := range plan.tasks {
		if task.finished {
			t.skipped++
		}
	}
	return t
}

func (t *tally) advance(task, done, total int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.underWay[task] = pageCount{done, total}
}

func (t *tally) finish(task, pages int, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.underWay, task)
	t.pages += pages
	if t.errs[task] = err; err != nil {
		t.failed++
	} else {
		t.read++
	}
}

// show keeps the bar up to date until the returned function is called.
func (t *tally) show(bar *progress.Bar) (stop func()) {
	stopped := make(chan struct{})
	var showing sync.WaitGroup
	showing.Go(func() {
		defer bar.Close()
		for {
			bar.Set(t.position())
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

func (t *tally) position() (share float64, caption string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	ended, files, pages := t.read+t.failed, len(t.plan.tasks)-t.skipped, t.pages
	share = float64(ended)
	for _, count := range t.underWay {
		share += float64(count.done) / float64(max(count.total, 1))
		pages += count.done
	}
	if t.pagesRead != nil {
		pages = t.pagesRead()
	}
	caption = fmt.Sprintf("%d of %s, %s, %s", ended, counted(files, "file"), counted(pages, "page"), time.Since(t.start).Round(time.Second))
	return share / float64(max(files, 1)), caption
}

func (t *tally) summary() string {
	line := fmt.Sprintf("Read %s (%s) in %s", counted(t.read, "file"), counted(t.pages, "page"), time.Since(t.start).Round(100*time.Millisecond))
	if t.skipped > 0 {
		line += fmt.Sprintf("; skipped %d already finished", t.skipped)
	}
	if omitted := len(t.plan.omitted); omitted > 0 {
		line += fmt.Sprintf("; passed over %d, listed above", omitted)
	}
	return line + "."
}

func (t *tally) failures() error {
	var lines []string
	for i, err := range t.errs {
		task := t.plan.tasks[i]
		if about, ok := errors.AsType[*fs.PathError](err); ok && about.Path == task.source {
			err = about.Err
		}
		if err != nil {
			lines = append(lines, fmt.Sprintf("%s: %v", t.plan.name(task), err))
		}
	}
	switch {
	case len(lines) == 0:
		return nil
	case len(t.errs) == 1:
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

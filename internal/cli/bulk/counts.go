package bulk

import (
	"fmt"
	"sync"
	"time"

	"quire/internal/cli/progress"
)

const showEvery = 200 * time.Millisecond

// counts is how far a plan has got.
type counts struct {
	pagesRead func() int // may be nil
	start     time.Time

	mu sync.Mutex
	// expected grows as members are found.
	expected, pages int
	by              map[status]int
	underWay        map[*file]pageCount
}

type pageCount struct{ done, total int }

func newCounts(files int, pagesRead func() int) *counts {
	return &counts{expected: files, pagesRead: pagesRead, start: time.Now(), by: map[status]int{}, underWay: map[*file]pageCount{}}
}

func (c *counts) expect(files int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.expected += files
}

func (c *counts) advance(f *file, done, total int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.underWay[f] = pageCount{done, total}
}

func (c *counts) finish(f *file) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.underWay, f)
	if f.status == statusRead {
		c.pages += f.made.facts.Pages
	}
	switch {
	case f.omitted != "":
		c.by[statusPassedOver]++
	case f.failure != "":
		c.by[statusFailed]++
	default:
		c.by[f.status]++
	}
}

func (c *counts) ended() (files int) {
	for _, count := range c.by {
		files += count
	}
	return files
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
	ended, pages := c.ended(), c.pages
	share = float64(ended)
	for _, count := range c.underWay {
		share += float64(count.done) / float64(max(count.total, 1))
		pages += count.done
	}
	if c.pagesRead != nil {
		pages = c.pagesRead()
	}
	caption = fmt.Sprintf("%d of %s, %s", ended, counted(c.expected, "file"), counted(pages, "page"))
	// Files that were skipped took next to no time, and say nothing of the pace.
	if worked, took := share-float64(c.by[statusSkipped]), time.Since(c.start); worked > 0 {
		left := time.Duration(float64(took) * (float64(c.expected) - share) / worked)
		caption += fmt.Sprintf(", about %s left", left.Round(time.Second))
	}
	return share / float64(max(c.expected, 1)), caption
}

func (c *counts) summary(omitted int, manifest string) string {
	took := time.Since(c.start).Round(100 * time.Millisecond)
	line := fmt.Appendf(nil, "Read %s (%s) in %s", counted(c.by[statusRead], "file"), counted(c.pages, "page"), took)
	for _, part := range []struct {
		count int
		words string
	}{
		{c.by[statusSkipped], "; skipped %d already finished"},
		{c.by[statusCopied], "; copied the results of %d with the same bytes as another"},
		{omitted, "; passed over %d, listed above"},
	} {
		if part.count > 0 {
			line = fmt.Appendf(line, part.words, part.count)
		}
	}
	if manifest != "" {
		line = append(line, ". Every file is listed in "+manifest...)
	}
	return string(line) + "."
}

func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

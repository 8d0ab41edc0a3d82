package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"unicode/utf8"

	"quire/internal/document"
)

// RetryOptions says when another engine reads a degraded page again.
type RetryOptions struct {
	// Engines are tried in order. With none, only a script that the first engine
	// cannot spell is read again.
	Engines []string
	// MaxPages bounds the pages of one document that are read again. 0 is no limit.
	MaxPages int
	// ShortBelow is the share of the median length under which a page is too short. 0 is off.
	ShortBelow float64
	// ShortMinPages is how many pages make a median worth having.
	ShortMinPages int
}

// retryDegraded returns another engine's reading of a degraded page if there is a sound one,
// and else the page as it is.
func (d *Document) retryDegraded(ctx context.Context, page *document.Page, reader *queuedEngine) (*document.Page, error) {
	if page.Degraded == "" {
		return page, nil
	}
	why := cmp.Or(page.Unread, fmt.Sprintf("%s's reply was %s", page.Engine, page.Degraded))
	better, err := d.readAgain(ctx, page.Index, reader, retry{reason: page.Degraded, why: why, minLength: 1})
	if better == nil {
		return page, err
	}
	return better, nil
}

// retry is why a page is read again, and how much text would be an improvement.
type retry struct {
	reason    document.Degradation
	why       string
	minLength int
}

// readAgain returns nil if no other engine does better. Their failures cost nothing,
// since the page has a reading already, which says what is wrong with it.
func (d *Document) readAgain(ctx context.Context, index int, first *queuedEngine, r retry) (*document.Page, error) {
	opts := d.p.opts.Retry
	names := opts.Engines
	if r.reason == document.DegradedScript {
		names = append(d.p.languageAware(), names...)
	} else if opts.MaxPages > 0 && d.retries.Add(1) > int64(opts.MaxPages) {
		return nil, nil
	}
	for _, s := range d.p.usable(names, d.req.engineOptions(), first) {
		// It has had that page's lines. Left to guess at the whole, it would read them as English.
		if r.reason == document.DegradedScript && first.info.NamesScripts && s.readsScripts() {
			continue
		}
		page, err := d.readWith(ctx, s, index)
		switch {
		case ctx.Err() != nil:
			return nil, context.Cause(ctx)
		case err != nil:
			d.p.opts.Logger.WarnContext(ctx, "second reading failed", "page", index, "engine", s.Name, "error", err)
		case r.reason == document.DegradedUnread && first.remote() && page.NoText:
			return page, nil // a model that has nothing to say of a photograph is right
		case page.Degraded == "" && textLength(page) >= r.minLength && confident(page):
			page.Recovered = true
			page.SetMeta("degraded_retry", map[string]any{"from": first.Name, "to": s.Name, "reason": r.reason, "why": r.why})
			return page, nil
		}
	}
	return nil, nil
}

// confident rejects the few unsure characters that an engine makes of a photograph.
// Lines with no confidence at all come from a server that measures none.
func confident(page *document.Page) bool {
	const minConf = 0.6
	var weighted, length float64
	for _, line := range page.Lines {
		n := float64(utf8.RuneCountInString(line.Text))
		weighted, length = weighted+n*line.Conf, length+n
	}
	return weighted == 0 || weighted/length >= minConf
}

// pageLength is how much text a soundly read page has, to find the short ones.
type pageLength struct {
	length int
	engine string
}

func measured(page *document.Page) bool {
	return page.Source == document.SourceOCR && !page.Blank && !page.NoText && !page.Recovered && page.Unread == ""
}

// MayReplace reports whether Read may save another result in place of this page before it returns.
func (d *Document) MayReplace(page *document.Page) bool {
	opts := d.p.opts.Retry
	return opts.ShortBelow > 0 && len(d.pages) >= opts.ShortMinPages && measured(page)
}

// retryShort reads again the pages that are much shorter than their fellows.
func (d *Document) retryShort(ctx context.Context, lengths map[int]pageLength, save Save) error {
	opts := d.p.opts.Retry
	if opts.ShortBelow <= 0 || len(lengths) < max(opts.ShortMinPages, 1) {
		return nil
	}
	median := slices.SortedFunc(maps.Values(lengths), func(a, b pageLength) int { return a.length - b.length })[len(lengths)/2].length
	short := slices.DeleteFunc(slices.Sorted(maps.Keys(lengths)), func(index int) bool {
		return float64(lengths[index].length) >= opts.ShortBelow*float64(median)
	})
	return d.inWindow(ctx, short, func(ctx context.Context, index int) (*document.Page, error) {
		first := lengths[index]
		page, err := d.readAgain(ctx, index, d.engines.named(first.engine), retry{
			reason: document.DegradedShort,
			why:    fmt.Sprintf("%d characters, where the median page has %d", first.length, median),
			// Two engines differ by a little on any page.
			minLength: first.length + first.length/5 + 1,
		})
		if page == nil {
			return nil, err
		}
		return d.finish(ctx, page)
	}, save)
}

package structure

import (
	"iter"
	"slices"

	"quire/internal/document"
)

// maxHeldBytes bounds what waits for the rest of a paragraph or a table. Past it, the rest is a block of its own.
const maxHeldBytes = 48 << 10

// Join makes one flow of the pages' blocks. A paragraph, item or listing that goes on
// is one block, and what broke into it comes after it. A table comes part by part, with
// nothing between the parts. A RolePage block marks each page.
func Join(pages iter.Seq2[Page, error]) iter.Seq2[Block, error] {
	return func(yield func(Block, error) bool) {
		var j joiner
		send := func(blocks []Block) bool {
			return !slices.ContainsFunc(blocks, func(b Block) bool { return !yield(b, nil) })
		}
		for page, err := range pages {
			if err != nil {
				yield(Block{}, err)
				return
			}
			if !send(j.add(Block{Role: RolePage, Page: page.Index})) {
				return
			}
			for _, b := range page.Blocks {
				if !send(j.add(b)) {
					return
				}
			}
		}
		send(j.held)
	}
}

// Joined is the page's blocks, joined across its columns only.
func (p Page) Joined() (blocks []Block) {
	var j joiner
	for _, b := range p.Blocks {
		blocks = append(blocks, j.add(b)...)
	}
	return append(blocks, j.held...)
}

// joiner holds back the last block of the text, and the floats and asides after it.
type joiner struct {
	held  []Block
	bytes int
}

// add returns the blocks that nothing more can join.
func (j *joiner) add(b Block) (done []Block) {
	switch {
	case b.Continues && b.Table != nil:
		at := len(j.held)
		for at > 0 && j.held[at-1].Table == nil {
			at--
		}
		j.held = slices.Insert(j.held, at, b)
	case b.Continues && len(j.held) > 0 && (j.held[0].prose() || j.held[0].Role == document.RoleCode):
		j.held[0].extend(b)
	case b.Aside(), b.floats():
		j.held = append(j.held, b)
	default:
		done, j.held, j.bytes = j.held, []Block{b}, 0
	}
	if j.bytes += b.bytes(); j.bytes <= maxHeldBytes {
		return done
	}
	// The asides after a table can wait on, for its next part.
	keep := len(j.held)
	for j.bytes = 0; keep > 0 && j.held[keep-1].Aside(); keep-- {
		j.bytes += j.held[keep-1].bytes()
	}
	if j.bytes > maxHeldBytes {
		keep, j.bytes = len(j.held), 0
	}
	done, j.held = append(done, j.held[:keep]...), slices.Clone(j.held[keep:])
	return done
}

func (b *Block) extend(more Block) {
	last := len(b.Spans) - 1
	b.Spans = slices.Concat(b.Spans, more.Spans)
	mend(&b.Spans[last], &b.Spans[last+1])
	if more.Page == b.Page {
		b.Regions = slices.Concat(b.Regions, more.Regions)
	}
}

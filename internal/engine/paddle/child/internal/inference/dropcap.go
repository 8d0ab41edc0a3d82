package inference

import (
	"slices"

	"quire/internal/document"
)

// partBySize parts a core in which type of two sizes has run together, as a drop cap does with the lines beside it.
func (m *heatMap) partBySize(runs []run) [][]run {
	// apart is a ratio of 1.7 on the size map's scale. The pixels that lie between the two sizes go to neither.
	const apart, between, leastPixels = 32, 14, 12
	sizes := m.plane(sizeMap)
	var counts [256]int
	total := 0
	for _, r := range runs {
		for _, size := range sizes[int(r.y)*m.columns:][r.from:r.to] {
			counts[size]++
		}
		total += int(r.to - r.from)
	}
	small, large := 0, 255
	for seen := counts[0]; 4*seen < total; seen += counts[small] {
		small++
	}
	for seen := counts[large]; seen < leastPixels && large > 0; seen += counts[large] {
		large--
	}
	if large-small < apart {
		return [][]run{runs}
	}
	partWith := func(keep func(size int) bool) [][]run {
		rest := runs
		return connected(int(runs[len(runs)-1].y-runs[0].y)+1, func(kept []run, y int) []run {
			y += int(runs[0].y)
			for ; len(rest) > 0 && int(rest[0].y) == y; rest = rest[1:] {
				for x, row := rest[0].from, sizes[y*m.columns:]; x < rest[0].to; x++ {
					from := x
					for x < rest[0].to && keep(int(row[x])) {
						x++
					}
					if x > from {
						kept = append(kept, run{int32(y), from, x, int32(len(kept))})
					}
				}
			}
			return kept
		})
	}
	return slices.Concat(
		partWith(func(size int) bool { return size <= small+between }),
		partWith(func(size int) bool { return size >= max(small+between+1, large-apart+between) }),
	)
}

// clearOfDropCaps shortens the lines that start inside a far larger letter, which they would read a piece of.
func (m *heatMap) clearOfDropCaps(lines []document.Quad) {
	const leastRatio, widestLetter = 1.7, 1.4
	usual := thinLines(lines)
	for _, letter := range lines {
		height := letter.Thickness()
		if height < leastRatio*usual || letter.Length() > widestLetter*height || letter.Length() < height/2 {
			continue
		}
		ink := grown(letter.Box(), -marginEms/lineEms*height)
		ink[1], ink[3] = ink[1]-height/10, ink[3]+height/10
		for x := ink[2] * m.scale; x < (ink[2]+height/4)*m.scale; x++ { // a serif reaches beyond the band
			if m.ink.count(document.Box{x, ink[1] * m.scale, x + 1, ink[3] * m.scale}) == 0 {
				ink[2] = x / m.scale
				break
			}
		}
		for i, q := range lines {
			start := middle(q[0], q[3])
			if height > leastRatio*q.Thickness() && q[1][0] > ink[2]+height && grown(ink, q.Thickness()/3).Contains(start) && start[0] < ink[2] {
				share := (ink[2] - start[0]) / (q[1][0] - q[0][0])
				for _, side := range [][2]int{{0, 1}, {3, 2}} {
					from, to := q[side[0]], q[side[1]]
					lines[i][side[0]] = document.Point{from[0] + share*(to[0]-from[0]), from[1] + share*(to[1]-from[1])}
				}
			}
		}
	}
}

package pdftext

import (
	"slices"

	"quire/internal/document"
)

// maxClusters keeps adding a box quick. Past it, all become one.
const maxClusters = 256

// cluster is the bounds of boxes that lie close together, and the sum of their weights.
type cluster struct {
	box    document.Box
	weight int
	// fused means that it stands for boxes that lie apart.
	fused bool
}

type clusters []cluster

// add joins a box with every cluster within reach of it.
func (cs *clusters) add(box document.Box, weight int, reach float64) {
	fused := false
	for before := -1; before != len(*cs); {
		before = len(*cs)
		*cs = slices.DeleteFunc(*cs, func(c cluster) bool {
			near := box.Grow(reach, reach).Intersect(c.box) != document.Box{}
			if near {
				box, weight, fused = box.Union(c.box), weight+c.weight, fused || c.fused
			}
			return near
		})
	}
	if *cs = append(*cs, cluster{box, weight, fused}); len(*cs) > maxClusters {
		cs.fuse()
	}
}

func (cs *clusters) fuse() {
	var all cluster
	for _, c := range *cs {
		all = cluster{all.box.Union(c.box), all.weight + c.weight, true}
	}
	*cs = clusters{all}
}

// heavier is the clusters that have at least the given weight.
func (cs *clusters) heavier(weight int) clusters {
	return slices.DeleteFunc(slices.Clone(*cs), func(c cluster) bool { return c.weight < weight })
}

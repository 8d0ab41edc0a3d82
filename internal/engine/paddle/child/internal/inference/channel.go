package inference

import (
	"quire/internal/document"
	"quire/internal/document/pixels"
)

// A line is cut from one channel of a colour page. That is cheaper than a mix, and keeps print
// that differs from its ground in hue alone.

const green = 1

// clearestChannel is the channel in which a line stands out most.
func clearestChannel(img *pixels.Image, q document.Quad) int {
	if img.Channels == pixels.Grey {
		return 0
	}
	_, variances := channelLevels(img, q)
	// Green is nearest to brightness, which is what JPEG keeps sharp, so another has to be far better.
	best, most := green, 2*variances[green]
	for _, c := range []int{0, 2} {
		if variances[c] > most {
			best, most = c, variances[c]
		}
	}
	return best
}

// blackChannel is the channel in which a coloured stamp or pen fades most, if black print is left there. Otherwise it is the clearest.
func blackChannel(img *pixels.Image, q document.Quad) int {
	const leastFading, leastLeft = 6, 0.35 // in grey levels, and as a share of the variance
	best := clearestChannel(img, q)
	if img.Channels == pixels.Grey {
		return best
	}
	means, variances := channelLevels(img, q)
	clearest, lightest := variances[best], means[best]+leastFading
	for c := range means {
		// Tinted paper is lighter in one channel too, but then print stands out more there, and not less.
		if means[c] > lightest && leastLeft*clearest < variances[c] && variances[c] < clearest {
			best, lightest = c, means[c]
		}
	}
	return best
}

// channelLevels samples the middle of a line.
func channelLevels(img *pixels.Image, q document.Quad) (means, variances [pixels.RGB]float64) {
	const samples = 256
	for i := range samples {
		u, v := float64(i)/samples, float64(i%7+2)/10
		x := int(q[0][0] + u*(q[1][0]-q[0][0]) + v*(q[3][0]-q[0][0]))
		y := int(q[0][1] + u*(q[1][1]-q[0][1]) + v*(q[3][1]-q[0][1]))
		p := img.Row(min(max(y, 0), img.Height-1))[3*min(max(x, 0), img.Width-1):]
		for c := range means {
			means[c], variances[c] = means[c]+float64(p[c])/samples, variances[c]+float64(p[c])*float64(p[c])/samples
		}
	}
	for c, mean := range means {
		variances[c] -= mean * mean
	}
	return means, variances
}

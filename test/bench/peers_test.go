package bench

import (
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"quire/internal/engine/paddle"
	rasterchild "quire/internal/raster/child"
	"quire/test/harness"
)

// turns is how often each system gets the machine, to spread the noise. Each turn ends
// with a core idle, so it takes its longest pages first.
const turns = 8

// run is what one system made of the pages.
type run struct {
	system
	// readings goes by a page's path.
	readings map[string]reading
	took     time.Duration
	peak     int64
	// cpu is the seconds spent on each stage during its turns.
	cpu map[string]float64
}

func BenchmarkPeers(b *testing.B) {
	pages := loadPages(b)
	slices.SortStableFunc(pages, func(a, b page) int { return len(b.truth) - len(a.truth) })
	var runs []*run
	for _, s := range []system{
		tesseract(b), builtin(b, "fast"), builtin(b, "balanced"), builtin(b, "best"),
		quire(b, "fast"), quire(b, "balanced"), quire(b, "best"), fasterPaddle(b, "tiny"), fasterPaddle(b, "small"),
	} {
		if len(runs) > 0 && !regexp.MustCompile(os.Getenv("BENCH_SYSTEMS")).MatchString(s.name) {
			continue
		}
		r := &run{system: s, readings: map[string]reading{}, cpu: map[string]float64{}}
		inLanes(b, cores, cores, func(lane, _ int) error {
			_, err := s.read(lane, pages[slices.IndexFunc(pages, page.isLatin)])
			return err
		})
		runs = append(runs, r)
	}
	latin := slices.DeleteFunc(slices.Clone(pages), func(p page) bool { return !p.isLatin() })
	for turn := range turns {
		var share []page
		for i := turn; i < len(latin); i += turns {
			share = append(share, latin[i])
		}
		for _, r := range runs {
			r.takeTurn(b, share)
		}
	}
	report("in Latin script", latin, runs)
	printStages(len(latin), runs)

	if others := slices.DeleteFunc(slices.Clone(pages), page.isLatin); len(others) > 0 {
		runs = slices.DeleteFunc(runs, func(r *run) bool { return r.latinOnly })
		for _, r := range runs {
			r.takeTurn(b, others)
		}
		report("in all", pages, runs)
	}
}

// takeTurn gives the system the machine, for some pages.
func (r *run) takeTurn(b *testing.B, pages []page) {
	readings := make([]reading, len(pages))
	before, stop := r.cpuByStage(b), harness.WatchPeak(r.memory)
	r.took += inLanes(b, cores, len(pages), func(lane, i int) (err error) {
		readings[i], err = r.read(lane, pages[i])
		return err
	})
	r.peak = max(r.peak, stop())
	for stage, seconds := range r.cpuByStage(b) {
		r.cpu[stage] += seconds - before[stage]
	}
	for i, p := range pages {
		r.readings[p.path] = readings[i]
	}
}

func report(which string, pages []page, runs []*run) {
	say("%d pages %s, %d at a time", len(pages), which, cores)
	printOverall(pages, runs)
	printSets(pages, runs)
	printConfidence(pages, runs)
}

func printOverall(pages []page, runs []*run) {
	unordered := strings.Fields(os.Getenv("BENCH_UNORDERED"))
	fmt.Printf("\n%-20s %8s %12s %8s %14s %6s %9s\n", "", "pages/s", "x tesseract", "word F1", "of each half", "CER", "peak MiB")
	for _, r := range runs {
		cer := r.bySet(pages, characterErrorRate, 0, 1)
		maps.DeleteFunc(cer, func(set string, _ float64) bool { return slices.Contains(unordered, set) })
		fmt.Printf("%-20s %8.2f %12.2f %8.2f %7.2f %6.2f %6.2f %9d\n", r.name, float64(len(pages))/r.took.Seconds(),
			runs[0].took.Seconds()/r.took.Seconds(), mean(r.bySet(pages, wordF1, 0, 1)),
			mean(r.bySet(pages, wordF1, 0)), mean(r.bySet(pages, wordF1, 1)), mean(cer), r.peak>>20)
	}
}

func printSets(pages []page, runs []*run) {
	fmt.Printf("\n%-16s", "word F1")
	var scores []map[string]float64
	for _, r := range runs {
		fmt.Printf("  %s", r.name)
		scores = append(scores, r.bySet(pages, wordF1, 0, 1))
	}
	for _, set := range slices.Sorted(maps.Keys(scores[0])) {
		fmt.Printf("\n%-16s", set)
		for i, r := range runs {
			fmt.Printf("  %*.2f", len(r.name), scores[i][set])
		}
	}
	fmt.Println()
}

// bySet is each set's mean score on the pages in those halves, in percent.
func (r *run) bySet(pages []page, score func(truth, text string) float64, halves ...int) map[string]float64 {
	sums, counts := map[string]float64{}, map[string]float64{}
	for _, p := range pages {
		if slices.Contains(halves, p.half) {
			sums[p.set] += 100 * score(p.truth, r.readings[p.path].Text)
			counts[p.set]++
		}
	}
	for set := range sums {
		sums[set] /= counts[set]
	}
	return sums
}

// mean weighs every set alike.
func mean(bySet map[string]float64) (sum float64) {
	for _, score := range bySet {
		sum += score
	}
	return sum / float64(len(bySet))
}

const everything = "all"

var stages = []string{paddle.StageDetect, paddle.StageRecognise, rasterchild.Kind}

// cpuByStage is the CPU seconds that a Quire server has spent so far. The kernel's count for
// the whole process tree is beside the workers' own, so that nothing can go unreported.
func (r *run) cpuByStage(b *testing.B) map[string]float64 {
	if r.server == nil {
		return nil
	}
	seconds := map[string]float64{everything: harness.TreeUsage(r.server.PID()).CPU.Seconds()}
	for _, stage := range stages {
		seconds[stage] = r.server.Metric(b, "quire_stage_cpu_seconds_total", `stage="`+stage+`"`)
	}
	return seconds
}

func printStages(pages int, runs []*run) {
	fmt.Printf("\n%-18s %9s %11s %9s %9s\n", "CPU ms a page", "detector", "recogniser", "decoding", "all else")
	for _, r := range runs {
		if r.server == nil {
			continue
		}
		ms := func(stage string) float64 { return 1000 * r.cpu[stage] / float64(pages) }
		detect, recognise, decode := ms(stages[0]), ms(stages[1]), ms(stages[2])
		rest := ms(everything) - detect - recognise - decode
		fmt.Printf("%-18s %9.0f %11.0f %9.0f %9.0f (%.1f%%)\n", r.name, detect, recognise, decode, rest, 100*rest/ms(everything))
	}
}

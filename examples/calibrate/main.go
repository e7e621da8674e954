// Calibrate measures how often the verdict is "edge" on simulated markets: those
// with no edge, where it should be at most one time in twenty, and those with a
// planted one.
//
//	go run ./examples/calibrate [-seeds N] [-json] [CASE...]
package main

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"text/tabwriter"

	"github.com/nopeek-go/nopeek"
	"github.com/nopeek-go/nopeek/examples/internal/cli"
	"github.com/nopeek-go/nopeek/features"
	"github.com/nopeek-go/nopeek/features/bars"
	"github.com/nopeek-go/nopeek/features/label"
	"github.com/nopeek-go/nopeek/forest"
	"github.com/nopeek-go/nopeek/internal/parallel"
	"github.com/nopeek-go/nopeek/split"
)

// A trial is a kind of market, and the study to run on it.
type trial struct {
	name     string
	market   bars.Market
	assets   int
	label    label.Labeler
	splitter split.Splitter
}

var twoBars = label.Direction{Horizon: 2}

var trials = []trial{
	{"clusters", bars.Market{}, 1, twoBars, nil},
	{"drift", bars.Market{Drift: 0.15}, 1, twoBars, nil},
	{"skew", bars.Market{Skew: -0.8, Drift: 0.03}, 1, twoBars, nil},
	{"overlap", bars.Market{Drift: 0.03}, 1, label.Direction{Horizon: 20}, nil},
	{"panel", bars.Market{Bars: 1500, Drift: 0.03, Correlation: 0.5}, 5, twoBars, nil},
	{"returns", bars.Market{Drift: 0.15}, 1, label.Return{}, nil},
	{"barrier", bars.Market{Drift: 0.03}, 1, label.Barrier{}, nil},
	{"short", bars.Market{Bars: 600, Drift: 0.03}, 1, twoBars, nil},
	{"k-fold", bars.Market{Bars: 2500, Drift: 0.03}, 1, twoBars, split.KFold{}},
	{"planted-0.05", bars.Market{Autocorrelation: 0.05}, 1, twoBars, nil},
	{"planted-0.10", bars.Market{Autocorrelation: 0.10}, 1, twoBars, nil},
	{"planted-0.15", bars.Market{Autocorrelation: 0.15}, 1, twoBars, nil},
	{"planted-0.20", bars.Market{Autocorrelation: 0.20}, 1, twoBars, nil},
}

func (t trial) run(ctx context.Context, seed uint64) (*nopeek.Result, error) {
	t.market.Seed = seed
	assets, err := t.market.Panel(t.assets)
	if err != nil {
		return nil, err
	}
	data, _, err := features.Inputs{}.Dataset(ctx, features.Standard(), t.label, assets...)
	if err != nil {
		return nil, err
	}
	// The linear floor is in every comparison.
	return nopeek.Compare(ctx, data.WithSeed(seed).WithWorkers(1), t.splitter, nopeek.Use("boosted", forest.Boosted{}))
}

// A tally counts the verdicts of "edge" over a trial's seeds.
type tally struct {
	Case     string `json:"case"`
	Seeds    int    `json:"seeds"`
	Edges    int    `json:"edges"`
	Rankings int    `json:"ranking_edges"`
}

func (t trial) count(ctx context.Context, seeds int, progress *cli.Progress) (tally, error) {
	count, done := tally{Case: t.name, Seeds: seeds}, 0
	var mu sync.Mutex
	progress.Describe(t.name)
	err := parallel.For(ctx, 0, seeds, func(_, i int) error {
		result, err := t.run(ctx, uint64(i)+1)
		if err != nil {
			return err
		}
		mu.Lock()
		defer mu.Unlock()
		if result.Edge {
			count.Edges++
		}
		if result.Ranking == nopeek.Edge {
			count.Rankings++
		}
		done++
		progress.Step(done, seeds)
		return nil
	})
	return count, err
}

func main() { cli.Main("calibrate", run) }

func run(ctx context.Context, args []string, stdout, stderr io.Writer) error {
	var known []string
	for _, t := range trials {
		known = append(known, t.name)
	}
	flags := cli.NewFlags("calibrate", "[flags] [CASE...]\ncases: "+strings.Join(known, " "), stderr)
	seeds := flags.Int("seeds", 50, "run seeds 1 to `N` of each case")
	asJSON := flags.Bool("json", false, "print JSON only")
	names, err := cli.Parse(flags, args)
	if err != nil {
		return err
	}
	if len(names) == 0 {
		names = known
	}
	if *seeds < 1 || slices.ContainsFunc(names, func(name string) bool { return !slices.Contains(known, name) }) {
		return fmt.Errorf("%w: give at least one seed, and cases among %s", cli.ErrUsage, strings.Join(known, ", "))
	}
	progress := cli.NewProgress(stderr, "")
	defer progress.Close()
	var tallies []tally
	for _, name := range names {
		count, err := trials[slices.Index(known, name)].count(ctx, *seeds, progress)
		if err != nil {
			return err
		}
		tallies = append(tallies, count)
	}
	progress.Close()
	if *asJSON {
		return cli.JSON(stdout, tallies)
	}
	table := tabwriter.NewWriter(stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "case\tseeds\tedges\tranking edges")
	for _, t := range tallies {
		fmt.Fprintf(table, "%s\t%d\t%d\t%d\n", t.Case, t.Seeds, t.Edges, t.Rankings)
	}
	return table.Flush()
}

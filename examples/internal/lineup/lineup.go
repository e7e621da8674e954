// Package lineup turns command-line choices into a study, for the programs that
// compare models.
package lineup

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/nopeek-go/nopeek"
	"github.com/nopeek-go/nopeek/baseline"
	"github.com/nopeek-go/nopeek/examples/internal/cli"
	"github.com/nopeek-go/nopeek/features"
	"github.com/nopeek-go/nopeek/features/bars"
	"github.com/nopeek-go/nopeek/features/label"
	"github.com/nopeek-go/nopeek/forest"
	"github.com/nopeek-go/nopeek/lstm"
	"github.com/nopeek-go/nopeek/metrics/backtest"
	"github.com/nopeek-go/nopeek/scale"
	"github.com/nopeek-go/nopeek/split"
)

// Choices are a study's settings, as plain values that can be sent to a worker.
type Choices struct {
	Models, Label         string
	Horizon, Folds, Seeds int
	Seed                  uint64
	PCA                   int
	Cost                  float64 // basis points on each side
}

// Learners holds each learner by its name on the command line.
var Learners = map[string]split.Learner[split.Model]{
	"logistic":   split.Any(baseline.Logistic{}),
	"ridge":      split.Any(baseline.Ridge{}),
	"neighbours": split.Any(baseline.Neighbours{}),
	"svm":        split.Any(baseline.SVM{}),
	"linear-svm": split.Any(baseline.SVM{Linear: true}),
	"tree":       split.Any(forest.Tree{}),
	"random":     split.Any(forest.Random{}),
	"extra":      split.Any(forest.Extra{}),
	"boosted":    split.Any(forest.Boosted{}),
	"lstm":       split.Any(scale.Then(scale.Standard{}, lstm.Network{})),
}

func known() string { return strings.Join(slices.Sorted(maps.Keys(Learners)), ", ") }

// Flags adds the choices to a command line.
func Flags(flags *flag.FlagSet) *Choices {
	c, costs := new(Choices), backtest.DefaultCosts()
	flags.StringVar(&c.Models, "models", "logistic,boosted,lstm", "the `list` of learners: all, or some of "+known())
	flags.StringVar(&c.Label, "label", "direction", "what to forecast: direction, barrier or return")
	flags.IntVar(&c.Horizon, "horizon", 2, "how many `bars` ahead")
	flags.IntVar(&c.Folds, "folds", 5, "the `number` of walk-forward folds")
	flags.Uint64Var(&c.Seed, "seed", 1, "the `seed` of the learners and of synthetic markets")
	flags.IntVar(&c.Seeds, "seeds", 1, "fit each learner with this `number` of seeds")
	flags.IntVar(&c.PCA, "pca", 0, "reduce the features to this `number` of principal components")
	flags.Float64Var(&c.Cost, "cost", 1e4*(costs.Commission+costs.Slippage), "commission and slippage on each side, in `basis points`")
	return c
}

// The first fold trains on at least firstTraining dates, which a network needs for
// its windows and its validation block, and at least as many are left to test on.
const firstTraining = 120

// maxCost is the backtest's limit, checked here so that no model is fitted in vain.
const maxCost = 1000

// Study returns the comparison of the chosen learners on one asset or a panel.
func (c Choices) Study(assets []*bars.Series) (nopeek.Study, error) {
	labeler, known := map[string]label.Labeler{
		"direction": label.Direction{Horizon: c.Horizon},
		"barrier":   label.Barrier{Horizon: c.Horizon},
		"return":    label.Return{Horizons: []int{c.Horizon}},
	}[c.Label]
	switch {
	case !known:
		return nopeek.Study{}, fmt.Errorf("%w: -label is %q; give direction, barrier or return", cli.ErrUsage, c.Label)
	case min(c.Horizon, c.Folds, c.Seeds) < 1 || c.Horizon > features.MaxPeriod || c.PCA < 0:
		return nopeek.Study{}, fmt.Errorf("%w: -horizon must be from 1 to %d, -folds and -seeds at least 1, and -pca at least 0", cli.ErrUsage, features.MaxPeriod)
	case !(c.Cost >= 0 && c.Cost <= maxCost):
		return nopeek.Study{}, fmt.Errorf("%w: -cost must be from 0 to %d basis points", cli.ErrUsage, maxCost)
	}
	entries, err := c.entries()
	if err != nil {
		return nopeek.Study{}, err
	}
	set, training := features.Standard(), firstTraining+3*c.Horizon
	longest := slices.MaxFunc(assets, func(a, b *bars.Series) int { return a.Len() - b.Len() })
	if need := set.WarmUp() + training + max(firstTraining, c.Folds) + c.Horizon; longest.Len() < need {
		return nopeek.Study{}, fmt.Errorf("%w: %s has %d bars, and a comparison at horizon %d needs at least %d",
			split.ErrTooFew, longest.Symbol(), longest.Len(), c.Horizon, need)
	}
	data, err := features.Dataset(set, labeler, assets...)
	if err != nil {
		return nopeek.Study{}, err
	}
	times, costs := data.Instants(), backtest.DefaultCosts()
	costs.Commission = c.Cost / 1e4
	costs.Slippage = 0
	return nopeek.Study{
		Data:     data.WithSeed(c.Seed),
		Splitter: split.WalkForward{Folds: c.Folds, From: times[min(max(len(times)/(c.Folds+1), training), len(times)-1)]},
		Entries:  entries, Seeds: c.Seeds, Strategy: backtest.Strategy{Costs: costs},
	}, nil
}

func (c Choices) entries() ([]nopeek.Entry, error) {
	// The linear floor is in every comparison, and the label decides which it is.
	names := []string{"logistic"}
	if c.Label == "return" {
		names[0] = "ridge"
	}
	chosen := strings.Split(c.Models, ",")
	if c.Models == "all" {
		chosen = slices.Sorted(maps.Keys(Learners))
	}
	for _, name := range chosen {
		name = strings.ToLower(strings.TrimSpace(name))
		if Learners[name] == nil {
			return nil, fmt.Errorf("%w: there is no model %q; choose among %s", cli.ErrUsage, name, known())
		}
		if name != "logistic" && name != "ridge" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	var entries []nopeek.Entry
	for _, name := range names {
		learner := Learners[name]
		if c.PCA > 0 {
			learner = split.Any(scale.Then(scale.Chain(scale.Standard{}, scale.PCA{Components: c.PCA}), learner))
		}
		entries = append(entries, nopeek.Use(name, learner))
	}
	return entries, nil
}

// Synthetic returns a simulated market, with a planted edge or with none.
func Synthetic(seed uint64, planted bool) (assets []*bars.Series, title string, err error) {
	market, title := bars.Market{Seed: seed, Drift: 0.03}, "Synthetic market with no edge"
	if planted {
		market.Autocorrelation = 0.2
		title = "Synthetic market with a planted edge (each return has a correlation of 0.2 with the last)"
	}
	assets, err = market.Panel(1)
	return assets, title, err
}

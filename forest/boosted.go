package forest

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/nopeek-go/nopeek/forest/internal/grow"
	"github.com/nopeek-go/nopeek/forest/internal/hist"
	"github.com/nopeek-go/nopeek/internal/kernel/trees"
	"github.com/nopeek-go/nopeek/internal/setting"
	"github.com/nopeek-go/nopeek/split"
)

// Boosted is gradient boosting on binned columns. Each round adds a tree for each
// target or class, or one tree for two classes.
//
// By default it stops early on a purged Valid, which has no part in the trees or in
// the edges of the bins.
type Boosted struct {
	// Rounds is the most rounds. The default is 300.
	Rounds int
	// Rate multiplies each tree, and is at most 1. The default is 0.05.
	Rate float64
	// Depth is the most tests on the way to a leaf, up to 64. The default is 3.
	Depth int
	// MinLeaf is the fewest rows in a leaf. The default is 20. With weights or
	// classes, a row counts by its share of its node's weighted curvature.
	MinLeaf int
	// Bins is the most bins in a column, from 2 to the default of 256.
	Bins int

	// L1 is taken from the size of each leaf's summed gradient. Its unit is a row's
	// root mean square gradient before the first round. The default is 0.
	L1 float64
	// L2 is added to each leaf's summed curvature, which under a regression loss is 1
	// for a row of mean weight. The default is 10, and [Off] is 0.
	L2 float64
	// RowShare is the chance that a row takes part in a round. The default is 0.5.
	RowShare float64
	// ColumnShare is the share of the columns that each tree may use. The default is 1.
	ColumnShare float64

	// Loss is what to minimise. The default is [Squared], or for classes [Log].
	Loss Loss
	// Quantile is the level for the [Quantile] loss. The default is 0.5.
	Quantile float64

	// Patience is how many rounds may pass with no lower validation loss. The model
	// then keeps the best number of rounds, and at least 10. The default is 20. With
	// [Off], it fits every round on every row.
	Patience int
	// Holdout is the share of the Train to stop on, unless a splitter or a pipeline
	// has reserved a block. The default is 0.2.
	Holdout float64
}

// A Loss is what [Boosted] minimises. For an error e, actual less predicted:
type Loss int

const (
	// Squared is e², and forecasts the mean.
	Squared Loss = iota + 1
	// Huber is e² up to |e| = d, and d(2|e| - d) beyond, so that outliers pull less.
	// d is twice the training targets' median absolute deviation from their median,
	// or if that is 0, twice their mean absolute deviation from it.
	Huber
	// Quantile is q e above the forecast and (q-1) e below, and forecasts quantile q.
	Quantile
	// Log is minus the logarithm of the probability of the actual class.
	Log
)

const boostedName = "forest.Boosted"

var _ split.EarlyStopper = Boosted{}

// ValidShare is the share of a Train that Fit holds out.
func (b Boosted) ValidShare(split.Task) float64 {
	if b.Patience == Off {
		return 0
	}
	return cmp.Or(b.Holdout, 0.2)
}

// resolve fills in the defaults, and checks the settings.
func (b *Boosted) resolve(train split.Train) error {
	const maxPenalty = 1e12
	b.Bins = cmp.Or(b.Bins, trees.Bins)
	faults := []error{
		positive("Rounds", &b.Rounds, 300, maxTrees),
		positive("Rate", &b.Rate, 0.05, 1),
		positive("Depth", &b.Depth, 3, 64),
		positive("MinLeaf", &b.MinLeaf, 20, grow.MaxRows),
		positive("RowShare", &b.RowShare, 0.5, 1),
		positive("ColumnShare", &b.ColumnShare, 1, 1),
		setting.Between("Bins", b.Bins, 2, trees.Bins),
		setting.Between("L1", b.L1, 0, maxPenalty),
		setting.Require(b.Holdout == 0 || b.Patience != Off, "Holdout", b.Holdout, "be 0 when Patience is Off"),
		setting.Require(b.Quantile == 0 || b.Loss == Quantile, "Quantile", b.Quantile, "be 0 unless Loss is Quantile"),
	}
	if b.L2 == Off {
		b.L2 = 0
	} else {
		faults = append(faults, positive("L2", &b.L2, 10, maxPenalty))
	}
	if b.Patience != Off {
		faults = append(faults, positive("Patience", &b.Patience, 20, maxTrees))
	}
	if b.Loss == Quantile {
		faults = append(faults, positive("Quantile", &b.Quantile, 0.5, math.Nextafter(1, 0)))
	}
	if train.Task().Classes != nil {
		faults = append(faults, setting.Require(b.Loss == 0 || b.Loss == Log, "Loss", b.Loss, "be the Log loss for classes"))
	} else {
		faults = append(faults, setting.Require(b.Loss >= 0 && b.Loss < Log, "Loss", b.Loss, "be the Squared, Huber or Quantile loss for regression"))
	}
	return firstFault(train, boostedName, faults...)
}

// Fit boosts the trees.
func (b Boosted) Fit(ctx context.Context, train split.Train) (*Booster, error) {
	if err := b.resolve(train); err != nil {
		return nil, err
	}
	settings := hist.Settings{
		Name: boostedName, Rounds: b.Rounds, Depth: b.Depth, MinLeaf: b.MinLeaf, Bins: b.Bins, Rate: b.Rate, L1: b.L1, L2: b.L2,
		RowShare: b.RowShare, ColumnShare: b.ColumnShare, Huber: b.Loss == Huber, Quantile: b.Quantile, Patience: b.Patience,
	}
	var valid split.Labelled
	var err error
	if b.Patience != Off {
		train, valid, err = train.Validation(b.ValidShare(train.Task()))
	}
	if err != nil {
		return nil, err
	}
	r, err := hist.Fit(ctx, train, valid, settings)
	if err != nil {
		return nil, err
	}
	m, err := newModel(train.Stamp(boostedName), r.Ensemble, r.Gains)
	if err != nil {
		return nil, err
	}
	return &Booster{m, History(r.History)}, nil
}

// A Booster is a fitted [Boosted].
type Booster struct {
	model
	history History
}

// History is the course of a fit. A loss is a weighted mean over rows, and then a
// mean over targets.
type History struct {
	// Train and Valid are the losses after each round that was run. Valid is nil
	// without early stopping.
	Train, Valid []float64
	// Rounds is how many of those rounds the model kept.
	Rounds int
}

// History returns the course of the fit.
func (b *Booster) History() History {
	return History{slices.Clone(b.history.Train), slices.Clone(b.history.Valid), b.history.Rounds}
}

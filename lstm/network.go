package lstm

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/nopeek-go/nopeek/internal/parallel"
	"github.com/nopeek-go/nopeek/internal/setting"
	"github.com/nopeek-go/nopeek/split"
)

// Off switches off a setting whose zero value means a default.
const Off = -1

// ErrDiverged means that training ran away. It wraps [split.ErrSetting], since the
// usual cause is too high a Rate.
var ErrDiverged = fmt.Errorf("%w: training diverged", split.ErrSetting)

// A Network is LSTM layers, then dense ReLU layers on the last step's output, then
// one linear output for each target or class. Adam minimises the weighted log
// loss, or the mean squared error of the standardised targets.
//
// A row's window is the row itself and those of its asset just before it, and its
// label is that row's own. Only rows with a full window are trained on.
type Network struct {
	// Window is the number of rows that a forecast reads. The default is 30.
	Window int
	// Layers gives the units of each LSTM layer. The default is one layer of 32.
	Layers []int
	// Dense gives the units of each ReLU layer. The default is none.
	Dense []int
	// Members is how many networks are trained, each from a seed of its own. Their
	// forecasts are averaged. The default is 1.
	Members int

	// Epochs is the most passes over the rows. The default is 100.
	Epochs int
	// Batch is the number of rows in a step. The default is 32. A step can keep
	// about one core busy for each 16 rows.
	Batch int
	// Rate is Adam's first learning rate. The default is 0.001.
	Rate float64
	// Plateau is how many epochs without a lower loss halve the rate. The loss is
	// the validation loss, if there is one. The default is 5, and [Off] never halves.
	Plateau int

	// Dropout is the share of each hidden layer's outputs that training drops. The
	// state that an LSTM layer feeds back is left whole. The default is 0.
	Dropout float64
	// WeightDecay shrinks the weights, but not the biases, by a share of rate times
	// WeightDecay at each step, as AdamW does. The default is 0.
	WeightDecay float64
	// Clip is the largest Euclidean norm of a step's gradient. The default is no limit.
	Clip float64

	// Patience is how many epochs may pass with no lower validation loss. However
	// training ends, the weights of the best epoch are kept. The default is 10. With
	// [Off], it trains for every epoch on every row, and keeps the last weights.
	Patience int
	// Holdout is the share of the Train to stop on, unless a splitter or a pipeline
	// has reserved a block. The default is 0.2.
	Holdout float64

	// Raw leaves regression targets in their own units, as Keras and PyTorch do.
	Raw bool
}

const name = "lstm.Network"

var _ split.EarlyStopper = Network{}

// ValidShare is the share of a Train that Fit holds out.
func (n Network) ValidShare(split.Task) float64 {
	if n.Patience == Off {
		return 0
	}
	return cmp.Or(n.Holdout, 0.2)
}

// complete fills in the defaults and checks all but the shape.
func (n Network) complete() (Network, error) {
	n.Window, n.Members = cmp.Or(n.Window, 30), cmp.Or(n.Members, 1)
	n.Epochs = cmp.Or(n.Epochs, 100)
	n.Batch = cmp.Or(n.Batch, 32)
	n.Rate = cmp.Or(n.Rate, 0.001)
	n.Plateau, n.Patience = cmp.Or(n.Plateau, 5), cmp.Or(n.Patience, 10)
	if len(n.Layers) == 0 {
		n.Layers = []int{32}
	}
	const field = name + "."
	return n, cmp.Or(
		setting.Between(field+"Members", n.Members, 1, maxMembers),
		setting.Between(field+"Epochs", n.Epochs, 1, maxEpochs),
		setting.NotNegative(field+"Batch", n.Batch),
		setting.Between(field+"Rate", n.Rate, 0, math.MaxFloat32),
		setting.Require(n.Plateau >= Off, field+"Plateau", n.Plateau, "be at least 1, or Off"),
		setting.Require(n.Patience >= Off, field+"Patience", n.Patience, "be at least 1, or Off"),
		setting.Below(field+"Dropout", n.Dropout, 1),
		setting.Below(field+"WeightDecay", n.WeightDecay, 1/n.Rate),
		setting.Require(n.Clip >= 0, field+"Clip", n.Clip, "be at least 0"),
		setting.Below(field+"Holdout", n.Holdout, 1))
}

// Fit trains the network, and reports its progress in epochs.
func (n Network) Fit(ctx context.Context, train split.Train) (*Model, error) {
	f, err := n.prepare(ctx, train)
	if err != nil {
		return nil, err
	}
	members, workers := make([]member, f.Members), train.Workers()
	if workers > 0 { // the members share the limit
		workers = max(1, workers/f.Members)
	}
	var reporting sync.Mutex
	done := 0
	advance := func(epochs int) {
		reporting.Lock()
		defer reporting.Unlock()
		done += epochs
		train.Report(name, done, f.Members*f.Epochs)
	}
	err = parallel.For(ctx, train.Workers(), f.Members, func(_, i int) (err error) {
		members[i], err = f.member(ctx, train.Seed(), i, workers, advance)
		return err
	})
	if err != nil {
		return nil, err
	}
	return &Model{Stamp: f.stamp, shape: f.shape, objective: f.objective, members: members}, nil
}

// A fit is what the members of an ensemble share.
type fit struct {
	Network
	stamp        split.Stamp
	shape        *shape
	objective    objective
	train, valid *samples // valid is nil without early stopping
}

func (n Network) prepare(ctx context.Context, train split.Train) (*fit, error) {
	n, err := n.complete()
	if err := cmp.Or(err, train.Check(1)); err != nil {
		return nil, err
	}
	f, task := &fit{Network: n}, train.Task()
	if f.shape, err = newShape(n.Window, train.Layout().Width(), n.Layers, n.Dense, task.Outputs()); err != nil {
		return nil, fmt.Errorf("%w: %s: %w", split.ErrSetting, name, err)
	}
	var valid split.Valid
	if n.Patience != Off {
		if train, valid, err = train.Validation(n.ValidShare(train.Task())); err != nil {
			return nil, err
		}
	}
	if train, err = train.Windows(n.Window); err != nil {
		return nil, err
	}
	if f.train, err = newSamples(ctx, f.shape, train, "training"); err != nil {
		return nil, err
	}
	if n.Patience != Off {
		if f.valid, err = newSamples(ctx, f.shape, valid, "validation"); err != nil {
			return nil, err
		}
	}
	f.stamp, f.Batch = train.Stamp(name), min(n.Batch, len(f.train.windows))
	if task.Classes != nil {
		f.objective.classes = true
		return f, nil
	}
	if n.Raw {
		f.objective = objective{shift: make([]float64, task.Outputs()), scale: slices.Repeat([]float64{1}, task.Outputs())}
		return f, nil
	}
	f.objective = standardising(f.train.targets, f.train.weights, task.Outputs())
	f.objective.standardise(f.train.targets)
	if f.valid != nil {
		f.objective.standardise(f.valid.targets)
	}
	return f, nil
}

package shap

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/nopeek-go/nopeek/internal/parallel"
	"github.com/nopeek-go/nopeek/internal/scratch"
	"github.com/nopeek-go/nopeek/internal/validr2"
	"github.com/nopeek-go/nopeek/split"
)

// Permutation measures how much a model's fit on a validation block falls when
// a feature is shuffled among the block's rows. It works on any model, and on the
// columns that the model takes. In a window, all of a feature's steps move together.
type Permutation struct {
	// Repeats is the number of shuffles of each feature. The default is 10.
	Repeats int
	// Groups shuffles several columns together, so that none can stand in for another.
	Groups []Group
	// Seed picks the shuffles.
	Seed uint64
}

// Importance is the result of [Permutation.Measure].
type Importance struct {
	// Fit is the model's weighted R² on the block, averaged over targets. For
	// classes it is the R² of the probabilities against the one-hot labels (the
	// Brier skill score). At or below 0, the model does no better there than the
	// block's own mean, and the drops rank what it leans on, not what forecasts.
	Fit float64 `json:"fit"`
	// Features names the features and groups.
	Features []string `json:"features"`
	// Drop is the mean fall in Fit for each. It is negative if shuffling helps.
	Drop []float64 `json:"drop"`
	// Spread is the standard deviation of that fall over the shuffles, with
	// denominator Repeats. It leaves out the luck of the block itself.
	Spread []float64 `json:"spread"`
}

// Measure returns split.ErrLeak if any step of the model was fitted on the block.
func (p Permutation) Measure(ctx context.Context, model split.Model, valid split.Valid) (Importance, error) {
	repeats, err := count("Repeats", p.Repeats, 10)
	if err != nil {
		return Importance{}, err
	}
	outcome, err := valid.Evaluate(ctx, model)
	if err != nil {
		return Importance{}, err
	}
	players, err := newPlayers(valid.Layout(), p.Groups)
	if err != nil {
		return Importance{}, err
	}
	score, err := validr2.New(valid)
	if err != nil {
		return Importance{}, err
	}
	result := Importance{Fit: score.R2(outcome.Outputs()), Features: players.names}

	table := make([]float64, valid.Len()*valid.Layout().Width())
	valid.Read(table, 0, valid.Len())
	drops := make([]float64, len(players.names)*repeats)
	outer, inner := divide(valid.Workers(), len(drops))
	predictions := make([]split.Prediction, outer)
	err = parallel.For(ctx, outer, len(drops), func(worker, job int) error {
		// Every feature gets the same shuffles, which makes their differences less noisy.
		donors := rand.New(rand.NewPCG(p.Seed, uint64(job%repeats))).Perm(valid.Len())
		rows := shuffled(valid, table, players.columns[job/repeats], donors, inner)
		if err := model.Predict(ctx, &predictions[worker], rows); err != nil {
			return err
		}
		drops[job] = result.Fit - score.R2(predictions[worker].Values())
		return nil
	})
	if err != nil {
		return Importance{}, err
	}
	for feature := range slices.Chunk(drops, repeats) {
		mean := floats.SumCompensated(feature) / float64(repeats)
		result.Drop = append(result.Drop, mean)
		result.Spread = append(result.Spread, math.Sqrt(stat.MomentAbout(2, feature, mean, nil)))
	}
	return result, nil
}

// shuffled gives each row some columns of its donor. Table holds the rows' newest
// steps. Where the donor has less history, a window keeps its own older values.
func shuffled(rows split.Rows, table []float64, columns, donors []int, workers int) split.Rows {
	width := rows.Layout().Width()
	return &variants{
		source: rows, count: rows.Len(), workers: workers,
		origin: func(i int) int { return i },
		window: func(dst []float64, i, n int) int {
			if n == 1 {
				copy(dst, table[i*width:][:width])
				copyColumns(dst[:width], table[donors[i]*width:][:width], columns, width, 1)
				return 1
			}
			donor, buffer := scratch.Borrow(n * width)
			defer buffer.Release()
			steps := rows.Window(dst, i, n)
			copyColumns(dst[:n*width], donor, columns, width, min(steps, rows.Window(donor, donors[i], n)))
			return steps
		},
	}
}

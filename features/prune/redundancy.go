package prune

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/nopeek-go/nopeek/internal/kernel/linear"
	"github.com/nopeek-go/nopeek/internal/sample"
	"github.com/nopeek-go/nopeek/metrics"
	"github.com/nopeek-go/nopeek/shap"
	"github.com/nopeek-go/nopeek/split"
)

// Redundancy holds the correlations of features with each other and with the targets.
type Redundancy struct {
	columns []string
	gram    linear.Matrix // of the centred features and targets; the lower triangle
}

// Correlate computes weighted Pearson correlations over the training rows.
// Classes count by their values.
func Correlate(ctx context.Context, train split.Train) (Redundancy, error) {
	if err := train.Check(2); err != nil {
		return Redundancy{}, err
	}
	width, weights := train.Layout().Width(), sample.OrOnes(train.Weights(), train.Len())
	sample.Rescale(weights)
	size := width + len(train.Task().Targets)
	floats.Scale(1/floats.SumCompensated(weights), weights)
	read := rowReader(train)

	// Measuring from a real row leaves a constant column at exactly zero.
	origin, mean := make([]float64, size), make([]float64, size)
	row := make([]float64, size)
	if err := read(origin, floats.MaxIdx(weights)); err != nil {
		return Redundancy{}, err
	}
	each := func(use func(i int)) error {
		for i := range weights {
			if err := cmp.Or(ctx.Err(), read(row, i)); err != nil {
				return err
			}
			floats.Sub(row, origin)
			use(i)
		}
		return nil
	}
	if err := each(func(i int) { floats.AddScaled(mean, weights[i], row) }); err != nil {
		return Redundancy{}, err
	}
	gram, block := linear.New(size, size), linear.Padded(64, size)
	err := each(func(i int) {
		floats.Sub(row, mean)
		filled := i%block.Rows + 1
		floats.ScaleTo(block.Row(filled-1), math.Sqrt(weights[i]), row)
		if filled == block.Rows || i == len(weights)-1 {
			linear.AddGram(gram, block.Top(filled))
		}
	})
	if err != nil {
		return Redundancy{}, err
	}
	return Redundancy{train.Layout().Columns(), gram}, nil
}

// rowReader returns a function that copies a row's features and then its targets.
func rowReader(train split.Train) func(dst []float64, i int) error {
	width, targets := train.Layout().Width(), train.Targets()
	var rows split.Rows = train
	return func(dst []float64, i int) error {
		copy(dst[width:], targets[i*(len(dst)-width):])
		return split.ReadFinite(dst, rows, i, i+1)
	}
}

// Between is the correlation of columns i and j. It is NaN if either is constant.
func (r Redundancy) Between(i, j int) float64 {
	covariance := r.gram.Row(max(i, j))[min(i, j)]
	return max(-1, min(1, covariance/math.Sqrt(r.gram.Row(i)[i])/math.Sqrt(r.gram.Row(j)[j])))
}

// A Twin is one line of the redundancy table.
type Twin struct {
	Feature string `json:"feature"`
	// Closest is the other feature with the largest absolute correlation. It is
	// empty if no correlation is defined.
	Closest     string        `json:"closest"`
	Correlation metrics.Value `json:"correlation"`
	// Targets has the feature's correlation with each target.
	Targets []metrics.Value `json:"targets"`
}

// Table returns a line for each feature, in the order of the columns.
func (r Redundancy) Table() []Twin {
	table := make([]Twin, len(r.columns))
	for i, name := range r.columns {
		line, best := Twin{Feature: name, Correlation: metrics.Value(math.NaN())}, -1.0
		for j, other := range r.columns {
			if c := r.Between(i, j); j != i && math.Abs(c) > best {
				line.Closest, line.Correlation = other, metrics.Value(c)
				best = math.Abs(c)
			}
		}
		for k := len(r.columns); k < r.gram.Rows; k++ {
			line.Targets = append(line.Targets, metrics.Value(r.Between(i, k)))
		}
		table[i] = line
	}
	return table
}

// Groups is single-linkage clustering. It joins any two features whose absolute correlation reaches limit, such as
// 0.9, so that no feature has a stand-in outside its group. Every column is in one
// group, and the groups are in the order of their first columns.
func (r Redundancy) Groups(limit float64) []shap.Group {
	const rounding = 1e-12 // exact copies must reach a limit of 1
	var groups []shap.Group
	taken := make([]bool, len(r.columns))
	for first := range r.columns {
		if taken[first] {
			continue
		}
		members := []int{first}
		taken[first] = true
		for k := 0; k < len(members); k++ {
			for j := range taken {
				if !taken[j] && math.Abs(r.Between(members[k], j)) >= limit-rounding {
					members = append(members, j)
					taken[j] = true
				}
			}
		}
		slices.Sort(members)
		var names []string
		for _, j := range members {
			names = append(names, r.columns[j])
		}
		groups = append(groups, shap.Group{Name: strings.Join(names, "+"), Columns: names})
	}
	return groups
}

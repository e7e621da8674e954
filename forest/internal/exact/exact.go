// Package exact grows trees on unbinned values: CART (Breiman, Friedman, Olshen and
// Stone, 1984), random forests (Breiman, 2001) and extremely randomised trees
// (Geurts, Ernst and Wehenkel, 2006).
//
// A split maximises the fall in weighted squared error, which for targets centred
// in the node is the sum over both sides of (Σ w y)² / Σ w. A class is a target of
// zeros and ones, whose squared error is the Gini impurity.
package exact

import (
	"context"
	"math"
	"sync/atomic"

	"gonum.org/v1/gonum/floats"

	"github.com/nopeek-go/nopeek/forest/internal/grow"
	"github.com/nopeek-go/nopeek/forest/tree"
	"github.com/nopeek-go/nopeek/internal/num"
	"github.com/nopeek-go/nopeek/internal/parallel"
	"github.com/nopeek-go/nopeek/split"
)

// Settings are those of forest.Random, checked and with their defaults filled in.
type Settings struct {
	Name                  string // in reports of progress
	Trees, Depth, MinLeaf int
	ColumnShare, RowShare float64
	Bootstrap             bool // draw each tree's rows with replacement
	RandomThresholds      bool // try one in each column, and not all
	ShareTrees            bool // put several workers on each tree, as for a large table
}

// Result is a grown forest.
type Result struct {
	Ensemble *tree.Ensemble
	Gains    []float64 // each column's share of a tree's gain, summed over the trees
	OutOfBag OutOfBag
}

// job is what the growers of one forest share.
type job struct {
	ctx      context.Context
	settings Settings
	sample   *grow.Sample
	targets  []target
}

// Fit grows a forest.
func Fit(ctx context.Context, train split.Train, settings Settings) (Result, error) {
	s, err := grow.NewSample(train)
	if err != nil {
		return Result{}, err
	}
	prepare := copyColumns
	if !settings.RandomThresholds {
		prepare = sortColumns
		settings.ShareTrees = settings.ShareTrees || listsAreLarge(s)
	}
	j := job{ctx, settings, s, newTargets(s)}
	equip, err := prepare(j)
	if err != nil {
		return Result{}, err
	}
	e := &tree.Ensemble{Features: s.Width, Base: make([]float64, len(j.targets)), Trees: make([]tree.Tree, settings.Trees)}
	r := Result{Ensemble: e, Gains: make([]float64, s.Width), OutOfBag: OutOfBag{R2: math.NaN()}}
	bags, err := j.growAll(train, equip, &r)
	if err == nil && !settings.RandomThresholds {
		err = placeThresholds(ctx, s, e.Trees)
	}
	if err == nil && settings.Bootstrap {
		r.OutOfBag, err = j.predictOutOfBag(e.Trees, bags)
	}
	return r, err
}

// growAll fills in r's trees and gains, and returns the rows that each tree drew.
func (j job) growAll(train split.Train, equip equipper, r *Result) ([]bag, error) {
	n, workers := j.settings.Trees, parallel.Workers(train.Workers())
	growers := make([]*grower, workers)
	if j.settings.ShareTrees {
		// Workers on one tree wait for each other, so a second set of lists is worth its memory.
		growers = growers[:max((workers+maxTreeWorkers-1)/maxTreeWorkers, min(workers, 2, n))]
	}
	bags, shares := make([]bag, n), make([][]float64, n)
	var done atomic.Int64
	err := parallel.For(j.ctx, len(growers), n, func(worker, i int) error {
		if growers[worker] == nil {
			growers[worker] = j.newGrowers((workers+worker)/len(growers), equip)
		}
		g := growers[worker]
		grow.Seed(&g.source, train.Seed(), i)
		bags[i] = g.drawRows()
		r.Ensemble.Trees[i] = g.growTree()
		shares[i] = grow.Normalise(g.gains)
		count := int(done.Add(1))
		if worker == 0 && count < n {
			train.Report(j.settings.Name, count, n)
		}
		return j.ctx.Err()
	})
	if err != nil {
		return nil, err
	}
	train.Report(j.settings.Name, n, n)
	for _, own := range shares {
		floats.Add(r.Gains, own)
	}
	return bags, nil
}

// target is one output of a forest.
type target struct {
	values   []float64 // in units of 2^exponent
	exponent int
	scale    float64 // among several targets, 1 over the standard deviation
}

func newTargets(s *grow.Sample) []target {
	targets := make([]target, max(s.Classes, len(s.Labels)))
	for k := range targets {
		t := &targets[k]
		t.scale = 1
		if s.Classes > 0 {
			t.values = make([]float64, s.Len())
			for i, class := range s.Labels[0] {
				t.values[i] = float64(num.Bit(int(class) == k))
			}
			continue
		}
		t.values = s.Labels[k]
		t.exponent = grow.Rescale(t.values, s.Len())
		if _, variance := grow.Moments(t.values, s.Weights); len(targets) > 1 && variance > 0 {
			t.scale = 1 / math.Sqrt(variance)
		}
	}
	return targets
}

package forest

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/nopeek-go/nopeek/internal/kernel/trees"
	"github.com/nopeek-go/nopeek/internal/parallel"
	"github.com/nopeek-go/nopeek/internal/tree"
	"github.com/nopeek-go/nopeek/split"
)

const (
	// leastRounds are kept whatever the validation loss. A small Valid often favours
	// the constant by chance, and a weak signal would then be lost altogether.
	leastRounds = 10
	// chunkRows fixes how sums over rows are cut up, whatever the number of workers.
	chunkRows = 4096
	// sharedWork is the table size below which a second core costs more than it gives.
	sharedWork = 100_000
)

// rounds is one run of boosting.
type rounds struct {
	*builder
	settings   *Boosted
	train      split.Train
	fitted     int // the number of training rows; the validation rows follow them
	weights    []float64
	equal      bool
	objectives []objective
	ensemble   *tree.Ensemble

	source   rand.PCG
	order    []uint32 // the rows of this round, those drawn first
	drawn    int
	features []int32
	// chunks cover the training rows and then the validation rows.
	chunks   []chunk
	training int // how many cover the training rows
	// typical has the root mean square gradient of each tree of the first round.
	typical []float64
	// splits has the gains of all the trees so far.
	splits []gain
}

type chunk struct {
	span
	gradient, curvature, loss float64
}

func newRounds(ctx context.Context, settings *Boosted, train split.Train, table *binned, samples []*sample) *rounds {
	s := samples[0]
	r := &rounds{
		settings: settings, train: train, fitted: s.len(), equal: true, features: make([]int32, s.width),
		ensemble: &tree.Ensemble{Features: s.width, Softmax: s.classes > 0},
	}
	labels := make([][]float64, len(s.labels))
	for _, part := range samples {
		for from := 0; from < part.len(); from += chunkRows {
			r.chunks = append(r.chunks, chunk{span: span{len(r.weights) + from, len(r.weights) + min(from+chunkRows, part.len())}})
		}
		r.weights, r.equal = append(r.weights, part.weights...), r.equal && part.equal
		for k := range labels {
			labels[k] = append(labels[k], part.labels[k]...)
		}
	}
	r.training = (r.fitted + chunkRows - 1) / chunkRows
	for _, target := range labels {
		var o objective
		if s.classes > 0 {
			o = newClassification(s.classes, target, r.weights, r.equal, r.fitted)
		} else {
			o = newRegression(settings, target, r.weights, r.fitted)
		}
		r.objectives, r.ensemble.Base = append(r.objectives, o), append(r.ensemble.Base, o.base()...)
	}
	workers := train.Workers()
	if s.len() < sharedWork/s.width {
		workers = 1
	}
	r.builder = newBuilder(ctx, table, parallel.NewTeam(workers), len(r.weights), settings.Depth, settings.MinLeaf)
	r.order, r.drawn = make([]uint32, len(r.weights)), r.fitted
	ascend(r.order, 0)
	for j := range r.features {
		r.features[j] = int32(j)
	}
	return r
}

func (r *rounds) run() (*Booster, error) {
	settings, targets := r.settings, float64(len(r.objectives))
	// Each target's loss is judged against where it began, so that units do not matter.
	began := make([]float64, len(r.objectives))
	for i, o := range r.objectives {
		began[i], _ = r.finish(o)
	}
	var history History
	lowest, keptTrees, keptSplits := math.Inf(1), 0, 0
	for round := 1; round <= settings.Rounds; round++ {
		seed(&r.source, r.train.Seed(), round)
		r.drawRows()
		var trainLoss, validLoss, relative float64
		place := 0
		for i, o := range r.objectives {
			for k := range o.trees() {
				if err := r.addTree(o, k, place); err != nil {
					return nil, err
				}
				place++
			}
			fit, held := r.finish(o)
			trainLoss, validLoss = trainLoss+o.inUnits(fit)/targets, validLoss+o.inUnits(held)/targets
			if began[i] > 0 {
				relative += held / began[i]
			}
		}
		history.Train = append(history.Train, trainLoss)
		if settings.Patience != Off {
			history.Valid = append(history.Valid, validLoss)
		}
		if settings.Patience == Off || round <= leastRounds || relative < lowest {
			lowest, history.Rounds, keptTrees, keptSplits = relative, round, len(r.ensemble.Trees), len(r.splits)
		} else if round-history.Rounds >= settings.Patience {
			break
		}
		if round < settings.Rounds {
			r.train.Report(boostedName, round, settings.Rounds)
		}
	}
	r.train.Report(boostedName, settings.Rounds, settings.Rounds)
	r.ensemble.Trees = slices.Clone(r.ensemble.Trees[:keptTrees])
	gains := make([]float64, len(r.features))
	for _, g := range r.splits[:keptSplits] {
		gains[g.feature] += g.size
	}
	m, err := newModel(r.train.Stamp(boostedName), r.ensemble, gains)
	if err != nil {
		return nil, err
	}
	return &Booster{m, history}, nil
}

// finish returns the mean losses on the training and the validation rows.
func (r *rounds) finish(o objective) (fit, held float64) {
	r.team.Run(len(r.chunks), func(_, i int) { r.chunks[i].loss = o.finish(r.chunks[i].span) })
	for _, c := range r.chunks[:r.training] {
		fit += c.loss / float64(r.fitted)
	}
	for _, c := range r.chunks[r.training:] {
		held += c.loss / float64(len(r.weights)-r.fitted)
	}
	return fit, held
}

func (r *rounds) drawRows() {
	if r.settings.RowShare == 1 {
		return
	}
	limit, skipped, n := uint32(r.settings.RowShare*(1<<32)), r.rows, 0
	var random uint64
	for row := range r.fitted {
		if random >>= 32; row%2 == 0 {
			random = r.source.Uint64()
		}
		r.order[n], skipped[row-n] = uint32(row), uint32(row)
		n += trees.Bit(uint32(random) < limit)
	}
	copy(r.order[n:r.fitted], skipped)
	if r.drawn = n; n == 0 { // a tree needs a row
		other := below(&r.source, r.fitted)
		r.order[0], r.order[other], r.drawn = r.order[other], r.order[0], 1
	}
}

func (r *rounds) drawColumns() {
	n := countOf(r.settings.ColumnShare, len(r.features))
	if n < len(r.features) {
		draw(&r.source, r.features, n)
	}
	clear(r.keep)
	for _, j := range r.features[:n] {
		r.keep[j/trees.Lanes][j%trees.Lanes] = -1
	}
}

// quantise gives the builder the slopes for tree k as integers, and returns the
// scales of those.
func (r *rounds) quantise(o objective, k int) (gradientScale, curvatureScale float64) {
	chunks := r.chunks[:r.training]
	r.team.Run(len(chunks), func(_, i int) {
		c := &chunks[i]
		gradients, curvatures := o.slopes(k, c.span)
		gradient, curvature := 0.0, 0.0
		for row := c.from; row < c.to; row++ {
			gradient, curvature = gradient+math.Abs(gradients[row]), curvature+curvatures[row]
		}
		c.gradient, c.curvature = gradient, curvature
	})
	var gradient, curvature float64
	for _, c := range chunks {
		gradient, curvature = gradient+c.gradient, curvature+c.curvature
	}
	g, h := fixedScale(gradient), fixedScale(curvature)
	gradients, curvatures := o.slopes(k, span{})
	r.team.Run(len(chunks), func(_, i int) {
		s := chunks[i].span
		sums := r.sums[s.from:s.to]
		gradients, curvatures := gradients[s.from:][:len(sums)], curvatures[s.from:][:len(sums)]
		for row := range sums {
			sums[row] = trees.Pack(fixed(gradients[row], g), max(1, fixed(curvatures[row], h)))
		}
	})
	return g, h
}

// addTree adds tree k of an objective, which has the given place in its round.
func (r *rounds) addTree(o objective, k, place int) error {
	gradientScale, curvatureScale := r.quantise(o, k)
	if place == len(r.typical) {
		gradients, _ := o.slopes(k, span{})
		squares := 0.0
		for row, g := range gradients {
			squares += float64(g*g) / r.weights[row]
		}
		r.typical = append(r.typical, math.Sqrt(squares/float64(r.fitted)))
	}
	const largestPenalty = 1 << 60 // keeps scores within single precision
	r.l1 = float32(min(r.settings.L1*r.typical[place]*gradientScale, largestPenalty))
	r.l2 = float32(min(r.settings.L2*curvatureScale, largestPenalty))
	r.drawColumns()
	copy(r.rows, r.order)
	r.build(r.drawn)

	unit := curvatureScale / gradientScale
	gainUnit := unit / gradientScale
	if len(r.objectives) > 1 { // targets count equally
		gainUnit /= r.typical[place] * r.typical[place]
	}
	for _, g := range r.gains {
		r.splits = append(r.splits, gain{g.feature, g.size * gainUnit})
	}
	r.ensemble.Trees = append(r.ensemble.Trees, r.fillLeaves(o, k, place, unit))
	return r.ctx.Err()
}

// fillLeaves finishes the builder's tree, and moves the predictions by it.
func (r *rounds) fillLeaves(o objective, k, output int, unit float64) tree.Tree {
	t := tree.Tree{Nodes: slices.Clone(r.nodes), Values: make([]float64, 0, len(r.leaves)), Output: output}
	for _, leaf := range r.leaves {
		rows, cover := r.rows[leaf.drawn.from:leaf.drawn.to], float64(leaf.drawn.len())
		if !r.equal {
			cover = 0
			for _, row := range rows {
				cover += r.weights[row]
			}
		}
		value := float64(r.settings.Rate * o.leaf(rows, r.step(leaf.total)*unit, r.spared(leaf.total)))
		o.add(k, rows, value)
		o.add(k, r.rows[leaf.carried.from:leaf.carried.to], value)
		t.Nodes[leaf.node] = tree.Node{Feature: tree.Leaf, Child: int32(len(t.Values)), Cover: cover}
		t.Values = o.outputs(t.Values, value)
	}
	t.Width = len(t.Values) / len(r.leaves)
	sumCovers(t.Nodes)
	return t
}

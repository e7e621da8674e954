// Package hist boosts trees on histograms of binned columns: gradient boosting
// (Friedman, 2001) with the second-order splits of XGBoost (Chen and Guestrin, 2016)
// and the histogram subtraction of LightGBM (Ke and others, 2017).
//
// With G and H a node's sums of downhill gradients and of curvatures, and
// S = sign(G) max(|G|-L1, 0), its Newton step is S/(H+L2) and its score S²/(H+L2).
// A split gains its children's scores less its own.
package hist

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/nopeek-go/nopeek/forest/internal/grow"
	"github.com/nopeek-go/nopeek/forest/tree"
	"github.com/nopeek-go/nopeek/internal/kernel/trees"
	"github.com/nopeek-go/nopeek/internal/num"
	"github.com/nopeek-go/nopeek/internal/parallel"
	"github.com/nopeek-go/nopeek/split"
)

const (
	// MinRounds are kept whatever the validation loss. A small Valid often favours
	// the constant by chance, and a weak signal would then be lost altogether.
	MinRounds = 10
	// chunkRows fixes how sums over rows are cut up, whatever the number of workers.
	chunkRows = 4096
	// minParallelCells is the table size below which a second core costs more than it gives.
	minParallelCells = 100_000
)

// Settings are those of forest.Boosted, checked and with their defaults filled in.
type Settings struct {
	Name                         string // in reports of progress
	Rounds, Depth, MinLeaf, Bins int
	Rate, L1, L2                 float64
	RowShare, ColumnShare        float64
	Huber                        bool    // Huber's loss in place of the squared error
	Quantile                     float64 // if not 0, the pinball loss at this level
	Patience                     int     // for a fit with validation rows
}

// History is as in package forest.
type History struct {
	Train, Valid []float64
	Rounds       int
}

// Result is a boosted ensemble.
type Result struct {
	Ensemble *tree.Ensemble
	Gains    []float64 // of each column's splits
	History  History
}

// booster is one run of boosting. Its rows are the training rows and then the
// validation rows.
type booster struct {
	settings     Settings
	team         *parallel.Team
	builder      *builder
	objectives   []objective
	trainRows    int
	weights      []float64
	equalWeights bool
	chunks       []chunk
	trainChunks  int

	source   rand.PCG
	order    []uint32 // the rows of this round, those drawn first
	drawn    int
	features []int32
	// firstRMS has the root mean square gradient of each tree of the first round.
	firstRMS []float64

	ensemble *tree.Ensemble
	gains    []gain // of every split so far
}

type chunk struct {
	rows                      grow.Span
	gradient, curvature, loss float64
}

// Fit boosts on train. Unless valid is nil, it stops early on that.
func Fit(ctx context.Context, train split.Train, valid split.Labelled, settings Settings) (Result, error) {
	s, err := grow.NewSample(train)
	samples := []*grow.Sample{s}
	if err == nil && valid != nil {
		samples = append(samples, nil)
		samples[1], err = grow.NewSample(valid)
	}
	if err != nil {
		return Result{}, err
	}
	table, err := binRows(ctx, settings.Bins, samples)
	if err != nil {
		return Result{}, err
	}
	s.Scratch = nil // the rounds have no use for it
	b := newBooster(settings, samples)
	workers := train.Workers()
	if s.Len() < minParallelCells/s.Width {
		workers = 1
	}
	b.team = parallel.NewTeam(workers)
	defer b.team.Close()
	b.builder = newBuilder(ctx, table, b.team, len(b.weights), settings)
	return b.run(ctx, train)
}

func newBooster(settings Settings, samples []*grow.Sample) *booster {
	s := samples[0]
	b := &booster{
		settings: settings, trainRows: s.Len(), trainChunks: (s.Len() + chunkRows - 1) / chunkRows, drawn: s.Len(), equalWeights: true,
		features: grow.Iota(make([]int32, s.Width)), ensemble: &tree.Ensemble{Features: s.Width},
	}
	labels := make([][]float64, len(s.Labels))
	for _, part := range samples {
		end := len(b.weights) + part.Len()
		for from := len(b.weights); from < end; from += chunkRows {
			b.chunks = append(b.chunks, chunk{rows: grow.Span{From: from, To: min(from+chunkRows, end)}})
		}
		b.weights = append(b.weights, part.Weights...)
		b.equalWeights = b.equalWeights && part.EqualWeights
		for k := range labels {
			labels[k] = append(labels[k], part.Labels[k]...)
		}
	}
	b.order = grow.Iota(make([]uint32, len(b.weights)))
	for _, target := range labels {
		var o objective
		if s.Classes > 0 {
			o = newClassification(s.Classes, target, b.weights, b.equalWeights, b.trainRows)
			b.ensemble.Link = tree.Softmax
		} else {
			o = newRegression(settings, target, b.weights, b.trainRows)
		}
		b.objectives = append(b.objectives, o)
		b.ensemble.Base = append(b.ensemble.Base, o.base()...)
	}
	return b
}

func (b *booster) run(ctx context.Context, train split.Train) (Result, error) {
	settings, validating := &b.settings, len(b.weights) > b.trainRows
	// Each target's loss is judged against where it began, so that units do not matter.
	initial := make([]float64, len(b.objectives))
	for i, o := range b.objectives {
		initial[i], _ = b.endRound(o)
	}
	var history History
	var keptTrees, keptGains int
	lowest := math.Inf(1)
	for round := 1; round <= settings.Rounds; round++ {
		grow.Seed(&b.source, train.Seed(), round)
		b.drawRows()
		var trainLoss, validLoss, relative float64
		firstTree := len(b.ensemble.Trees)
		for i, o := range b.objectives {
			for k := range o.trees() {
				b.addTree(o, k, len(b.ensemble.Trees)-firstTree)
				if err := ctx.Err(); err != nil {
					return Result{}, err
				}
			}
			onTrain, onValid := b.endRound(o)
			trainLoss += o.inUnits(onTrain) / float64(len(b.objectives))
			validLoss += o.inUnits(onValid) / float64(len(b.objectives))
			if initial[i] > 0 {
				relative += onValid / initial[i]
			}
		}
		history.Train = append(history.Train, trainLoss)
		if validating {
			history.Valid = append(history.Valid, validLoss)
		}
		if !validating || round <= MinRounds || relative < lowest {
			lowest, history.Rounds = relative, round
			keptTrees, keptGains = len(b.ensemble.Trees), len(b.gains)
		} else if round-history.Rounds >= settings.Patience {
			break
		}
		if round < settings.Rounds {
			train.Report(settings.Name, round, settings.Rounds)
		}
	}
	train.Report(settings.Name, settings.Rounds, settings.Rounds)
	b.ensemble.Trees = slices.Clone(b.ensemble.Trees[:keptTrees])
	gains := make([]float64, len(b.features))
	for _, g := range b.gains[:keptGains] {
		gains[g.feature] += g.size
	}
	return Result{b.ensemble, gains, history}, nil
}

// endRound returns the mean losses on the training and the validation rows.
func (b *booster) endRound(o objective) (onTrain, onValid float64) {
	b.team.Run(len(b.chunks), func(_, i int) { b.chunks[i].loss = o.endRound(b.chunks[i].rows) })
	for _, c := range b.chunks[:b.trainChunks] {
		onTrain += c.loss / float64(b.trainRows)
	}
	for _, c := range b.chunks[b.trainChunks:] {
		onValid += c.loss / float64(len(b.weights)-b.trainRows)
	}
	return onTrain, onValid
}

// drawRows takes each training row with the chance RowShare.
func (b *booster) drawRows() {
	if b.settings.RowShare == 1 {
		return
	}
	limit, skipped := uint32(b.settings.RowShare*(1<<32)), b.builder.rows
	n := 0
	var random uint64
	for row := range b.trainRows {
		random >>= 32
		if row%2 == 0 { // one draw serves two rows
			random = b.source.Uint64()
		}
		b.order[n] = uint32(row)
		skipped[row-n] = uint32(row)
		n += num.Bit(uint32(random) < limit)
	}
	copy(b.order[n:b.trainRows], skipped)
	if n == 0 { // a tree needs a row
		other := grow.IntN(&b.source, b.trainRows)
		b.order[0], b.order[other] = b.order[other], b.order[0]
	}
	b.drawn = max(n, 1)
}

func (b *booster) drawColumns() {
	n := grow.Count(b.settings.ColumnShare, len(b.features))
	if n < len(b.features) {
		grow.Shuffle(&b.source, b.features, n)
	}
	clear(b.builder.masks)
	for _, j := range b.features[:n] {
		b.builder.masks[j/trees.Lanes][j%trees.Lanes] = -1
	}
}

// quantise gives the builder the derivatives for tree k in fixed point, and returns
// the scales of those.
func (b *booster) quantise(o objective, k int) (gradientScale, curvatureScale float64) {
	chunks := b.chunks[:b.trainChunks]
	b.team.Run(len(chunks), func(_, i int) {
		c := &chunks[i]
		o.differentiate(k, c.rows)
		gradients, curvatures := o.derivatives()
		var gradient, curvature float64
		for row := c.rows.From; row < c.rows.To; row++ {
			gradient += math.Abs(gradients[row])
			curvature += curvatures[row]
		}
		c.gradient, c.curvature = gradient, curvature
	})
	var gradient, curvature float64
	for _, c := range chunks {
		gradient += c.gradient
		curvature += c.curvature
	}
	g, h := grow.FixedPointScale(gradient), grow.FixedPointScale(curvature)
	gradients, curvatures := o.derivatives()
	b.team.Run(len(chunks), func(_, i int) {
		s := chunks[i].rows
		sums := b.builder.sums[s.From:s.To]
		gradients, curvatures := gradients[s.From:][:len(sums)], curvatures[s.From:][:len(sums)]
		for row := range sums {
			sums[row] = trees.Pack(grow.ToFixedPoint(gradients[row], g), max(1, grow.ToFixedPoint(curvatures[row], h)))
		}
	})
	return g, h
}

// addTree adds tree k of an objective, which has the given place in its round.
func (b *booster) addTree(o objective, k, place int) {
	gradientScale, curvatureScale := b.quantise(o, k)
	if place == len(b.firstRMS) {
		gradients, _ := o.derivatives()
		squares := 0.0
		for row, g := range gradients {
			squares += float64(g*g) / b.weights[row]
		}
		b.firstRMS = append(b.firstRMS, math.Sqrt(squares/float64(b.trainRows)))
	}
	const maxPenalty = 1 << 60 // keeps scores within single precision
	b.builder.penalty = penalty{
		l1: float32(min(b.settings.L1*b.firstRMS[place]*gradientScale, maxPenalty)),
		l2: float32(min(b.settings.L2*curvatureScale, maxPenalty)),
	}
	b.drawColumns()
	b.builder.build(b.order, b.drawn)

	stepUnit := curvatureScale / gradientScale
	gainUnit := stepUnit / gradientScale
	if len(b.objectives) > 1 { // targets count equally
		gainUnit /= b.firstRMS[place] * b.firstRMS[place]
	}
	for _, g := range b.builder.gains {
		b.gains = append(b.gains, gain{g.feature, g.size * gainUnit})
	}
	b.ensemble.Trees = append(b.ensemble.Trees, b.fillLeaves(o, k, place, stepUnit))
}

// fillLeaves finishes the builder's tree, and moves the predictions by it.
func (b *booster) fillLeaves(o objective, k, output int, stepUnit float64) tree.Tree {
	built := b.builder
	t := tree.Tree{Nodes: slices.Clone(built.nodes), Values: make([]float64, 0, len(built.leaves)), Output: output}
	for _, leaf := range built.leaves {
		rows, cover := built.rowsIn(leaf.drawn), float64(leaf.drawn.Len())
		if !b.equalWeights {
			cover = 0
			for _, row := range rows {
				cover += b.weights[row]
			}
		}
		value := float64(b.settings.Rate * o.leafValue(rows, built.penalty.newtonStep(leaf.total)*stepUnit, built.penalty.shrinkage(leaf.total)))
		o.add(k, rows, value)
		o.add(k, built.rowsIn(leaf.carried), value)
		t.Nodes[leaf.node] = tree.Node{Feature: tree.Leaf, Child: int32(len(t.Values)), Cover: cover}
		t.Values = o.outputs(t.Values, value)
	}
	t.Width = len(t.Values) / len(built.leaves)
	grow.SumCovers(t.Nodes)
	return t
}

package baseline

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/nopeek-go/nopeek/internal/num"
	"github.com/nopeek-go/nopeek/split"
)

const (
	// A column determines a label at a lead if the residual variance there is less than
	// mostLeft of that one row earlier. The closest fit wins, but among those below
	// asGoodAsExact, which lags of one column all are, the shortest lead does.
	mostLeft      = 0.5
	asGoodAsExact = 0.01

	fewestLabels = 12
	// These bound the work of one search.
	mostLabels  = 400
	mostLead    = 400
	mostColumns = 24
)

// findLevels looks for each target's level in all assets together, and failing that in
// each alone, since a column may be scaled by asset.
func findLevels(ctx context.Context, train split.Train, s *sample) ([]level, error) {
	var all []int
	byAsset := map[string][]int{}
	for k := range s.Len {
		i := s.Source(k)
		all = append(all, i)
		byAsset[train.Asset(i)] = append(byAsset[train.Asset(i)], i)
	}
	assets := slices.Sorted(maps.Keys(byAsset))
	longest := slices.MaxFunc(assets, func(a, b string) int { return len(byAsset[a]) - len(byAsset[b]) })
	rows := withoutAbsentLabels(train, s)
	var levels []level
	for target := range s.task.Targets {
		labelTimes := timingOf(train, byAsset[longest], target)
		search := func(among []int) *level { return readPaths(rows, among, target).search(ctx, labelTimes) }
		if found := search(all); found != nil {
			found.target = target
			levels = append(levels, *found)
		} else if len(assets) > 1 && search(byAsset[longest]) != nil {
			for _, asset := range assets {
				if found := search(byAsset[asset]); found != nil && asset != "" {
					found.asset, found.target = asset, target
					levels = append(levels, *found)
				}
			}
		}
	}
	slices.SortFunc(levels, compareLevels)
	return levels, ctx.Err()
}

// A timing says what is known of when labels end.
type timing struct {
	exact  bool // most end at a later row's time, and that is not merely cautious
	sparse bool // most end well before the next row
}

// timingOf takes the rows of one asset.
func timingOf(train split.Train, rows []int, target int) timing {
	const wellBefore = 0.9
	var early, onRow int
	for k, next := range rows[1:] {
		at, until := train.At(rows[k]), train.TargetUntil(rows[k], target)
		if until.Sub(at).Seconds() < wellBefore*train.At(next).Sub(at).Seconds() {
			early++
		}
		if _, found := slices.BinarySearchFunc(rows, until, func(i int, t time.Time) int { return train.At(i).Compare(t) }); found {
			onRow++
		}
	}
	return timing{exact: train.Dataset().HasTargetUntil() && 2*onRow > len(rows), sparse: 2*early > len(rows)}
}

// A path is the features around a label's row, until the label was known.
type path struct {
	lag int // rows from the label's own to the first that knew it
	// around holds 2·lag+1 rows of the chosen columns, with the label's own in the middle.
	around *mat.Dense
}

// paths are a sample of one target's labels.
type paths struct {
	all     []path
	labels  []float64
	columns []int32 // those that correlate most with the labels
	lag     int     // the median
}

func readPaths(rows split.Rows, among []int, target int) paths {
	var p paths
	var kept, lags []int
	var own []float64
	width, count := rows.Layout().Width(), min(len(among), mostLabels)
	window := make([]float64, (2*mostLead+1)*width)
	for k := range count {
		i := among[k*len(among)/count]
		if label, lag := latest(rows, i, target, 0, 1); lag > 0 && lag <= mostLead {
			rows.Window(window[:(lag+1)*width], i, lag+1)
			own = append(own, window[:width]...)
			kept = append(kept, i)
			lags = append(lags, lag)
			p.labels = append(p.labels, label)
		}
	}
	if len(kept) < fewestLabels {
		return p
	}
	p.columns = mostCorrelated(mat.NewDense(len(kept), width, own), p.labels)
	for k, i := range kept {
		length := 2*lags[k] + 1
		present := rows.Window(window[:length*width], i, length)
		around := mat.NewDense(length, len(p.columns), slices.Repeat([]float64{math.NaN()}, length*len(p.columns)))
		for r := length - present; r < length; r++ {
			for c, column := range p.columns {
				around.Set(r, c, window[r*width+int(column)])
			}
		}
		p.all = append(p.all, path{lags[k], around})
	}
	slices.Sort(lags)
	p.lag = lags[len(lags)/2]
	return p
}

func mostCorrelated(features *mat.Dense, labels []float64) []int32 {
	_, width := features.Dims()
	columns, strength := make([]int32, width), make([]float64, width)
	for j := range columns {
		x, y := finitePairs(mat.Col(nil, j, features), labels)
		columns[j], strength[j] = int32(j), math.Abs(stat.Correlation(x, y, nil))
	}
	slices.SortStableFunc(columns, func(a, b int32) int { return cmp.Compare(strength[b], strength[a]) })
	return columns[:min(width, mostColumns)]
}

// later returns each path's chosen columns lead rows after its label's own row, or their
// mean over those rows. They are NaN beyond the end of a path.
func (p paths) later(lead int, mean bool) *mat.Dense {
	values := mat.NewDense(len(p.all), len(p.columns), nil)
	first := lead
	if mean {
		first = min(1, lead)
	}
	for k, path := range p.all {
		row := values.RawRowView(k)
		for c := range row {
			if max(lead, -lead) > path.lag {
				row[c] = math.NaN()
				continue
			}
			for r := first; r <= lead; r++ {
				row[c] += path.around.At(path.lag+r, c)
			}
			row[c] /= float64(lead - first + 1)
		}
	}
	return values
}

// search returns the level that determines the labels, or nil. If it is known exactly
// when they become known, a column that shows them sooner leads them, and is passed over.
func (p paths) search(ctx context.Context, labelTimes timing) *level {
	if p.all == nil {
		return nil
	}
	first := 1
	if labelTimes.exact {
		first = p.lag
	}
	var best *levelFit
	least := mostLeft
	before := [2][]levelFit{fitAll(p.later(first-1, false), p.labels, p.columns), fitAll(p.later(first-1, true), p.labels, p.columns)}
	for lead := first; lead <= p.lag && least > asGoodAsExact && ctx.Err() == nil; lead++ {
		for form, mean := range [2]bool{false, true} {
			fits := fitAll(p.later(lead, mean), p.labels, p.columns)
			for k := range fits {
				if left := fits[k].unexplained / before[form][k].unexplained; left < least {
					best, least = &fits[k], left
				}
			}
			before[form] = fits
		}
	}
	switch {
	case best != nil:
		return &best.level
	case labelTimes.exact:
		return nil
	}
	return p.sampledBetweenLabels(labelTimes.sparse)
}

// sampledBetweenLabels is for labels that fall between rows, as when weekly rows forecast
// a day ahead, so that no row holds a label's own value.
//
// A random walk keeps every move, so what it missed a label by is part of its change from
// the row before to the row after: the regression of that change on the miss has a slope
// of 1. For a column that leads the label with noise, the slope is 0. Where labels are
// known to end between rows, a column gets the benefit of the doubt.
func (p paths) sampledBetweenLabels(sparse bool) *level {
	var best *level
	labels, least := p.labels, math.Inf(1)
	before := p.later(-p.lag, false)
	now := p.later(0, false)
	after := p.later(p.lag, false)
	for c, column := range p.columns {
		intercept, weight := convertUnits(finitePairs(mat.Col(nil, c, now), labels))
		misses, changes := make([]float64, len(labels)), make([]float64, len(labels))
		for k, label := range labels {
			misses[k] = label - intercept - weight*now.At(k, c)
			changes[k] = weight * (after.At(k, c) - before.At(k, c))
		}
		misses, changes = finitePairs(misses, changes)
		_, slope := stat.LinearRegression(misses, changes, nil, false)
		variance := stat.Variance(misses, nil)
		stdErr := math.Sqrt(stat.Variance(changes, nil) / variance / float64(len(misses)))
		shown, possible := slope > max(0.5, 2*stdErr), slope > 1-3*stdErr
		if (shown || sparse && possible) && variance < least {
			best = &level{columns: []int32{column}, weights: []float64{weight}, intercept: intercept}
			least = variance
		}
	}
	return best
}

// convertUnits returns the least-squares line from x to y, or the identity if they may well
// have the same mean and variance. The identity leaves a slow reversion to the learners.
//
// The test is that of Bradley and Blackwood (1989): the F statistic of the regression of
// y - x on a constant and y + x.
func convertUnits(x, y []float64) (intercept, weight float64) {
	const largestF = 5 // about the 1% point
	gaps := floats.SubTo(make([]float64, len(x)), y, x)
	sums := floats.AddTo(make([]float64, len(x)), y, x)
	correlation := stat.Correlation(sums, gaps, nil)
	residual := stat.Variance(gaps, nil) * (1 - correlation*correlation)
	explained := floats.Dot(gaps, gaps) - residual*float64(len(x)-1)
	if explained/2 < largestF*residual {
		return 0, 1
	}
	return stat.LinearRegression(x, y, nil, false)
}

// finitePairs returns the places at which both are finite. They are empty if too few.
func finitePairs(x, y []float64) (keptX, keptY []float64) {
	keptX, keptY = make([]float64, 0, len(x)), make([]float64, 0, len(x))
	for k := range x {
		if num.Finite(x[k]) && num.Finite(y[k]) {
			keptX = append(keptX, x[k])
			keptY = append(keptY, y[k])
		}
	}
	if len(keptX) < fewestLabels {
		return nil, nil
	}
	return keptX, keptY
}

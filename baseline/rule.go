package baseline

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/nopeek-go/nopeek/internal/kernel/linear"
	"github.com/nopeek-go/nopeek/internal/num"
	"github.com/nopeek-go/nopeek/internal/parallel"
	"github.com/nopeek-go/nopeek/split"
)

// A Rule forecasts from labels alone: a constant, or from those known at a row's
// time. Where an asset has none yet, it forecasts the training mean or class shares.
type Rule struct {
	split.Stamp
	usual       []float64
	step, count int       // it reads count labels, step rows apart; 0 for a constant
	slope       []float64 // for each target, or nil
	trust       float64   // the probability of a class that is the one label read
	classes     []float64
}

// Period is the number of rows between the labels that the rule reads: a season's
// length for [Seasonal], and 0 for a constant.
func (r *Rule) Period() int { return r.step }

// latest returns the first known label of those that lie a multiple of step rows
// before row i, and more than after. It returns NaN and 0 if there is none.
func latest(rows split.Rows, i, target, after, step int) (label float64, back int) {
	for back := after + step; ; back += step {
		label, more := rows.Known(i, back, target)
		if !math.IsNaN(label) {
			return label, back
		}
		if !more {
			return math.NaN(), 0
		}
	}
}

func (r *Rule) fit(ctx context.Context, train split.Train, name string, takes kind) (*Rule, error) {
	s, err := begin(ctx, train, name, takes)
	if err != nil {
		return nil, err
	}
	if r.usual, err = s.average(ctx); err != nil {
		return nil, err
	}
	r.Stamp, r.classes = train.Stamp(name), s.task.Classes
	for k := range r.slope {
		var change, rows float64
		err = cmp.Or(err, r.replay(ctx, withoutAbsentLabels(train, s), s, k, func(weight, gap float64, back int) {
			change += weight * gap
			rows += weight * float64(back)
		}))
		r.slope[k] = change / cmp.Or(rows, 1)
	}
	if r.classes != nil && r.count == 1 {
		err = r.measureTrust(ctx, withoutAbsentLabels(train, s), s)
	}
	if err != nil {
		return nil, err
	}
	return r, nil
}

// measureTrust finds how often the one label that the rule reads is the right class.
func (r *Rule) measureTrust(ctx context.Context, rows split.Rows, s *sample) error {
	const lead = 1.01 // over an even share, which keeps the class the most likely
	hits, tries := s.meanWeight(), 2*s.meanWeight()
	err := r.replay(ctx, rows, s, 0, func(weight, gap float64, _ int) {
		tries += weight
		if gap == 0 {
			hits += weight
		}
	})
	r.trust = max(hits/tries, lead/float64(len(r.classes)))
	return err
}

// presentLabels are training rows whose known labels leave out those of weight 0.
type presentLabels struct {
	split.Rows
	earlier [][]float64 // for each row, its asset's training labels before it
	targets int
}

func withoutAbsentLabels(train split.Train, s *sample) split.Rows {
	if s.Len == train.Len() {
		return train
	}
	p := presentLabels{train, make([][]float64, train.Len()), s.targets.Cols}
	absent := slices.Repeat([]float64{math.NaN()}, p.targets)
	byAsset := map[string][]float64{}
	next := 0
	for i := range p.earlier {
		labels, asset := absent, train.Asset(i)
		if next < s.Len && s.Source(next) == i {
			labels = s.targets.Row(next)
			next++
		}
		p.earlier[i] = byAsset[asset]
		byAsset[asset] = append(byAsset[asset], labels...)
	}
	return p
}

func (p presentLabels) Known(i, back, target int) (label float64, more bool) {
	at := len(p.earlier[i]) - back*p.targets
	label, more = p.Rows.Known(i, back, target)
	if at < 0 || math.IsNaN(label) {
		return math.NaN(), more && at >= 0
	}
	return p.earlier[i][at+target], more
}

// replay visits each training label's gap from the one that the rule would have read.
func (r *Rule) replay(ctx context.Context, rows split.Rows, s *sample, target int, visit func(weight, gap float64, back int)) error {
	return parallel.Blocks(ctx, 1, s.Len, ruleBatch, func(_, from, to int) error {
		for i := from; i < to; i++ {
			if label, back := latest(rows, s.Source(i), target, 0, r.step); back > 0 {
				visit(s.Weight(i), s.targets.Row(i)[target]-label, back)
			}
		}
		return nil
	})
}

const ruleBatch = 1 << 13

// Predict forecasts the rows. A rule that reads labels refuses rows that never have
// any, such as a [split.Frame].
func (r *Rule) Predict(ctx context.Context, dst *split.Prediction, rows split.Rows) error {
	values, err := dst.Prepare(r.Stamp, rows)
	if err := cmp.Or(err, ctx.Err()); err != nil || rows.Len() == 0 {
		return err
	}
	out := linear.View(values, rows.Len(), len(r.usual))
	if r.count == 0 {
		for i := range out.Rows {
			copy(out.Row(i), r.usual)
		}
		return nil
	}
	if _, hasHistory := rows.Known(0, 0, 0); !hasHistory {
		return fmt.Errorf("%w: this baseline reads earlier labels, and these rows carry none; predict the rows of a Dataset", split.ErrData)
	}
	return parallel.Blocks(ctx, rows.Workers(), out.Rows, max(1, ruleBatch/r.count), func(_, from, to int) error {
		for i := from; i < to; i++ {
			if r.classes != nil {
				r.probabilities(out.Row(i), rows, i)
			} else {
				r.numbers(out.Row(i), rows, i)
			}
		}
		return nil
	})
}

// read visits the labels that the forecast for row i rests on, and counts them.
func (r *Rule) read(rows split.Rows, i, target int, visit func(label float64, back int)) (found int) {
	var label float64
	for back := 0; found < r.count; found++ {
		label, back = latest(rows, i, target, back, r.step)
		if back == 0 {
			break
		}
		visit(label, back)
	}
	return found
}

func (r *Rule) numbers(out []float64, rows split.Rows, i int) {
	for k := range out {
		found := r.read(rows, i, k, func(label float64, back int) {
			out[k] += label
			if r.slope != nil {
				out[k] += r.slope[k] * float64(back)
			}
		})
		out[k] /= float64(found)
		if found == 0 {
			out[k] = r.usual[k]
		}
	}
}

func (r *Rule) probabilities(out []float64, rows split.Rows, i int) {
	copy(out, r.usual)
	r.read(rows, i, 0, func(label float64, _ int) {
		switch class := slices.Index(r.classes, label); {
		case class < 0: // rows of another task
		case r.count == 1:
			linear.Fill(out, (1-r.trust)/float64(len(out)-1))
			out[class] = r.trust
		default:
			out[class]++
		}
	})
	normalise(out)
}

func init() {
	split.Register("baseline.Rule", func(c *split.Codec, r *Rule) {
		c.Stamp(&r.Stamp)
		task := split.Inspect(r).Task
		codeVector(c, &r.usual, task.Outputs())
		c.Int(&r.step)
		c.Int(&r.count)
		split.CodeNumbers(c, &r.slope)
		c.Float(&r.trust)
		c.Require(r.count >= 0 && r.step >= min(r.count, 1) && max(r.step, r.count) <= maxReach, "a rule reads %d labels, %d rows apart", r.count, r.step)
		c.Require(r.slope == nil || len(r.slope) == len(r.usual) && num.AllFinite(r.slope), "a rule lacks a slope for each target")
		if c.Require(r.trust >= 0 && r.trust <= 1, "a rule's probability is %v", r.trust) && task.Classes != nil {
			c.Require(slices.Min(r.usual) >= 0 && slices.Max(r.usual) > 0, "a rule's class shares are not positive")
		}
		if c.Loading() {
			r.classes = task.Classes
		}
	})
}

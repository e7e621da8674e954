package baseline

import (
	"cmp"
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/nopeek-go/nopeek/internal/kernel/linear"
	"github.com/nopeek-go/nopeek/internal/num"
	"github.com/nopeek-go/nopeek/internal/setting"
	"github.com/nopeek-go/nopeek/internal/tabular"
	"github.com/nopeek-go/nopeek/split"
)

// Logistic is multinomial logistic regression. It minimises
//
//	-Σ weight · log p(class) + Penalty · |w|² / 2
//
// over standardised columns. With two classes, w is the one vector of their log odds.
type Logistic struct {
	// Penalty is 1/C in scikit-learn. The default is the number of columns that vary,
	// times the mean weight: a prior belief that all of them together move a logit by
	// about 1.
	Penalty float64
	// Raw penalises the columns in their own units, as scikit-learn does.
	Raw bool
}

// Fit finds the weights.
func (l Logistic) Fit(ctx context.Context, train split.Train) (*Linear, error) {
	const name = "baseline.Logistic"
	s, err := begin(ctx, train, name, classesOnly)
	if err := cmp.Or(err, setting.NotNegative("Logistic.Penalty", l.Penalty)); err != nil {
		return nil, err
	}
	p, err := l.fit(ctx, s)
	if err != nil {
		return nil, err
	}
	return &Linear{train.Stamp(name), p}, nil
}

// fit renumbers the classes of s.
func (l Logistic) fit(ctx context.Context, s *sample) (plane, error) {
	columns, err := s.Summarise(ctx, tabular.NotFinite)
	if err != nil {
		return plane{}, err
	}
	scale := newScaling(columns, l.Raw)
	present, shares := s.dropAbsentClasses()
	d := lbfgs{
		table: s.Table, columns: columns, scale: scale, curvature: shares, sumToZero: true, loss: s.logLoss,
		penalty: cmp.Or(s.penalty(l.Penalty), scale.varying()*s.meanWeight()),
	}
	if len(present) == 2 { // each logit carries half of the log odds
		d.penalty *= 2
	}
	bias := make([]float64, len(shares))
	for k, share := range shares {
		bias[k] = math.Log(share)
	}
	floats.AddConst(-num.Sum(bias)/float64(len(bias)), bias)
	w, err := d.minimise(ctx, bias)
	if err != nil {
		return plane{}, err
	}
	p := newPlane(scale.centre, len(s.task.Classes))
	p.softmax = true
	linear.Fill(p.bias, absentLogit(s.Len))
	for k, class := range present {
		p.set(class, w.Row(k), w.Row(k)[s.Width], scale)
	}
	return p, nil
}

// dropAbsentClasses renumbers the rows' classes to count only those that have rows,
// and returns the former number and the share of each.
func (s *sample) dropAbsentClasses() (present []int, shares []float64) {
	renumbered := make([]int32, len(s.task.Classes))
	for class, weight := range s.classWeights() {
		renumbered[class] = int32(len(present))
		if weight > 0 {
			present = append(present, class)
			shares = append(shares, weight/s.total)
		}
	}
	for i, class := range s.classes {
		s.classes[i] = renumbered[class]
	}
	return present, shares
}

// logLoss is the loss of an lbfgs on logits.
func (s *sample) logLoss(logits, spare linear.Matrix, from int) (loss float64) {
	n := logits.Cols
	weights, classes := s.BlockWeights(from, n), s.classes[from:][:n]
	top, sum := spare.Row(0), spare.Row(1)
	copy(top, logits.Row(0))
	for k := 1; k < logits.Rows; k++ {
		linear.Max(top, logits.Row(k))
	}
	for k := range logits.Rows {
		linear.AddScaled(logits.Row(k), -1, top)
	}
	for i, class := range classes {
		loss -= weights[i] * logits.Data[int(class)*n+i]
	}
	linear.Exp(logits.Data)
	clear(sum)
	for k := range logits.Rows {
		linear.AddScaled(sum, 1, logits.Row(k))
	}
	factor := top
	copy(factor, weights)
	linear.Div(factor, sum)
	for k := range logits.Rows {
		linear.Mul(logits.Row(k), factor)
	}
	for i, class := range classes {
		logits.Data[int(class)*n+i] -= weights[i]
	}
	linear.Log(sum)
	return loss + linear.Dot(sum, weights)
}

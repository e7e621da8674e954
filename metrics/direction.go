package metrics

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/nopeek-go/nopeek/internal/num"
)

// Hits counts how often forecasts had the sign of what happened.
type Hits struct {
	Right int `json:"right"`
	Wrong int `json:"wrong"` // includes forecasts of exactly zero
	Ties  int `json:"ties"`  // the actual value was zero, so it had no sign
}

// CountHits compares the signs of returns, or of classes such as -1, 0 and 1.
func CountHits(actual, predicted []float64) (Hits, error) {
	if err := checkColumns(actual, predicted); err != nil {
		return Hits{}, err
	}
	var right, ties int
	for i, a := range actual {
		p := predicted[i]
		right += num.Bit(a > 0)&num.Bit(p > 0) | num.Bit(a < 0)&num.Bit(p < 0)
		ties += num.Bit(a == 0)
	}
	return Hits{Right: right, Wrong: len(actual) - right - ties, Ties: ties}, nil
}

// Rate is the share of right calls, with ties left out.
func (h Hits) Rate() float64 { return float64(h.Right) / float64(h.Right+h.Wrong) }

// RateWithTies is the share of right calls, with ties counted as misses.
func (h Hits) RateWithTies() float64 { return float64(h.Right) / float64(h.Right+h.Wrong+h.Ties) }

// HitRate is the [Hits.Rate] of [CountHits].
func HitRate(actual, predicted []float64) float64 {
	hits, err := CountHits(actual, predicted)
	if err != nil {
		return nan
	}
	return hits.Rate()
}

// PesaranTimmermann tests whether the sign of predicted is independent of the
// sign of actual. Mean is the hit rate less the one that independence would give,
// so always saying "up" in a rising market earns nothing. Rows where either side
// is zero are left out, and the p-values are normal.
//
// At horizon 1 this is the statistic of Pesaran and Timmermann (1992). Longer
// horizons overlap, so its variance is multiplied by the ratio of long-run to
// plain variance of the product of the centred signs, if that is above 1.
func PesaranTimmermann(actual, predicted []float64, horizon int) (Test, error) {
	if err := checkColumns(actual, predicted); err != nil {
		return Test{}, err
	}
	rose, said := make([]float64, 0, len(actual)), make([]float64, 0, len(actual))
	for i, a := range actual {
		if a != 0 && predicted[i] != 0 {
			rose = append(rose, float64(num.Bit(a > 0)))
			said = append(said, float64(num.Bit(predicted[i] > 0)))
		}
	}
	if err := checkHorizon(horizon, len(rose)); err != nil {
		return Test{}, err
	}
	n, p := float64(len(rose)), mean(rose)
	q := mean(said)
	variance := 4 * p * (1 - p) * q * (1 - q) * (n - 1) / (n * n)
	if variance == 0 {
		return Test{}, fmt.Errorf("%w: the actual or the predicted sign never changes", ErrUndefined)
	}
	excess := rose
	for i := range excess {
		excess[i] = 2 * (rose[i] - p) * (said[i] - q)
	}
	centre, covariances := autocovariances(excess, horizon-1)
	if covariances[0] > 0 {
		variance *= max(1, overlapVariance(covariances)/covariances[0])
	}
	return newTest(centre, math.Sqrt(variance), len(rose), distuv.UnitNormal.CDF)
}

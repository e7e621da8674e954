package metrics

import (
	"cmp"
	"fmt"
	"math"
	"math/bits"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/dsp/fourier"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/nopeek-go/nopeek/internal/num"
)

// Test is the result of testing whether a mean is zero. All its numbers are finite.
type Test struct {
	N         int     `json:"n"` // observations
	Mean      float64 `json:"mean"`
	StdErr    float64 `json:"std_err"`
	Statistic float64 `json:"statistic"`   // Mean / StdErr
	PGreater  float64 `json:"p_greater"`   // one-sided: small when the mean is above zero
	PTwoSided float64 `json:"p_two_sided"` // small when the mean is not zero
}

// newTest takes the distribution function of the statistic, which must be symmetric.
func newTest(centre, stdErr float64, n int, cdf func(float64) float64) (Test, error) {
	if stdErr == 0 {
		return Test{}, fmt.Errorf("%w: the %d observations do not vary", ErrUndefined, n)
	}
	statistic := centre / stdErr
	if !num.Finite(statistic) || !num.Finite(stdErr) {
		return Test{}, fmt.Errorf("%w: the values are too large to square", ErrData)
	}
	return Test{
		N: n, Mean: centre, StdErr: stdErr, Statistic: statistic,
		PGreater: cdf(-statistic), PTwoSided: 2 * cdf(-math.Abs(statistic)),
	}, nil
}

func tTest(centre, varianceOfMean float64, n int) (Test, error) {
	student := distuv.StudentsT{Sigma: 1, Nu: float64(n - 1)}
	return newTest(centre, math.Sqrt(max(varianceOfMean, 0)), n, student.CDF)
}

// autocovariances returns the mean, and the covariances at lags 0 to lags with denominator n.
func autocovariances(x []float64, lags int) (centre float64, covariances []float64) {
	covariances = make([]float64, lags+1)
	centre, covariances[0] = meanVariance(x)
	if covariances[0] == 0 || lags == 0 {
		return centre, covariances
	}
	if lags > maxDirectLags {
		copy(covariances[1:], autocovariancesByFFT(x, centre, lags)[1:])
		return centre, covariances
	}
	// A block at a time, so that every lag finds it in the cache.
	const block = 2048
	centred := make([]float64, 0, min(block+lags, len(x)))
	for start := 0; start < len(x); start += block {
		centred = append(centred[:0], x[start:min(start+block+lags, len(x))]...)
		floats.AddConst(-centre, centred)
		for k := 1; k <= lags && k < len(centred); k++ {
			later := centred[k:min(k+block, len(centred))]
			covariances[k] += floats.Dot(centred[:len(later)], later) / float64(len(x))
		}
	}
	return centre, covariances
}

// maxDirectLags is where a dot product for each lag starts to cost more than two transforms.
const maxDirectLags = 512

func autocovariancesByFFT(x []float64, centre float64, lags int) []float64 {
	padded := make([]float64, 1<<bits.Len(uint(len(x)+lags))) // so that no lag wraps around
	copy(padded, x)
	floats.AddConst(-centre, padded[:len(x)])
	fft := fourier.NewFFT(len(padded))
	power := fft.Coefficients(nil, padded)
	for i, c := range power {
		power[i] = c * cmplx.Conj(c)
	}
	covariances := fft.Sequence(padded, power)[:lags+1]
	floats.Scale(1/float64(len(padded))/float64(len(x)), covariances)
	return covariances
}

func bartlettVariance(covariances []float64) float64 {
	variance := covariances[0]
	for k := 1; k < len(covariances); k++ {
		variance += 2 * (1 - float64(k)/float64(len(covariances))) * covariances[k]
	}
	return variance
}

// overlapVariance is the long-run variance of errors that overlap for as many
// steps as there are covariances. Equal weights are unbiased but can give a
// negative number; Bartlett's cannot, but miss up to a third. It takes the larger.
func overlapVariance(covariances []float64) float64 {
	return max(2*num.SumInLanes(covariances)-covariances[0], bartlettVariance(covariances))
}

// NeweyWest tests whether the mean of a series in time order is zero, allowing
// for autocorrelation. With g(k) the autocovariance at lag k, denominator n,
//
//	StdErr² = (g(0) + 2 Σ (1 - k/(lags+1)) g(k)) / n,  k = 1..lags.
//
// The p-values are Student's, with n-1 degrees of freedom. It needs lags+2 values.
func NeweyWest(x []float64, lags int) (Test, error) {
	if lags < 0 {
		return Test{}, fmt.Errorf("%w: %d lags", ErrSetting, lags)
	}
	if err := cmp.Or(checkColumns(x), checkEnough(len(x), min(lags, math.MaxInt-2)+2)); err != nil {
		return Test{}, err
	}
	centre, covariances := autocovariances(x, lags)
	return tTest(centre, bartlettVariance(covariances)/float64(len(x)), len(x))
}

// DieboldMariano tests whether two forecasts of horizon steps are equally good,
// from their loss on each row in time order. Mean is that of baselineLoss -
// modelLoss, so a small PGreater says that the model is better.
//
// The variance sums the autocovariances to lag horizon-1, with equal weights or
// Bartlett's, whichever gives more, so it is never negative. It has the
// small-sample correction of Harvey, Leybourne and Newbold, and the p-values are
// Student's. Losses that stay correlated for longer need a longer horizon.
// Identical forecasts give [ErrUndefined].
func DieboldMariano(baselineLoss, modelLoss []float64, horizon int) (Test, error) {
	if err := cmp.Or(checkColumns(baselineLoss, modelLoss), checkHorizon(horizon, len(modelLoss))); err != nil {
		return Test{}, err
	}
	gain := difference(baselineLoss, modelLoss)
	// A gain that varies only by the rounding of the losses is constant.
	rounding := 4 * num.Epsilon * floats.Norm(modelLoss, 1) / float64(len(gain))
	return overlapTest(gain, horizon, rounding)
}

// overlapTest treats a standard deviation of no more than rounding as zero.
func overlapTest(x []float64, horizon int, rounding float64) (Test, error) {
	centre, covariances := autocovariances(x, horizon-1)
	if math.Sqrt(covariances[0]) <= rounding {
		clear(covariances)
	}
	n, h := float64(len(x)), float64(horizon)
	return tTest(centre, overlapVariance(covariances)/(n+1-2*h+h*(h-1)/n), len(x))
}

// ClarkWest compares the squared errors of a model with those of a baseline that
// it nests, such as a regression and the mean. It credits the model with the
// noise of estimating parameters that may be zero, by testing
//
//	(actual - baseline)² - (actual - model)² + (baseline - model)²
//
// as [DieboldMariano] does. A small PGreater says that the model has information.
func ClarkWest(actual, baseline, model []float64, horizon int) (Test, error) {
	if err := cmp.Or(checkColumns(actual, baseline, model), checkHorizon(horizon, len(actual))); err != nil {
		return Test{}, err
	}
	gain := make([]float64, len(actual))
	for i, b := range baseline {
		gain[i] = 2 * (actual[i] - b) * (model[i] - b) // the same, without the cancellation
	}
	rounding := 8 * num.Epsilon * RMSE(actual, baseline) * floats.Norm(baseline, 2) / math.Sqrt(float64(len(gain)))
	return overlapTest(gain, horizon, rounding)
}

// PairedT is Student's test that the mean of a - b is zero. The pairs must be
// independent, which overlapping labels and the assets of a panel are not.
func PairedT(a, b []float64) (Test, error) { return DieboldMariano(a, b, 1) }

// Holm adjusts p-values for having made all of these tests: the chance that any
// true null gets an adjusted value of α or less is at most α. A NaN, or anything
// else outside [0, 1], gives NaN and is not counted as a test.
func Holm(p []float64) []float64 {
	adjusted := make([]float64, len(p))
	var order []int
	for i, v := range p {
		adjusted[i] = nan
		if v >= 0 && v <= 1 {
			order = append(order, i)
		}
	}
	slices.SortFunc(order, func(i, j int) int { return cmp.Compare(p[i], p[j]) })
	var highest float64
	for rank, i := range order {
		highest = max(highest, p[i]*float64(len(order)-rank))
		adjusted[i] = min(highest, 1)
	}
	return adjusted
}

package montecarlo

import (
	"cmp"
	"fmt"
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/nopeek-go/nopeek/split"
)

const (
	defaultLookback = 252
	fewestReturns   = 20
	// Tails and clustering need more returns than a mean does, but not all of a long file.
	fewestForShape, mostForShape = 100, 10_000
	// One bar that moves by this factor would decide the whole estimate.
	unitChange = 8
)

// Normal has normal log returns with the trailing mean and standard deviation.
type Normal struct {
	// Lookback is how many of the latest returns to use, at least 20. The default
	// is 252. A shorter past is used whole.
	Lookback int
	// KnownMean takes the trailing mean as exact. By default each path draws its
	// own from the standard error, without which long fans are far too narrow.
	KnownMean bool
	// Simple makes the simple returns normal instead.
	Simple bool
}

// Estimate implements Estimator.
func (n Normal) Estimate(returns []float64) (Process, error) {
	p, _, err := n.trailing(returns)
	return p, err
}

// trailing also gives the returns that it used.
func (n Normal) trailing(returns []float64) (Process, []float64, error) {
	lookback := cmp.Or(n.Lookback, defaultLookback)
	if lookback < fewestReturns {
		return Process{}, nil, badSetting("Lookback is %d, and must be at least %d", lookback, fewestReturns)
	}
	returns, err := latest(returns, fewestReturns, lookback, "a mean")
	if err != nil {
		return Process{}, nil, err
	}
	if n.Simple {
		returns = mapped(returns, math.Expm1)
	}
	p := Process{Simple: n.Simple}
	p.Mean, p.Volatility = meanDeviation(returns)
	if !n.KnownMean {
		p.MeanError = stat.StdErr(p.Volatility, float64(len(returns)))
	}
	return p, returns, nil
}

// StudentT is like Normal, with the fat tails of Student's t.
type StudentT struct {
	// Lookback and KnownMean are as in [Normal].
	Lookback  int
	KnownMean bool
	// Freedom is the degrees of freedom, above 2. By default it is fitted, between
	// 3 and 100, by maximum likelihood on the last 100 to 10,000 returns.
	Freedom float64
}

// Estimate implements Estimator.
func (s StudentT) Estimate(returns []float64) (Process, error) {
	p, err := Normal{Lookback: s.Lookback, KnownMean: s.KnownMean}.Estimate(returns)
	if err != nil {
		return Process{}, err
	}
	if p.Freedom = s.Freedom; p.Freedom != 0 {
		return p, p.check()
	}
	if returns, err = latest(returns, fewestForShape, mostForShape, "fitting tails"); err != nil {
		return Process{}, err
	}
	shocks, _ := standardised(returns)
	p.Freedom, err = fitFreedom(shocks)
	return p, err
}

// Bootstrap replays the trailing returns in runs of random length, which keeps
// their skew, tails and short-range dependence: the stationary bootstrap of Politis
// and Romano.
type Bootstrap struct {
	// Lookback and KnownMean are as in [Normal].
	Lookback  int
	KnownMean bool
	// Block is the mean length of a run, at least 1. The default is the cube root
	// of the number of returns.
	Block float64
}

// Estimate implements Estimator.
func (b Bootstrap) Estimate(returns []float64) (Process, error) {
	p, used, err := Normal{Lookback: b.Lookback, KnownMean: b.KnownMean}.trailing(returns)
	if err != nil {
		return Process{}, err
	}
	p.Shocks, _ = standardised(used)
	p.Block = cmp.Or(b.Block, math.Cbrt(float64(len(used))))
	return p, p.check()
}

// GARCH has volatility that clusters, and that starts from today's. Alpha and Beta
// are fitted by normal quasi-likelihood on the last 100 to 10,000 returns, whose
// variance is taken as the long-run one.
type GARCH struct {
	// Lookback and KnownMean are as in [Normal], and concern the mean alone.
	Lookback  int
	KnownMean bool
	// FatTails fits Student's t to the shocks, which are otherwise normal.
	FatTails bool
}

// Estimate implements Estimator.
func (g GARCH) Estimate(returns []float64) (Process, error) {
	p, err := Normal{Lookback: g.Lookback, KnownMean: g.KnownMean}.Estimate(returns)
	if err != nil {
		return Process{}, err
	}
	if returns, err = latest(returns, fewestForShape, mostForShape, "GARCH"); err != nil {
		return Process{}, err
	}
	x, deviation := standardised(returns)
	if p.Volatility = deviation; deviation == 0 {
		return p, nil
	}
	weights := func(free []float64) (alpha, beta float64) {
		persistence := 0.999 * logistic(free[0])
		alpha = persistence * logistic(free[1])
		return alpha, persistence - alpha
	}
	variances := make([]float64, len(x)+1)
	filter := func(alpha, beta float64) {
		variances[0] = 1
		for t, r := range x {
			variances[t+1] = 1 - alpha - beta + alpha*r*r + beta*variances[t]
		}
	}
	best, err := minimise([]float64{3, -2.5}, func(free []float64) float64 {
		filter(weights(free))
		var logs logSum
		var squares float64
		for t, r := range x {
			logs.add(variances[t])
			squares += r * r / variances[t]
		}
		return logs.total() + squares
	})
	if err != nil {
		return Process{}, err
	}
	p.Alpha, p.Beta = weights(best)
	filter(p.Alpha, p.Beta)
	p.FirstVolatility = deviation * math.Sqrt(variances[len(x)])
	if g.FatTails {
		for t := range x {
			x[t] /= math.Sqrt(variances[t])
		}
		p.Freedom, err = fitFreedom(x)
	}
	return p, err
}

// latest gives the last fewest to most returns, if they are fit to estimate from.
func latest(returns []float64, fewest, most int, purpose string) ([]float64, error) {
	if err := cmp.Or(needReturns(len(returns), fewest, purpose), checkFinite("return", returns)); err != nil {
		return nil, err
	}
	from := max(0, len(returns)-most)
	for i := len(returns) - 1; i >= from; i-- {
		if math.Abs(returns[i]) >= math.Log(unitChange) {
			return nil, fmt.Errorf("montecarlo: bar %d is %.3g times the one before, which looks like a change of unit; adjust the prices or start there: %w",
				i+1, math.Exp(returns[i]), split.ErrData)
		}
	}
	return returns[from:], nil
}

func mapped(x []float64, f func(float64) float64) []float64 {
	y := make([]float64, len(x))
	for i := range x {
		y[i] = f(x[i])
	}
	return y
}

func meanDeviation(x []float64) (mean, deviation float64) {
	mean, variance := stat.MeanVariance(x, nil)
	return mean, math.Sqrt(max(variance, 0))
}

// standardised gives zeros for a constant x.
func standardised(x []float64) (z []float64, deviation float64) {
	mean, deviation := meanDeviation(x)
	return mapped(x, func(r float64) float64 { return (r - mean) / cmp.Or(deviation, math.Inf(1)) }), deviation
}

package montecarlo

import (
	"cmp"
	"math"
)

// Tails and clustering need more returns than a mean does, but not all of a long file.
const fewestForShape, mostForShape = 100, 10_000

// A horizonEstimator is an Estimator of this package, which can be told the horizon.
type horizonEstimator interface {
	estimate(returns []float64, ahead horizon) (Process, error)
}

// estimateFor lists the types, since a user's type that embeds one of them has its
// unexported method too, but may have an Estimate of its own.
func estimateFor(e Estimator, returns []float64, ahead horizon) (Process, error) {
	switch e.(type) {
	case Normal, *Normal, StudentT, *StudentT, Bootstrap, *Bootstrap, GARCH, *GARCH:
		return e.(horizonEstimator).estimate(returns, ahead)
	}
	return e.Estimate(returns)
}

// StudentT is like Normal, with the fat tails of Student's t.
type StudentT struct {
	// Prior, LookBack and KnownMean are as in [Normal].
	Prior     Prior
	LookBack  int
	KnownMean bool
	// Freedom is the degrees of freedom, above 2. By default it is fitted, between
	// 3 and 100, by maximum likelihood on the last 100 to 10,000 returns.
	Freedom float64
}

// Estimate implements Estimator, for the next 252 bars.
func (s StudentT) Estimate(returns []float64) (Process, error) {
	return s.estimate(returns, yearOfDays)
}

func (s StudentT) estimate(returns []float64, ahead horizon) (Process, error) {
	p, err := Normal{Prior: s.Prior, LookBack: s.LookBack, KnownMean: s.KnownMean}.estimate(returns, ahead)
	if err != nil {
		return Process{}, err
	}
	if s.Freedom != 0 {
		p.Freedom = s.Freedom
		return p, p.check()
	}
	used, err := latestReturns(returns, fewestForShape, mostForShape, "fitting tails")
	if err != nil {
		return Process{}, err
	}
	shocks, _ := standardised(used)
	p.Freedom, err = fitFreedom(shocks)
	return p, err
}

// Bootstrap replays past returns in runs of random length, which keeps their skew,
// tails and short-range dependence: the stationary bootstrap of Politis and Romano.
// They are moved and scaled to the drift and volatility that [Normal] estimates.
type Bootstrap struct {
	// Prior, LookBack and KnownMean are as in [Normal].
	Prior     Prior
	LookBack  int
	KnownMean bool
	// Block is the mean length of a run, at least 1. The default is the cube root
	// of the number of returns.
	Block float64
}

// Estimate implements Estimator, for the next 252 bars.
func (b Bootstrap) Estimate(returns []float64) (Process, error) {
	return b.estimate(returns, yearOfDays)
}

func (b Bootstrap) estimate(returns []float64, ahead horizon) (Process, error) {
	fit, err := Normal{Prior: b.Prior, LookBack: b.LookBack, KnownMean: b.KnownMean}.fit(returns, ahead)
	if err != nil {
		return Process{}, err
	}
	p := fit.Process
	p.Volatility = fit.barVolatility // the runs bring their own serial correlation
	p.Shocks, _ = standardised(fit.used)
	p.Block = cmp.Or(b.Block, math.Cbrt(float64(len(fit.used))))
	return p, p.check()
}

// GARCH has volatility that clusters, and that starts from today's. Alpha and Beta
// are fitted by normal quasi-likelihood on the last 100 to 10,000 returns, whose
// variance is taken as the long-run one.
type GARCH struct {
	// Prior, LookBack and KnownMean are as in [Normal], and concern the mean alone.
	Prior     Prior
	LookBack  int
	KnownMean bool
	// FatTails fits Student's t to the shocks, which are otherwise normal.
	FatTails bool
}

// Estimate implements Estimator, for the next 252 bars.
func (g GARCH) Estimate(returns []float64) (Process, error) { return g.estimate(returns, yearOfDays) }

func (g GARCH) estimate(returns []float64, ahead horizon) (Process, error) {
	p, err := Normal{Prior: g.Prior, LookBack: g.LookBack, KnownMean: g.KnownMean}.estimate(returns, ahead)
	if err != nil {
		return Process{}, err
	}
	used, err := latestReturns(returns, fewestForShape, mostForShape, "GARCH")
	if err != nil {
		return Process{}, err
	}
	x, deviation := standardised(used)
	p.Volatility = deviation
	if deviation == 0 {
		return p, nil
	}
	p.Alpha, p.Beta, err = fitGARCH(x)
	if err != nil {
		return Process{}, err
	}
	variance := 1.0
	for t, r := range x {
		x[t] /= math.Sqrt(variance)
		variance = nextVariance(variance, r, p.Alpha, p.Beta)
	}
	p.FirstVolatility = deviation * math.Sqrt(variance)
	if g.FatTails {
		p.Freedom, err = fitFreedom(x)
	}
	return p, err
}

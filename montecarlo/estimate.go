package montecarlo

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/nopeek-go/nopeek/split"
)

const (
	defaultLookBack = 252
	fewestReturns   = 20
	// Tails and clustering need more returns than a mean does, but not all of a long file.
	fewestForShape, mostForShape = 100, 10_000
	// mostSpans is how many earlier look-backs show how far the mean wanders.
	mostSpans = 10
	// One bar that moves by this factor would decide the whole estimate.
	unitChange = 8
)

// Normal has normal log returns with the trailing mean and standard deviation.
type Normal struct {
	// LookBack is how many of the latest returns to use, at least 20. The default
	// is 252. A shorter past is used whole.
	LookBack int
	// KnownMean takes the trailing mean as exact. By default each path draws its
	// own around it, without which long fans are far too narrow. The spread is the
	// standard error, or more if the means of up to ten earlier look-backs lie
	// further off than chance explains.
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
	lookBack := cmp.Or(n.LookBack, defaultLookBack)
	if lookBack < fewestReturns {
		return Process{}, nil, badSetting("LookBack is %d, and must be at least %d", lookBack, fewestReturns)
	}
	used, err := latest(returns, fewestReturns, lookBack, "a mean")
	if err != nil {
		return Process{}, nil, err
	}
	earlier := returns[:len(returns)-len(used)]
	used = n.converted(used)
	p := Process{Simple: n.Simple}
	p.Mean, p.Volatility = meanDeviation(used)
	if !n.KnownMean {
		p.MeanError = stat.StdErr(p.Volatility, float64(len(used)))
		// The shocks supply one standard error of the distance between two means.
		p.MeanError = max(p.MeanError, math.Sqrt(max(n.wander(earlier, lookBack, p.Mean)-p.MeanError*p.MeanError, 0)))
	}
	return p, used, nil
}

func (n Normal) converted(logReturns []float64) []float64 {
	if n.Simple {
		return mapped(logReturns, math.Expm1)
	}
	return logReturns
}

// wander is the mean squared distance from mean to the means of the latest whole
// spans of returns, back to any change of unit. It is 0 if there is no such span.
func (n Normal) wander(returns []float64, span int, mean float64) float64 {
	squares, spans := 0.0, 0
	for end := len(returns); end >= span && spans < mostSpans && !slices.ContainsFunc(returns[end-span:end], changesUnit); end -= span {
		then, _ := meanDeviation(n.converted(returns[end-span : end]))
		squares += (then - mean) * (then - mean)
		spans++
	}
	return squares / float64(max(spans, 1))
}

func changesUnit(logReturn float64) bool { return math.Abs(logReturn) >= math.Log(unitChange) }

// StudentT is like Normal, with the fat tails of Student's t.
type StudentT struct {
	// LookBack and KnownMean are as in [Normal].
	LookBack  int
	KnownMean bool
	// Freedom is the degrees of freedom, above 2. By default it is fitted, between
	// 3 and 100, by maximum likelihood on the last 100 to 10,000 returns.
	Freedom float64
}

// Estimate implements Estimator.
func (s StudentT) Estimate(returns []float64) (Process, error) {
	p, err := Normal{LookBack: s.LookBack, KnownMean: s.KnownMean}.Estimate(returns)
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
	// LookBack and KnownMean are as in [Normal].
	LookBack  int
	KnownMean bool
	// Block is the mean length of a run, at least 1. The default is the cube root
	// of the number of returns.
	Block float64
}

// Estimate implements Estimator.
func (b Bootstrap) Estimate(returns []float64) (Process, error) {
	p, used, err := Normal{LookBack: b.LookBack, KnownMean: b.KnownMean}.trailing(returns)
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
	// LookBack and KnownMean are as in [Normal], and concern the mean alone.
	LookBack  int
	KnownMean bool
	// FatTails fits Student's t to the shocks, which are otherwise normal.
	FatTails bool
}

// Estimate implements Estimator.
func (g GARCH) Estimate(returns []float64) (Process, error) {
	p, err := Normal{LookBack: g.LookBack, KnownMean: g.KnownMean}.Estimate(returns)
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
		if changesUnit(returns[i]) {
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

// meanDeviation avoids stat.Mean, whose last bits depend on where x lies in memory.
func meanDeviation(x []float64) (mean, deviation float64) {
	n := float64(len(x))
	mean = floats.SumCompensated(x) / n
	var squares, residue float64
	for _, value := range x {
		squares += (value - mean) * (value - mean)
		residue += value - mean
	}
	return mean, math.Sqrt(max((squares-residue*residue/n)/(n-1), 0))
}

// standardised gives zeros for a constant x.
func standardised(x []float64) (z []float64, deviation float64) {
	mean, deviation := meanDeviation(x)
	return mapped(x, func(r float64) float64 { return (r - mean) / cmp.Or(deviation, math.Inf(1)) }), deviation
}

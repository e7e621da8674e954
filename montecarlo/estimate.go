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

// Normal has normal log returns. By default their drift is the Bayesian estimate
// from the whole past, shrunk toward the Prior as far as the noise requires, and each
// path draws its own from the posterior. Their variance is half that of the last
// months and half that of the long run.
type Normal struct {
	// Prior is what the drift is shrunk toward.
	Prior Prior
	// LookBack, if set, takes instead the plain mean and standard deviation of so
	// many of the latest returns, at least 20. A shorter past is used whole. Each path
	// draws its drift around that mean, by its standard error, or by more if the means
	// of up to ten earlier look-backs lie further off than chance explains.
	LookBack int
	// KnownMean takes that trailing mean as exact, which makes long fans far too
	// narrow. LookBack then defaults to 252.
	KnownMean bool
	// Simple makes the simple returns normal instead.
	Simple bool
}

// Estimate implements Estimator, for the next 252 bars.
func (n Normal) Estimate(returns []float64) (Process, error) { return n.estimate(returns, yearOfDays) }

func (n Normal) estimate(returns []float64, ahead horizon) (Process, error) {
	fit, err := n.fit(returns, ahead)
	return fit.Process, err
}

// A normalFit is a Process, and what [Bootstrap] needs to know of its making.
type normalFit struct {
	Process
	used []float64
	// barVolatility is Volatility without the allowance for serial correlation.
	barVolatility float64
}

func (n Normal) fit(returns []float64, ahead horizon) (normalFit, error) {
	if n.LookBack == 0 && !n.KnownMean {
		return n.shrunk(returns, ahead)
	}
	if n.Prior != (Prior{}) {
		return normalFit{}, badSetting("a Prior has no effect with LookBack or KnownMean, which take the trailing mean")
	}
	return n.trailing(returns)
}

func (n Normal) shrunk(returns []float64, ahead horizon) (normalFit, error) {
	prior := n.Prior.withDefaults(ahead)
	if err := prior.check(); err != nil {
		return normalFit{}, err
	}
	// A recent change of unit is refused. An older one only ends the usable past.
	if _, err := latest(returns, fewestReturns, defaultLookBack, "a mean"); err != nil {
		return normalFit{}, err
	}
	used := sinceUnitChange(returns)
	mean, deviation := meanDeviation(used)
	p := Process{Mean: mean}
	serial := 1.0
	if deviation > 0 { // without noise, there is nothing to shrink
		deviations := mapped(used, func(r float64) float64 { return r - mean })
		serial = serialFactor(deviations, prior.PeriodsPerYear)
		p.Mean, p.MeanError = prior.posteriorDrift(used, serial*deviation*deviation, ahead.steps)
		p.Volatility = math.Sqrt(serial * forecastVariance(deviations, prior.PeriodsPerYear))
	}
	fit := normalFit{Process: p, used: used, barVolatility: p.Volatility / math.Sqrt(cmp.Or(serial, 1))}
	if n.Simple { // the moments of a lognormal
		variance := p.Volatility * p.Volatility
		fit.Simple = true
		fit.Mean = math.Expm1(p.Mean + variance/2)
		fit.Volatility = (1 + fit.Mean) * math.Sqrt(math.Expm1(variance))
	}
	return fit, nil
}

func sinceUnitChange(returns []float64) []float64 {
	for i, r := range slices.Backward(returns) {
		if changesUnit(r) {
			return returns[i+1:]
		}
	}
	return returns
}

func (n Normal) trailing(returns []float64) (normalFit, error) {
	lookBack := cmp.Or(n.LookBack, defaultLookBack)
	if lookBack < fewestReturns {
		return normalFit{}, badSetting("LookBack is %d, and must be at least %d", lookBack, fewestReturns)
	}
	used, err := latest(returns, fewestReturns, lookBack, "a mean")
	if err != nil {
		return normalFit{}, err
	}
	earlier := sinceUnitChange(returns[:len(returns)-len(used)])
	used = n.converted(used)
	p := Process{Simple: n.Simple}
	p.Mean, p.Volatility = meanDeviation(used)
	if !n.KnownMean {
		standardError := stat.StdErr(p.Volatility, float64(len(used)))
		// The shocks supply one standard error of the distance between two means.
		excess := n.earlierMeansDistance(earlier, lookBack, p.Mean) - standardError*standardError
		p.MeanError = max(standardError, math.Sqrt(max(excess, 0)))
	}
	return normalFit{Process: p, used: used, barVolatility: p.Volatility}, nil
}

func (n Normal) converted(logReturns []float64) []float64 {
	if n.Simple {
		return mapped(logReturns, math.Expm1)
	}
	return logReturns
}

// earlierMeansDistance is the mean squared distance from mean to the means of the
// latest whole spans of returns. It is 0 if there is no such span.
func (n Normal) earlierMeansDistance(returns []float64, span int, mean float64) float64 {
	squares, spans := 0.0, 0
	for end := len(returns); end >= span && spans < mostSpans; end -= span {
		then, _ := meanDeviation(n.converted(returns[end-span : end]))
		squares += (then - mean) * (then - mean)
		spans++
	}
	return squares / float64(max(spans, 1))
}

func changesUnit(logReturn float64) bool { return math.Abs(logReturn) >= math.Log(unitChange) }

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
	used, err := latest(returns, fewestForShape, mostForShape, "fitting tails")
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
	used, err := latest(returns, fewestForShape, mostForShape, "GARCH")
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

package montecarlo

import (
	"cmp"
	"math"

	"gonum.org/v1/gonum/stat"
)

const (
	defaultLookBack = 252
	fewestReturns   = 20
	// mostSpans is how many earlier look-backs show how far the trailing mean varies.
	mostSpans = 10
)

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
	if _, err := latestReturns(returns, fewestReturns, defaultLookBack, "a mean"); err != nil {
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

func (n Normal) trailing(returns []float64) (normalFit, error) {
	lookBack := cmp.Or(n.LookBack, defaultLookBack)
	if lookBack < fewestReturns {
		return normalFit{}, badSetting("LookBack is %d, and must be at least %d", lookBack, fewestReturns)
	}
	used, err := latestReturns(returns, fewestReturns, lookBack, "a mean")
	if err != nil {
		return normalFit{}, err
	}
	earlier := sinceUnitChange(returns[:len(returns)-len(used)])
	used = n.simpleIfSet(used)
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

func (n Normal) simpleIfSet(logReturns []float64) []float64 {
	if n.Simple {
		return mapped(logReturns, math.Expm1)
	}
	return logReturns
}

// earlierMeansDistance is the mean squared distance from mean to the means of the
// latest whole spans of returns. It is 0 if there is no such span.
func (n Normal) earlierMeansDistance(returns []float64, span int, mean float64) float64 {
	spans := min(len(returns)/span, mostSpans)
	var squares float64
	for i := range spans {
		end := len(returns) - i*span
		earlier, _ := meanDeviation(n.simpleIfSet(returns[end-span : end]))
		squares += (earlier - mean) * (earlier - mean)
	}
	return squares / float64(max(spans, 1))
}

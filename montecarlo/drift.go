package montecarlo

import (
	"cmp"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/nopeek-go/nopeek/internal/setting"
)

// A Prior is what is believed of an asset's long-run drift before its returns are
// seen. Its rates are annual log returns. The zero value is 7%, give or take 4 points.
type Prior struct {
	// Mean is within ±1. It can be 0, as suits a currency, if Spread is set.
	Mean float64
	// Spread is the standard deviation, at most 1. The default is 0.04.
	Spread float64
	// PeriodsPerYear turns these rates into those of a bar. The default is that of
	// the [Simulation], or 252 when you call Estimate yourself.
	PeriodsPerYear float64
}

const (
	defaultPriorMean   = 0.07
	defaultPriorSpread = 0.04
	// The prior is a contaminated normal (Tukey): this share of assets has a level
	// whose spread is this many times as wide, so that strong evidence can overrule it.
	// As many have such a transient, so that a run must last to be taken for a level.
	outlierShare  = 0.01
	outlierFactor = 10
)

// transients are the candidates for the passing part of the drift, all equally
// likely beforehand. They run from the slow swings of an interest rate to the short
// runs of a stock.
var transients = [...]transient{{0.02, 16}, {0.03, 4}, {0.04, 1}, {0.08, 0.5}, {0.16, 0.25}}

// A transient is an Ornstein-Uhlenbeck process around 0.
type transient struct {
	spread   float64 // its stationary standard deviation, as an annual rate
	halfLife float64 // in years
}

// A horizon is the span that a Process is estimated for.
type horizon struct {
	steps          int
	periodsPerYear float64
}

var yearOfDays = horizon{tradingDays, tradingDays}

func (p Prior) withDefaults(ahead horizon) Prior {
	if p.Mean == 0 && p.Spread == 0 {
		p.Mean = defaultPriorMean
	}
	p.Spread = cmp.Or(p.Spread, defaultPriorSpread)
	p.PeriodsPerYear = cmp.Or(p.PeriodsPerYear, ahead.periodsPerYear)
	return p
}

func (p Prior) check() error {
	return invalid(
		setting.Between("Prior.Mean", p.Mean, -1, 1),
		setting.Between("Prior.Spread", p.Spread, 0, 1),
		setting.Between("Prior.PeriodsPerYear", p.PeriodsPerYear, 1e-3, 1e12),
	)
}

// posteriorDrift gives the mean and standard deviation of the drift of a bar,
// averaged over the next steps. The variance is that of a bar's noise.
//
// It is Bayesian model averaging: each transient with each part of the prior has a
// Kalman filter, weighted by its prior probability times its marginal likelihood.
func (p Prior) posteriorDrift(returns []float64, variance float64, steps int) (mean, deviation float64) {
	perYear := p.PeriodsPerYear
	var filters []driftFilter
	for _, t := range transients {
		filters = append(filters,
			newDriftFilter(1-2*outlierShare, p.Mean, p.Spread, t),
			newDriftFilter(outlierShare, p.Mean, outlierFactor*p.Spread, t),
			newDriftFilter(outlierShare, p.Mean, p.Spread, transient{outlierFactor * t.spread, t.halfLife}))
	}
	// Whole months keep weekends and stale prices from passing for changes of drift.
	// They are counted back from the last bar, so only the oldest is short.
	month := stepsIn(1.0/12, perYear)
	for end := (len(returns)-1)%month + 1; end <= len(returns); end += month {
		period := returns[max(end-month, 0):end]
		years := float64(len(period)) / perYear
		rate := floats.SumCompensated(period) / years
		for i := range filters {
			filters[i].update(rate, variance*perYear/years)
			filters[i].predict(years)
		}
	}

	best := math.Inf(-1)
	for _, f := range filters {
		best = max(best, f.logWeight)
	}
	var total, first, second float64
	for _, f := range filters {
		weight := math.Exp(f.logWeight - best)
		m, v := f.average(float64(steps) / perYear)
		total += weight
		first += weight * m
		second += weight * (v + m*m)
	}
	mean = first / total
	return mean / perYear, math.Sqrt(max(second/total-mean*mean, 0)) / perYear
}

// A driftFilter is the Kalman filter of the state-space model
//
//	rate[t] = level + x[t] + noise[t]
//	x[t+d]  = φ x[t] + N(0, spread² (1-φ²)),  φ = 2^(-d/halfLife)
//
// whose level is constant. For a trend that is a hidden Ornstein-Uhlenbeck process,
// see Bel Hadj Ayed, Loeper and Abergel, "Forecasting trends with asset prices"
// (arXiv:1504.03934). Without x it is the normal-normal shrinkage of a mean.
type driftFilter struct {
	transient
	level, x                   float64
	levelVar, xVar, covariance float64
	// logWeight is the log of the prior probability times the likelihood so far.
	logWeight float64
}

func newDriftFilter(probability, level, spread float64, t transient) driftFilter {
	return driftFilter{transient: t, level: level, levelVar: spread * spread, xVar: t.spread * t.spread, logWeight: math.Log(probability)}
}

// update conditions the state on one observed rate.
func (f *driftFilter) update(rate, noiseVar float64) {
	withLevel := f.levelVar + f.covariance
	withX := f.xVar + f.covariance
	innovation := rate - f.level - f.x
	innovationVar := withLevel + withX + noiseVar

	f.logWeight -= (innovation*innovation/innovationVar + math.Log(innovationVar)) / 2
	f.level += withLevel / innovationVar * innovation
	f.x += withX / innovationVar * innovation
	f.levelVar -= withLevel * withLevel / innovationVar
	f.xVar -= withX * withX / innovationVar
	f.covariance -= withLevel * withX / innovationVar
}

// predict moves the state on by so many years.
func (f *driftFilter) predict(years float64) {
	phi := math.Exp2(-years / f.halfLife)
	f.x *= phi
	f.covariance *= phi
	f.xVar = phi*phi*f.xVar + (1-phi*phi)*f.spread*f.spread
}

// average gives the mean and variance of level + x, averaged over the coming years.
// With k = years ln 2 / halfLife and D(k) = (1 - exp(-k)) / k, today's x counts D(k)
// times, and its later shocks add a variance of 2 spread² (1 - 2 D(k) + D(2k)) / k.
func (f *driftFilter) average(years float64) (mean, variance float64) {
	decay := func(k float64) float64 { return -math.Expm1(-k) / k }
	k := max(years*math.Ln2/f.halfLife, 1e-4) // below which the last term is lost to rounding
	d := decay(k)
	laterShocks := 2 * f.spread * f.spread * (1 - 2*d + decay(2*k)) / k
	return f.level + d*f.x, f.levelVar + 2*d*f.covariance + d*d*f.xVar + laterShocks
}

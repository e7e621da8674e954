package montecarlo_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/nopeek-go/nopeek/features/bars"
	"github.com/nopeek-go/nopeek/internal/fixture"
	"github.com/nopeek-go/nopeek/montecarlo"
)

// spell gives daily log returns that add up to exactly the annual rate.
func spell(seed uint64, years int, rate, volatility float64) []float64 {
	random := rand.New(rand.NewPCG(seed, 1))
	returns := make([]float64, 252*years)
	for i := range returns {
		returns[i] = volatility / math.Sqrt(252) * random.NormFloat64()
	}
	mean := stat.Mean(returns, nil)
	for i := range returns {
		returns[i] += rate/252 - mean
	}
	return returns
}

func compounded(returns []float64) []float64 {
	prices := []float64{100}
	for i, r := range returns {
		prices = append(prices, prices[i]*math.Exp(r))
	}
	return prices
}

// outlook is the Process that a simulation of so many years fits to daily returns.
func outlook(t *testing.T, e montecarlo.Estimator, years int, returns ...[]float64) montecarlo.Process {
	simulation := montecarlo.Simulation{Returns: e, Paths: 1, Steps: 252 * years, PeriodsPerYear: 252}
	return run(t, simulation, series(compounded(slices.Concat(returns...))...)).Process
}

func TestOneYearIsNotCarriedForward(t *testing.T) {
	for name, e := range estimators {
		for seed, lastYear := range []float64{0.4, -0.5} {
			p := outlook(t, e, 5, spell(uint64(seed), 15, 0.07, 0.2), spell(9, 1, lastYear, 0.2))
			if p.Simple {
				p.Mean -= p.Volatility * p.Volatility / 2
			}
			assert.InDelta(t, 0.07, 252*p.Mean, 0.03, name)
		}
	}
}

func TestMoneyMarketFundKeepsItsOwnYield(t *testing.T) {
	for _, yield := range []float64{-0.005, 0.002, 0.05, 0.4} {
		p := outlook(t, nil, 1, spell(1, 3, yield, 0.001))
		assert.InDelta(t, yield, 252*p.Mean, 0.002)
		assert.Less(t, 252*p.MeanError, 0.01)
	}
	cut := outlook(t, nil, 1, spell(1, 8, 0.05, 0.002), spell(2, 2, 0.01, 0.002))
	assert.InDelta(t, 0.01, 252*cut.Mean, 0.005, "the yield is today's, not the average")
}

func TestLongSteadyFallShows(t *testing.T) {
	for seed, c := range []struct {
		years            int
		rate, volatility float64
	}{{10, -0.2, 0.15}, {5, -0.3, 0.15}, {20, -0.1, 0.1}, {3, -0.1, 0.03}, {12, -0.7, 0.6}} {
		p := outlook(t, nil, 5, spell(uint64(seed), c.years, c.rate, c.volatility))
		assert.Less(t, 252*p.Mean, c.rate/3, "%+v", c)
		assert.Greater(t, 252*p.Mean, c.rate*1.05, "%+v", c)
	}
}

func TestPriorCanBeSet(t *testing.T) {
	noisy := spell(1, 2, 0, 0.4)
	assert.InDelta(t, 0.07, 252*outlook(t, nil, 5, noisy).Mean, 0.01)
	assert.InDelta(t, 0, 252*outlook(t, montecarlo.Normal{Prior: montecarlo.Prior{Spread: 0.02}}, 5, noisy).Mean, 0.01)
	assert.InDelta(t, 0.15, 252*outlook(t, &montecarlo.GARCH{Prior: montecarlo.Prior{Mean: 0.15}}, 5, noisy).Mean, 0.015)
}

// The filters must agree with conditioning one joint normal on all the months at once.
func TestDriftMatchesGaussianConditioning(t *testing.T) {
	const months, ahead = 48, 36
	random := rand.New(rand.NewPCG(5, 6))
	returns, excess := make([]float64, months), mat.NewVecDense(months, nil)
	for i := range returns {
		returns[i] = -0.004 + 0.008*math.Sin(float64(i)/6) + 0.01*random.NormFloat64()
		excess.SetVec(i, 12*returns[i]-0.07)
	}
	var weights, means, squares []float64
	for spread, halfLife := range map[float64]float64{0.02: 16, 0.03: 4, 0.04: 1, 0.08: 0.5, 0.16: 0.25} {
		for spreads, probability := range map[[2]float64]float64{{0.04, spread}: 0.98, {0.4, spread}: 0.01, {0.04, 10 * spread}: 0.01} {
			kernel := func(a, b float64) float64 {
				return spreads[0]*spreads[0] + spreads[1]*spreads[1]*math.Exp2(-math.Abs(a-b)/12/halfLife)
			}
			const points = 180 // of the midpoint rule over the horizon
			future := func(k int) float64 { return months + (float64(k)+0.5)*ahead/points }
			past, cross, variance := mat.NewSymDense(months, nil), mat.NewVecDense(months, nil), 0.0
			for i := range months {
				for j := range months {
					past.SetSym(i, j, kernel(float64(i), float64(j)))
				}
				past.SetSym(i, i, past.At(i, i)+144*stat.Variance(returns, nil))
				for k := range points {
					cross.SetVec(i, cross.AtVec(i)+kernel(float64(i), future(k))/points)
				}
			}
			for k := range points * points {
				variance += kernel(future(k/points), future(k%points)) / (points * points)
			}
			var inverse mat.Dense
			require.NoError(t, inverse.Inverse(past))
			logDet, _ := mat.LogDet(past)
			mean := 0.07 + mat.Inner(cross, &inverse, excess)
			weights = append(weights, probability*math.Exp(-(mat.Inner(excess, &inverse, excess)+logDet)/2))
			means = append(means, mean)
			squares = append(squares, mean*mean+variance-mat.Inner(cross, &inverse, cross))
		}
	}
	mean := stat.Mean(means, weights)
	p := run(t, montecarlo.Simulation{Paths: 1, Steps: ahead, PeriodsPerYear: 12}, series(compounded(returns)...)).Process
	assert.InDelta(t, mean, 12*p.Mean, 1e-5)
	assert.InDelta(t, math.Sqrt(stat.Mean(squares, weights)-mean*mean), 12*p.MeanError, 1e-5)
}

func TestOutlookDoesNotDependOnTheLengthOfABar(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	hourly := make([]float64, 6*8766)
	for i := range hourly {
		hourly[i] = -0.05/8766 + 0.1/math.Sqrt(8766)*random.NormFloat64()
	}
	prices := compounded(hourly)
	annual := func(hours int, bounce float64) []float64 {
		var list []bars.Bar
		for i := 0; i < len(prices); i += hours {
			list = append(list, bars.Bar{End: fixture.Day(0).Add(time.Duration(i)*time.Hour + time.Minute), Close: prices[i] * (1 + bounce*random.NormFloat64())})
		}
		r := run(t, montecarlo.Simulation{Paths: 1}, fixture.Must(bars.New("X", list)))
		return []float64{r.Process.Mean * r.PeriodsPerYear, r.Process.MeanError * r.PeriodsPerYear, r.Process.Volatility * math.Sqrt(r.PeriodsPerYear)}
	}
	daily := annual(24, 0)
	for _, hours := range []int{1, 7 * 24, 730} {
		assert.InDeltaSlice(t, daily, annual(hours, 0), 0.02, "%d hours", hours)
	}
	assert.InDeltaSlice(t, daily, annual(1, 0.001), 0.02, "a bounce that nearly doubles the hourly volatility")
}

func TestVolatilityIsThatOfLongSpans(t *testing.T) {
	annual := func(e montecarlo.Estimator, returns ...[]float64) float64 {
		return math.Sqrt(252) * outlook(t, e, 1, returns...).Volatility
	}
	stale := spell(1, 20, 0.07, 0.2)
	for i := len(stale) - 1; i > 0; i-- {
		stale[i] = (stale[i] + stale[i-1]) / 2
	}
	assert.InDelta(t, 0.2, annual(nil, stale), 0.025)
	assert.InDelta(t, 0.2/math.Sqrt2, annual(montecarlo.Bootstrap{}, stale), 0.02, "its runs replay the correlation")

	// A last year at 40% has 15/16 of the short average's weight, and about 0.14 of the long one's.
	want := math.Sqrt(0.01 + (15.0/16+0.14)/2*(0.16-0.01))
	assert.InEpsilon(t, want, annual(nil, spell(2, 19, 0.07, 0.1), spell(3, 1, 0.07, 0.4)), 0.12)
}

func TestOldChangeOfUnitEndsTheUsablePast(t *testing.T) {
	since := spell(1, 2, 0.05, 0.1)
	whole := slices.Concat(spell(2, 2, -0.3, 0.3), []float64{math.Log(100)}, since)
	assert.Equal(t, fixture.Must(montecarlo.Normal{}.Estimate(since)), fixture.Must(montecarlo.Normal{}.Estimate(whole)))
}

// driftless embeds an estimator, and overrides its Estimate.
type driftless struct{ montecarlo.Normal }

func (d driftless) Estimate(returns []float64) (montecarlo.Process, error) {
	p, err := d.Normal.Estimate(returns)
	p.Mean = 0
	return p, err
}

func TestEmbeddingAnEstimatorKeepsTheOverride(t *testing.T) {
	assert.Zero(t, outlook(t, driftless{}, 1, spell(1, 2, 0.1, 0.1)).Mean)
}

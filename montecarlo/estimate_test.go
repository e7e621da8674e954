package montecarlo_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/nopeek-go/nopeek/internal/fixture"
	"github.com/nopeek-go/nopeek/montecarlo"
	"github.com/nopeek-go/nopeek/split"
)

func TestNormalUsesTheTrailingReturnsOnly(t *testing.T) {
	returns := append([]float64{1, -1, 1}, slices.Repeat([]float64{0.03, -0.01}, 10)...)
	p := fixture.Must(montecarlo.Normal{LookBack: 20}.Estimate(returns))
	assert.InDeltaSlice(t, []float64{0.01, 0.02 * math.Sqrt(20./19), 0.02 / math.Sqrt(19)}, []float64{p.Mean, p.Volatility, p.MeanError}, 1e-15)
	p = fixture.Must(montecarlo.Normal{LookBack: 20, Simple: true, KnownMean: true}.Estimate(returns))
	assert.InDelta(t, (math.Exp(0.03)+math.Exp(-0.01))/2-1, p.Mean, 1e-15)
	assert.Zero(t, p.MeanError)
}

func TestTrailingDriftIsAsUncertainAsEarlierYearsShow(t *testing.T) {
	meanError := func(means ...float64) float64 {
		var returns []float64
		for _, mean := range means {
			returns = append(returns, slices.Repeat([]float64{mean + 0.02, mean - 0.02}, 126)...)
		}
		return fixture.Must(montecarlo.Normal{LookBack: 252}.Estimate(returns)).MeanError
	}
	standard := 0.02 / math.Sqrt(251)
	assert.InDelta(t, standard, meanError(0.001, 0.002, 0.001), 1e-15)
	wandering := math.Sqrt((0.003*0.003+0.005*0.005)/2 - standard*standard)
	assert.InDelta(t, wandering, meanError(0.004, -0.004, 0.001), 1e-15)
	assert.InDelta(t, wandering, meanError(0.5, math.Log(100), 0.004, -0.004, 0.001), 1e-15, "nothing before a change of unit counts")
	assert.InDelta(t, standard, meanError(append([]float64{0.5}, make([]float64, 11)...)...), 1e-15, "nor before ten years")
}

func TestTrailingRuleCarriesAHalvingForward(t *testing.T) {
	returns := slices.Repeat([]float64{0.021, -0.019}, 5*252)
	returns = append(returns, slices.Repeat([]float64{math.Log(0.5)/252 + 0.02, math.Log(0.5)/252 - 0.02}, 126)...)
	process := fixture.Must(montecarlo.Normal{LookBack: 252}.Estimate(returns))
	result := fixture.Must(montecarlo.Simulation{Returns: process, Paths: 2000, Steps: 5 * 252}.Run(t.Context(), nil))
	assert.InDelta(t, -0.5, result.CAGR.Quantile(0.5).Value, 0.04)
	assert.Greater(t, result.LossProbability().Value, 0.7)
}

func TestEstimateDoesNotDependOnWhereTheReturnsLie(t *testing.T) {
	random, returns := rand.New(rand.NewPCG(1, 2)), make([]float64, 300)
	for i := range returns {
		returns[i] = 0.01 * random.NormFloat64()
	}
	for from := range 40 {
		assert.Equal(t, fixture.Must(montecarlo.Normal{}.Estimate(returns[from:])), fixture.Must(montecarlo.Normal{}.Estimate(slices.Clone(returns[from:]))))
	}
}

func TestStudentTRecoversItsFreedom(t *testing.T) {
	fit := func(freedom float64) float64 {
		law := distuv.StudentsT{Sigma: 0.01, Nu: freedom, Src: rand.NewPCG(1, 2)}
		returns := make([]float64, 10_000)
		for i := range returns {
			returns[i] = law.Rand()
		}
		return fixture.Must(montecarlo.StudentT{}.Estimate(returns)).Freedom
	}
	assert.InDelta(t, 4, fit(4), 0.4)
	assert.InDelta(t, 8, fit(8), 1.5)
	assert.Greater(t, fit(1000), 30.0)
}

func TestGARCHRecoversKnownParameters(t *testing.T) {
	for _, want := range [][2]float64{{0.08, 0.9}, {0.25, 0.5}} {
		alpha, beta := want[0], want[1]
		shocks := distuv.StudentsT{Sigma: math.Sqrt(6. / 8), Nu: 8, Src: rand.NewPCG(3, 4)}
		returns, variance := make([]float64, 10_000), 1e-4
		for i := range returns {
			returns[i] = math.Sqrt(variance) * shocks.Rand()
			variance = (1-alpha-beta)*1e-4 + alpha*returns[i]*returns[i] + beta*variance
		}
		p := fixture.Must(montecarlo.GARCH{FatTails: true}.Estimate(returns))
		assert.InEpsilon(t, alpha, p.Alpha, 0.2)
		assert.InEpsilon(t, beta, p.Beta, 0.1)
		assert.InEpsilon(t, 0.01, p.Volatility, 0.1)
		assert.InEpsilon(t, math.Sqrt(variance), p.FirstVolatility, 0.05)
		assert.InDelta(t, 8, p.Freedom, 1.5)
	}
}

// The references are SciPy's: the best of L-BFGS-B from six starts, on the same returns.
// A search from one start stalls on each of these samples.
func TestGARCHReachesTheMaximumOfTheLikelihood(t *testing.T) {
	for _, c := range []struct {
		seed                             uint64
		length                           int
		alpha, beta, wantAlpha, wantBeta float64
	}{
		{49, 250, 0.3, 0.2, 0.2658, 0.2654},
		{61, 250, 0.3, 0.2, 0.2711, 0.0723},
		{99, 250, 0.3, 0.2, 0.2764, 0.1488},
		{24, 100, 0.15, 0.5, 0.2357, 0},
		{30, 100, 0.15, 0.5, 0.2213, 0.1656},
		{32, 250, 0, 0, 0.1243, 0},
	} {
		random := rand.New(rand.NewPCG(c.seed, 0))
		returns, variance := make([]float64, c.length), 1e-4
		for i := range returns {
			returns[i] = math.Sqrt(variance) * random.NormFloat64()
			variance = (1-c.alpha-c.beta)*1e-4 + c.alpha*returns[i]*returns[i] + c.beta*variance
		}
		p := fixture.Must(montecarlo.GARCH{}.Estimate(returns))
		assert.InDeltaSlice(t, []float64{c.wantAlpha, c.wantBeta}, []float64{p.Alpha, p.Beta}, 1e-3, "seed %d", c.seed)
	}
}

func TestGARCHVarianceDecaysAsInClosedForm(t *testing.T) {
	process := montecarlo.Process{Volatility: 0.01, FirstVolatility: 0.03, Alpha: 0.1, Beta: 0.8}
	result := run(t, montecarlo.Simulation{Returns: process, Paths: 20_000, Steps: 30, Keep: true}, nil)
	squares := make([]float64, 30)
	for i := range result.Paths {
		for step, r := range logReturns(result.Path(i)) {
			squares[step] += r * r / float64(result.Paths)
		}
	}
	for step, got := range squares {
		assert.InEpsilon(t, 1e-4+8e-4*math.Pow(0.9, float64(step)), got, 0.05, "step %d", step)
	}
}

func TestBootstrapReplaysRunsOfThePast(t *testing.T) {
	const size = 40
	returns := make([]float64, size)
	for i := range returns {
		returns[i] = float64(i) / 1000
	}
	process := fixture.Must(montecarlo.Bootstrap{Block: 5, KnownMean: true}.Estimate(returns))
	result := run(t, montecarlo.Simulation{Returns: process, Paths: 2000, Steps: 51, Keep: true}, nil)
	var firsts, followed []float64
	for i := range result.Paths {
		before := 0.0
		for step, r := range logReturns(result.Path(i)) {
			index := math.Round(r * 1000)
			require.InDelta(t, index/1000, r, 1e-12)
			if step == 0 {
				firsts = append(firsts, index)
			} else if index == math.Mod(before+1, size) {
				followed = append(followed, index)
			}
			before = index
		}
	}
	assert.InDelta(t, 0.8+0.2/size, float64(len(followed))/(2000*50), 0.005)
	assert.InDelta(t, 19.5, stat.Mean(firsts, nil), 1)
	assert.InDelta(t, 19.5, stat.Mean(followed, nil), 0.3)
}

func TestChangeOfUnitIsRefused(t *testing.T) {
	prices := market(1, 600).Closes()
	for i := 500; i < len(prices); i++ {
		prices[i] *= 100
	}
	for name, returns := range estimators {
		_, err := montecarlo.Simulation{Returns: returns}.Run(t.Context(), series(prices...))
		require.ErrorIs(t, err, split.ErrData, name)
		assert.ErrorContains(t, err, "bar 500")
	}
}

func TestFlatPricesStayFlat(t *testing.T) {
	for name, returns := range estimators {
		result := run(t, montecarlo.Simulation{Returns: returns, Paths: 500, Tilt: montecarlo.Tilt{Model: rule{1, slices.Max[[]float64]}}},
			series(slices.Repeat([]float64{7}, 300)...))
		assert.Equal(t, slices.Repeat([]float64{7}, 21), result.Fan.Prices[4], name)
		assert.Zero(t, result.LossProbability().Value, name)
	}
}

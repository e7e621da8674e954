package verdict

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/nopeek-go/nopeek/metrics"
)

// A Decision is what a family of tests shows.
type Decision struct {
	// Tests are those given, with P adjusted and Passed set.
	Tests []Test
	// Passed says that any of them passed.
	Passed bool
	// Detectable is the smallest skill that would be found four times in five. It is
	// undefined if no test could be made.
	Detectable metrics.Value
	// Conclusive says that a failure to pass means something: Detectable is at most 0.1,
	// or every interval lies below zero.
	Conclusive bool
}

// Family adjusts the tests of m models by the method of Holm (1979), so that the chance of
// any false pass is at most level. A test that could not be made counts, with a P of 1.
//
//	Detectable = z · the least StdErr,  z = Φ⁻¹(1 - level/m) + Φ⁻¹(0.8) + the bias of [Mean].
//
// Off prices it is at least 4z²/n, on n labels that do not overlap. A model that all but
// copies a baseline has a tiny StdErr, where one that saved a share x would have 2√(x/n).
func Family(s *Sample, level float64, tests ...Test) (Decision, error) {
	if err := s.checkLengths(); err != nil {
		return Decision{}, err
	}
	if !(level > 0 && level < 0.5) {
		return Decision{}, fmt.Errorf("%w: the level is %v, and must lie between 0 and 0.5", metrics.ErrSetting, level)
	}
	d := Decision{Tests: slices.Clone(tests), Detectable: undefined}
	p := slices.Repeat([]float64{1}, len(tests))
	var stdErrs []float64
	for i, test := range tests {
		if !math.IsNaN(float64(test.P)) {
			p[i] = float64(test.P)
			stdErrs = append(stdErrs, float64(test.StdErr))
		}
	}
	for i, adjusted := range metrics.Holm(p) {
		d.Tests[i].P = metrics.Value(adjusted)
		d.Tests[i].Passed = adjusted <= level
		d.Passed = d.Passed || d.Tests[i].Passed
	}
	if stdErrs == nil {
		return d, nil
	}
	z := distuv.UnitNormal.Quantile(1-level/float64(len(tests))) + distuv.UnitNormal.Quantile(power) + s.tBias
	d.Detectable = metrics.Value(z * slices.Min(stdErrs))
	if !s.priced {
		d.Detectable = max(d.Detectable, metrics.Value(4*z*z/s.Labels()))
	}
	allWorse := !slices.ContainsFunc(tests, func(test Test) bool { return test.High >= 0 })
	d.Conclusive = d.Detectable <= largestMissed || allWorse
	return d, nil
}

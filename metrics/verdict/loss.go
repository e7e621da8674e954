package verdict

import (
	"cmp"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/nopeek-go/nopeek/internal/num"
	"github.com/nopeek-go/nopeek/metrics"
)

// Loss tests whether a model's losses, one for each row, are below those of every
// baseline. The skill is the share of the best baseline's loss that the model saves:
//
//	skill = mean(baseline - losses) / mean(baseline).
//
// Each baseline gets a test of that [Mean], and the largest p-value stands. That is the
// intersection-union test of Berger (1982), which needs no correction for their number.
func Loss(s *Sample, losses []float64, baselines ...[]float64) (Skill, error) {
	if len(baselines) == 0 {
		return Skill{Test: untested}, fmt.Errorf("%w: Loss needs a baseline", metrics.ErrSetting)
	}
	if err := cmp.Or(s.checkLengths(losses), s.checkLengths(baselines...)); err != nil {
		return Skill{Test: untested}, err
	}
	against := func(baseline []float64) Skill {
		gains := floats.SubTo(make([]float64, len(losses)), baseline, losses)
		floats.Scale(1/stat.Mean(baseline, nil), gains)
		return Skill{s.meanOfRows(gains), gains}
	}
	bestFirst := slices.SortedStableFunc(slices.Values(baselines), func(a, b []float64) int { return cmp.Compare(num.Sum(a), num.Sum(b)) })
	skill := against(bestFirst[0])
	for _, baseline := range bestFirst[1:] {
		skill.P = max(skill.P, against(baseline).P)
	}
	return skill, nil
}

package prune

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/nopeek-go/nopeek/internal/validr2"
	"github.com/nopeek-go/nopeek/metrics"
	"github.com/nopeek-go/nopeek/shap"
	"github.com/nopeek-go/nopeek/split"
)

// A Report says why a [Selection] chose as it did.
type Report struct {
	By       Measure `json:"by"`
	MinShare float64 `json:"min_share"`
	// Ranking has every feature or group, the most important first.
	Ranking []Rank `json:"ranking"`
	// Fit is the R² on the validation block of the selecting models' mean
	// forecast, as in [shap.Importance].
	Fit float64 `json:"fit"`
	// P is the one-sided Diebold-Mariano p-value that they beat the block's own
	// mean. It is undefined if the block is too short to tell.
	P metrics.Value `json:"p_value"`
	// Skill is true if Fit is positive and P is at most 0.05. Without it, the
	// ranking may only show what the models used to memorise noise.
	Skill bool `json:"skill"`
}

// A Rank is the verdict on one feature, or on one group of correlated features.
type Rank struct {
	shap.Group
	Share float64 `json:"share"`
	Kept  bool    `json:"kept"`
}

func (r *Report) rank(groups []shap.Group, shares []float64) {
	const rounding = 1 - 1e-12 // equal shares must all reach an equal share
	limit := min(r.MinShare, slices.Max(shares)) * rounding
	for g, group := range groups {
		r.Ranking = append(r.Ranking, Rank{group, shares[g], shares[g] >= limit})
	}
	slices.SortStableFunc(r.Ranking, func(a, b Rank) int { return cmp.Compare(b.Share, a.Share) })
}

func (r *Report) judge(valid split.Valid, outcomes []split.Outcome) error {
	pooled, err := split.Pool(outcomes...)
	if err != nil {
		return err
	}
	scorer, err := validr2.New(valid)
	if err != nil {
		return err
	}
	outputs := pooled.Outputs()
	daily, err := metrics.MeanByDate(pooled.At(), scorer.Gains(outputs))
	if err != nil {
		return err
	}
	r.Fit, r.P = scorer.R2(outputs), metrics.Value(math.NaN())
	test, err := metrics.DieboldMariano(daily.Values, make([]float64, len(daily.Values)), pooled.Horizon())
	if errors.Is(err, metrics.ErrUndefined) {
		return nil
	}
	r.P, r.Skill = metrics.Value(test.PGreater), r.Fit > 0 && test.PGreater <= 0.05
	return err
}

// String gives the verdict on skill, and then the ranking as a table.
func (r Report) String() string {
	var text strings.Builder
	verdict := "showed no skill out of sample (R² %.3f, p %.3f), so this ranking may be noise.\n"
	if r.Skill {
		verdict = "has skill out of sample (R² %.3f, p %.3f).\n"
	}
	fmt.Fprintf(&text, "The selecting model "+verdict, r.Fit, r.P)
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, rank := range r.Ranking {
		fate := "dropped"
		if rank.Kept {
			fate = "kept"
		}
		fmt.Fprintf(table, "%s\t%5.1f%%\t%s\n", rank.Name, 100*rank.Share, fate)
	}
	_ = table.Flush() // a Builder cannot fail
	return text.String()
}

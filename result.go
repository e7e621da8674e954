package nopeek

import (
	"cmp"

	"github.com/nopeek-go/nopeek/metrics"
	"github.com/nopeek-go/nopeek/metrics/backtest"
	"github.com/nopeek-go/nopeek/metrics/verdict"
	"github.com/nopeek-go/nopeek/split"
)

// A Test is the evidence that a quantity is above zero. In a result its P is adjusted for
// the number of models, and undefined for a baseline, and it never passes if anything cheated.
type Test = verdict.Test

// A Verdict is the last word on a comparison.
type Verdict string

// The verdicts.
const (
	Edge   Verdict = "edge"
	NoEdge Verdict = "no edge"
	// TooFew means that no edge was found, in a sample that would miss a large one.
	TooFew Verdict = "too little data"
	// Cheated means that the folds or a model bear the mark of package leaky.
	Cheated Verdict = "cheated"
)

// A Result holds a comparison's verdict and its evidence. It prints as a table and a
// few sentences, and marshals to JSON with null for what is undefined.
type Result struct {
	// Edge says that the verdict is Edge.
	Edge    bool    `json:"edge"`
	Verdict Verdict `json:"verdict"`
	// Ranking is the verdict on ordering a panel's assets on each date. It is empty
	// with fewer than three assets.
	Ranking Verdict `json:"ranking,omitempty"`
	// Summary is the verdict and its reasons, in plain sentences.
	Summary []string `json:"summary"`
	// Cheats lists the marks of package leaky.
	Cheats []string `json:"cheats,omitempty"`
	// Findings are the serious doubts about the data, which may undo the verdict.
	Findings []string `json:"findings,omitempty"`
	// Detectable is the smallest Skill that would be found four times in five.
	Detectable metrics.Value `json:"detectable"`
	Level      float64       `json:"level"`

	// Models has the baselines, then the floor, then the entries.
	Models []Model `json:"models"`

	Task split.Task `json:"task"`
	// ScoredTarget is the target that each model's Scores and Trading cover, which is the
	// first. JudgedTargets are those that its Skill covers: on prices the first, else all.
	ScoredTarget  string   `json:"scored_target"`
	JudgedTargets []string `json:"judged_targets"`

	Rows    int        `json:"rows"` // tested, by every model
	Assets  int        `json:"assets"`
	Span    split.Span `json:"span"`
	Horizon int        `json:"horizon"` // in bars, until the last target is known
	// Folds says what each fold kept, purged and embargoed.
	Folds [][]split.Part `json:"folds"`
}

// A Model is one learner's part of a result.
type Model struct {
	Name string `json:"name"`
	Role Role   `json:"role"`
	// Scores are over all test rows, of the mean forecast over seeds.
	Scores
	// PValue is that of Skill.
	PValue metrics.Value `json:"p_value"`

	// Skill decides the verdict. On prices it is the correlation of the signal's
	// changes with the following returns, after volatility and drift are taken out.
	// Otherwise it is the share of the best baseline's loss that the model saves. For
	// classes such as -1, 0 and 1, that is the log loss of the sign, given the size.
	Skill Test `json:"skill"`
	// OverFloor tests a contender's Skill less the floor's.
	OverFloor *Test `json:"over_floor,omitempty"`
	// Ranking tests the mean rank correlation across a panel's assets on each date.
	Ranking *Test `json:"ranking,omitempty"`
	// Trading is nil unless the dataset has the prices to trade at.
	Trading *Trading `json:"trading,omitempty"`

	// ByFold scores each fold, and BySeed each seed when there are several.
	ByFold []Scores `json:"by_fold"`
	BySeed []Scores `json:"by_seed,omitempty"`

	// ByTarget has each target alone, when there are several.
	ByTarget []TargetScores `json:"by_target,omitempty"`

	// Outcome has the forecasts. A row that several folds test has their mean.
	Outcome split.Outcome `json:"-"`
}

// TargetScores describe the forecasts of one of several targets, such as one horizon.
type TargetScores struct {
	Target string `json:"target"`
	Scores
	// Skill is as [Model.Skill], for this target alone. It has no part in the verdict.
	Skill metrics.Interval `json:"skill"`
}

// Scores describe forecasts of one target. Every row counts once, whatever its
// weight. Those that do not apply to the task are undefined.
type Scores struct {
	// Precision is, on prices, the share of the calls of "up" or "down" that were
	// right. For other classes it is the mean over those predicted.
	Precision metrics.Value `json:"precision"`
	// MCC is that of the classes, or of the signs of returns.
	MCC     metrics.Value `json:"mcc"`
	LogLoss metrics.Value `json:"log_loss"`
	RMSE    metrics.Value `json:"rmse"`
	MAE     metrics.Value `json:"mae"`
}

// Trading says what is left of a forecast once it is traded, at the first price after
// it was made.
type Trading struct {
	Trades int `json:"trades"`
	// Net and BuyAndHold are annual compound returns after costs.
	Net        metrics.Value `json:"net"`
	BuyAndHold metrics.Value `json:"buy_and_hold"`
	Sharpe     metrics.Value `json:"sharpe"`
	// BreakEven is the cost on each side that would use up the profit.
	BreakEven metrics.Value `json:"break_even"`
	// Ruined says that the account lost everything, after costs.
	Ruined bool `json:"ruined"`
	// AfterDelay tests the annual return beyond the strategy's share of buy-and-hold,
	// without costs, and AfterCosts with them. They pass only for a model with Skill,
	// and an account that was not ruined, and gained or else beat buy-and-hold.
	AfterDelay Test `json:"after_delay"`
	AfterCosts Test `json:"after_costs"`

	Backtest *backtest.Result `json:"-"`
}

// Model returns the model of that name, or nil.
func (r *Result) Model(name string) *Model {
	for i := range r.Models {
		if r.Models[i].Name == name {
			return &r.Models[i]
		}
	}
	return nil
}

// Best returns the floor or contender with the strongest evidence of skill.
func (r *Result) Best() *Model {
	var best *Model
	for i := range r.Models {
		m := &r.Models[i]
		if m.Role != Baseline && (best == nil || m.PValue < best.PValue || m.PValue == best.PValue && cmp.Less(best.Skill.Estimate, m.Skill.Estimate)) {
			best = m
		}
	}
	return best
}

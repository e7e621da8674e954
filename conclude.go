package nopeek

import (
	"slices"

	"github.com/nopeek-go/nopeek/metrics/backtest"
	"github.com/nopeek-go/nopeek/metrics/verdict"
	"github.com/nopeek-go/nopeek/split"
)

// The questions asked of each model, each of which is a family of tests.
const (
	hasSkill = iota
	beatsFloor
	ranksAssets
	survivesDelay
	survivesCosts
	questions
)

// tests has nil for each question that is not asked of the model.
func (m *Model) tests() [questions]*Test {
	tests := [questions]*Test{hasSkill: &m.Skill, beatsFloor: m.OverFloor, ranksAssets: m.Ranking}
	if m.Trading != nil {
		tests[survivesDelay] = &m.Trading.AfterDelay
		tests[survivesCosts] = &m.Trading.AfterCosts
	}
	return tests
}

// conclude adjusts the models' p-values, and makes the result.
func (j *judge) conclude(models []Model, folds []split.Fold) (*Result, error) {
	var decisions [questions]verdict.Decision
	for question := range decisions {
		var err error
		if decisions[question], err = j.adjust(models, question); err != nil {
			return nil, err
		}
	}
	for i := range models {
		m := &models[i]
		m.PValue = m.Skill.P
		if trading := m.Trading; trading != nil {
			run := trading.Backtest
			trading.AfterDelay.Passed = trading.AfterDelay.Passed && m.Skill.Passed && paid(run.Gross, run.BuyAndHold)
			trading.AfterCosts.Passed = trading.AfterCosts.Passed && m.Skill.Passed && paid(run.Net, run.BuyAndHold)
		}
	}
	onSkill := j.verdictOf(decisions[hasSkill])
	if onSkill == TooFew && perfectBaseline(j.task, models) != nil {
		onSkill = NoEdge
	}
	r := &Result{
		Edge: onSkill == Edge, Verdict: onSkill, Cheats: j.cheats, Findings: j.study.Data.Findings(),
		Detectable: decisions[hasSkill].Detectable, Level: j.study.Level, Models: models,
		Task: j.task, ScoredTarget: j.task.Targets[0], JudgedTargets: slices.Clone(j.task.Targets),
		Rows: j.rows.Len(), Assets: j.sample.Assets(), Span: j.span, Horizon: j.rows.Horizon(),
	}
	if j.task.Priced {
		r.JudgedTargets = r.JudgedTargets[:1]
	}
	if len(decisions[ranksAssets].Tests) > 0 {
		r.Ranking = j.verdictOf(decisions[ranksAssets])
	}
	for _, fold := range folds {
		r.Folds = append(r.Folds, fold.Parts())
	}
	r.Summary = r.explain(j.sample.FewestDates())
	return r, nil
}

// adjust replaces the models' tests of one question by the adjusted ones. Baselines are no
// part of the family, and get no p-value.
func (j *judge) adjust(models []Model, question int) (verdict.Decision, error) {
	var places []*Test
	var family []Test
	for i := range models {
		switch test := models[i].tests()[question]; {
		case test == nil:
		case models[i].Role == Baseline:
			test.P = undefined
		default:
			places = append(places, test)
			family = append(family, *test)
		}
	}
	decision, err := verdict.Family(j.sample, j.study.Level, family...)
	for i, test := range decision.Tests {
		test.Passed = test.Passed && j.cheats == nil
		*places[i] = test
	}
	return decision, err
}

func (j *judge) verdictOf(decision verdict.Decision) Verdict {
	switch {
	case j.cheats != nil:
		return Cheated
	case decision.Passed:
		return Edge
	case decision.Conclusive:
		return NoEdge
	}
	return TooFew
}

// paid says that an account gained, or lost less than buy-and-hold. One with a high mean
// return can still lose nearly all, or all, by compounding.
func paid(account, buyAndHold backtest.Curve) bool { return account.Total > min(0, buyAndHold.Total) }

// perfectBaseline returns a baseline that made no error on a series that is not of prices,
// or nil.
func perfectBaseline(task split.Task, models []Model) *Model {
	for i := range models {
		if m := &models[i]; m.Role == Baseline && !task.Priced && m.RMSE == 0 {
			return m
		}
	}
	return nil
}

package nopeek

import (
	"context"
	"fmt"
	"slices"

	"github.com/nopeek-go/nopeek/internal/parallel"
	"github.com/nopeek-go/nopeek/metrics"
	"github.com/nopeek-go/nopeek/metrics/backtest"
	"github.com/nopeek-go/nopeek/metrics/verdict"
	"github.com/nopeek-go/nopeek/split"
)

// fewestRanked is the number of assets below which their order is not tested.
const fewestRanked = 3

// leastSaved is how many labels' worth of loss a model must save. It can save fewer just
// because a fitted baseline's estimates are a little off, which no standard error shows.
// A true share x has one of about 2√(x/n), so it needs x > 10.8/n to pass at 5% anyway.
const leastSaved = 10

// A judge tests the pooled forecasts of a plan's learners. It does not change once made.
type judge struct {
	study Study
	task  split.Task
	rows  split.Outcome // any learner's, for what they all share
	// The rows' returns and volatilities are nil off prices.
	returns, volatility []float64
	tradable            bool
	span                split.Span
	sample              *verdict.Sample
	baselines           []split.Outcome
	cheats              []string
}

// judge turns the outcomes of the jobs, in their order, into a result.
func (p *Plan) judge(ctx context.Context, outcomes []split.Outcome) (*Result, error) {
	byEntry := make([][]split.Outcome, len(p.entries))
	for e, entry := range p.entries {
		jobs := len(p.folds) * p.seeds(entry)
		byEntry[e] = outcomes[:jobs]
		outcomes = outcomes[jobs:]
	}
	models, skills := make([]Model, len(p.entries)), make([]verdict.Skill, len(p.entries))
	err := parallel.For(ctx, p.study.Data.Workers(), len(models), func(_, e int) (err error) {
		models[e], err = pool(p.entries[e], byEntry[e], p.seeds(p.entries[e]))
		return err
	})
	if err != nil {
		return nil, err
	}
	j, err := p.newJudge(models)
	if err != nil {
		return nil, err
	}
	err = parallel.For(ctx, p.study.Data.Workers(), len(models), func(_, e int) (err error) {
		if skills[e], err = j.skill(models[e].Outcome); err != nil {
			return err
		}
		models[e].Skill = skills[e].Test
		return j.testOtherQuestions(ctx, &models[e])
	})
	if err != nil {
		return nil, err
	}
	floor := slices.IndexFunc(models, func(m Model) bool { return m.Role == Floor })
	for e := floor + 1; e < len(models); e++ {
		overFloor, err := verdict.Difference(j.sample, skills[e], skills[floor])
		if err != nil {
			return nil, err
		}
		models[e].OverFloor = &overFloor
	}
	return j.conclude(models, p.folds)
}

func (p *Plan) newJudge(models []Model) (*judge, error) {
	rows := models[0].Outcome
	at := rows.At()
	j := &judge{study: p.study, task: rows.Task(), rows: rows, span: split.Span{From: at[0], To: at[len(at)-1]}}
	market := rows.Market()
	j.returns, j.volatility = market.Return, market.Volatility
	j.tradable = market.Close != nil && market.Next != nil && j.span.To.After(j.span.From)
	for _, m := range models {
		j.cheats = append(j.cheats, m.Outcome.Cheats()...)
		if m.Role == Baseline {
			j.baselines = append(j.baselines, m.Outcome)
		}
	}
	slices.Sort(j.cheats)
	j.cheats = slices.Compact(j.cheats)
	trainsAfterTest := func(fold split.Fold) bool { return fold.Train.At(fold.Train.Len() - 1).After(fold.Test.At(0)) }
	var err error
	j.sample, err = verdict.NewSample(verdict.Rows{
		At: at, Until: rows.Until(), Assets: rows.Assets(),
		Priced: j.task.Priced, CrossValidated: slices.ContainsFunc(p.folds, trainsAfterTest),
	})
	return j, err
}

// skill is the test that decides the verdict.
func (j *judge) skill(outcome split.Outcome) (verdict.Skill, error) {
	if hasSignedClasses(j.task) {
		return j.testLoss(outcome, signLosses)
	}
	if !j.task.Priced {
		return j.testLoss(outcome, split.Outcome.Losses)
	}
	return verdict.Direction(j.sample, outcome.Signal(), j.returns, j.volatility)
}

// targetSkill is skill for one of several targets.
func (j *judge) targetSkill(outcome split.Outcome, target int) (verdict.Skill, error) {
	if !j.task.Priced {
		return j.testLoss(outcome, func(o split.Outcome) []float64 { return metrics.SquaredErrors(o.Actual(target), o.Predicted(target)) })
	}
	returns := j.returns
	if target > 0 {
		returns = outcome.Actual(target)
	}
	return verdict.Direction(j.sample, outcome.Predicted(target), returns, j.volatility)
}

func (j *judge) testLoss(outcome split.Outcome, losses func(split.Outcome) []float64) (verdict.Skill, error) {
	var baselines [][]float64
	for _, baseline := range j.baselines {
		baselines = append(baselines, losses(baseline))
	}
	skill, err := verdict.Loss(j.sample, losses(outcome), baselines...)
	if err == nil && float64(skill.Estimate)*j.sample.Labels() < leastSaved {
		skill.P = max(skill.P, 0.5)
	}
	return skill, err
}

// testOtherQuestions fills in each target's scores, the ranking and the trading, where they apply.
func (j *judge) testOtherQuestions(ctx context.Context, m *Model) (err error) {
	if len(j.task.Targets) > 1 {
		for target, name := range j.task.Targets {
			skill, err := j.targetSkill(m.Outcome, target)
			if err != nil {
				return err
			}
			m.ByTarget = append(m.ByTarget, TargetScores{name, score(m.Outcome, target), skill.Interval})
		}
	}
	if j.task.Priced && j.sample.Assets() >= fewestRanked {
		ranking, err := verdict.Ranking(j.sample, m.Outcome.Signal(), j.returns)
		if err != nil {
			return err
		}
		m.Ranking = &ranking
	}
	if !j.tradable {
		return nil
	}
	if m.Trading, err = j.trade(ctx, m.Outcome); err != nil {
		return fmt.Errorf("trading %s: %w", m.Name, err)
	}
	return nil
}

func (j *judge) trade(ctx context.Context, outcome split.Outcome) (*Trading, error) {
	run, err := j.study.Strategy.Run(ctx, outcome)
	if err != nil {
		return nil, err
	}
	trading := &Trading{
		Trades: len(run.Trades), BreakEven: run.BreakEven, Ruined: run.Ruined, Backtest: run,
		Net: metrics.Value(run.Net.Risk.CAGR), BuyAndHold: metrics.Value(run.BuyAndHold.Risk.CAGR), Sharpe: metrics.Value(run.Net.Risk.Sharpe),
	}
	alpha := func(account backtest.Curve) (Test, error) {
		return verdict.Alpha(j.sample, run.Times, account.Returns, run.BuyAndHold.Returns, run.PeriodsPerYear)
	}
	if trading.AfterDelay, err = alpha(run.Gross); err != nil {
		return nil, err
	}
	trading.AfterCosts, err = alpha(run.Net)
	return trading, err
}

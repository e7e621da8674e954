package nopeek

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/nopeek-go/nopeek/internal/parallel"
	"github.com/nopeek-go/nopeek/metrics"
	"github.com/nopeek-go/nopeek/metrics/backtest"
	"github.com/nopeek-go/nopeek/split"
)

// largestMissed is the largest Skill that a sample may be unable to detect, and still
// support the verdict "no edge".
const largestMissed = 0.1

// judge turns the outcomes of the jobs, in their order, into a result.
func (p *Plan) judge(ctx context.Context, outcomes []split.Outcome) (*Result, error) {
	r := &Result{Level: p.study.Level, Task: p.study.Data.Task(), Models: make([]Model, len(p.entries))}
	byEntry := make([][]split.Outcome, len(p.entries))
	for e, entry := range p.entries {
		jobs := len(p.folds) * p.seeds(entry)
		byEntry[e], outcomes = outcomes[:jobs], outcomes[jobs:]
	}
	eachModel := func(f func(e int) error) error {
		return parallel.For(ctx, p.study.Data.Workers(), len(p.entries), func(_, e int) error { return f(e) })
	}
	err := eachModel(func(e int) (err error) {
		r.Models[e], err = p.pool(p.entries[e], byEntry[e])
		return err
	})
	if err != nil {
		return nil, err
	}
	assets := byAsset(r.Models[0].Outcome)
	t := p.survey(r, assets)
	if r.Task.Priced {
		err = r.testDirection(ctx, t, assets)
	} else {
		err = r.testLoss(ctx, t)
	}
	if err == nil {
		err = eachModel(func(e int) error {
			r.rank(t, &r.Models[e])
			return p.trade(ctx, t, r, &r.Models[e])
		})
	}
	if err != nil {
		return nil, err
	}
	r.scoreTargets(t, assets)
	r.conclude(t)
	r.Summary = r.explain(t)
	return r, nil
}

// pool scores one learner's outcomes, which are by fold and then by seed.
func (p *Plan) pool(entry Entry, outcomes []split.Outcome) (m Model, err error) {
	m.Name, m.Role = entry.name, entry.role
	if m.Outcome, err = split.Pool(outcomes...); err != nil {
		return m, err
	}
	m.Scores = score(m.Outcome, 0)
	seeds := p.seeds(entry)
	bySeed := make([][]split.Outcome, seeds)
	for i, outcome := range outcomes {
		bySeed[i%seeds] = append(bySeed[i%seeds], outcome)
	}
	scoreEach := func(groups [][]split.Outcome) (scores []Scores) {
		for _, group := range groups {
			pooled, _ := split.Pool(group...) // a part of what was just pooled
			scores = append(scores, score(pooled, 0))
		}
		return scores
	}
	if m.ByFold = scoreEach(slices.Collect(slices.Chunk(outcomes, seeds))); seeds > 1 {
		m.BySeed = scoreEach(bySeed)
	}
	return m, nil
}

// survey describes the test rows in r, and returns their tester.
func (p *Plan) survey(r *Result, assets [][]int32) tester {
	rows := r.Models[0].Outcome
	t := newTester(rows, assets)
	r.Rows, r.Assets, r.Horizon = rows.Len(), len(assets), rows.Horizon()
	r.Span = split.Span{From: t.dates[0], To: t.dates[rows.Len()-1]}
	r.Findings = p.study.Data.Findings()
	r.ScoredTarget, r.JudgedTargets = r.Task.Targets[0], slices.Clone(r.Task.Targets)
	if r.Task.Priced {
		r.JudgedTargets = r.JudgedTargets[:1]
	}
	for _, fold := range p.folds {
		r.Folds = append(r.Folds, fold.Parts())
		if fold.Train.At(fold.Train.Len() - 1).After(fold.Test.At(0)) {
			t.inflation = crossInflation
		}
	}
	for _, m := range r.Models {
		r.Cheats = append(r.Cheats, m.Outcome.Cheats()...)
	}
	slices.Sort(r.Cheats)
	r.Cheats = slices.Compact(r.Cheats)
	return t
}

// testGains tests each model's gain by row, and each contender's less the floor's.
func (r *Result) testGains(ctx context.Context, t tester, gain func(*Model) []float64) error {
	var floor []float64
	for i := range r.Models {
		if err := ctx.Err(); err != nil {
			return err
		}
		m := &r.Models[i]
		gains := gain(m)
		switch m.Skill = t.rows(gains); m.Role {
		case Floor:
			floor = gains
		case Contender:
			// Forecasts that differ by rounding alone must not be told apart.
			if m.OverFloor = new(untested); !floats.EqualApprox(gains, floor, 1e-9) {
				*m.OverFloor = t.rows(floats.SubTo(gains, gains, floor))
			}
		}
	}
	return nil
}

func (r *Result) testDirection(ctx context.Context, t tester, assets [][]int32) error {
	compass := newCompass(r.Models[0].Outcome.Market(), assets)
	return r.testGains(ctx, t, func(m *Model) []float64 { return compass.agreement(m.Outcome.Signal()) })
}

func (r *Result) rank(t tester, m *Model) {
	if !r.Task.Priced || r.Assets < 3 {
		return
	}
	m.Ranking = new(untested)
	if byDate, err := metrics.RankCorrelationByDate(t.dates, m.Outcome.Market().Return, m.Outcome.Signal()); err == nil {
		*m.Ranking = t.series(byDate.Values)
	}
}

// testLoss sets each model against every baseline. It must beat them all, so the
// weakest of the tests stands, and no correction is needed for their number.
func (r *Result) testLoss(ctx context.Context, t tester) error {
	var baselines [][]float64
	for _, m := range r.Models {
		if m.Role == Baseline {
			baselines = append(baselines, m.Outcome.Losses())
		}
	}
	slices.SortStableFunc(baselines, func(a, b []float64) int { return cmp.Compare(floats.Sum(a), floats.Sum(b)) })
	saved := func(m *Model, baseline []float64) []float64 {
		gains := m.Outcome.Losses()
		floats.SubTo(gains, baseline, gains)
		floats.Scale(1/stat.Mean(baseline, nil), gains)
		return gains
	}
	err := r.testGains(ctx, t, func(m *Model) []float64 { return saved(m, baselines[0]) })
	for i := 0; i < len(r.Models) && err == nil; i, err = i+1, ctx.Err() {
		for _, baseline := range baselines[1:] {
			m := &r.Models[i]
			m.Skill.P = max(m.Skill.P, t.rows(saved(m, baseline)).P)
		}
	}
	return err
}

// flawless returns a baseline that made no error on a series that is not of prices,
// or nil.
func (r *Result) flawless() *Model {
	for i := range r.Models {
		if m := &r.Models[i]; m.Role == Baseline && !r.Task.Priced && m.RMSE == 0 {
			return m
		}
	}
	return nil
}

func (p *Plan) trade(ctx context.Context, t tester, r *Result, m *Model) error {
	if market := m.Outcome.Market(); market.Close == nil || market.Next == nil || r.Span.From.Equal(r.Span.To) {
		return nil
	}
	run, err := p.study.Strategy.Run(ctx, m.Outcome)
	if err != nil {
		return fmt.Errorf("trading %s: %w", m.Name, err)
	}
	m.Trading = &Trading{
		Trades: len(run.Trades), BreakEven: run.BreakEven, Ruined: run.Ruined, Backtest: run,
		Net: metrics.Value(run.Net.Risk.CAGR), BuyAndHold: metrics.Value(run.BuyAndHold.Risk.CAGR), Sharpe: metrics.Value(run.Net.Risk.Sharpe),
		AfterDelay: t.alpha(run.Gross, run),
		AfterCosts: t.alpha(run.Net, run),
	}
	return nil
}

// conclude adjusts the p-values and gives the verdicts.
func (r *Result) conclude(t tester) {
	skill := func(m *Model) *Test { return &m.Skill }
	r.Verdict, r.Detectable = r.decide(t, skill)
	if r.Verdict == TooFew && r.flawless() != nil {
		r.Verdict = NoEdge
	}
	r.Edge = r.Verdict == Edge
	r.decide(t, func(m *Model) *Test { return m.OverFloor })
	if r.Models[0].Ranking != nil {
		r.Ranking, _ = r.decide(t, func(m *Model) *Test { return m.Ranking })
	}
	if r.Models[0].Trading != nil {
		r.decide(t, func(m *Model) *Test { return &m.Trading.AfterDelay })
		r.decide(t, func(m *Model) *Test { return &m.Trading.AfterCosts })
	}
	for i := range r.Models {
		m := &r.Models[i]
		m.PValue = m.Skill.P
		if trading := m.Trading; trading != nil {
			run := trading.Backtest
			trading.AfterDelay.Passed = trading.AfterDelay.Passed && m.Skill.Passed && paid(run.Gross, run.BuyAndHold)
			trading.AfterCosts.Passed = trading.AfterCosts.Passed && m.Skill.Passed && paid(run.Net, run.BuyAndHold)
		}
	}
}

// paid says that an account gained, or lost less than buy-and-hold. One with a high mean
// return can still lose nearly all, or all, by compounding.
func paid(account, buyAndHold backtest.Curve) bool { return account.Total > min(0, buyAndHold.Total) }

// scoreTargets scores each of several targets alone.
func (r *Result) scoreTargets(t tester, assets [][]int32) {
	if len(r.Task.Targets) == 1 {
		return
	}
	for target, name := range r.Task.Targets {
		var gain func(*Model) []float64
		if r.Task.Priced {
			market := r.Models[0].Outcome.Market()
			if target > 0 {
				market.Return = r.Models[0].Outcome.Actual(target)
			}
			compass := newCompass(market, assets)
			gain = func(m *Model) []float64 { return compass.agreement(m.Outcome.Predicted(target)) }
		} else {
			losses := func(m *Model) []float64 {
				misses := m.Outcome.Actual(target)
				floats.Sub(misses, m.Outcome.Predicted(target))
				floats.Mul(misses, misses)
				return misses
			}
			var best []float64
			for i := range r.Models {
				if m := &r.Models[i]; m.Role == Baseline && (best == nil || floats.Sum(losses(m)) < floats.Sum(best)) {
					best = losses(m)
				}
			}
			gain = func(m *Model) []float64 {
				gains := losses(m)
				floats.SubTo(gains, best, gains)
				floats.Scale(1/stat.Mean(best, nil), gains)
				return gains
			}
		}
		for i := range r.Models {
			m := &r.Models[i]
			m.ByTarget = append(m.ByTarget, TargetScores{name, score(m.Outcome, target), t.rows(gain(m)).Interval})
		}
	}
}

// decide treats one test of every model as a family, and returns its verdict and the
// smallest effect that it would detect.
func (r *Result) decide(t tester, pick func(*Model) *Test) (Verdict, metrics.Value) {
	var family []*Test
	var p, stdErrs []float64
	for i := range r.Models {
		switch test := pick(&r.Models[i]); {
		case test == nil:
		case r.Models[i].Role == Baseline:
			test.P = undefined
		case math.IsNaN(float64(test.P)): // it was tried, and showed nothing
			family, p = append(family, test), append(p, 1)
		default:
			family, p, stdErrs = append(family, test), append(p, float64(test.P)), append(stdErrs, float64(test.StdErr))
		}
	}
	verdict, detectable := TooFew, undefined
	if len(stdErrs) > 0 {
		const power = 0.8
		z := distuv.UnitNormal.Quantile(1-r.Level/float64(len(family))) + distuv.UnitNormal.Quantile(power) + t.handicap
		detectable = metrics.Value(z * slices.Min(stdErrs))
		if !r.Task.Priced {
			// A model that all but copies a baseline has a tiny standard error. One that
			// saved a share s of the loss would have about 2√(s/n), on n labels.
			detectable = max(detectable, metrics.Value(4*z*z*float64(r.Horizon)/float64(r.Rows)))
		}
		allWorse := !slices.ContainsFunc(family, func(test *Test) bool { return test.High >= 0 })
		if detectable <= largestMissed || allWorse {
			verdict = NoEdge
		}
	}
	for i, adjusted := range metrics.Holm(p) {
		family[i].P = metrics.Value(adjusted)
		if family[i].Passed = adjusted <= r.Level && r.Cheats == nil; family[i].Passed {
			verdict = Edge
		}
	}
	if r.Cheats != nil {
		verdict = Cheated
	}
	return verdict, detectable
}

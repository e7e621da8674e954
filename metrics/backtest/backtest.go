// Package backtest trades the forecasts of a [split.Outcome], for one asset or a
// portfolio, and says what is left after costs.
//
// A forecast made at a bar's close is filled at the next bar's open, or at its
// close where there is no open. Commission and slippage are charged on every
// purchase and sale, and are not zero by default. Each bar the positions are
// traded back to their target shares of the account. Cash earns nothing.
//
// A decision stands until its label ends, and the account is marked on every bar,
// also on those with no forecast. When an asset's bars end or skip one, it is closed,
// with costs, at the last close known.
package backtest

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/nopeek-go/nopeek/split"
)

// The limits catch percentages and basis points given in place of fractions.
const (
	maxTradingCost = 0.1
	maxBorrow      = 2
	maxWeight      = 20
)

// Costs are fractions: 0.0005 is five basis points.
type Costs struct {
	Commission float64 `json:"commission"` // of the value of each purchase and each sale
	Slippage   float64 `json:"slippage"`   // likewise: half the spread, and market impact
	Borrow     float64 `json:"borrow"`     // of the value of short positions, a year
}

// DefaultCosts suit liquid large stocks: 2 basis points of commission and 3 of
// slippage on each side, and 1% a year to borrow.
func DefaultCosts() *Costs { return &Costs{Commission: 0.0002, Slippage: 0.0003, Borrow: 0.01} }

// Free charges nothing.
func Free() *Costs { return &Costs{} }

func (c Costs) perSide() float64 { return c.Commission + c.Slippage }

// A Strategy turns forecasts into trades. The zero value follows [Direction] for
// as long as the labels look ahead, at [DefaultCosts].
type Strategy struct {
	// Rule picks each date's weights. The default is Direction.
	Rule Rule
	// Hold is the number of bars for which each decision stands. The position is
	// the mean of those that stand, as if that many accounts took turns. By default
	// a decision stands until its first target ends, and for RunWeights no longer
	// than until the asset's next.
	Hold int
	// Costs are charged exactly as given. Nil means DefaultCosts.
	Costs *Costs
	// PeriodsPerYear is worked out from the rows' times by default.
	PeriodsPerYear float64
}

// Run trades an outcome's forecasts. The outcome needs the prices of a [split.Market].
func (s Strategy) Run(ctx context.Context, outcome split.Outcome) (*Result, error) {
	t, err := s.prepare(ctx, outcome)
	if err != nil {
		return nil, err
	}
	if s.Hold == 0 && len(outcome.Task().Targets) > 1 {
		s.Hold = t.firstHorizon(outcome)
		return s.Run(ctx, outcome)
	}
	if s.Rule == nil {
		s.Rule = Direction
	}
	weights, err := t.decide(ctx, outcome, s.Rule)
	if err != nil {
		return nil, err
	}
	if err := t.checkWeights(weights); err != nil {
		return nil, err
	}
	untilLabelEnds := s.Hold == 0
	if untilLabelEnds {
		s.Hold = outcome.Horizon()
	}
	return s.trade(ctx, t, t.hold(weights, s.Hold, untilLabelEnds))
}

// RunWeights trades your own positions in place of the Rule's: for each row of
// the outcome, the share of the account to hold in its asset, negative for short.
// Nothing can check that they were known at the row's time.
func (s Strategy) RunWeights(ctx context.Context, outcome split.Outcome, weights []float64) (*Result, error) {
	if len(weights) != outcome.Len() {
		return nil, fmt.Errorf("%w: %d weights for %d rows", split.ErrData, len(weights), outcome.Len())
	}
	t, err := s.prepare(ctx, outcome)
	if err != nil {
		return nil, err
	}
	tradable := make([]float64, len(t.bars))
	for i, b := range t.bars {
		if b.hasForecast() {
			tradable[i] = weights[b.row]
		}
	}
	if err := t.checkWeights(tradable); err != nil {
		return nil, err
	}
	if s.Hold > 0 {
		return s.trade(ctx, t, t.hold(tradable, s.Hold, false))
	}
	s.Hold = min(t.spacing(), outcome.Horizon())
	return s.trade(ctx, t, t.untilReplaced(tradable))
}

// prepare checks the settings, fills in the costs and the year, and reads the prices.
func (s *Strategy) prepare(ctx context.Context, outcome split.Outcome) (*priceTable, error) {
	s.Costs = cmp.Or(s.Costs, DefaultCosts())
	switch c := *s.Costs; {
	case !(c.Commission >= 0 && c.Slippage >= 0 && c.perSide() <= maxTradingCost):
		return nil, fmt.Errorf("%w: commission %v and slippage %v must be fractions that add up to between 0 and %v",
			split.ErrSetting, c.Commission, c.Slippage, maxTradingCost)
	case !(c.Borrow >= 0 && c.Borrow <= maxBorrow):
		return nil, fmt.Errorf("%w: the borrowing rate %v must be a fraction from 0 to %v", split.ErrSetting, c.Borrow, maxBorrow)
	case s.Hold < 0:
		return nil, fmt.Errorf("%w: Hold is %d", split.ErrSetting, s.Hold)
	case !(s.PeriodsPerYear >= 0) || math.IsInf(s.PeriodsPerYear, 0):
		return nil, fmt.Errorf("%w: PeriodsPerYear is %v", split.ErrSetting, s.PeriodsPerYear)
	}
	t, err := newPriceTable(ctx, outcome, s.Hold)
	if err == nil && s.PeriodsPerYear == 0 {
		s.PeriodsPerYear = t.periodsPerYear(outcome)
	}
	return t, err
}

func (t *priceTable) checkWeights(weights []float64) error {
	for i, w := range weights {
		if !(math.Abs(w) <= maxWeight) {
			return fmt.Errorf("%w: the weight of row %d is %v, outside ±%d", split.ErrData, t.bars[i].row, w, maxWeight)
		}
	}
	return nil
}

// trade moves each bar's asset to its target share of the account.
func (s Strategy) trade(ctx context.Context, t *priceTable, targets []float64) (*Result, error) {
	fee, borrow := s.Costs.perSide(), s.Costs.Borrow/s.PeriodsPerYear
	gross, passive := &account{}, &account{fee: fee}
	if err := cmp.Or(gross.run(ctx, t, targets), passive.run(ctx, t, t.buyAndHold())); err != nil {
		return nil, err
	}
	// The list of trades is the largest part of a result, so it is sized once.
	net := &account{fee: fee, borrow: borrow, trades: make([]Trade, 0, gross.opened)}
	if err := net.run(ctx, t, targets); err != nil {
		return nil, err
	}
	breakEven, err := breakEven(ctx, t, targets, borrow)
	if err != nil {
		return nil, err
	}
	return s.result(t, gross, net, passive, breakEven), nil
}

// breakEven finds the fee at which the account ends where it began. Log growth
// falls by nearly the turnover for each unit of fee, so a few steps find it.
func breakEven(ctx context.Context, t *priceTable, targets []float64, borrow float64) (float64, error) {
	a := &account{borrow: borrow}
	for range 20 {
		if err := a.run(ctx, t, targets); err != nil {
			return 0, err
		}
		if a.turnover == 0 {
			return math.NaN(), nil
		}
		step := a.logGrowth() / a.turnover
		if a.ruined {
			step = -a.fee / 2
		}
		fee := min(max(a.fee+step, 0), maxTradingCost)
		if math.Abs(fee-a.fee) <= 1e-4*fee {
			return fee, nil
		}
		a.fee = fee
	}
	return a.fee, nil
}

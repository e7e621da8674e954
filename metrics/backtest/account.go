package backtest

import (
	"context"
	"math"
)

// An account trades a price table. Its money is in units that it may change, so that no
// length of gains or losses overflows.
type account struct {
	fee, borrow float64 // for each side, and for each period
	trades      []Trade // nil if they are not to be listed
	runState
}

// A runState is the state and the results of one run.
type runState struct {
	equity    float64
	logUnit   float64
	positions []position
	held      float64 // the sum of the positions' absolute values

	returns  []float64
	opened   int     // the number of trades
	turnover float64 // summed over periods, as a share of equity
	exposure float64 // likewise
	ruined   bool
}

type position struct {
	value  float64 // negative for short
	profit float64 // of the open trade
	stake  float64 // the equity when it was opened
	trade  int     // its index in trades
}

func (a *account) logGrowth() float64 { return a.logUnit + math.Log(a.equity) }

// run moves each bar's asset to its target share of the equity. NaN keeps the shares.
func (a *account) run(ctx context.Context, t *priceTable, targets []float64) error {
	a.runState = runState{equity: 1, positions: make([]position, len(t.assets)), returns: append(a.returns[:0], make([]float64, len(t.dates))...)}
	due := t.due
	for period, d := range t.dates {
		if err := poll(ctx, period); err != nil {
			return err
		}
		opening := a.equity
		a.step(t, due[:d.due], targets)
		due = due[d.due:]
		if !(a.equity > 0) {
			a.returns[period] = -1
			a.ruined = true
			return nil
		}
		a.returns[period] = a.equity/opening - 1
		if a.equity > 0x1p20 || a.equity < 0x1p-20 {
			a.changeUnit()
		}
	}
	return nil
}

// step carries the old positions to the fill, trades, and carries the new ones to the close.
func (a *account) step(t *priceTable, due []int32, targets []float64) {
	for _, i := range due {
		b := &t.bars[i]
		a.move(t, b, b.before, b.fill)
	}
	equity := a.equity
	if !(equity > 0) {
		return
	}
	capital := a.capitalAfterFees(t, due, targets)
	for _, i := range due {
		if target := targets[i]; !math.IsNaN(target) {
			b := &t.bars[i]
			a.trade(t, b, target*capital, b.fill, equity)
		}
	}
	a.exposure += a.held / capital
	for _, i := range due {
		b := &t.bars[i]
		p := &a.positions[b.asset]
		if p.value == 0 {
			continue
		}
		if p.value < 0 {
			a.earn(p, p.value*a.borrow*float64(b.period-b.date+1))
		}
		if a.trades != nil {
			a.trades[p.trade].Bars++
		}
		a.move(t, b, b.fill, b.close)
		if b.last {
			a.trade(t, b, 0, b.close, equity)
		}
	}
}

// capitalAfterFees is the equity that will be left when this period's orders are
// paid for. Sizing on it keeps a full position from being bought on credit.
func (a *account) capitalAfterFees(t *priceTable, due []int32, targets []float64) float64 {
	capital := a.equity
	if a.fee == 0 {
		return capital
	}
	// The fees are linear in the capital while no order changes its side.
	for range 8 {
		var weight, value float64
		for _, i := range due {
			if target := targets[i]; !math.IsNaN(target) {
				held := a.positions[t.bars[i].asset].value
				side := math.Copysign(1, target*capital-held)
				weight += side * target
				value += side * held
			}
		}
		next := (a.equity + a.fee*value) / (1 + a.fee*weight)
		if !(next > 0 && next < capital*(1-1e-14)) {
			break
		}
		capital = next
	}
	return capital
}

func (a *account) earn(p *position, amount float64) {
	a.equity += amount
	p.profit += amount
}

func (a *account) resize(p *position, value float64) {
	a.held += math.Abs(value) - math.Abs(p.value)
	p.value = value
}

func (a *account) move(t *priceTable, b *bar, from, to float64) {
	if p := &a.positions[b.asset]; p.value != 0 {
		gain := p.value * ((to - from) / from)
		a.earn(p, gain)
		a.resize(p, p.value+gain)
		a.record(t, b, to)
	}
}

// trade sets a position's value. A reversal closes one trade and opens another.
func (a *account) trade(t *priceTable, b *bar, value, price, equity float64) {
	p := &a.positions[b.asset]
	if value == p.value {
		return
	}
	if value*p.value < 0 {
		a.trade(t, b, 0, price, equity)
	}
	if p.value == 0 {
		*p = position{stake: equity, trade: a.opened}
		a.opened++
		if a.trades != nil {
			a.trades = append(a.trades, Trade{Asset: t.assets[b.asset], Short: value < 0, Opened: t.times[b.date], Entry: price})
		}
	}
	traded := math.Abs(value - p.value)
	a.turnover += traded / equity
	a.earn(p, -a.fee*traded)
	a.resize(p, value)
	a.record(t, b, price)
}

// record brings the open trade up to date, so that it is complete whenever the run ends.
func (a *account) record(t *priceTable, b *bar, price float64) {
	if a.trades != nil {
		p := &a.positions[b.asset]
		trade := &a.trades[p.trade]
		trade.Closed = t.times[b.date]
		trade.Exit = price
		trade.Profit = p.profit / p.stake
	}
}

func (a *account) changeUnit() {
	a.held = 0
	for i := range a.positions {
		p := &a.positions[i]
		p.value /= a.equity
		p.profit /= a.equity
		p.stake /= a.equity
		a.held += math.Abs(p.value)
	}
	a.logUnit = a.logGrowth()
	a.equity = 1
}

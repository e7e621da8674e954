package backtest

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/nopeek-go/nopeek/metrics"
)

// A Result is what trading the forecasts would have given.
type Result struct {
	// Cheats are the outcome's leak marks. With any, the figures mean nothing.
	Cheats []string `json:"cheats,omitempty"`
	// Times has the start of each period: the close at which its orders were sized.
	Times []time.Time `json:"times"`

	Gross Curve `json:"gross"` // the same positions, free of all costs
	Net   Curve `json:"net"`
	// BuyAndHold buys at the first fill and pays the same costs. In a panel it
	// shares the account equally, and again whenever an asset comes or goes.
	BuyAndHold Curve `json:"buy_and_hold"`

	Trades []Trade `json:"trades"` // in the order opened
	// Turnover is the value bought plus that sold in a year, in multiples of the account.
	Turnover float64 `json:"turnover"`
	// Exposure is the mean share of the account in positions, long plus short.
	Exposure float64 `json:"exposure"`
	// BreakEven is the commission plus slippage, on each side, at which the account
	// would end where it began, up to 0.1. It is 0 for a strategy that loses
	// without them, and undefined for one that never trades.
	BreakEven metrics.Value `json:"break_even"`
	// Ruined says that the account lost everything. Trading stopped there.
	Ruined bool `json:"ruined"`

	// The settings used, with their defaults filled in.
	Costs          Costs   `json:"costs"`
	Hold           int     `json:"hold"`
	PeriodsPerYear float64 `json:"periods_per_year"`
}

// A Curve is an account's history.
type Curve struct {
	Returns []float64     `json:"returns"` // one for each of the result's Times
	Total   metrics.Value `json:"total"`   // compounded over all of them
	Risk    metrics.Risk  `json:"risk"`    // at a risk-free rate of 0
}

// Equity is the value of an account that began at 1, at the end of each period.
func (c Curve) Equity() []float64 {
	equity, value := make([]float64, len(c.Returns)), 1.0
	for i, r := range c.Returns {
		value *= 1 + r
		equity[i] = value
	}
	return equity
}

// A Trade is an unbroken stretch on one side of one asset. Its size may vary.
type Trade struct {
	Asset string `json:"asset"`
	Short bool   `json:"short"`
	// Opened and Closed are the times of the forecasts. The fills are in the bars after them.
	Opened time.Time `json:"opened"`
	Closed time.Time `json:"closed"`
	// Entry and Exit are the market prices of the first and last fill, before slippage.
	Entry float64 `json:"entry"`
	Exit  float64 `json:"exit"`
	Bars  int     `json:"bars"`
	// Profit is after all costs, as a share of the account when the trade was opened.
	Profit float64 `json:"profit"`
}

func (s Strategy) result(t *priceTable, gross, net, passive *account, breakEven float64) *Result {
	curve := func(a *account) Curve {
		total := -1.0
		if !a.ruined {
			total = math.Expm1(a.logGrowth())
		}
		return Curve{a.returns, metrics.Value(total), metrics.RiskOf(a.returns, 0, s.PeriodsPerYear)}
	}
	periods := float64(len(t.times))
	return &Result{
		Cheats: t.cheats, Times: t.times,
		Gross: curve(gross), Net: curve(net), BuyAndHold: curve(passive),
		Trades: net.trades, Turnover: net.turnover / periods * s.PeriodsPerYear, Exposure: max(net.exposure, 0) / periods,
		BreakEven: metrics.Value(breakEven), Ruined: net.ruined,
		Costs: *s.Costs, Hold: s.Hold, PeriodsPerYear: s.PeriodsPerYear,
	}
}

// String is a short table, headed by any leak marks.
func (r *Result) String() string {
	var text strings.Builder
	for _, cheat := range r.Cheats {
		fmt.Fprintf(&text, "LEAKY: %s\n", cheat)
	}
	fmt.Fprintf(&text, "%-12s %9s %8s %7s %11s\n", "account", "total %", "CAGR %", "Sharpe", "drawdown %")
	row := func(name string, c Curve) {
		fmt.Fprintf(&text, "%-12s %9.1f %8.1f %7.2f %11.1f\n", name,
			100*c.Total, metrics.Value(100*c.Risk.CAGR), metrics.Value(c.Risk.Sharpe), metrics.Value(100*c.Risk.MaxDrawdown))
	}
	row("before costs", r.Gross)
	row("after costs", r.Net)
	row("buy and hold", r.BuyAndHold)
	fmt.Fprintf(&text, "%d trades, exposure %.0f%%, turnover %.1f a year; cost a side %.1f bp, break-even %.1f",
		len(r.Trades), 100*r.Exposure, r.Turnover, 1e4*r.Costs.perSide(), 1e4*r.BreakEven)
	if r.Ruined {
		text.WriteString("\nThe account was ruined.")
	}
	return text.String()
}

package features_test

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"

	. "github.com/nopeek-go/nopeek/features" //nolint:staticcheck // formulas read better unqualified
	"github.com/nopeek-go/nopeek/features/bars"
	"github.com/nopeek-go/nopeek/features/label"
	"github.com/nopeek-go/nopeek/internal/fixture"
)

func TestEqualTypicalPricesAreNoMove(t *testing.T) {
	series := daily("A",
		bars.Bar{Open: 9.83, High: 9.93, Low: 9.73, Close: 9.83, Volume: 100},
		bars.Bar{Open: 10.03, High: 10.13, Low: 9.93, Close: 10.03, Volume: 100},
		bars.Bar{Open: 10.03, High: 10.23, Low: 9.93, Close: 9.93, Volume: 9000})
	assert.Equal(t, 100.0, onBars(MFI(2), series)[2])
}

// Whole numbers of ticks tie exactly. The same prices in another unit, each bar adjusted
// by way of another factor, tie only to rounding, and must give the same values.
func TestTiesSurviveRescalingAndAdjustment(t *testing.T) {
	random, price := rand.New(rand.NewPCG(3, 4)), 1000.0
	tick := func() float64 { return float64(random.IntN(5) / 3 * (1 + random.IntN(2))) }
	list := make([]bars.Bar, 500)
	for i := range list {
		price += tick() - tick()
		list[i] = bars.Bar{Open: price, High: price + tick(), Low: price - tick(), Close: price, Volume: float64(1 + random.IntN(9))}
	}
	ticks := daily("A", list...)
	k, _ := Stochastic(2, 1, 1)
	for _, unit := range []float64{0.01, 0.0137, 7e5 / 3} {
		adjusted := edited(ticks, func(i int, b *bars.Bar) {
			factor := float64(3 + i%7)
			for _, p := range []*float64{&b.Open, &b.High, &b.Low, &b.Close} {
				*p = *p * factor * unit / factor
			}
		})
		for _, e := range []Expr{MFI(2), MFI(14), ADX(2), ADX(14), CCI(2), CCI(5), OBV(), SimpleRSI(Close(), 2), RSI(Close(), 14),
			k, WilliamsR(3), Close().Above(SMA(Close(), 5)), Lag(High(), 1).Above(High())} {
			near(t, onBars(e, ticks), onBars(e, adjusted), 1e-8, e, unit)
		}
		barrier := label.Barrier{Fixed: true, Target: 0.001, Stop: 0.002, Horizon: 3}
		near(t, fixture.Must(barrier.Label(ticks)).Targets, fixture.Must(barrier.Label(adjusted)).Targets, 0, "barrier", unit)
	}
}

package bars

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"github.com/nopeek-go/nopeek/features/internal/ohlcv"
	"github.com/nopeek-go/nopeek/internal/num"
)

// Market simulates prices with fat tails and volatility clusters, and with an
// edge only if one is planted. With m = Drift*Volatility and a = Autocorrelation,
// each bar's simple return is
//
//	r[t] = m + a*(r[t-1] - m) + sqrt(1 - a*a) * s[t] * z[t]
//
// where the shocks z are independent, with mean 0, variance 1 and tails like
// Student's t with 5 degrees of freedom, and s follows GARCH(1,1) with weights
// 0.08 and 0.90. So when a is 0, the expected return is m whatever came before.
//
// The zero value gives 5,000 weekdays from 3 January 2000, with no drift and no edge.
type Market struct {
	// Seed picks the path. Equal settings give equal bars.
	Seed uint64
	// Bars is the length of each series. The default is 5,000.
	Bars int
	// Volatility is the long-run standard deviation of a bar's return, up to
	// 0.1. The default is 0.01.
	Volatility float64
	// Drift is the mean return in standard deviations a bar, from -1 to 1.
	// A daily stock index has about 0.03.
	Drift float64
	// Skew is roughly the skewness of the shocks, from -1 to 1.
	Skew float64
	// Autocorrelation plants an edge: it is the correlation of each return with
	// the one before, from -0.9 to 0.9.
	Autocorrelation float64
	// Correlation is that between the shocks of any two assets of a panel, from
	// 0 to 1. It comes from one common factor.
	Correlation float64
	// Interval, if set, spaces bars evenly round the clock in place of one
	// date-only bar a weekday.
	Interval time.Duration
}

const (
	garchShock, garchMemory = 0.08, 0.90
	// maxSigma and maxSwing keep a return above -100%. Neither moves its mean.
	maxSigma, maxSwing = 0.15, 0.5
	// overnight is the share of a bar's variance that falls before its open.
	overnight = 0.15
	// maxSimulated bounds the bars of one call, at 48 bytes each.
	maxSimulated = 100_000_000
)

// Series simulates one asset, named SYN1. It is the first asset of [Market.Panel].
func (m Market) Series() (*Series, error) {
	panel, err := m.Panel(1)
	if err != nil {
		return nil, err
	}
	return panel[0], nil
}

// Panel simulates assets named SYN1, SYN2 and so on, over the same dates.
func (m Market) Panel(assets int) ([]*Series, error) {
	m.Bars = cmp.Or(m.Bars, 5000)
	m.Volatility = cmp.Or(m.Volatility, 0.01)
	if err := m.check(assets); err != nil {
		return nil, err
	}
	var factor []shock
	if m.Correlation > 0 {
		rng := m.stream(0)
		factor = make([]shock, m.Bars)
		for t := range factor {
			factor[t] = drawShock(rng)
		}
	}
	panel := make([]*Series, assets)
	for a := range panel {
		s := &ohlcv.Data{Symbol: fmt.Sprint("SYN", a+1), Columns: ohlcv.MakeColumns(m.Bars), Zone: time.UTC, HasVolume: true, AsTraded: true}
		s.Uncertainty.DateOnly = m.Interval == 0
		s.Period.Length = ohlcv.Day
		if err := m.simulate(s, m.stream(a+1), factor); err != nil {
			return nil, err
		}
		panel[a] = seal(s)
	}
	return panel, nil
}

func (m Market) stream(n int) *rand.Rand {
	// Scrambling keeps the streams of neighbouring seeds and assets unrelated.
	scramble := rand.NewPCG(m.Seed, uint64(n)*0x9e3779b97f4a7c15)
	return rand.New(rand.NewPCG(scramble.Uint64(), scramble.Uint64()))
}

var firstMonday = time.Date(2000, time.January, 3, 0, 0, 0, 0, time.UTC).UnixNano()

func (m Market) check(assets int) error {
	span := time.Date(ohlcv.MaxYear, time.January, 1, 0, 0, 0, 0, time.UTC).UnixNano() - firstMonday
	barsThatFit := span / cmp.Or(max(int64(m.Interval), 0), ohlcv.Day*7/5)
	for _, setting := range []struct {
		name             string
		value, low, high float64
	}{
		{"the number of assets", float64(assets), 1, 100_000},
		{"Market.Interval", float64(m.Interval), 0, float64(366 * ohlcv.Day)},
		{"Market.Bars", float64(m.Bars), 1, float64(min(barsThatFit, int64(maxSimulated/max(assets, 1))))},
		{"Market.Volatility", m.Volatility, 0, 0.1},
		{"Market.Drift", m.Drift, -1, 1},
		{"Market.Skew", m.Skew, -1, 1},
		{"Market.Autocorrelation", m.Autocorrelation, -0.9, 0.9},
		{"Market.Correlation", m.Correlation, 0, 1},
	} {
		if !(setting.value >= setting.low && setting.value <= setting.high) {
			return fmt.Errorf("%w: %s is %.10g, outside %.10g to %.10g", ErrSetting, setting.name, setting.value, setting.low, setting.high)
		}
	}
	return nil
}

func (m Market) end(t int) int64 {
	if m.Interval > 0 {
		return firstMonday + int64(t+1)*int64(m.Interval)
	}
	return firstMonday + int64(t/5*7+t%5)*ohlcv.Day + ohlcv.DateEnd
}

func (m Market) simulate(s *ohlcv.Data, rng *rand.Rand, factor []shock) error {
	common, own := math.Sqrt(m.Correlation), math.Sqrt(1-m.Correlation)
	unit := 1 / math.Sqrt(num.MulAdd(m.Skew*m.Skew, studentScales().variance, 1))
	fresh := math.Sqrt(1 - float64(m.Autocorrelation*m.Autocorrelation))
	price := 100.0
	variance := 1.0 // relative to its long-run level
	surprise := 0.0
	for t := range m.Bars {
		z := drawShock(rng)
		if factor != nil {
			z = shock{blend(own, z.symmetric, common, factor[t].symmetric), blend(own, z.skewed, common, factor[t].skewed)}
		}
		symmetric := float64(unit * z.symmetric)
		skewed := float64(unit * m.Skew * z.skewed)
		level := math.Sqrt(variance)
		sigma := min(m.Volatility*level, maxSigma)
		surprise = blend(m.Autocorrelation, surprise, fresh, num.MulAdd(sigma, skewed, clamp(sigma*symmetric, maxSwing)))
		variance = num.MulAdd(variance, num.MulAdd(garchShock*(symmetric+skewed), symmetric+skewed, garchMemory), 1-garchShock-garchMemory)

		// Only a planted edge at extreme settings can reach the floor.
		bar := drawBar(rng, price, max(num.MulAdd(m.Drift, m.Volatility, surprise), -0.99), sigma)
		bar.Volume = math.Floor(1e6 * level * num.MulAdd(0.4, math.Abs(symmetric), 0.7) * num.MulAdd(0.3, exponential(rng), 0.7))
		if bar.Low < 1e-300 || bar.High > 1e300 {
			return fmt.Errorf("%w: simulated prices leave the range of float64 after %d bars; lower Bars, Drift or Volatility", ErrSetting, t)
		}
		s.Set(t, m.end(t), bar)
		price = bar.Close
	}
	return nil
}

// drawBar fills in a bar of known return r as a Brownian bridge: the open is a
// point on it, and the high and low follow the law of its extremes.
func drawBar(rng *rand.Rand, previous, r, sigma float64) ohlcv.Bar {
	gap := num.MulAdd(overnight, r, clamp(math.Sqrt(overnight*(1-overnight))*sigma*normal(rng), maxSwing))
	b := ohlcv.Bar{Open: previous * (1 + gap), Close: previous * (1 + r)}
	body := math.Abs(r - gap)
	wick := func() float64 {
		return num.MulAdd(math.Sqrt(blend(body, body, 2*(1-overnight)*sigma*sigma, exponential(rng)))-body, 0.5, 1)
	}
	b.High = max(b.Open, b.Close) * wick()
	b.Low = min(b.Open, b.Close) / wick()
	return b
}

// blend is a*x + b*y. Like the other sums of products here it is never fused, so that
// a seed gives the same bars on every processor.
func blend(a, x, b, y float64) float64 { return float64(a*x) + float64(b*y) }

func clamp(v, limit float64) float64 { return min(max(v, -limit), limit) }

package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/nopeek-go/nopeek/internal/num"
	"github.com/nopeek-go/nopeek/metrics"
	"github.com/nopeek-go/nopeek/split"
)

// A Topic is what a sentence is about.
type Topic string

// The topics, and the keys of their sentences' Figures.
const (
	Drawdown      Topic = "drawdown"       // change, bars, and recovery_bars or still_below
	Rally         Topic = "rally"          // change, bars, pullback_limit
	VolatileSpell Topic = "volatile_spell" // volatility, usual_volatility, ratio, bars
	Driver        Topic = "driver"         // forecast and base; or contribution and share
)

// A Sentence is plain text, with the numbers that it states.
type Sentence struct {
	Topic   Topic              `json:"topic"`
	Text    string             `json:"text"`
	Figures map[string]float64 `json:"figures"` // unrounded, with rates as fractions
	From    time.Time          `json:"from,omitzero"`
	To      time.Time          `json:"to,omitzero"`
	Events  []Event            `json:"events,omitempty"` // all of those given that fall from From to To
}

func (s Sentence) String() string { return s.Text }

// A History is one asset's past prices.
type History struct {
	Symbol         string
	Times          []time.Time // rising
	Prices         []float64   // positive
	PeriodsPerYear float64
	Events         []Event
	// Each is the most sentences on each topic. The default is 2.
	Each int
}

// Episodes describes the deepest drawdowns, then the largest rallies, then the
// most volatile spells. A flat history has none.
//
// A drawdown runs from a record high to the lowest close before that high is
// regained. A rally is a rise of more than half the annual volatility with no fall
// of that size in it. A spell is where a month's volatility is at least 1.5 times
// that of the whole history.
func (h History) Episodes() ([]Sentence, error) {
	if err := h.check(); err != nil {
		return nil, err
	}
	returns := metrics.Returns(h.Prices)
	usual := metrics.Volatility(returns, h.PeriodsPerYear)
	if !num.Finite(usual) {
		return nil, fmt.Errorf("%w: the prices change by too much to measure", split.ErrData)
	}
	limit := min(usual/2, 0.5)
	var sentences []Sentence
	tell := func(episodes []episode, describe func(episode) Sentence) {
		slices.SortStableFunc(episodes, func(a, b episode) int { return cmp.Compare(b.size, a.size) })
		for _, e := range episodes[:min(len(episodes), cmp.Or(h.Each, 2))] {
			s := describe(e)
			s.From = h.Times[e.from]
			s.To = h.Times[e.to]
			s.Figures["bars"] = float64(e.to - e.from)
			s.Events = during(h.Events, h.Symbol, s.From, s.To)
			s.Text = fmt.Sprintf("From %s to %s, %s %s%s", dateText(s.From), dateText(s.To), cmp.Or(h.Symbol, "the price"), s.Text, mention(s.Events))
			sentences = append(sentences, s)
		}
	}
	tell(drawdowns(h.Prices), h.describeDrawdown)
	tell(rallies(h.Prices, limit), func(e episode) Sentence {
		return Sentence{
			Topic: Rally, Figures: map[string]float64{"change": e.size, "pullback_limit": limit},
			Text: fmt.Sprintf("rose %s in %s, with no fall of more than %s on the way.", brief(e.size, true), plural(e.to-e.from, "bar"), brief(limit, true)),
		}
	})
	tell(volatileSpells(returns, usual, h.PeriodsPerYear), func(e episode) Sentence {
		return Sentence{
			Topic: VolatileSpell, Figures: map[string]float64{"volatility": e.size, "usual_volatility": usual, "ratio": e.size / usual},
			Text: fmt.Sprintf("had a volatility of %s a year, %s times the %s of its whole history.", brief(e.size, true), Number(e.size/usual, 1), brief(usual, true)),
		}
	})
	return sentences, nil
}

func (h History) check() error {
	switch {
	case !(h.PeriodsPerYear > 0) || !num.Finite(h.PeriodsPerYear) || h.Each < 0:
		return fmt.Errorf("%w: PeriodsPerYear (%v) must be positive, and Each (%d) not negative", split.ErrSetting, h.PeriodsPerYear, h.Each)
	case len(h.Times) != len(h.Prices):
		return fmt.Errorf("%w: %d times for %d prices", split.ErrData, len(h.Times), len(h.Prices))
	case len(h.Prices) < 3:
		return fmt.Errorf("%w: %d prices, and at least 3 are needed", split.ErrTooFew, len(h.Prices))
	}
	for i, price := range h.Prices {
		if !(price > 0) || !num.Finite(price) {
			return fmt.Errorf("%w: price %d is %v", split.ErrData, i, price)
		}
	}
	return checkRising(h.Times)
}

func checkRising(times []time.Time) error {
	for i := 1; i < len(times); i++ {
		if !times[i].After(times[i-1]) {
			return fmt.Errorf("%w: time %d is not after the one before it", split.ErrData, i)
		}
	}
	return nil
}

func (h History) describeDrawdown(e episode) Sentence {
	s := Sentence{Topic: Drawdown, Figures: map[string]float64{"change": -e.size}}
	s.Text = fmt.Sprintf("fell %s in %s. ", brief(e.size, true), plural(e.to-e.from, "bar"))
	peak, last := h.Prices[e.from], len(h.Prices)-1
	if wait := slices.IndexFunc(h.Prices[e.to:], func(p float64) bool { return p >= peak }); wait >= 0 {
		s.Figures["recovery_bars"] = float64(wait)
		s.Text += fmt.Sprintf("It was back at its peak %s later, on %s.", plural(wait, "bar"), dateText(h.Times[e.to+wait]))
	} else {
		s.Figures["still_below"] = 1 - h.Prices[last]/peak
		s.Text += fmt.Sprintf("On %s it was still %s below that peak.", dateText(h.Times[last]), brief(s.Figures["still_below"], true))
	}
	return s
}

// mention lists events without claiming that they caused anything.
func mention(events []Event) string {
	const most = 3
	if len(events) == 0 {
		return ""
	}
	var names []string
	for _, e := range events[:min(len(events), most)] {
		names = append(names, fmt.Sprintf("%s (%s)", e.Text, dateText(e.Date)))
	}
	if len(events) > most {
		names = append(names, "and "+thousands(len(events)-most)+" more")
	}
	return " In the event file for that period: " + strings.Join(names, "; ") + "."
}

// An episode runs between two indices of the prices.
type episode struct {
	from, to int
	size     float64
}

func drawdowns(prices []float64) []episode {
	var found []episode
	peak := 0
	for i, price := range prices {
		switch depth := 1 - price/prices[peak]; {
		case depth <= 0:
			peak = i
		case len(found) == 0 || found[len(found)-1].from != peak:
			found = append(found, episode{peak, i, depth})
		case depth > found[len(found)-1].size:
			found[len(found)-1] = episode{peak, i, depth}
		}
	}
	return found
}

func rallies(prices []float64, limit float64) []episode {
	var found []episode
	low, high := 0, 0
	end := func(next int) {
		if rise := prices[high]/prices[low] - 1; rise > limit && num.Finite(rise) {
			found = append(found, episode{low, high, rise})
		}
		low, high = next, next
	}
	for i, price := range prices {
		if price > prices[high] {
			high = i
		} else if price <= prices[low] || price < prices[high]*(1-limit) {
			end(i)
		}
	}
	end(0)
	return found
}

func volatileSpells(returns []float64, usual, periodsPerYear float64) []episode {
	const excess = 1.5
	month := int(min(max(math.Round(periodsPerYear/12), 5), float64(len(returns))))
	if usual == 0 {
		return nil
	}
	var found []episode
	var sum, squares float64
	for i, r := range returns {
		sum += r
		squares += r * r
		from := i + 1 - month
		if from < 0 {
			continue
		}
		if variance := (squares - sum*sum/float64(month)) / float64(month-1); variance*periodsPerYear >= excess*excess*usual*usual {
			if n := len(found); n > 0 && found[n-1].to > from {
				found[n-1].to = i + 1
			} else {
				found = append(found, episode{from: from, to: i + 1})
			}
		}
		sum, squares = sum-returns[from], squares-returns[from]*returns[from]
	}
	for i, e := range found {
		found[i].size = metrics.Volatility(returns[e.from:e.to], periodsPerYear)
	}
	// Joined months can be calmer than each was, as when they share one large move.
	return slices.DeleteFunc(found, func(e episode) bool { return e.size <= usual })
}

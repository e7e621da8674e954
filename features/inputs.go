package features

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sort"
	"time"

	"github.com/nopeek-go/nopeek/features/bars"
	"github.com/nopeek-go/nopeek/features/internal/asof"
	"github.com/nopeek-go/nopeek/features/internal/ohlcv"
	"github.com/nopeek-go/nopeek/split"
)

// Inputs holds what features read beside an asset's own bars. The zero value has nothing.
type Inputs struct {
	// Context holds the series that [Context] features name.
	Context []*bars.Series
	// Facts holds the values that [Published] reads, in any order.
	Facts []Fact
	// Events holds the values that [Scheduled] reads, in any order.
	Events []Event
	// Universe says when each asset was a member. Nil means all, always. Only
	// members count in [Rank] and [CrossZScore], and only their rows have labels.
	Universe []Membership
	// OneMarket declares that the assets' bars close together where their dates or
	// times are equal. Without it, [Rank] and [CrossZScore] refuse bars whose ends are
	// not exact, as one asset's close could be hours after another's.
	OneMarket bool
	// Workers limits the goroutines at work. The default is one for each core.
	Workers int
}

// A Fact is a value that became public at a given time, such as a quarter's earnings.
type Fact struct {
	// Asset is a symbol. Facts with none serve all assets that have none of that Name.
	Asset, Name string
	// Published is when the value came out, not the period that it describes. A time
	// of midnight is taken as a date, on which it may have come out at any time.
	Published time.Time
	Value     float64
}

// An Event is a value that is known in advance, such as a holiday. It holds from
// From until just before To. Events of one asset and name must not overlap.
type Event struct {
	// Asset is a symbol. Events with none serve all assets that have none of that Name.
	Asset, Name string
	From, To    time.Time
	Value       float64
}

// A Membership puts an asset's bars that end from From until just before To in the
// universe. A zero time leaves that side open. An asset may have several.
type Membership struct {
	Asset    string
	From, To time.Time
}

// Published is the asset's latest [Fact] of that name. A date-only bar sees those
// published before its date began in UTC. Before the first, or when the latest is
// older than maxAge, it is NaN: a gap for scale.Impute, which is not warm-up.
func Published(name string, maxAge time.Duration) Expr {
	return build(&node{settings: settings{op: opPublished, text: name, age: maxAge}}, name)
}

// Scheduled is the value of the [Event] of that name that holds at the bar's end plus
// ahead, and 0 if none does. With 24 hours it says whether tomorrow is a holiday.
func Scheduled(name string, ahead time.Duration) Expr {
	return build(&node{settings: settings{op: opScheduled, text: name, age: ahead}}, "").called("scheduled", name, ahead)
}

// tables is a checked and sorted copy of the facts, events and universe. A fact is
// held as an event with no end.
type tables struct {
	series   map[tableKey][]Event
	names    map[tableKey]bool // with no asset
	universe map[string][]Membership
}

type tableKey struct{ op, asset, name string }

func (in Inputs) tables() (*tables, error) {
	t := &tables{series: map[tableKey][]Event{}, names: map[tableKey]bool{}}
	var keys []tableKey
	add := func(op string, e Event) {
		key := tableKey{op, e.Asset, e.Name}
		if t.series[key] == nil {
			keys = append(keys, key)
		}
		t.series[key] = append(t.series[key], e)
		t.names[tableKey{op: op, name: e.Name}] = true
	}
	for i, f := range in.Facts {
		if f.Published.IsZero() || math.IsInf(f.Value, 0) {
			return nil, fmt.Errorf("%w: fact %d, %q, needs a time of publication and a value that is not infinite", split.ErrData, i, f.Name)
		}
		add(opPublished, Event{Asset: f.Asset, Name: f.Name, From: f.Published, Value: f.Value})
	}
	for i, e := range in.Events {
		if !e.From.Before(e.To) || math.IsInf(e.Value, 0) {
			return nil, fmt.Errorf("%w: event %d, %q, needs From before To and a value that is not infinite", split.ErrData, i, e.Name)
		}
		add(opScheduled, e)
	}
	for _, key := range keys {
		list := t.series[key]
		slices.SortFunc(list, func(a, b Event) int { return a.From.Compare(b.From) })
		for i, e := range list[1:] {
			if e.From.Before(list[i].To) || e.From.Equal(list[i].From) && cmp.Compare(e.Value, list[i].Value) != 0 {
				return nil, fmt.Errorf("%w: %q of %q has two values at %s", split.ErrData, key.name, key.asset, e.From.Format(time.RFC3339))
			}
		}
	}
	if in.Universe != nil {
		t.universe = map[string][]Membership{}
	}
	for i, m := range in.Universe {
		if !m.To.IsZero() && !m.From.Before(m.To) {
			return nil, fmt.Errorf("%w: membership %d, of %q, needs From before To", split.ErrData, i, m.Asset)
		}
		t.universe[m.Asset] = append(t.universe[m.Asset], m)
	}
	return t, nil
}

func (t *tables) member(asset string, at time.Time) bool {
	return t.universe == nil || slices.ContainsFunc(t.universe[asset], func(m Membership) bool {
		return !at.Before(m.From) && (m.To.IsZero() || at.Before(m.To))
	})
}

// lookup returns the function of time that a calendar, published or scheduled node is for an asset.
func (t *tables) lookup(n *node, symbol string, u bars.Uncertainty) (func(moment) float64, error) {
	if n.op == opCalendar {
		return func(at moment) float64 { return calendarTerm(n, at) }, nil
	}
	if !t.names[tableKey{op: n.op, name: n.text}] {
		return nil, fmt.Errorf("%w: the Inputs have no %s value named %q", split.ErrMismatch, n.op, n.text)
	}
	list, own := t.series[tableKey{n.op, symbol, n.text}]
	if !own {
		list = t.series[tableKey{n.op, "", n.text}]
	}
	if n.op == opPublished {
		return latestFact(list, u, n.age), nil
	}
	return func(at moment) float64 {
		then := at.end.Add(n.age)
		i := sort.Search(len(list), func(i int) bool { return list[i].From.After(then) }) - 1
		if i >= 0 && then.Before(list[i].To) {
			return list[i].Value
		}
		return 0
	}, nil
}

// latestFact gives the last of the sorted facts that a bar sees, unless it is too old.
func latestFact(facts []Event, asset bars.Uncertainty, maxAge time.Duration) func(moment) float64 {
	timed := asof.Between(asset, bars.Uncertainty{}, false)
	dated := asof.Between(asset, bars.Uncertainty{DateOnly: true}, false)
	return func(at moment) float64 {
		begun := sort.Search(len(facts), func(i int) bool { return !timed.Sees(at.end, facts[i].From) })
		for _, fact := range slices.Backward(facts[:begun]) {
			published, isDate := asDate(fact.From)
			switch {
			case isDate && !dated.Sees(at.end, published):
			case timed.Age(at.end, fact.From) <= maxAge:
				return fact.Value
			default:
				return math.NaN()
			}
		}
		return math.NaN()
	}
}

// asDate turns a midnight, in t's zone or in UTC, into the end of its date.
func asDate(t time.Time) (end time.Time, isDate bool) {
	for _, local := range [...]time.Time{t, t.UTC()} {
		if hour, minute, second := local.Clock(); hour+minute+second+local.Nanosecond() == 0 {
			return ohlcv.EndOfDate(local), true
		}
	}
	return t, false
}

// context finds the series of a context node.
func (in Inputs) context(n *node) (barSource, error) {
	var found []*bars.Series
	for _, s := range in.Context {
		if s != nil && s.Symbol() == n.text {
			found = append(found, s)
		}
	}
	if len(found) != 1 {
		return barSource{}, fmt.Errorf("%w: Inputs.Context needs one series with the symbol %q, and has %d", split.ErrMismatch, n.text, len(found))
	}
	return barSource{found[0]}, nil
}

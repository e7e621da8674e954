package split

import (
	"cmp"
	"math"
	"slices"
	"time"
)

// A Span is a closed interval of time.
type Span struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
}

func (s Span) String() string { return clock(s.From) + " to " + clock(s.To) }

// clock prints a time, leaving out a time of day that only marks the date.
func clock(t time.Time) string {
	marksDate := func(t time.Time) bool { h, m, s := t.Clock(); return h+m+s == 0 }
	if marksDate(t) || marksDate(t.Add(time.Second)) {
		return t.Format(time.DateOnly)
	}
	return t.Format(time.RFC3339)
}

// Times are held as nanoseconds since 1970, which reach from 1678 to 2262.
const (
	dawn = math.MinInt64
	dusk = math.MaxInt64
)

var dawnTime, duskTime = time.Unix(0, dawn), time.Unix(0, dusk)

// nanos clamps t to the range that can be held.
func nanos(t time.Time) int64 {
	switch {
	case t.Before(dawnTime):
		return dawn
	case t.After(duskTime):
		return dusk
	}
	return t.UnixNano()
}

type span struct{ from, to int64 }

func (s span) in(zone *time.Location) Span {
	return Span{time.Unix(0, s.from).In(zone), time.Unix(0, s.to).In(zone)}
}

// spans are sorted and do not touch.
type spans []span

func union(lists ...spans) spans {
	all := slices.Concat(lists...)
	slices.SortFunc(all, func(a, b span) int { return cmp.Compare(a.from, b.from) })
	var merged spans
	for _, s := range all {
		if last := len(merged) - 1; last >= 0 && s.from <= merged[last].to {
			merged[last].to = max(merged[last].to, s.to)
		} else {
			merged = append(merged, s)
		}
	}
	return merged
}

// touch returns the first pair of spans that share an instant.
func (ss spans) touch(others spans) (mine, theirs span, found bool) {
	for len(ss) > 0 && len(others) > 0 {
		switch {
		case ss[0].to < others[0].from:
			ss = ss[1:]
		case others[0].to < ss[0].from:
			others = others[1:]
		default:
			return ss[0], others[0], true
		}
	}
	return span{}, span{}, false
}

func (ss spans) public() []Span {
	var list []Span
	for _, s := range ss {
		list = append(list, s.in(time.UTC))
	}
	return list
}

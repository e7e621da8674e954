package ohlcv

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/nopeek-go/nopeek/internal/fault"
)

// Join merges parts of one history in the order of time. Where they overlap, their bars must agree.
func Join(parts ...*Data) (*Data, error) {
	type place struct {
		end     int64
		part, i int
	}
	first := parts[0]
	var places []place
	for p, part := range parts {
		if part.DateOnly() != first.DateOnly() {
			return nil, fmt.Errorf("%w: only one of %q and %q has times of day", fault.ErrData, first.Origin(), part.Origin())
		}
		for i, end := range part.Ends {
			places = append(places, place{end, p, i})
		}
	}
	slices.SortStableFunc(places, func(a, b place) int { return cmp.Compare(a.end, b.end) })

	joined := &Data{Symbol: first.Symbol, Columns: MakeColumns(len(places)), Zone: first.Zone, Uncertainty: first.Uncertainty, AsTraded: true}
	for _, part := range parts {
		joined.Uncertainty = joined.Uncertainty.widest(part.Uncertainty)
		joined.Raw = joined.Raw || part.Raw
		joined.AsTraded = joined.AsTraded && part.AsTraded
		if joined.Period.Length == 0 {
			joined.Period = part.Period
		}
	}
	var short []int // bars of parts that did not show their length
	n := 0
	for k, at := range places {
		part := parts[at.part]
		bar := part.Bar(at.i)
		if at.i == 0 {
			joined.Findings = append(joined.Findings, part.Findings...)
			joined.Sources = append(joined.Sources, part.Sources...)
		}
		if n == 0 || at.end != joined.Ends[n-1] {
			joined.Set(n, at.end, bar)
			joined.Delisted = false
			if n > 0 && places[k-1].part != at.part {
				joined.checkBoundary(n, part)
			}
			if part.DateOnly() && part.Period.Length == 0 {
				short = append(short, n)
			}
			n++
		} else if !agree(bar, joined.Bar(n-1)) {
			return nil, fmt.Errorf("%w: %q and %q have different bars for %s",
				fault.ErrData, parts[places[k-1].part].Origin(), part.Origin(), part.Format(part.End(at.i)))
		}
		joined.Delisted = joined.Delisted || part.Delisted
	}
	joined.Columns = joined.slice(0, n)
	joined.DropLateRanges(joined.Note)
	joined.NoteContents()
	if short != nil {
		joined.extendShortParts(short)
	}
	return joined, nil
}

// checkBoundary notes a jump at bar i, the first from another part. Files that were
// adjusted on different days do not fit together.
func (d *Data) checkBoundary(i int, part *Data) {
	if !Within(d.Closes[i], d.Closes[i-1], 2) || d.RoundGap(i, SplitRatios, GapTolerance) > 0 {
		d.Findings = append(d.Findings, Finding{Kind: Jump, File: part.Origin(), Message: "where two parts meet, " + d.DescribeJump(i, Jump, false)})
	}
}

// agree allows for a bar of which one part has kept only the close.
func agree(a, b Bar) bool {
	return EqualBars(a, b) || a.Close == b.Close && (a.High == a.Low) != (b.High == b.Low)
}

func EqualBars(a, b Bar) bool {
	return a.Open == b.Open && a.High == b.High && a.Low == b.Low && a.Close == b.Close && cmp.Compare(a.Volume, b.Volume) == 0
}

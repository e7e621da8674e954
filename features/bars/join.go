package bars

import (
	"cmp"
	"fmt"
	"slices"
)

// Join merges parts of one asset's history, such as monthly files, given in any
// order. Parts may overlap where their bars are equal. The result has the first
// part's symbol.
func Join(parts ...*Series) (*Series, error) {
	if len(parts) == 0 || slices.Contains(parts, nil) {
		return nil, fmt.Errorf("%w: Join needs one or more series, none of them nil", ErrSetting)
	}
	type place struct {
		end     int64
		part, i int
	}
	first := parts[0]
	var places []place
	for p, part := range parts {
		if part.DateOnly() != first.DateOnly() {
			return nil, fmt.Errorf("%w: only one of %q and %q has times of day", ErrData, first.origin(), part.origin())
		}
		for i, end := range part.end {
			places = append(places, place{end, p, i})
		}
	}
	slices.SortStableFunc(places, func(a, b place) int { return cmp.Compare(a.end, b.end) })

	joined := &Series{symbol: first.symbol, columns: makeColumns(len(places)), zone: first.zone, uncertainty: first.uncertainty, asTraded: true}
	for _, part := range parts {
		joined.uncertainty = joined.uncertainty.widest(part.uncertainty)
		joined.raw = joined.raw || part.raw
		joined.asTraded = joined.asTraded && part.asTraded
		if joined.period.length == 0 {
			joined.period = part.period
		}
	}
	var short []int // bars of parts that did not show their length
	n := 0
	for k, at := range places {
		part := parts[at.part]
		bar := part.Bar(at.i)
		if at.i == 0 {
			joined.findings = append(joined.findings, part.findings...)
			joined.sources = append(joined.sources, part.sources...)
		}
		if n == 0 || at.end != joined.end[n-1] {
			joined.set(n, at.end, bar)
			joined.delisted = false
			if n > 0 && places[k-1].part != at.part {
				joined.checkBoundary(n, part)
			}
			if part.DateOnly() && part.period.length == 0 {
				short = append(short, n)
			}
			n++
		} else if !agree(bar, joined.Bar(n-1)) {
			return nil, fmt.Errorf("%w: %q and %q have different bars for %s",
				ErrData, parts[places[k-1].part].origin(), part.origin(), part.Format(bar.End))
		}
		joined.delisted = joined.delisted || part.delisted
	}
	joined.columns = joined.slice(0, n)
	joined.dropLateRanges()
	joined.noteContents()
	if short != nil {
		joined.extendShortParts(short)
	}
	return joined, nil
}

// checkBoundary notes a jump at bar i, the first from another part. Files that were
// adjusted on different days do not fit together.
func (s *Series) checkBoundary(i int, part *Series) {
	if !within(s.close[i], s.close[i-1], 2) || s.roundGap(i, splitRatios, gapTolerance) > 0 {
		s.findings = append(s.findings, Finding{Kind: Jump, File: part.origin(), Message: "where two parts meet, " + s.describeJump(i, Jump, false)})
	}
}

// origin names the series' file, or else the series.
func (s *Series) origin() string {
	if len(s.sources) > 0 {
		return s.sources[0].File
	}
	return s.symbol
}

// agree allows for a bar of which one part has kept only the close.
func agree(a, b Bar) bool {
	return equalBars(a, b) || a.Close == b.Close && (a.High == a.Low) != (b.High == b.Low)
}

func equalBars(a, b Bar) bool {
	return a.Open == b.Open && a.High == b.High && a.Low == b.Low && a.Close == b.Close && cmp.Compare(a.Volume, b.Volume) == 0
}

package pricefile

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/nopeek-go/nopeek/features/internal/ohlcv"
)

// chooseAdjustment drops the columns of adjustments that are unwanted or wholly empty.
func (f *file) chooseAdjustment(ctx context.Context) {
	f.isCRSP = isNamed(f.headers[f.groups[0].column[roleClose]], crspCloseNames)
	f.noteUnusedAdjustment()
	var empty []*group
	for i := range f.groups {
		g := &f.groups[i]
		if f.Raw {
			g.column[roleSplit] = -1
			g.column[roleDividends] = -1
		}
		if g.column[roleAdjClose] >= 0 {
			empty = append(empty, g)
		} else {
			g.column[roleAdjVolume] = -1
		}
	}
	for s := range f.records(ctx) {
		if f.Raw || len(empty) == 0 {
			break
		}
		empty = slices.DeleteFunc(empty, func(g *group) bool { return !isMissing(s.cell(g.column[roleAdjClose])) })
	}
	for _, g := range empty {
		g.column[roleAdjClose] = -1
		g.column[roleAdjVolume] = -1
	}
}

// noteUnusedAdjustment points out a column which shows that the closes being read may be unadjusted.
func (f *file) noteUnusedAdjustment() {
	g := f.groups[0]
	isAdjusted := g.column[roleAdjClose] >= 0 || g.column[roleSplit] >= 0 || mentionsAdjustment(f.headers[g.column[roleClose]])
	if f.Raw || f.Columns != nil || len(f.groups) > 1 || isAdjusted {
		return
	}
	if c := slices.IndexFunc(f.headers, mentionsAdjustment); c >= 0 {
		f.notes.Add(ohlcv.Doubtful, f.body.lastLine, fmt.Sprintf(`the column %.40q was not used, so prices may be unadjusted; `+
			`name it "adj close" or "adj factor" in Reader.Columns if it is one`, f.headers[c]))
	}
}

// onlyCloseIsAdjusted reports whether the headers set an adjusted close beside a plain high.
func (f *file) onlyCloseIsAdjusted(g *group) bool {
	high := g.column[roleHigh]
	return high >= 0 && mentionsAdjustment(f.headers[g.column[roleClose]]) && !mentionsAdjustment(f.headers[high])
}

// parseRatio reads a factor, or a split such as 3:2 or 3/2. It is NaN unless that is positive.
func parseRatio(cell string, mark byte) float64 {
	newShares, oldShares, _ := strings.Cut(strings.Replace(cell, "/", ":", 1), ":")
	above, _ := parseNumber(strings.TrimSpace(newShares), mark)
	below, _ := parseNumber(cmp.Or(strings.TrimSpace(oldShares), "1"), mark)
	if !ohlcv.IsPrice(above / below) {
		return math.NaN()
	}
	return above / below
}

// statedSteps returns the steps for the splits and dividends that a file's own columns give.
func (f *file) statedSteps(a *asset, audit audit) []step {
	column := a.group.column
	if column[roleSplit] < 0 && column[roleDividends] < 0 && column[roleAdjClose] < 0 {
		return nil
	}
	hasAdjusted := column[roleAdjClose] >= 0
	// applied is the ratio by which the adjusted close has already divided earlier prices.
	applied := func(i int) float64 {
		if !hasAdjusted {
			return 1
		}
		return f.rows.unadjusted[a.slots[i-1]] / audit.Closes[i-1] / (f.rows.unadjusted[a.slots[i]] / audit.Closes[i])
	}
	gap := func(i int) float64 { return audit.Closes[i-1] / audit.Opens[i] * applied(i) }
	splits, isRaw := f.statedSplits(a, gap)
	dividends := f.changes(a, roleDividends, f.rows.dividends)

	// Volumes are taken to be adjusted where the prices were, unless they clearly show otherwise.
	// Real ones can step fivefold by chance.
	const adjustedMargin, tradedMargin = 1.65, -0.7
	var steps []step
	for i := 1; i < audit.Len(); i++ {
		s := step{bar: i, prices: 1, volumes: 1}
		ratio, margin := splits[i], adjustedMargin
		switch {
		case ratio == 1:
			ratio = nearestSplit(applied(i))
			margin = 0
		case isRaw || !ohlcv.Within(ratio, 1, 1.4) && ohlcv.Within(gap(i), ratio, 1.1): // vendors miss some
			margin = tradedMargin
			if !hasAdjusted || ohlcv.Within(applied(i), 1, 1.001) {
				s.prices = 1 / ratio
			}
		}
		if !hasAdjusted {
			s.prices *= dividends[i]
		}
		if column[roleAdjVolume] < 0 && audit.HasVolume && !ohlcv.Within(ratio, 1, 1.09) && audit.volumeSteps(i, ratio, margin) {
			s.volumes = ratio
			audit.note(ohlcv.Adjusted, i, "earlier volumes were rescaled for a split")
		}
		if s.prices != 1 {
			audit.note(ohlcv.Adjusted, i, "earlier prices were rescaled by the split or factor that the file gives")
		}
		if s.prices != 1 || s.volumes != 1 {
			steps = append(steps, s)
		}
	}
	return steps
}

// statedSplits returns the new shares for each old one at every bar, and whether the closes
// still show those splits. Vendors write ratios either way up, so the gaps in the price decide.
func (f *file) statedSplits(a *asset, gap func(bar int) float64) (ratios []float64, isRaw bool) {
	ratios = f.changes(a, roleSplit, f.rows.splits)
	if a.group.column[roleSplit] < 0 {
		return ratios, false
	}
	switch header := f.headers[a.group.column[roleSplit]]; {
	case isNamed(header, yahooSplitNames):
		return ratios, false
	case isNamed(header, divisorNames) && isNamed(f.headers[a.group.column[roleClose]], crspCloseNames+" "+compustatCloseNames):
		return ratios, true
	}
	// These sum what is left of the gaps under each reading.
	var upright, inverted, ignored float64
	for i, ratio := range ratios {
		if ratio != 1 {
			upright += math.Abs(math.Log(gap(i) / ratio))
			inverted += math.Abs(math.Log(gap(i) * ratio))
			ignored += math.Abs(math.Log(gap(i)))
		}
	}
	if inverted < min(upright, ignored) {
		for i := range ratios {
			ratios[i] = 1 / ratios[i]
		}
	}
	return ratios, min(upright, inverted) < ignored
}

// changes returns a column's ratio at each of an asset's bars, or 1. The column gives it either
// on its date alone, or as a cumulative factor that is divided by it on that date.
func (f *file) changes(a *asset, r role, cells []float64) []float64 {
	ratios := slices.Repeat([]float64{1}, len(a.slots))
	if a.group.column[r] < 0 {
		return ratios
	}
	isCumulative := isNamed(f.headers[a.group.column[r]], cumulativeNames)
	for i, slot := range a.slots[1:] {
		isCumulative = isCumulative || cells[slot] != 1 && cells[slot] == cells[a.slots[i]]
	}
	previous := cells[a.slots[0]]
	for i := 1; i < len(ratios); i++ {
		cell := cells[a.slots[i]]
		if isCumulative {
			ratios[i] = orElse(previous/cell, 1)
			previous = orElse(cell, previous)
		} else {
			ratios[i] = orElse(cell, 1)
		}
	}
	return ratios
}

// nearestSplit returns the usual split that a change in an adjustment stands for, or 1.
func nearestSplit(change float64) float64 {
	const dividend = 1.02
	if ohlcv.Within(change, 1, smallestSplit) {
		return 1
	}
	for _, ratio := range slices.Concat(smallSplitRatios, ohlcv.SplitRatios, unitRatios) {
		if change < 1 {
			ratio = 1 / ratio
		}
		if ohlcv.Within(change, ratio, dividend) {
			return ratio
		}
	}
	return 1
}

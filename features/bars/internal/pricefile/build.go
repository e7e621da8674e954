package pricefile

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"

	"github.com/nopeek-go/nopeek/features/internal/ohlcv"
	"github.com/nopeek-go/nopeek/internal/num"
)

// build turns each asset's rows into a series.
func (f *file) build(ctx context.Context, assets []*asset) ([]*ohlcv.Data, error) {
	assets, err := f.sortAssets(ctx, assets)
	if err != nil {
		return nil, err
	}
	f.noteNearSymbols(assets)
	clock, err := f.inferClock(assets)
	if err != nil {
		return nil, err
	}
	if err := f.checkMovesLikePrices(assets, clock); err != nil {
		return nil, err
	}
	series := make([]*ohlcv.Data, len(assets))
	for i, a := range assets {
		s := &ohlcv.Data{Symbol: strings.Clone(a.symbol), Zone: clock.zone, Uncertainty: clock.Uncertainty, Period: clock.period, Raw: f.Raw, Sources: []ohlcv.Source{f.source(a, clock)}}
		if s.Symbol == "" || len(assets) == 1 && f.symbol >= 0 && isNamed(f.headers[f.symbol], vagueSymbolNames) {
			s.Symbol = fileSymbol(f.name)
		}
		if err := cmp.Or(ctx.Err(), f.setEnds(a, clock)); err != nil {
			return nil, err
		}
		s.Columns = f.rows.Gather(a.slots)
		s.NoteContents()
		if err := f.auditAsset(s, a, clock.interval); err != nil {
			return nil, err
		}
		s.Sources[0].Adjusted = s.Sources[0].Adjusted || slices.ContainsFunc(a.notes, func(f ohlcv.Finding) bool { return f.Kind == ohlcv.Adjusted })
		// The file's own findings go with its first asset, to be reported once.
		if i == 0 {
			s.Findings = f.notes
		}
		s.Findings = append(s.Findings, a.notes...)
		for k := range s.Findings {
			s.Findings[k].File = f.name
			slices.Sort(s.Findings[k].Lines)
		}
		slices.SortStableFunc(s.Findings, func(x, y ohlcv.Finding) int { return slices.Compare(x.Lines, y.Lines) })
		series[i] = s
	}
	return series, nil
}

// sortAssets returns the assets that have prices, each with its rows in order.
func (f *file) sortAssets(ctx context.Context, all []*asset) ([]*asset, error) {
	f.unifyEpochUnits(all)
	var assets []*asset
	for _, a := range all {
		switch {
		case len(a.slots) == 0 && len(a.notes) > 0:
			f.notes.Add(ohlcv.LeftOut, a.notes[0].Lines[0], "an asset with no close at all was left out")
		case len(a.slots) == 0:
		case f.series >= 0:
			assets = append(assets, f.separateSeries(a)...)
		default:
			assets = append(assets, a)
		}
	}
	if len(assets) == 0 {
		return nil, noPrices{fmt.Errorf("%w: no row has both a date and a close", ErrData)}
	}
	for _, a := range assets {
		if a.symbol == "" && len(assets) > 1 {
			return nil, lineError(ErrData, f.lineOf(a.slots[0]), "it has no symbol, though other rows do")
		}
		f.resolveRepeatedHour(a)
		if err := cmp.Or(ctx.Err(), f.sortRows(ctx, a), f.checkLastZeros(a)); err != nil {
			return nil, err
		}
	}
	return assets, nil
}

// checkLastZeros refuses a close of 0 that no price follows. Skipping it could hide a total loss.
func (f *file) checkLastZeros(a *asset) error {
	for _, slot := range a.zeros {
		if wall := f.rows.Ends[slot]; wall > f.rows.Ends[a.slots[len(a.slots)-1]] && !f.SkipBadRows && !f.isOutside(wall) {
			return lineError(ErrData, f.lineOf(slot), `close "0" is not positive, and may be a total loss; if it marks a missing price, set Reader.SkipBadRows`)
		}
	}
	return nil
}

// checkMovesLikePrices refuses columns that no header calls prices, if they often halve or
// double within a week, as variances and counts do.
func (f *file) checkMovesLikePrices(assets []*asset, clock barClock) error {
	const fewest, oneIn = 20, 10
	if !f.isGuessed || f.Raw || clock.interval > ohlcv.Week {
		return nil
	}
	jumps, moves := 0, 0
	for _, a := range assets {
		for i, slot := range a.slots[1:] {
			jumps += num.Bit(!ohlcv.Within(f.rows.Closes[slot], f.rows.Closes[a.slots[i]], 2))
			moves++
		}
	}
	if jumps < fewest || jumps*oneIn < moves {
		return nil
	}
	return fmt.Errorf("%w: no column is named like a close, and the numbers halve or double in %d of %d steps, as prices do not; "+
		"if they are prices, name the close with Reader.Columns or set Reader.Raw", ErrAmbiguous, jumps, moves)
}

// noteNearSymbols points out symbols that may be one asset typed in two ways. They
// stay apart, since some exchanges tell assets apart by case or by a dot.
func (f *file) noteNearSymbols(assets []*asset) {
	first := map[string]string{}
	for _, a := range assets {
		key := strings.ToUpper(strings.Trim(norm.NFKC.String(a.symbol), ". "))
		if other, seen := first[key]; seen {
			a.notes.Add(ohlcv.NearSymbol, f.lineOf(a.slots[0]), fmt.Sprintf("%.40q was read as another asset than %.40q", a.symbol, other))
		} else {
			first[key] = a.symbol
		}
	}
}

// instant returns the time of a row's stamp, in nanoseconds since 1970.
func (f *file) instant(slot int32) int64 {
	wall, offset := f.rows.Ends[slot], f.rows.offset[slot]
	switch {
	case offset != noZone:
		return wall - int64(offset)*1e9
	case f.Zone == nil:
		return wall
	}
	return instantIn(f.Zone, wall)
}

// sortRows puts an asset's rows in order of time and drops equal repeats.
func (f *file) sortRows(ctx context.Context, a *asset) error {
	rises, falls := 0, 0
	previous := f.instant(a.slots[0])
	for _, slot := range a.slots[1:] {
		at := f.instant(slot)
		if at > previous {
			rises++
		} else if at < previous {
			falls++
		}
		previous = at
	}
	if rises == len(a.slots)-1 {
		return nil
	}
	order := func(x, y int32) int { return cmp.Compare(f.instant(x), f.instant(y)) }
	if falls > rises {
		slices.Reverse(a.slots)
	}
	if rises > 0 && falls > 0 {
		for i := 1; i < len(a.slots); i++ {
			if order(a.slots[i-1], a.slots[i]) > 0 {
				a.notes.Add(ohlcv.OutOfOrder, f.lineOf(max(a.slots[i-1], a.slots[i])), "a row is out of order, so the bars were sorted")
			}
		}
		slices.SortFunc(a.slots, func(x, y int32) int {
			if ctx.Err() != nil {
				return 0 // ends the sort quickly
			}
			return cmp.Or(order(x, y), cmp.Compare(x, y))
		})
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	kept := a.slots[:1]
	for _, slot := range a.slots[1:] {
		last := kept[len(kept)-1]
		if order(last, slot) != 0 {
			kept = append(kept, slot)
			continue
		}
		chosen, err := f.chooseRepeat(a, min(last, slot), max(last, slot))
		if err != nil {
			return err
		}
		kept[len(kept)-1] = chosen
	}
	a.slots = kept
	return nil
}

func (f *file) source(a *asset, clock barClock) ohlcv.Source {
	source := ohlcv.Source{File: f.name, Columns: map[string]string{}, Adjusted: a.group.column[roleAdjClose] >= 0}
	for r, c := range append(a.group.column[:], a.group.date, a.group.clock, f.symbol, f.series) {
		if c >= 0 {
			source.Columns[roleNames[r]] = strings.Clone(f.headers[c])
		}
	}
	for _, note := range a.notes {
		if note.Kind == ohlcv.NoPrice {
			source.Skipped += len(note.Lines)
		}
	}
	format := func(slot int32) string {
		wall := time.Unix(0, f.rows.Ends[slot]).UTC()
		switch offset := int(f.rows.offset[slot]); {
		case clock.midnights:
			return wall.Format(time.DateOnly)
		case offset == noZone:
			return wall.Format("2006-01-02T15:04:05.999999999")
		default:
			return time.Unix(0, f.instant(slot)).In(time.FixedZone("", offset)).Format(time.RFC3339Nano)
		}
	}
	source.First = format(a.slots[0])
	source.Last = format(a.slots[len(a.slots)-1])
	return source
}

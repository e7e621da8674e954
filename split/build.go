package split

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/nopeek-go/nopeek/internal/parallel"
)

// buildBlock is the rows in one task of filling a store.
const buildBlock = 1 << 13

// newStore also returns, by id, the row of t that each came from.
func newStore(ctx context.Context, t *Table) (*store, []int32, error) {
	n := len(t.At)
	_, width := t.Features.Dims()
	s := &store{
		task:  Task{numbered(t.TargetNames, "y", len(t.Targets)), slices.Clone(t.Classes), t.Market != nil},
		width: width, lookBack: t.LookBack, zone: t.At[0].Location(), findings: distinct(t.Findings),
	}
	asset, err := s.numberAssets(ctx, t.Assets, n)
	if err != nil {
		return nil, nil, err
	}
	keys, until := make([]rowKey, n), make([]int64, n)
	err = parallel.Blocks(ctx, t.Workers, n, buildBlock, func(_, from, to int) error {
		for i := from; i < to; i++ {
			labelled, err := t.checkRow(i)
			if err != nil {
				return err
			}
			keys[i] = rowKey{t.At[i].UnixNano(), asset[i], int32(i)}
			until[i] = dusk
			if labelled {
				until[i] = t.Until[i].UnixNano()
			}
		}
		return nil
	})
	if err == nil {
		keys, err = mergeRuns(ctx, t.Workers, keys)
	}
	if err != nil {
		return nil, nil, err
	}
	source, err := s.place(ctx, keys)
	if err != nil {
		return nil, nil, err
	}
	if err := s.fillLabels(ctx, t, source, until); err != nil {
		return nil, nil, err
	}
	return s, source, s.fillFeatures(ctx, t, source)
}

// distinct returns the first copy of each sentence, in order.
func distinct(sentences []string) (kept []string) {
	seen := map[string]bool{}
	for _, sentence := range sentences {
		if !seen[sentence] {
			kept = append(kept, sentence)
		}
		seen[sentence] = true
	}
	return kept
}

// place gives each row its id and slot.
func (s *store) place(ctx context.Context, keys []rowKey) (source []int32, err error) {
	n := len(keys)
	s.at = make([]int64, n)
	s.asset = make([]int32, n)
	s.slot = make([]int32, n)
	s.id = make([]int32, n)
	source = make([]int32, n)
	next := slices.Clone(s.firstSlot)
	return source, parallel.Blocks(ctx, 1, n, buildBlock, func(_, from, to int) error {
		for id := from; id < to; id++ {
			k := keys[id]
			if id > 0 && !keys[id-1].before(k) {
				return fmt.Errorf("%w: rows %d and %d are both %s; in a panel, name each row's series in Assets",
					ErrData, source[id-1], k.row, describe(s.assets[k.asset], s.time(k.at)))
			}
			s.at[id] = k.at
			s.asset[id] = k.asset
			source[id] = k.row
			s.slot[id], s.id[next[k.asset]] = next[k.asset], int32(id)
			next[k.asset]++
		}
		return nil
	})
}

// fillLabels copies a column in each task, since a panel's rows come from far apart.
func (s *store) fillLabels(ctx context.Context, t *Table, source []int32, until []int64) error {
	copies := []func(){
		func() { s.until = gather(until, source) },
		func() {
			s.targets = make([]float64, 0, len(source)*len(t.Targets))
			for _, row := range source {
				for _, target := range t.Targets {
					s.targets = append(s.targets, target[row])
				}
			}
		},
	}
	if t.TargetUntil != nil {
		copies = append(copies, func() {
			s.targetUntil = make([]int64, 0, len(source)*len(t.Targets))
			for _, row := range source {
				for _, until := range t.TargetUntil {
					s.targetUntil = append(s.targetUntil, nanos(until[row]))
				}
			}
		})
	}
	if t.Market != nil {
		s.market = new(Market)
		for c, column := range t.Market.columns() {
			copies = append(copies, func() { *s.market.columns()[c] = gather(*column, source) })
		}
	}
	return parallel.For(ctx, t.Workers, len(copies), func(_, i int) error {
		copies[i]()
		return ctx.Err()
	})
}

func (s *store) fillFeatures(ctx context.Context, t *Table, source []int32) error {
	workers := 1 // a matrix of the user's own type may not bear more
	switch t.Features.(type) {
	case *mat.Dense, jagged, RowCopier:
		workers = t.Workers
	}
	s.features = make([]float64, len(source)*s.width)
	return parallel.Blocks(ctx, workers, len(source), buildBlock, func(_, from, to int) error {
		for slot := from; slot < to; slot++ {
			copyRow(s.slots(slot, 1), t.Features, int(source[s.id[slot]]))
		}
		return nil
	})
}

// numberAssets numbers assets by name, so that the order of a table's rows does
// not matter, and returns each row's number.
func (s *store) numberAssets(ctx context.Context, names []string, n int) ([]int32, error) {
	asset := make([]int32, n)
	if names == nil {
		s.assets, s.firstSlot = []string{""}, []int32{0, int32(n)}
		return asset, nil
	}
	arrival := map[string]int32{}
	for i, name := range names {
		if i%buildBlock == 0 && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if i > 0 && name == names[i-1] {
			asset[i] = asset[i-1]
		} else if a, ok := arrival[name]; ok {
			asset[i] = a
		} else {
			asset[i] = int32(len(arrival))
			arrival[name] = asset[i]
		}
	}
	s.assets = slices.Sorted(maps.Keys(arrival))
	number := make([]int32, len(s.assets))
	for a, name := range s.assets {
		number[arrival[name]] = int32(a)
	}
	s.firstSlot = make([]int32, len(s.assets)+1)
	for i, a := range asset {
		asset[i] = number[a]
		s.firstSlot[asset[i]+1]++
	}
	for a := range s.assets {
		s.firstSlot[a+1] += s.firstSlot[a]
	}
	return asset, ctx.Err()
}

type rowKey struct {
	at         int64
	asset, row int32
}

func (k rowKey) before(other rowKey) bool {
	return k.at < other.at || k.at == other.at && k.asset < other.asset
}

// mergeRuns sorts by time, then asset, and is stable. Tables usually come as a few
// sorted runs, one for each asset.
func mergeRuns(ctx context.Context, workers int, keys []rowKey) ([]rowKey, error) {
	bounds := []int{0}
	for i := 1; i < len(keys); i++ {
		if keys[i].before(keys[i-1]) {
			bounds = append(bounds, i)
		}
	}
	runs := len(bounds)
	bounds = append(bounds, len(keys))
	var spare []rowKey
	for step := 1; step < runs; step *= 2 {
		spare = slices.Grow(spare[:0], len(keys))[:len(keys)]
		pairs := 1 + buildBlock/(len(keys)/runs)/(2*step) // in one task
		err := parallel.Blocks(ctx, workers, runs, 2*step*pairs, func(_, from, to int) error {
			for r := from; r < to; r += 2 * step {
				first := bounds[r]
				middle := bounds[min(r+step, runs)]
				last := bounds[min(r+2*step, runs)]
				merge(spare[first:last], keys[first:middle], keys[middle:last])
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
		keys, spare = spare, keys
	}
	return keys, nil
}

func merge(dst, a, b []rowKey) {
	var i, j int
	for i < len(a) && j < len(b) {
		if b[j].before(a[i]) {
			dst[i+j] = b[j]
			j++
		} else {
			dst[i+j] = a[i]
			i++
		}
	}
	copy(dst[i+j:], a[i:])
	copy(dst[len(a)+j:], b[j:])
}

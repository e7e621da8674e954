package split

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sort"
	"time"
)

// A store holds a dataset's values once, for all of its folds.
//
// A row's id is its place in the order of time, then asset name, which is the
// order that splitters scan. Its slot is its place in the order of asset, then
// time, which makes a window of features contiguous.
type store struct {
	task     Task
	width    int
	lookBack int
	zone     *time.Location

	assets    []string
	firstSlot []int32 // by asset, and one past the last

	// By id.
	at, until   []int64 // until is dusk for a row with no label
	asset, slot []int32
	targets     []float64
	market      *Market

	// By slot.
	id       []int32
	features []float64
}

// newStore also returns, by id, the row of t that each came from.
func newStore(t *Table) (*store, []int32, error) {
	n := len(t.At)
	_, width := t.Features.Dims()
	s := &store{
		task:  Task{numbered(t.TargetNames, "y", len(t.Targets)), slices.Clone(t.Classes), t.Market != nil},
		width: width, lookBack: t.LookBack, zone: t.At[0].Location(),
	}
	at, until := make([]int64, n), make([]int64, n)
	for i := range n {
		labelled, err := t.checkRow(i)
		if err != nil {
			return nil, nil, err
		}
		if at[i], until[i] = t.At[i].UnixNano(), dusk; labelled {
			until[i] = t.Until[i].UnixNano()
		}
	}
	asset := s.numberAssets(t.Assets, n)
	source := timeOrder(at, asset)
	s.at, s.until, s.asset = gather(at, source), gather(until, source), gather(asset, source)
	if t.Market != nil {
		s.market = new(t.Market.gather(source))
	}

	s.slot, s.id = make([]int32, n), make([]int32, n)
	s.features, s.targets = make([]float64, n*width), make([]float64, 0, n*len(t.Targets))
	next := slices.Clone(s.firstSlot)
	for id, a := range s.asset {
		if id > 0 && s.at[id] == s.at[id-1] && a == s.asset[id-1] {
			return nil, nil, fmt.Errorf("%w: rows %d and %d are both %s; in a panel, name each row's series in Assets",
				ErrData, source[id-1], source[id], describe(s.assets[a], s.time(s.at[id])))
		}
		s.slot[id], s.id[next[a]] = next[a], int32(id)
		next[a]++
		for _, target := range t.Targets {
			s.targets = append(s.targets, target[source[id]])
		}
	}
	for slot, id := range s.id {
		copyRow(s.features[slot*width:][:width], t.Features, int(source[id]))
	}
	return s, source, nil
}

// numberAssets numbers assets by name, so that the order of a table's rows does
// not matter, and returns each row's number.
func (s *store) numberAssets(names []string, n int) []int32 {
	asset := make([]int32, n)
	if names == nil {
		s.assets, s.firstSlot = []string{""}, []int32{0, int32(n)}
		return asset
	}
	number := map[string]int32{}
	for i, name := range names {
		if i == 0 || name != names[i-1] {
			number[name] = 0
		}
	}
	s.assets = slices.Sorted(maps.Keys(number))
	for a, name := range s.assets {
		number[name] = int32(a)
	}
	s.firstSlot = make([]int32, len(s.assets)+1)
	for i, name := range names {
		if i > 0 && name == names[i-1] {
			asset[i] = asset[i-1]
		} else {
			asset[i] = number[name]
		}
		s.firstSlot[asset[i]+1]++
	}
	for a := range s.assets {
		s.firstSlot[a+1] += s.firstSlot[a]
	}
	return asset
}

// timeOrder returns the rows in the order of time, then asset. Tables usually
// come as a few sorted runs, one for each asset, so it merges runs.
func timeOrder(at []int64, asset []int32) []int32 {
	type key struct {
		at         int64
		asset, row int32
	}
	before := func(a, b key) bool { return a.at < b.at || a.at == b.at && a.asset < b.asset }
	keys, bounds := make([]key, len(at)), []int{0}
	for i := range keys {
		if keys[i] = (key{at[i], asset[i], int32(i)}); i > 0 && before(keys[i], keys[i-1]) {
			bounds = append(bounds, i)
		}
	}
	bounds = append(bounds, len(keys))
	for spare := []key(nil); len(bounds) > 2; keys, spare = spare, keys {
		spare = slices.Grow(spare[:0], len(keys))
		merged := []int{0}
		for r := 0; r+1 < len(bounds); r += 2 {
			a, b := keys[bounds[r]:bounds[r+1]], keys[bounds[r+1]:bounds[min(r+2, len(bounds)-1)]]
			for len(a) > 0 && len(b) > 0 {
				if before(b[0], a[0]) {
					spare, b = append(spare, b[0]), b[1:]
				} else {
					spare, a = append(spare, a[0]), a[1:]
				}
			}
			spare = append(append(spare, a...), b...)
			merged = append(merged, len(spare))
		}
		bounds = merged
	}
	order := make([]int32, len(keys))
	for i, k := range keys {
		order[i] = k.row
	}
	return order
}

func (s *store) time(nanos int64) time.Time { return time.Unix(0, nanos).In(s.zone) }

func (s *store) labelled(id int32) bool { return s.until[id] != dusk }

// search returns how many of ids, which rise, have an At before t.
func (s *store) search(ids []int32, t int64) int {
	i, _ := slices.BinarySearchFunc(ids, t, func(id int32, t int64) int { return cmp.Compare(s.at[id], t) })
	return i
}

// through returns how many of ids, which rise, have an At no later than t.
func (s *store) through(ids []int32, t int64) int {
	return sort.Search(len(ids), func(i int) bool { return s.at[ids[i]] > t })
}

// instants returns the distinct times of ids, which rise.
func (s *store) instants(ids []int32) []int64 {
	var times []int64
	for i, id := range ids {
		if i == 0 || s.at[id] != times[len(times)-1] {
			times = append(times, s.at[id])
		}
	}
	return times
}

// hull reaches from the earliest At of ids, which rise, to their latest Until.
func (s *store) hull(ids []int32) span {
	hull := span{s.at[ids[0]], dawn}
	for _, id := range ids {
		hull.to = max(hull.to, s.until[id])
	}
	return hull
}

// cover returns the spans of ids, which rise. A pause between two rows is
// covered too when the dataset has no row in it.
func (s *store) cover(ids []int32) spans {
	var covered spans
	for i, id := range ids {
		if last := len(covered) - 1; i > 0 && (id == ids[i-1]+1 || s.at[id] <= covered[last].to) {
			covered[last].to = max(covered[last].to, s.until[id])
		} else {
			covered = append(covered, span{s.at[id], s.until[id]})
		}
	}
	return covered
}

func describe(asset string, at time.Time) string {
	if asset == "" {
		return "at " + clock(at)
	}
	return fmt.Sprintf("%q at %s", asset, clock(at))
}

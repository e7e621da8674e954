package split

import (
	"cmp"
	"fmt"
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
	findings []string

	assets    []string
	firstSlot []int32 // by asset, and one past the last

	// By id.
	at, until   []int64 // until is dusk for a row with no label
	asset, slot []int32
	targets     []float64
	targetUntil []int64 // laid out as targets; nil if the table has none
	market      *Market

	// By slot.
	id       []int32
	features []float64
}

func (s *store) time(nanos int64) time.Time { return time.Unix(0, nanos).In(s.zone) }

func (s *store) labelled(id int32) bool { return s.until[id] != dusk }

// knownAt is when a target of a row becomes known.
func (s *store) knownAt(id int32, target int) int64 {
	if s.targetUntil == nil {
		return s.until[id]
	}
	return s.targetUntil[int(id)*len(s.task.Targets)+target]
}

// after returns the ids of the later rows of id's asset, to read.
func (s *store) after(id int32) []int32 { return s.id[s.slot[id]+1 : s.firstSlot[s.asset[id]+1]] }

// search returns how many of ids, which rise, have an At before t.
func (s *store) search(ids []int32, t int64) int {
	i, _ := slices.BinarySearchFunc(ids, t, func(id int32, t int64) int { return cmp.Compare(s.at[id], t) })
	return i
}

// searchNear is search by galloping, for a time that is likely to be among the first.
func (s *store) searchNear(ids []int32, t int64) int {
	reach := 1
	for reach < len(ids) && s.at[ids[reach-1]] < t {
		reach *= 2
	}
	return s.search(ids[:min(reach, len(ids))], t)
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

package metrics

import (
	"math/bits"
	"slices"

	"github.com/nopeek-go/nopeek/internal/radix"
)

// sorter is a radix sort, most significant digit first, that keeps its buffers.
type sorter struct {
	keys   []uint64
	rows   []int
	counts []int
}

// sort orders keys, and moves rows with them unless it is nil. It is stable.
func (s *sorter) sort(keys []uint64, rows []int) {
	if len(keys) <= 24 {
		insertionSort(keys, rows)
		return
	}
	low, high := slices.Min(keys), slices.Max(keys)
	if low == high {
		return
	}
	const maxDigit = 11
	digit := min(bits.Len(uint(len(keys))), maxDigit)
	shift := uint(max(bits.Len64(high-low)-digit, 0)) & 63
	// The counts of each level of the recursion are stacked in one buffer.
	base, buckets := len(s.counts), int((high-low)>>shift)+1
	s.counts = slices.Grow(s.counts, buckets)[:base+buckets]
	next := s.counts[base:]
	clear(next)
	for _, key := range keys {
		next[(key-low)>>shift]++
	}
	start := 0
	for bucket, size := range next {
		next[bucket], start = start, start+size
	}
	s.keys, s.rows = append(s.keys[:0], keys...), append(s.rows[:0], rows...)
	for i, key := range s.keys {
		to := &next[(key-low)>>shift]
		keys[*to] = key
		if rows != nil {
			rows[*to] = s.rows[i]
		}
		*to++
	}
	start = 0
	for _, end := range next {
		switch {
		case end-start < 2:
		case rows == nil:
			s.sort(keys[start:end], nil)
		default:
			s.sort(keys[start:end], rows[start:end])
		}
		start = end
	}
	s.counts = s.counts[:base]
}

func insertionSort(keys []uint64, rows []int) {
	for i := 1; i < len(keys); i++ {
		for j := i; j > 0 && keys[j] < keys[j-1]; j-- {
			keys[j], keys[j-1] = keys[j-1], keys[j]
			if rows != nil {
				rows[j], rows[j-1] = rows[j-1], rows[j]
			}
		}
	}
}

// ranker ranks one slice after another without allocating again.
type ranker struct {
	sorter sorter
	keys   []uint64
	rows   []int
}

// rank replaces each value by its rank from 0. Ties share their mean rank.
func (r *ranker) rank(x []float64) {
	r.keys, r.rows = slices.Grow(r.keys[:0], len(x)), slices.Grow(r.rows[:0], len(x))
	for i, v := range x {
		r.keys, r.rows = append(r.keys, radix.Key(v)), append(r.rows, i)
	}
	r.sorter.sort(r.keys, r.rows)
	for start, end := 0, 0; start < len(x); start = end {
		for end < len(x) && r.keys[end] == r.keys[start] {
			end++
		}
		for _, row := range r.rows[start:end] {
			x[row] = float64(start+end-1) / 2
		}
	}
}

// Package trees holds the inner loops of growing and walking trees.
//
// Each function is documented by the Go loop that it equals bit for bit at
// every vector level. Sums are integers, so their order does not matter.
package trees

import (
	"unsafe"

	"github.com/nopeek-go/nopeek/internal/num"
)

// Sum is a gradient in its high 32 bits and a weight, which is not negative, in
// its low 32. One addition adds both.
type Sum int64

// Pack joins a gradient and a weight.
func Pack(gradient, weight int32) Sum { return Sum(gradient)<<32 + Sum(weight) }

// Gradient is the high half of s.
func (s Sum) Gradient() int32 { return int32(s >> 32) }

// Weight is the low half of s.
func (s Sum) Weight() int32 { return int32(s) }

const (
	// Lanes is the number of features that are handled side by side.
	Lanes = 1 << LaneShift
	// LaneShift is its logarithm.
	LaneShift = 3
	// Bins is the number of values of a byte.
	Bins = 256
	// Stride divides the number of candidates given to BestSplit.
	Stride = 16
	// MaxSmallRows is the most rows that PrefixSumsByRank takes.
	MaxSmallRows = 48
)

// Histogram holds a Sum at bin*Lanes+lane for each bin of each of Lanes features.
type Histogram [Bins * Lanes]Sum

// Scratch is memory that holds values at one stage of a fit, and rows at another.
type Scratch []float64

// Rows views s as row numbers, two to a value.
func (s Scratch) Rows() []uint32 {
	return unsafe.Slice((*uint32)(unsafe.Pointer(unsafe.SliceData(s))), 2*len(s))
}

// Rule scores a split by the Sum of its left side.
type Rule struct {
	Total Sum // both sides together
	// A split is allowed when Least <= Weight&Mask <= Most. Least is at least 1,
	// and a split that leaves no weight on the right must not be allowed.
	Mask, Least, Most int32
	L1, L2            float32
}

func softThresholdSquared(gradient int32, l1 float32) float32 {
	g := float32(max(gradient, -gradient)) - l1
	if g < 0 {
		return 0
	}
	return g * g
}

// The conversions keep processors from fusing a product into a sum.
func bestGo(left []Sum, carry []float32, r *Rule) (score float32, at int) {
	score = -1
	for i, l := range left {
		s := float32(-1)
		if w := l.Weight() & r.Mask; r.Least <= w && w <= r.Most {
			right := r.Total - l
			hl, hr := float32(l.Weight())+r.L2, float32(right.Weight())+r.L2
			s = (float32(softThresholdSquared(l.Gradient(), r.L1)*hr) + float32(softThresholdSquared(right.Gradient(), r.L1)*hl)) / (hl * hr)
			if carry != nil {
				s += carry[i]
			}
		}
		if carry != nil {
			carry[i] = s
		}
		if s > score {
			score, at = s, i
		}
	}
	return score, at
}

func prefixSumsByRankGo(dst []Sum, ranks []int64, sums []Sum, width int) {
	for lane := range width {
		var byRank [MaxSmallRows]Sum
		top := int64(0)
		for i, s := range sums {
			rank := ranks[i*width+lane]
			byRank[rank] += s
			top = max(top, rank)
		}
		for rank := range top {
			byRank[rank+1] += byRank[rank]
		}
		for i := range sums {
			dst[i*width+lane] = byRank[ranks[i*width+lane]]
		}
	}
}

func addToHistogramGo(h *Histogram, bins []uint8, rows []uint32, sums []Sum, lanes int) {
	for i, row := range rows {
		s := sums[i]
		for lane, bin := range bins[int(row)*Lanes:][:lanes] {
			h[int(bin)*Lanes+lane] += s
		}
	}
}

func cumulateGo(h, parent []Sum, keep *[Lanes]Sum) {
	var running [Lanes]Sum
	for i := range h {
		running[i%Lanes] += h[i] & keep[i%Lanes]
		h[i] = running[i%Lanes]
		if parent != nil {
			parent[i] -= h[i]
		}
	}
}

func partitionGo(rows, spare []uint32, keys []uint8, shift uint, cut uint8) (left int) {
	for i, row := range rows {
		rows[left] = row
		spare[i-left] = row
		left += num.Bit(keys[uint(row)<<(shift&7)] <= cut)
	}
	return left
}

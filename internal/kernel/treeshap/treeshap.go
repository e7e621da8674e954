// Package treeshap computes path-dependent TreeSHAP (Lundberg and others, 2020) by
// quadrature, over a block of rows, one row to a vector lane.
//
// Let each player be known with probability t, and let a split on an unknown
// player send a row down both sides in proportion to cover. The Shapley value
// is the integral over t of the derivative of the expected output, which is the
// game's multilinear extension (Owen, 1972). On a tree that is a polynomial, which
// Gauss-Legendre points integrate exactly.
//
// Take a split whose first child has the share r of its cover, and let z be the
// product of the shares of the edges above it that test the same player. Put
//
//	a    = t + (1-t) z
//	pull = 1-r  if the row passed those edges and takes the first child
//	       -r   if it passed them and takes the second
//	       0    if it failed one
//
// The split then sends the part m = r + pull t/a of what reaches it to the first
// child, and the rest to the second. With C the part of the row that reaches
// the split, and G1 and G2 the expected outputs of its children, its own
// expected output is G2 + m (G1-G2), and its player gains
//
//	pull * sum over points of w z/a² C (G1-G2).
//
// One depth-first pass carries C down and G up. Both are convex combinations,
// so rounding errors do not grow with depth.
package treeshap

import (
	"slices"
	"sync"
	"unsafe"

	"gonum.org/v1/gonum/integrate/quad"

	"github.com/nopeek-go/nopeek/internal/kernel"
)

// Kind says what a step does.
type Kind int32

// A split with two leaves is one step. Any other is opened, and closed after
// the steps of its children. A lone leaf is always the second child.
const (
	TwoLeaves Kind = iota // takes two leaves
	OpenOne               // the second child is a leaf
	CloseOne              // takes one leaf
	OpenBoth
	CloseBoth
)

// Step is one visit to a split. The assembly depends on the order of the fields.
type Step struct {
	Threshold float64
	Share     float64 // r
	Above     float64 // z
	Kind      Kind
	Flip      int32 // 0 if rows at or below the threshold take the first child, else -1
	Feature   int32
	Player    int32
	Slot      int32 // Rule.Slot of the edge that leads here
	Passed    int32 // Rule.Passed of the nearest edge above on this player
}

// Rule is a set of Gauss-Legendre points on [0,1].
type Rule struct {
	points int
	t, w   []float64 // padded to whole vectors
}

// maxStack bounds the values to a lane on the stack. It allows paths of a thousand
// distinct players, or fifty thousand splits on twenty.
const maxStack = 1 << 22

var rules sync.Map // by number of points

// RuleFor returns the rule that is exact for a tree with at most so many distinct
// players on a path, or false if a tree of that depth needs too large a stack.
func RuleFor(players, depth int) (*Rule, bool) {
	const vector = 8
	n := max(1, (players+1)/2)
	if int64(depth+1)*int64(slotBlock+2*n+2*(n+vector-1)) > maxStack {
		return nil, false
	}
	if known, ok := rules.Load(n); ok {
		return known.(*Rule), true
	}
	padded := (n + vector - 1) / vector * vector
	r := &Rule{n, slices.Repeat([]float64{1}, padded), make([]float64, padded)}
	quad.Legendre{}.FixedLocations(r.t[:n], r.w[:n], 0, 1)
	rules.Store(n, r)
	return r, true
}

// The stack has a frame for each open split, made of blocks of one value to a
// lane: the pull, whether the row passed on to each child, the children's C (and
// later G) point by point, and room for t/a and w z/a². Frame 0 stands for a
// parent of the root that sends every row to its first child.
const (
	pullBlock   = 0
	passedBlock = 1
	slotBlock   = 3
)

func (r *Rule) tableBlock() int { return slotBlock + 2*r.points }

// Frame is the number of values to a lane in a frame.
func (r *Rule) Frame() int { return r.tableBlock() + 2*len(r.t) }

// Slot locates the values of child 0 or 1 of the split at a depth. The root is
// at depth 1, and is child 0 of depth 0.
func (r *Rule) Slot(depth, child int) int32 { return int32(depth*r.Frame() + slotBlock + child) }

// Passed locates the flags of the rows that passed an edge, and all those above
// it on the same player. Every row passes child 0 of depth 0.
func (r *Rule) Passed(depth, child int) int32 { return int32(depth*r.Frame() + passedBlock + child) }

// vectorWidth is the values in a vector, or 0 without assembly.
func vectorWidth() int {
	return [...]int{kernel.NEON: 2, kernel.AVX2: 4, kernel.AVX512: 8}[kernel.Active]
}

// Lanes is the width of block that suits a number of rows, at least one. It may
// be more than rows, and then the spare lanes may hold anything.
func Lanes(rows int) int {
	switch width := vectorWidth(); {
	case width == 0:
		return min(rows, portableLanes)
	case rows <= 2*width:
		return width
	default:
		return 4 * width
	}
}

// Slack is the most values that Align drops.
const Slack = 7

// Align drops values from the front of memory until it starts a cache line.
// Sweep takes any alignment, but a vector that spans two lines is slow.
func Align(memory []float64) []float64 {
	return memory[-uintptr(unsafe.Pointer(unsafe.SliceData(memory)))%64/8:]
}

// Sweep adds to phi the Shapley values of a tree, given its steps and the leaves that
// they take. Value i of lane l is at i*lanes+l, in x for every feature, in phi for every
// player, and in a stack of one frame more than the tree's depth. No length is checked.
// Lanes must come from Lanes. A row's result does not depend on its lane or on the
// block's width.
func (r *Rule) Sweep(phi, x, stack []float64, lanes int, steps []Step, leaves []float64) {
	switch {
	case len(steps) == 0:
	case vectorWidth() == 0:
		r.sweep(phi, x, stack, lanes, steps, leaves)
	default:
		r.sweepVector(phi, x, stack, lanes, steps, leaves)
	}
}

// sweep is Sweep in plain Go.
func (r *Rule) sweep(phi, x, stack []float64, lanes int, steps []Step, leaves []float64) {
	block := func(s []float64, i int) []float64 { return s[i*lanes:][:lanes] }
	for l := range lanes {
		block(stack, passedBlock)[l] = 1
		for q := range r.points {
			block(stack, slotBlock+2*q)[l] = 1
		}
	}
	var sums [portableLanes]float64
	sum := sums[:lanes]
	top := r.Frame()
	for i := range steps {
		s := &steps[i]
		closing := s.Kind == CloseOne || s.Kind == CloseBoth
		if closing {
			top -= r.Frame()
		}
		share := s.Share
		frame, own := stack[top*lanes:], stack[int(s.Slot)*lanes:]
		pull, table := block(frame, pullBlock), frame[r.tableBlock()*lanes:]
		if !closing {
			first, second := block(frame, passedBlock), block(frame, passedBlock+1)
			passed, values := block(stack, int(s.Passed)), block(x, int(s.Feature))
			for l := range pull {
				below := int32(0)
				if values[l] <= s.Threshold {
					below = 1
				}
				first[l] = passed[l] * float64((below^s.Flip)&1)
				second[l] = passed[l] - first[l]
				pull[l] = first[l] - passed[l]*share
			}
			for q, t := range r.t[:r.points] {
				inverse := 1 / (s.Above + t*(1-s.Above))
				table[2*q], table[2*q+1] = t*inverse, r.w[q]*s.Above*inverse*inverse
			}
		}
		if s.Kind == OpenOne || s.Kind == OpenBoth {
			for q := range r.points {
				c := block(own, 2*q)
				first, second := block(frame, slotBlock+2*q), block(frame, slotBlock+2*q+1)
				slope := table[2*q]
				for l, p := range pull {
					first[l] = c[l] * (share + slope*p)
					second[l] = c[l] - first[l]
				}
			}
			top += r.Frame()
			continue
		}
		clear(sum)
		for q := range r.points {
			c := block(own, 2*q)
			first, second := block(frame, slotBlock+2*q), block(frame, slotBlock+2*q+1)
			slope, weight := table[2*q], table[2*q+1]
			combine := func(l int, g1, g2 float64) {
				sum[l] += weight * c[l] * (g1 - g2)
				c[l] = g2 + (share+slope*pull[l])*(g1-g2)
			}
			switch s.Kind {
			case TwoLeaves:
				g1, g2 := leaves[0], leaves[1]
				for l := range pull {
					combine(l, g1, g2)
				}
			case CloseOne:
				g2 := leaves[0]
				for l := range pull {
					combine(l, first[l], g2)
				}
			default:
				for l := range pull {
					combine(l, first[l], second[l])
				}
			}
		}
		gain := block(phi, int(s.Player))
		for l, p := range pull {
			gain[l] += p * sum[l]
		}
		leaves = leaves[leavesTaken[s.Kind]:]
	}
}

const portableLanes = 32

var leavesTaken = [...]int{TwoLeaves: 2, CloseOne: 1, CloseBoth: 0}

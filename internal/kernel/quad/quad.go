// Package quad runs TreeSHAP by quadrature over a block of rows, one row to a
// vector lane.
//
// Let each player be known with probability t, and let a split on an unknown
// player send a row down both sides in proportion to cover. The Shapley value
// is the integral over t of the derivative of the expected output, and on a tree
// that is a polynomial, which Gauss-Legendre points integrate exactly.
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
package quad

import (
	"slices"

	gauss "gonum.org/v1/gonum/integrate/quad"
)

// kind says what a step does.
type kind int32

// A split with two leaves is one step. Any other is opened, and closed after
// the steps of its children. A lone leaf is always the second child.
const (
	twig     kind = iota // takes two leaves
	openOne              // the second child is a leaf
	closeOne             // takes one leaf
	openBoth
	closeBoth
)

// step is one visit to a split. The assembly depends on the order of the fields.
type step struct {
	threshold float64
	share     float64 // r
	above     float64 // z
	kind      kind
	flip      int32 // 0 if rows at or below the threshold take the first child, else -1
	feature   int32
	player    int32
	slot      int32 // rule.slot of the edge that leads here
	passed    int32 // rule.passed of the nearest edge above on this player
}

// rule is a set of Gauss-Legendre points on [0,1].
type rule struct {
	points int
	t, w   []float64 // padded to whole vectors
}

// newRule returns the rule with n >= 1 points. It is exact for trees with up to
// 2n distinct players on a path.
func newRule(n int) *rule {
	padded := (n + 7) &^ 7
	r := &rule{n, slices.Repeat([]float64{1}, padded), make([]float64, padded)}
	gauss.Legendre{}.FixedLocations(r.t[:n], r.w[:n], 0, 1)
	return r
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

func (r *rule) tableBlock() int { return slotBlock + 2*r.points }
func (r *rule) frame() int      { return r.tableBlock() + 2*len(r.t) }

// slot locates the values of child 0 or 1 of the split at a depth. The root is
// at depth 1, and is child 0 of depth 0.
func (r *rule) slot(depth, child int) int32 { return int32(depth*r.frame() + slotBlock + child) }

// passed locates the flags of the rows that passed an edge, and all those above
// it on the same player. Every row passes child 0 of depth 0.
func (r *rule) passed(depth, child int) int32 { return int32(depth*r.frame() + passedBlock + child) }

// sweep is Program.Sweep in plain Go.
func (r *rule) sweep(phi, x, stack []float64, lanes int, steps []step, leaves []float64) {
	block := func(s []float64, i int) []float64 { return s[i*lanes:][:lanes] }
	for l := range lanes {
		block(stack, passedBlock)[l] = 1
		for q := range r.points {
			block(stack, slotBlock+2*q)[l] = 1
		}
	}
	var sums [portableLanes]float64
	sum := sums[:lanes]
	top := r.frame()
	for i := range steps {
		s := &steps[i]
		closing := s.kind == closeOne || s.kind == closeBoth
		if closing {
			top -= r.frame()
		}
		frame, own, share := stack[top*lanes:], stack[int(s.slot)*lanes:], s.share
		pull, table := block(frame, pullBlock), frame[r.tableBlock()*lanes:]
		if !closing {
			first, second := block(frame, passedBlock), block(frame, passedBlock+1)
			passed, values := block(stack, int(s.passed)), block(x, int(s.feature))
			for l := range pull {
				below := int32(0)
				if values[l] <= s.threshold {
					below = 1
				}
				first[l] = passed[l] * float64((below^s.flip)&1)
				second[l] = passed[l] - first[l]
				pull[l] = first[l] - passed[l]*share
			}
			for q, t := range r.t[:r.points] {
				inverse := 1 / (s.above + t*(1-s.above))
				table[2*q], table[2*q+1] = t*inverse, r.w[q]*s.above*inverse*inverse
			}
		}
		if s.kind == openOne || s.kind == openBoth {
			for q := range r.points {
				c, first, second := block(own, 2*q), block(frame, slotBlock+2*q), block(frame, slotBlock+2*q+1)
				lean := table[2*q]
				for l, p := range pull {
					first[l] = c[l] * (share + lean*p)
					second[l] = c[l] - first[l]
				}
			}
			top += r.frame()
			continue
		}
		clear(sum)
		for q := range r.points {
			c, first, second := block(own, 2*q), block(frame, slotBlock+2*q), block(frame, slotBlock+2*q+1)
			lean, weight := table[2*q], table[2*q+1]
			settle := func(l int, g1, g2 float64) {
				sum[l] += weight * c[l] * (g1 - g2)
				c[l] = g2 + (share+lean*pull[l])*(g1-g2)
			}
			switch s.kind {
			case twig:
				g1, g2 := leaves[0], leaves[1]
				for l := range pull {
					settle(l, g1, g2)
				}
			case closeOne:
				g2 := leaves[0]
				for l := range pull {
					settle(l, first[l], g2)
				}
			default:
				for l := range pull {
					settle(l, first[l], second[l])
				}
			}
		}
		gain := block(phi, int(s.player))
		for l, p := range pull {
			gain[l] += p * sum[l]
		}
		leaves = leaves[leavesTaken[s.kind]:]
	}
}

const portableLanes = 32

var leavesTaken = [...]int{twig: 2, closeOne: 1, closeBoth: 0}

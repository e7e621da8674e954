package features

import (
	"fmt"
	"math/bits"
	"slices"

	"github.com/nopeek-go/nopeek/features/internal/flow"
	"github.com/nopeek-go/nopeek/split"
)

// A program computes some nodes on one series' bars.
type program struct {
	*flow.Plan
	leaves []*node // the machine's inputs
}

// Block lengths, in bars. A batch's working set stays in the first two caches, and
// a stream moves its windows only now and then.
const (
	batchBlock = 512
	liveBlock  = 32
)

func compile(roots []*node, live bool) (*program, error) {
	var g flow.Graph
	p, refs := &program{}, map[*node]flow.Ref{}
	refsOf := func(nodes []*node) []flow.Ref {
		list := make([]flow.Ref, len(nodes))
		for i, n := range nodes {
			list[i] = refs[n]
		}
		return list
	}
	walk(roots, func(n *node) {
		if n.supplied() {
			refs[n] = g.Input()
			p.leaves = append(p.leaves, n)
		} else if g.Steps() <= flow.MaxSteps {
			refs[n] = n.lower(&g, n, refsOf(n.args))
		}
	})
	block := batchBlock
	if live {
		block = liveBlock
	}
	var err error
	if p.Plan, err = g.Plan(refsOf(roots), block, live); err != nil {
		return nil, fmt.Errorf("%w: %w", split.ErrSetting, err)
	}
	return p, nil
}

// cost is roughly the time that a node takes, in vector additions.
func (n *node) cost() int {
	switch n.op {
	case "const", "lag":
		return 0
	case "div", "div_or", "sqrt":
		return 3
	case "sum", "lowest", "highest":
		return bits.Len(uint(n.bars))
	case "sma", "wma", "comoment", "moment3":
		return 3 * bits.Len(uint(n.bars))
	case "ema", "wilder":
		if below := n.args[0].total; below.lookBack > below.warmUp {
			return 28 // a mean of a mean cannot run beside it, and takes a pass of its own
		}
		return 8
	case "cumsum", "peak", "obv", opColumn:
		return 8
	case "log", "sin", "cos", opCalendar:
		return 60
	case "mean_deviation", "fracdiff", "custom":
		return 6 * n.bars
	}
	return 1
}

// divide deals the roots' numbers into up to n groups of about equal cost, keeping
// together those that share work.
func divide(roots []*node, n int) [][]int {
	const costOfWriting = 16
	type group struct {
		roots []int
		has   map[*node]bool
		cost  int
	}
	with := func(g *group, i int) int {
		cost := g.cost + costOfWriting
		walk(roots[i:i+1], func(n *node) {
			if !g.has[n] {
				cost += n.cost()
			}
		})
		return cost
	}
	order, alone := make([]int, len(roots)), make([]int, len(roots))
	for i := range roots {
		order[i], alone[i] = i, with(&group{}, i)
	}
	slices.SortStableFunc(order, func(i, j int) int { return alone[j] - alone[i] })
	groups := make([]*group, min(n, len(roots)))
	for k := range groups {
		groups[k] = &group{has: map[*node]bool{}}
	}
	for _, i := range order {
		// Added work counts beside the group's total, or shared work would be done twice.
		burden := func(g *group) int { return 3*with(g, i) - 2*g.cost }
		best := slices.MinFunc(groups, func(a, b *group) int { return burden(a) - burden(b) })
		best.cost = with(best, i)
		best.roots = append(best.roots, i)
		walk(roots[i:i+1], func(n *node) { best.has[n] = true })
	}
	var numbers [][]int
	for _, g := range groups {
		if g.roots != nil {
			numbers = append(numbers, g.roots)
		}
	}
	return numbers
}

package features

import (
	"fmt"
	"slices"

	"github.com/nopeek-go/nopeek/split"
)

// Set is a list of features, one for each column. Their names must differ.
// Parts that several of them share are computed once.
type Set []Expr

// Names returns the column names.
func (s Set) Names() []string {
	names := make([]string, len(s))
	for i, e := range s {
		names[i] = e.name
	}
	return names
}

func (s Set) span() (total span) {
	for _, e := range s {
		total = total.widest(e.span())
	}
	return total
}

// WarmUp is the greatest [Expr.WarmUp] of the set.
func (s Set) WarmUp() int { return s.span().warmUp }

// LookBack is the greatest [Expr.LookBack] of the set.
func (s Set) LookBack() int { return s.span().declaredLookBack() }

// Select returns the named columns, in that order, with none of them optional.
// The error for names that the set lacks wraps [split.ErrMismatch] and lists them.
func (s Set) Select(names ...string) (Set, error) {
	var chosen Set
	var missing []string
	byName := map[string]Expr{}
	for _, e := range s {
		if _, repeated := byName[e.name]; repeated {
			return nil, fmt.Errorf("%w: two features are named %q", split.ErrSetting, e.name)
		}
		byName[e.name] = e
	}
	for _, name := range names {
		if e, ok := byName[name]; ok {
			chosen = append(chosen, e.only(always))
		} else {
			missing = append(missing, name)
		}
	}
	if missing != nil {
		return nil, fmt.Errorf("%w: the features lack the columns %q; they have %q", split.ErrMismatch, missing, s.Names())
	}
	return chosen, nil
}

// maxNodes is the most operations in a set.
const maxNodes = 20_000

// formulas is a valid set in which equal nodes are one.
type formulas struct {
	set   Set
	nodes []*node // arguments first
	index map[*node]int
}

// formulas checks the set and merges its equal parts.
func (s Set) formulas() (*formulas, error) {
	if len(s) == 0 {
		return nil, fmt.Errorf("%w: the feature set is empty", split.ErrSetting)
	}
	type identity struct {
		settings
		custom *Custom
		args   string
	}
	f := &formulas{set: slices.Clone(s), index: map[*node]int{}}
	merged, byIdentity := map[*node]*node{}, map[identity]*node{}
	var merge func(*node) *node
	merge = func(n *node) *node {
		if merged[n] != nil {
			return merged[n]
		}
		twin := *n
		twin.args = make([]*node, len(n.args))
		for i, arg := range n.args {
			twin.args[i] = merge(arg)
		}
		id := identity{n.settings, n.custom, fmt.Sprint(f.numbers(twin.args))}
		if byIdentity[id] == nil {
			byIdentity[id] = &twin
			f.index[&twin] = len(f.nodes)
			f.nodes = append(f.nodes, &twin)
		}
		merged[n] = byIdentity[id]
		return merged[n]
	}
	named := map[string]bool{}
	for i, e := range s {
		switch {
		case e.Err() != nil:
			return nil, fmt.Errorf("feature %d, %q: %w", i, e.name, e.Err())
		case e.name == "" || named[e.name]:
			return nil, fmt.Errorf("%w: the name of feature %d, %q, is empty or repeated; give it one with Named", split.ErrSetting, i, e.name)
		}
		named[e.name] = true
		f.set[i].node = merge(e.node)
		if len(f.nodes) > maxNodes {
			return nil, fmt.Errorf("%w: the features have more than %d operations", split.ErrSetting, maxNodes)
		}
	}
	return f, nil
}

func (f *formulas) numbers(nodes []*node) []int {
	numbers := make([]int, len(nodes))
	for i, n := range nodes {
		numbers[i] = f.index[n]
	}
	return numbers
}

func (f *formulas) roots() []*node {
	roots := make([]*node, len(f.set))
	for i, e := range f.set {
		roots[i] = e.node
	}
	return roots
}

// onOwnBars lists what is computed on one asset's bars: the columns, and the arguments of ranks.
func (f *formulas) onOwnBars() []*node {
	nodes := f.roots()
	for _, n := range f.nodes {
		if n.crossSectional() {
			nodes = append(nodes, n.args[0])
		}
	}
	return nodes
}

// above gives, for each node that runs on the asset's own bars, the longest
// span that the operations between it and a column add.
func (f *formulas) above() map[*node]span {
	above := map[*node]span{}
	for _, e := range f.set {
		above[e.node] = span{}
	}
	for _, n := range slices.Backward(f.nodes) {
		if rest, ok := above[n]; ok && n.op != opContext {
			for _, arg := range n.args {
				above[arg] = above[arg].widest(rest.plus(n.own))
			}
		}
	}
	return above
}

// walk visits the roots and what they are computed from, once each and arguments
// first. It stops at nodes whose values come from outside.
func walk(roots []*node, visit func(*node)) {
	seen := map[*node]bool{}
	var down func(nodes []*node)
	down = func(nodes []*node) {
		for _, n := range nodes {
			if !seen[n] {
				seen[n] = true
				if !n.supplied() {
					down(n.args)
				}
				visit(n)
			}
		}
	}
	down(roots)
}

func (n *node) supplied() bool { return n.lower == nil }

func (n *node) crossSectional() bool { return n.op == opRank || n.op == opCrossZ }

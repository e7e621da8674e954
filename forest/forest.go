package forest

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync/atomic"

	"github.com/nopeek-go/nopeek/internal/parallel"
	"github.com/nopeek-go/nopeek/internal/tree"
	"github.com/nopeek-go/nopeek/split"
)

// Tree is a single decision tree. It tries every threshold of every column, and
// takes the split that most lowers the squared error, or for classes the Gini
// impurity. Several targets count equally, whatever their units.
type Tree struct {
	// Depth is the most tests on the way to a leaf. The default is no limit.
	Depth int
	// MinLeaf is the fewest rows in a leaf. The default is 20.
	MinLeaf int
}

// Fit grows the tree, and returns it as a forest of one.
func (t Tree) Fit(ctx context.Context, train split.Train) (*Forest, error) {
	r := Random{Trees: 1, Depth: t.Depth, MinLeaf: cmp.Or(t.MinLeaf, 20), ColumnShare: 1}
	return plan{Random: r, name: "forest.Tree"}.fit(ctx, train)
}

// Random is a random forest: the mean of trees that are each grown as a [Tree] is,
// on rows drawn with replacement, with a fresh draw of columns at every split.
//
// Random{MinLeaf: 1, ColumnShare: 1} grows full trees, as scikit-learn's
// RandomForestRegressor does by default.
type Random struct {
	// Trees is the number of trees. The default is 200.
	Trees int
	// Depth is the most tests on the way to a leaf. The default is no limit.
	Depth int
	// MinLeaf is the fewest distinct rows in a leaf. The default is 5.
	MinLeaf int
	// ColumnShare is the share of the columns that a split chooses among. More are
	// drawn when none of those can split. The default is a third for regression,
	// and the square root of their number for classes.
	ColumnShare float64
	// RowShare is the number of draws for a tree, as a share of the rows. The
	// default is 1. Labels that overlap call for less.
	RowShare float64
}

// Fit grows the forest.
func (r Random) Fit(ctx context.Context, train split.Train) (*Forest, error) {
	return plan{Random: r, name: "forest.Random", bootstrap: true}.fit(ctx, train)
}

// Extra is a forest of extremely randomised trees. Each column offers one
// threshold, drawn evenly between its least and greatest values in the node.
type Extra struct {
	// Trees, Depth, MinLeaf and ColumnShare are as in [Random].
	Trees, Depth, MinLeaf int
	ColumnShare           float64
	// RowShare, if set, draws rows as in [Random]. By default every tree has every
	// row, so that none is out of bag.
	RowShare float64
}

// Fit grows the forest.
func (e Extra) Fit(ctx context.Context, train split.Train) (*Forest, error) {
	return plan{Random: Random(e), name: "forest.Extra", bootstrap: e.RowShare != 0, extra: true}.fit(ctx, train)
}

// A Forest is a fitted [Tree], [Random] or [Extra]. It predicts the mean of its
// leaves' targets, or of their class shares.
type Forest struct {
	model
	outOfBag OutOfBag
}

// OutOfBag returns how the forest does on training rows, by the trees that did
// not draw them.
func (f *Forest) OutOfBag() OutOfBag {
	o := f.outOfBag
	o.Predicted = slices.Clone(o.Predicted)
	return o
}

// plan is the settings of any of the three.
type plan struct {
	Random
	name             string
	bootstrap, extra bool
	crewed           bool // several workers share each tree
}

func (p *plan) resolve(train split.Train) error {
	c, share := &checker{name: p.name}, 1.0/3
	if train.Task().Classes != nil {
		share = 1 / math.Sqrt(float64(train.Layout().Width()))
	}
	setting(c, "Trees", &p.Trees, 200, mostTrees)
	setting(c, "Depth", &p.Depth, math.MaxInt, math.MaxInt)
	setting(c, "MinLeaf", &p.MinLeaf, 5, mostRows)
	setting(c, "ColumnShare", &p.ColumnShare, share, 1)
	setting(c, "RowShare", &p.RowShare, 1, 1)
	return cmp.Or(train.Check(1), c.err)
}

func (p plan) fit(ctx context.Context, train split.Train) (*Forest, error) {
	if err := p.resolve(train); err != nil {
		return nil, err
	}
	s, err := newSample(train)
	if err != nil {
		return nil, err
	}
	p.crewed = p.crewed || !p.extra && needsCrew(s)
	y := newTargets(s)
	e := &tree.Ensemble{Features: s.width, Base: make([]float64, len(y)), Trees: make([]tree.Tree, p.Trees)}
	bags, gains, err := p.growAll(ctx, train, s, y, e.Trees)
	if err == nil && !p.extra {
		err = placeThresholds(ctx, s, e.Trees)
	}
	if err != nil {
		return nil, err
	}
	f := &Forest{outOfBag: OutOfBag{R2: math.NaN()}}
	if p.bootstrap {
		if f.outOfBag, err = scoreOutOfBag(ctx, s, y, e, bags); err != nil {
			return nil, err
		}
	}
	f.outOfBag.Overlapping = train.Overlaps()
	if f.model, err = newModel(train.Stamp(p.name), e, gains); err != nil {
		return nil, err
	}
	return f, nil
}

// growAll fills in trees. It returns the rows that each drew, and the sum over
// trees of each column's share of the gain.
func (p plan) growAll(ctx context.Context, train split.Train, s *sample, y []target, trees []tree.Tree) ([]bag, []float64, error) {
	prepare := p.rankColumns
	if p.extra {
		prepare = copyColumns
	}
	newSplitter, err := prepare(ctx, s)
	if err != nil {
		return nil, nil, err
	}
	workers := parallel.Workers(train.Workers())
	growers := make([]*grower, workers)
	if p.crewed {
		// Workers on one tree wait for each other, so a second set of lists is worth its memory.
		growers = growers[:max(roundUp(workers, crewSize)/crewSize, min(workers, 2, len(trees)))]
	}
	bags, shares := make([]bag, len(trees)), make([][]float64, len(trees))
	var done atomic.Int64
	err = parallel.For(ctx, len(growers), len(trees), func(worker, i int) error {
		if growers[worker] == nil {
			growers[worker] = newGrower(ctx, p, s, y, newSplitter)
			if p.crewed {
				growers[worker].hire((workers+worker)/len(growers), newSplitter)
			}
		}
		trees[i], bags[i], shares[i] = growers[worker].tree(train.Seed(), i)
		if count := int(done.Add(1)); worker == 0 && count < len(trees) {
			train.Report(p.name, count, len(trees))
		}
		return ctx.Err()
	})
	if err != nil {
		return nil, nil, err
	}
	train.Report(p.name, len(trees), len(trees))
	gains := make([]float64, s.width)
	for _, own := range shares {
		for j, share := range own {
			gains[j] += share
		}
	}
	return bags, gains, nil
}

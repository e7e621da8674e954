package forest

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/nopeek-go/nopeek/forest/internal/exact"
	"github.com/nopeek-go/nopeek/forest/internal/grow"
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
	return fitForest(ctx, train, exact.Settings{Name: "forest.Tree", Trees: 1, Depth: t.Depth, MinLeaf: cmp.Or(t.MinLeaf, 20), ColumnShare: 1})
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
	return fitForest(ctx, train, exact.Settings{
		Name: "forest.Random", Trees: r.Trees, Depth: r.Depth, MinLeaf: r.MinLeaf, ColumnShare: r.ColumnShare, RowShare: r.RowShare, Bootstrap: true,
	})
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
	return fitForest(ctx, train, exact.Settings{
		Name: "forest.Extra", Trees: e.Trees, Depth: e.Depth, MinLeaf: e.MinLeaf, ColumnShare: e.ColumnShare, RowShare: e.RowShare,
		Bootstrap: e.RowShare != 0, RandomThresholds: true,
	})
}

// A Forest is a fitted [Tree], [Random] or [Extra]. It predicts the mean of its
// leaves' targets, or of their class shares.
type Forest struct {
	model
	outOfBag OutOfBag
}

// OutOfBag is a diagnostic, and no substitute for a Test: the trees that judge a
// row have seen the rows after it.
type OutOfBag struct {
	// Predicted has the outputs for each row of the Train, one row after another.
	// They are NaN for a row that every tree drew. It is nil if rows were not drawn.
	Predicted []float64
	// Rows counts the rows of positive weight that have a prediction.
	Rows int
	// R2 is the weighted R² over those rows, averaged over the targets that vary.
	// For classes, each class's probability is such a target. It is NaN if none varies.
	R2 float64
	// Overlapping says that labels share more than an endpoint. A row's neighbours
	// then give its label away, and R2 is too high.
	Overlapping bool
}

// OutOfBag returns how the forest does on training rows, by the trees that did
// not draw them.
func (f *Forest) OutOfBag() OutOfBag {
	o := f.outOfBag
	o.Predicted = slices.Clone(o.Predicted)
	return o
}

// fitForest fills in the defaults of s, checks it, and grows the forest.
func fitForest(ctx context.Context, train split.Train, s exact.Settings) (*Forest, error) {
	share := 1.0 / 3
	if train.Task().Classes != nil {
		share = 1 / math.Sqrt(float64(train.Layout().Width()))
	}
	err := firstFault(train, s.Name,
		positive("Trees", &s.Trees, 200, maxTrees),
		positive("Depth", &s.Depth, math.MaxInt, math.MaxInt),
		positive("MinLeaf", &s.MinLeaf, 5, grow.MaxRows),
		positive("ColumnShare", &s.ColumnShare, share, 1),
		positive("RowShare", &s.RowShare, 1, 1))
	if err != nil {
		return nil, err
	}
	r, err := exact.Fit(ctx, train, s)
	if err != nil {
		return nil, err
	}
	m, err := newModel(train.Stamp(s.Name), r.Ensemble, r.Gains)
	if err != nil {
		return nil, err
	}
	return &Forest{m, OutOfBag{r.OutOfBag.Predicted, r.OutOfBag.Rows, r.OutOfBag.R2, train.Overlaps()}}, nil
}

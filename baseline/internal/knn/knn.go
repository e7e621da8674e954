// Package knn finds the k nearest of a set of points exactly: with a k-d tree where that
// rules out most of them, and otherwise by comparing blocks of queries with every point.
package knn

import (
	"context"
	"sync"

	"github.com/nopeek-go/nopeek/baseline/internal/points"
	"github.com/nopeek-go/nopeek/internal/kernel/linear"
	"github.com/nopeek-go/nopeek/internal/num"
)

// An Index holds the points to search. Its Blocks alone make one without a tree.
type Index struct {
	points.Blocks
	root *kdNode
	rows []int32 // with a tree, the row of each point
}

// WantsTree reports whether a k-d tree would rule out most points. With more columns it cannot.
func WantsTree(count, width int) bool { return width <= 12 && count >= 2*points.BlockSize<<width }

// New indexes the rows of x.
func New(ctx context.Context, workers int, x linear.Matrix) (index Index, err error) {
	if WantsTree(x.Rows, x.Cols) {
		if index.root, index.rows, err = newTree(ctx, workers, x); err != nil {
			return Index{}, err
		}
	}
	index.Blocks, err = points.Of(ctx, workers, x, index.rows)
	return index, err
}

// HasTree reports whether a search leaves points out.
func (x *Index) HasTree() bool { return x.root != nil }

// Rows returns the points in their first order.
func (x *Index) Rows() linear.Matrix { return x.Matrix(x.rows) }

// A workspace is pooled, so that a live forecast allocates nothing.
type workspace struct {
	best      []points.TopK
	closeness [points.BlockSize]float64
}

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

// Search visits the rows of the k points nearest to each query, or of fewer if distances
// overflow. Of equally near points the earlier wins. See [points.CompleteQuery].
func (x *Index) Search(ctx context.Context, queries linear.Matrix, k int, visit func(query int, rows []int32)) error {
	w := workspaces.Get().(*workspace)
	defer workspaces.Put(w)
	w.best = num.Resize(w.best, queries.Rows)
	for i := range w.best {
		w.best[i].Reset(k)
	}
	if x.root == nil {
		err := x.Compare(ctx, queries, 0, len(x.Groups), func(closeness linear.Matrix, query, point int) {
			for i := range closeness.Rows {
				w.best[query+i].Offer(closeness.Row(i), point, nil)
			}
		})
		if err != nil {
			return err
		}
	}
	for i := range w.best {
		if x.root != nil {
			x.descend(x.root, queries.Part(i, 0, 1, queries.Cols), &w.best[i], w.closeness[:])
		}
		visit(i, w.best[i].Finish())
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	return nil
}

package tree

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/nopeek-go/nopeek/internal/num"
	"github.com/nopeek-go/nopeek/internal/parallel"
)

// coverTolerance is how far a cover may be from the sum of its children's, as a
// share of it. It allows for covers that were kept in single precision.
const coverTolerance = 1e-6

// Validate says what is first wrong with e, if it is not all that this package's
// comments promise. In a valid ensemble every number is finite, every index is in
// range, and every node but a root has one parent, so no walk can loop or multiply.
func (e *Ensemble) Validate() error {
	switch {
	case e == nil || len(e.Trees) == 0:
		return errors.New("there are no trees")
	case !num.AllFinite(e.Base):
		return fmt.Errorf("the base %v is not finite", e.Base)
	case e.Link != Identity && e.Link != Softmax:
		return fmt.Errorf("link %d is unknown", e.Link)
	}
	return parallel.For(context.Background(), 0, len(e.Trees), func(_, i int) error {
		if err := e.Trees[i].validate(e.Features, len(e.Base)); err != nil {
			return fmt.Errorf("tree %d: %w", i, err)
		}
		return nil
	})
}

func (t *Tree) validate(features, outputs int) error {
	nodes, leaves := t.Nodes, (len(t.Nodes)+1)/2
	switch {
	case len(nodes) == 0:
		return errors.New("it has no nodes")
	case t.Output < 0 || t.Width < 1 || t.Width > outputs-t.Output:
		return fmt.Errorf("it adds to %d outputs from number %d on, and there are %d", t.Width, t.Output, outputs)
	case len(t.Values)/t.Width != leaves:
		return fmt.Errorf("it has %d values for %d leaves of width %d", len(t.Values), leaves, t.Width)
	case !num.AllFinite(t.Values):
		return fmt.Errorf("value %d is not finite", num.FirstNotFinite(t.Values))
	}
	reached := make([]bool, len(nodes))
	reached[0] = true
	for i := range nodes {
		n := &nodes[i]
		switch {
		case !reached[i]:
			return fmt.Errorf("node %d has no parent", i)
		case !(n.Cover > 0 && n.Cover <= math.MaxFloat64):
			return fmt.Errorf("node %d has cover %v, which must be positive and finite", i, n.Cover)
		case !num.Finite(n.Threshold):
			return fmt.Errorf("node %d has threshold %v", i, n.Threshold)
		case n.IsLeaf():
			if n.Child < 0 || int(n.Child) > len(t.Values)-t.Width {
				return fmt.Errorf("node %d takes its values from index %d of %d", i, n.Child, len(t.Values))
			}
		case n.Feature < 0 || int(n.Feature) >= features:
			return fmt.Errorf("node %d tests column %d of %d", i, n.Feature, features)
		case n.Left() <= i || n.Left() >= len(nodes)-1:
			return fmt.Errorf("node %d has left child %d, and both children must follow it among the %d nodes", i, n.Child, len(nodes))
		case reached[n.Left()] || reached[n.Right()]:
			return fmt.Errorf("node %d shares a child with another", i)
		case math.Abs(nodes[n.Left()].Cover+nodes[n.Right()].Cover-n.Cover) > coverTolerance*n.Cover:
			return fmt.Errorf("node %d has cover %v, which is not the sum of its children's", i, n.Cover)
		default:
			reached[n.Left()] = true
			reached[n.Right()] = true
		}
	}
	return nil
}

package features

import (
	"fmt"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/nopeek-go/nopeek/features/bars"
	"github.com/nopeek-go/nopeek/features/internal/ohlcv"
	"github.com/nopeek-go/nopeek/features/label"
	"github.com/nopeek-go/nopeek/split"
)

// checkUntil refuses a user's labeler whose labels change with prices after their
// Until, since splitters would then purge too little. It moves the later half of one
// series up and down, and labels it again.
func checkUntil(labeler label.Labeler, s barSource, labels *label.Labels) error {
	switch labeler.(type) {
	case label.Return, label.Direction, label.Sign, label.Barrier:
		return nil
	}
	if err := checkLabels(labels, labels, s); err != nil {
		return err
	}
	middle := slices.IndexFunc(labels.Until[s.Len()/2:], func(t time.Time) bool { return !t.IsZero() })
	if middle < 0 {
		return nil
	}
	cut := labels.Until[s.Len()/2+middle]
	for _, factor := range []float64{1, 2, 0.5} {
		again, err := labeler.Label(movedAfter(s, cut, factor))
		if err != nil || checkLabels(again, labels, s) != nil {
			continue
		}
		for i, until := range labels.Until {
			switch {
			case !labels.Defined(i) || until.After(cut) || sameLabel(labels, again, i):
			case factor == 1:
				return nil // a labeler that cannot repeat itself on a copy cannot be tried this way
			default:
				return fmt.Errorf("%w: the label of %q at %s says that it is known at %s, but changes with later prices; "+
					"Until must be the end of the last bar that it reads", split.ErrLeak, s.Symbol(), s.Format(s.End(i)), s.Format(until))
			}
		}
	}
	return nil
}

// movedAfter returns a copy of s whose prices after cut are multiplied by factor.
func movedAfter(s barSource, cut time.Time, factor float64) *bars.Series {
	moved := *s.data()
	moved.Columns = ohlcv.MakeColumns(s.Len())
	for i, end := range s.data().Ends {
		bar := s.data().Bar(i)
		if s.End(i).After(cut) {
			bar = bar.ScaledTo(bar.Close * factor)
		}
		moved.Set(i, end, bar)
	}
	return (*bars.Series)(moved.Seal())
}

func sameLabel(a, b *label.Labels, bar int) bool {
	from := bar * len(a.Names)
	to := from + len(a.Names)
	return floats.EqualFunc(a.Targets[from:to], b.Targets[from:to], func(x, y float64) bool {
		return math.Abs(x-y) <= 1e-9*max(1, math.Abs(x)) || math.IsNaN(x) && math.IsNaN(y)
	})
}

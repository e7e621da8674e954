package features

import (
	"fmt"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/nopeek-go/nopeek/features/bars"
	"github.com/nopeek-go/nopeek/features/label"
	"github.com/nopeek-go/nopeek/split"
)

// checkUntil refuses a user's labeler whose labels change with prices after their
// Until, since splitters would then purge too little. It moves the later half of one
// series up and down, and labels it again.
func checkUntil(labeler label.Labeler, s *bars.Series, labels *label.Labels) error {
	switch labeler.(type) {
	case label.Return, label.Direction, label.Sign, label.Barrier:
		return nil
	}
	if err := checkLabels(labels, labels, barSource{s}, true); err != nil {
		return err
	}
	middle := slices.IndexFunc(labels.Until[s.Len()/2:], func(t time.Time) bool { return !t.IsZero() })
	if middle < 0 {
		return nil
	}
	cut := labels.Until[s.Len()/2+middle]
	firstChanged := func(factor float64) (bar int, ok bool) {
		moved, err := movedAfter(s, cut, factor)
		if err != nil {
			return 0, false
		}
		again, err := labeler.Label(moved)
		if err != nil || checkLabels(again, labels, barSource{s}, true) != nil {
			return 0, false
		}
		for i, until := range labels.Until {
			if labels.Defined(i) && !until.After(cut) && !sameLabel(labels, again, i) {
				return i, true
			}
		}
		return -1, true
	}
	// A labeler that cannot repeat itself on a copy cannot be tried this way.
	if bar, ok := firstChanged(1); !ok || bar >= 0 {
		return nil
	}
	for _, factor := range []float64{2, 0.5} {
		if bar, ok := firstChanged(factor); ok && bar >= 0 {
			return fmt.Errorf("%w: the label of %q at %s says that it is known at %s, but changes with later prices; "+
				"Until must be the end of the last bar that it reads", split.ErrLeak, s.Symbol(), s.Format(s.End(bar)), s.Format(labels.Until[bar]))
		}
	}
	return nil
}

// movedAfter returns a copy of s whose prices after cut are multiplied by factor.
func movedAfter(s *bars.Series, cut time.Time, factor float64) (*bars.Series, error) {
	list := make([]bars.Bar, s.Len())
	for i := range list {
		b := s.Bar(i)
		if b.End.After(cut) {
			b = bars.Bar{End: b.End, Open: b.Open * factor, High: b.High * factor, Low: b.Low * factor, Close: b.Close * factor, Volume: b.Volume}
		}
		list[i] = b
	}
	if s.DateOnly() {
		return bars.NewDaily(s.Symbol(), list)
	}
	return bars.New(s.Symbol(), list)
}

func sameLabel(a, b *label.Labels, bar int) bool {
	from := bar * len(a.Names)
	to := from + len(a.Names)
	return floats.EqualFunc(a.Targets[from:to], b.Targets[from:to], func(x, y float64) bool {
		return math.Abs(x-y) <= 1e-9*max(1, math.Abs(x)) || math.IsNaN(x) && math.IsNaN(y)
	})
}

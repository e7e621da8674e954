package features

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/nopeek-go/nopeek/features/internal/flow"
	"github.com/nopeek-go/nopeek/split"
)

// Custom is an indicator of your own. Its function is handed the past only, and
// serves batches and streams alike.
type Custom struct {
	// Name identifies the indicator in column names and saved files.
	Name string
	// Window is how many values of each argument Next sees. The default is 1.
	Window int
	// State is how many numbers Next carries from bar to bar. They start at zero.
	State int
	// WarmUp is how many of its first calls Next answers with NaN. It needs State.
	WarmUp int
	// Memory is how many earlier calls the state depends on, or where its memory
	// falls below 1%. With State, the default is [split.Unbounded].
	Memory int
	// Next returns the value at one bar. past[k] is a copy of argument k's window,
	// oldest first, which Next may reorder but not keep. A bar with a NaN in a
	// window is NaN, without a call. Next must depend on its arguments alone, as
	// it runs for many assets at once.
	Next func(past [][]float64, state []float64) float64
}

const maxCustomArgs = 32

// Of applies the indicator to one or more features.
func (c Custom) Of(args ...Expr) Expr {
	e := build(&node{settings: c.settings(), custom: &c}, "", args...)
	return e.called(c.Name, joinNames(args))
}

// settings lets loading notice an indicator that changed shape since it was saved.
func (c *Custom) settings() settings {
	return settings{op: "custom", text: c.Name, bars: cmp.Or(c.Window, 1), skip: c.State}
}

var registered sync.Map // of names to *Custom

// Register lets definitions that use c be saved and loaded. Call it from an init
// function in both programs. It panics if the name is taken.
func Register(c Custom) {
	if _, taken := registered.LoadOrStore(c.Name, &c); taken {
		panic(fmt.Sprintf("features: the indicator %q is registered twice", c.Name))
	}
}

// registeredAs finds the indicator of a saved node.
func registeredAs(s settings) (*Custom, error) {
	found, ok := registered.Load(s.text)
	if !ok {
		return nil, fmt.Errorf("the indicator %q needs a call of features.Register", s.text)
	}
	c := new(*found.(*Custom)) // as in Of, each use has its own
	if have := c.settings(); have != s {
		return nil, fmt.Errorf("the indicator %q is registered with window %d and state %d, but used with %d and %d",
			s.text, have.bars, have.skip, s.bars, s.skip)
	}
	return c, nil
}

func prepareCustom(n *node) error {
	c := n.custom
	switch {
	case c.Name == "" || c.Next == nil:
		return errors.New("a custom indicator needs a Name and a Next function")
	case len(n.args) == 0 || len(n.args) > maxCustomArgs:
		return fmt.Errorf("%q needs from 1 to %d arguments, not %d", c.Name, maxCustomArgs, len(n.args))
	case c.WarmUp < 0 || c.WarmUp > MaxPeriod || c.Memory < 0 && c.Memory != split.Unbounded:
		return fmt.Errorf("%q needs a warm-up from 0 to %d and a memory of 0 or more, not %d and %d", c.Name, MaxPeriod, c.WarmUp, c.Memory)
	case c.State == 0 && (c.WarmUp != 0 || c.Memory != 0):
		return fmt.Errorf("%q has no State, so its Window alone gives its warm-up and memory", c.Name)
	}
	memory := min(c.Memory, endless)
	if c.State > 0 && (c.Memory == 0 || c.Memory == split.Unbounded) {
		memory = endless
	}
	n.own = span{n.bars - 1, n.bars - 1}.plus(span{c.WarmUp, memory})
	return nil
}

func lowerCustom(g *flow.Graph, n *node, in []flow.Ref) flow.Ref {
	return g.Call(flow.Routine{Window: n.bars, State: n.custom.State, New: func() blockFunc {
		// Windows are copied: a slice of the block could be stretched to later bars.
		past, room := make([][]float64, len(in)), make([]float64, len(in)*n.bars)
		return func(dst []float64, in [][]float64, state []float64) {
			for i := range dst {
				for k := range past {
					past[k] = slices.Clip(room[k*n.bars:][:n.bars])
					copy(past[k], in[k][i:])
				}
				if slices.ContainsFunc(room, math.IsNaN) {
					dst[i] = math.NaN()
				} else {
					dst[i] = n.custom.Next(past, state)
				}
			}
		}
	}}, in...)
}

// Package flow runs arithmetic over series, a block of bars at a time.
//
// A [Graph] is a list of steps, each of which reads earlier steps' series at a
// lag of zero or more. There is no way to name a later bar. A [Machine] runs the
// steps over blocks of any length, down to one bar, with equal bits.
package flow

import (
	"math"

	"github.com/nopeek-go/nopeek/internal/kernel/elementwise"
)

// Ref is the series of one step, seen some bars ago.
type Ref struct{ step, lag int }

// Routine is a step that is not plain arithmetic.
type Routine struct {
	Window int // bars of each input that one result reads, the current one included
	State  int // values carried from bar to bar; they start at zero
	// New returns the function for one machine. Each of its inputs has Window-1
	// older values before those that line up with dst, and must not be changed.
	New func() func(dst []float64, in [][]float64, state []float64)
}

type kind uint8

const (
	input kind = iota
	constant
	arithmetic
	smoothing
	routine
)

// step is comparable, so that equal steps are made once.
type step struct {
	kind     kind
	op       elementwise.Op
	in       [3]Ref
	bits     uint64 // of a constant; the number of an input
	smoother Smoother
	call     *call
}

type call struct {
	Routine
	in []Ref
}

// reads lists what the step reads, at the greatest lag.
func (s *step) reads() []Ref {
	switch s.kind {
	case arithmetic:
		return s.in[:]
	case smoothing:
		return s.in[:1]
	case routine:
		return s.call.in
	}
	return nil
}

// state is the number of values that the step carries from bar to bar.
func (s *step) state() int {
	switch s.kind {
	case smoothing:
		return smootherState
	case routine:
		return s.call.State
	}
	return 0
}

// Graph is a computation under construction. The zero value is empty.
type Graph struct {
	steps  []step
	known  map[step]int
	inputs []int
	// windows spares the walk down to single bars for a statistic that was made before.
	windows map[window]Ref
}

func (g *Graph) add(s step) Ref {
	i, ok := g.known[s]
	if !ok {
		if g.known == nil {
			const usual = 112
			*g = Graph{known: make(map[step]int, usual), steps: make([]step, 0, usual), windows: map[window]Ref{}}
		}
		i = len(g.steps)
		g.known[s] = i
		g.steps = append(g.steps, s)
	}
	return Ref{step: i}
}

// Input adds a series that the caller supplies. Inputs are numbered in order from 0.
func (g *Graph) Input() Ref {
	r := g.add(step{kind: input, bits: uint64(len(g.inputs))})
	g.inputs = append(g.inputs, r.step)
	return r
}

// Const is v at every bar, also before the first.
func (g *Graph) Const(v float64) Ref { return g.add(step{kind: constant, bits: math.Float64bits(v)}) }

// Lag is x as it was n bars ago, and NaN before the first bar.
func (g *Graph) Lag(x Ref, n int) Ref {
	if g.steps[x.step].kind != constant {
		x.lag += n
	}
	return x
}

// Do applies op to its one to three operands.
func (g *Graph) Do(op elementwise.Op, operands ...Ref) Ref {
	s := step{kind: arithmetic, op: op, in: [3]Ref{operands[0], operands[0], operands[0]}}
	copy(s.in[:], operands)
	return g.add(s)
}

// Smooth is an exponential mean of x.
func (g *Graph) Smooth(x Ref, s Smoother) Ref {
	return g.add(step{kind: smoothing, in: [3]Ref{x}, smoother: s})
}

// Call applies r to its inputs.
func (g *Graph) Call(r Routine, inputs ...Ref) Ref {
	c := &call{Routine: r}
	for _, x := range inputs {
		c.in = append(c.in, Ref{x.step, x.lag + r.Window - 1})
	}
	return g.add(step{kind: routine, call: c})
}

// Steps is the number of steps so far.
func (g *Graph) Steps() int { return len(g.steps) }

package features

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/nopeek-go/nopeek/features/bars"
	"github.com/nopeek-go/nopeek/features/internal/asof"
	"github.com/nopeek-go/nopeek/features/internal/flow"
	"github.com/nopeek-go/nopeek/split"
)

// A definition is a set compiled for streams, which share it. It is immutable.
type definition struct {
	*formulas
	digest digest
	layout split.Layout
	inner  map[*node]*program // of each context and cross-sectional node
	main   *program
}

func define(set Set) (*definition, error) {
	f, err := set.formulas()
	if err != nil {
		return nil, err
	}
	definitions := f.definitions()
	d := &definition{formulas: f, digest: digestOf(set.Names(), definitions), layout: split.NewLayout(set.Names()...).DefinedAs(definitions), inner: map[*node]*program{}}
	if d.main, err = compile(f.roots(), true); err != nil {
		return nil, err
	}
	share := d.main.Share()
	for _, n := range f.nodes {
		if n.op == opContext || n.crossSectional() {
			if d.inner[n], err = compile(n.args, true); err != nil {
				return nil, err
			}
			share += d.inner[n].Share()
			if share > 1 {
				return nil, fmt.Errorf("%w: together with their contexts and ranks, the features are too large for a stream", split.ErrSetting)
			}
		}
	}
	return d, nil
}

// A stage is a program running live.
type stage struct {
	*program
	node    *node // whose argument it computes; nil for the set itself
	machine *flow.Machine
	inputs  []input
	placed  float64 // a cross-sectional node's value
}

// An input gives a leaf's value for a push.
type input func(at moment, values []float64) float64

// step runs one bar, and returns the first output.
func (s *stage) step(at moment, values []float64) float64 {
	s.machine.Next(1)
	for k, value := range s.inputs {
		s.machine.Input(k)[0] = value(at, values)
	}
	s.machine.Run()
	return s.machine.Output(0)[0]
}

// maxHeld is the most context bars that a stream holds back.
const maxHeld = 1 << 20

// A feed computes a context node, and holds its values until the asset may see them.
type feed struct {
	stage
	uncertainty bars.Uncertainty
	rule        asof.Rule
	above       int // warm-up between the node and the columns
	last        time.Time
	cold        int     // bars of its own warm-up still to come
	held        []point // oldest first
	seen        int     // how many of those the asset has reached
	values      [5]float64
}

type point struct {
	end   time.Time
	value float64
}

func (f *feed) push(at moment, values [5]float64) {
	f.last, f.values = at.end, values
	value := f.step(at, f.values[:])
	if f.cold > 0 {
		f.cold--
		return
	}
	if len(f.held) == cap(f.held) && f.seen > 1 {
		f.held = slices.Delete(f.held, 0, f.seen-1)
		f.seen = 1
	}
	f.held = append(f.held, point{at.end, value})
}

// reach moves on to the last value that a bar sees, and reports whether there is one.
func (f *feed) reach(at moment) bool {
	for f.seen < len(f.held) && f.rule.Sees(at.end, f.held[f.seen].end) {
		f.seen++
	}
	return f.seen > 0
}

func (f *feed) value(at moment, _ []float64) float64 {
	if f.seen == 0 || f.rule.Age(at.end, f.held[f.seen-1].end) > f.node.age {
		return math.NaN()
	}
	return f.held[f.seen-1].value
}

// assemble builds a stream that has seen no bar, from its definition, symbol, kind and window.
func (s *Stream) assemble() error {
	const maxWindowValues = 1 << 23
	width := len(s.set)
	if s.window < 1 || s.window > maxWindowValues/width {
		return fmt.Errorf("%w: the window must be from 1 to %d rows, not %d", split.ErrSetting, maxWindowValues/width, s.window)
	}
	if !s.timed {
		s.fields = barColumns
	}
	above := s.above()
	for _, n := range s.nodes {
		_, own := above[n]
		switch {
		case n.op == opContext:
			s.feeds = append(s.feeds, &feed{stage: s.inner[n].start(n), above: above[n].warmUp,
				cold: n.args[0].total.warmUp, held: make([]point, 0, 16)})
		case n.crossSectional():
			s.stages = append(s.stages, new(s.inner[n].start(n)))
		case n.op == opColumn && own && s.timed:
			s.fields = append(s.fields, n.columnName())
		}
	}
	if s.timed {
		slices.Sort(s.fields)
	}
	s.stages = append(s.stages, new(s.main.start(nil)))
	s.values, s.row = make([]float64, len(s.fields)), slices.Repeat([]float64{math.NaN()}, width)
	s.wait = s.set.WarmUp() + 1
	type readOnly struct{ split.Rows }
	s.frame = split.NewFrame(s.layout, 1, s.window)
	s.rows, s.noRows = readOnly{s.frame}, split.NewFrame(s.layout, 0, 1)
	return nil
}

func (p *program) start(n *node) stage { return stage{program: p, node: n, machine: p.Start()} }

// running lists every stage, the feeds' last.
func (s *Stream) running() []*stage {
	all := slices.Clone(s.stages)
	for _, f := range s.feeds {
		all = append(all, &f.stage)
	}
	return all
}

// bind connects every stage to its inputs. After an error nothing has changed.
func (s *Stream) bind(t *tables) error {
	joined := map[*node]input{}
	for _, f := range s.feeds {
		joined[f.node] = f.value
	}
	for _, stage := range s.stages {
		joined[stage.node] = func(moment, []float64) float64 { return stage.placed }
	}
	all := s.running()
	inputs := make([][]input, len(all))
	for k, stage := range all {
		fields := s.fields
		if k >= len(s.stages) {
			fields = barColumns
		}
		for _, n := range stage.leaves {
			in, err := joined[n], error(nil)
			if in == nil {
				in, err = t.input(n, s.symbol, s.uncertainty, fields)
			}
			if err != nil {
				return err
			}
			inputs[k] = append(inputs[k], in)
		}
	}
	for k, stage := range all {
		stage.inputs = inputs[k]
	}
	s.tables = t
	return nil
}

func (t *tables) input(n *node, symbol string, u bars.Uncertainty, fields []string) (input, error) {
	if n.op != opColumn {
		value, err := t.lookup(n, symbol, u)
		return func(at moment, _ []float64) float64 { return value(at) }, err
	}
	k := slices.Index(fields, n.columnName())
	if k < 0 {
		return nil, fmt.Errorf("%w: bars have no column %q; they have %q", split.ErrMismatch, n.columnName(), fields)
	}
	return func(_ moment, values []float64) float64 { return values[k] }, nil
}

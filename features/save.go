package features

import (
	"slices"
	"time"

	"github.com/nopeek-go/nopeek/features/bars"
	"github.com/nopeek-go/nopeek/features/internal/flow"
	"github.com/nopeek-go/nopeek/split"
)

func init() {
	split.Register("features.Set", codeSet)
	split.Register("features.Bundle", codeBundle)
	split.RegisterVersion("features.Stream", 2, codeStream)
}

// accept records err as the codec's fault, and reports whether all is well.
func accept(c *split.Codec, err error) bool { return c.Require(err == nil, "%v", err) }

func codeSet(c *split.Codec, set *Set) {
	f := &formulas{}
	if !c.Loading() {
		var err error
		f, err = set.formulas()
		if !accept(c, err) {
			return
		}
	}
	done := 0 // nodes that later ones may refer to
	reference := func(c *split.Codec, n **node) {
		i := f.index[*n]
		c.Int(&i)
		if c.Require(i >= 0 && i < done, "a feature refers to operation %d of %d", i, done) && c.Loading() {
			*n = f.nodes[i]
		}
	}
	split.CodeList(c, &f.nodes, func(c *split.Codec, n **node) {
		if c.Loading() {
			*n = &node{}
		}
		codeNode(c, *n, reference)
		done++
		c.Require(done <= maxNodes, "the features have more than %d operations", maxNodes)
	})
	split.CodeList(c, (*[]Expr)(&f.set), func(c *split.Codec, e *Expr) {
		c.String(&e.name)
		reference(c, &e.node)
		c.Int((*int)(&e.when))
		c.Require(e.when >= always && e.when < conditions, "the column %q has the unknown condition %d", e.name, e.when)
	})
	if c.Loading() && c.Err() == nil {
		if _, err := f.set.formulas(); accept(c, err) {
			*set = f.set
		}
	}
}

func codeNode(c *split.Codec, n *node, reference func(*split.Codec, **node)) {
	c.String(&n.op)
	c.Int(&n.bars)
	c.Int(&n.skip)
	c.Float(&n.number)
	c.String(&n.text)
	c.Int64((*int64)(&n.age))
	c.Bool(&n.flag)
	split.CodeList(c, &n.args, reference)
	var custom *Custom
	if n.op == "custom" {
		var err error
		custom, err = registeredAs(n.settings)
		accept(c, err)
	}
	if c.Loading() && c.Err() == nil {
		n.custom = custom
		accept(c, n.validate())
	}
}

func codeBundle(c *split.Codec, b *Bundle) {
	codeSet(c, &b.set)
	split.CodeValue(c, &b.model)
	if c.Loading() && c.Err() == nil {
		if whole, err := NewBundle(b.set, b.model); accept(c, err) {
			*b = *whole
		}
	}
}

func codeStream(c *split.Codec, s *Stream) {
	var set Set
	if s.definition != nil {
		set = s.set
	}
	codeSet(c, &set)
	c.String(&s.symbol)
	codeUncertainty(c, &s.uncertainty)
	c.Bool(&s.timed)
	c.Int(&s.window)
	c.Int64((*int64)(&s.spacing))
	if c.Err() != nil || c.Loading() && !accept(c, s.reassemble(set)) {
		return
	}
	codeTime(c, &s.last)
	c.Int(&s.wait)
	c.Require(s.wait >= 0, "a stream's warm-up is negative")
	codeRows(c, s)
	for _, stage := range s.running() {
		codeMachine(c, stage)
	}
	for _, f := range s.feeds {
		codeFeed(c, f)
		if c.Loading() {
			f.rule = f.node.rule(s.uncertainty, f.uncertainty)
		}
	}
	if c.Version() >= 2 {
		c.Int(&s.peers.count)
	}
}

func codeUncertainty(c *split.Codec, u *bars.Uncertainty) {
	c.Bool(&u.DateOnly)
	if c.Version() < 2 {
		return
	}
	c.Bool(&u.NoZone)
	for _, margin := range []*time.Duration{&u.Early, &u.Late, &u.Idle} {
		c.Int64((*int64)(margin))
		c.Require(*margin >= 0 && *margin < 1000*day, "bars end within %v of their times", *margin)
	}
}

// reassemble builds a loaded stream, which is ready for bars unless it reads tables.
func (s *Stream) reassemble(set Set) (err error) {
	if s.definition, err = define(set); err != nil {
		return err
	}
	if err := s.assemble(); err != nil {
		return err
	}
	if slices.ContainsFunc(s.nodes, func(n *node) bool { return n.op == opPublished || n.op == opScheduled || n.crossSectional() }) {
		return nil
	}
	return s.bind(&tables{})
}

func codeTime(c *split.Codec, t *time.Time) {
	set, nanos := !t.IsZero(), int64(0)
	if set {
		nanos = t.UnixNano()
	}
	c.Bool(&set)
	c.Int64(&nanos)
	if c.Loading() && set {
		*t = time.Unix(0, nanos).UTC()
	}
}

func codeRows(c *split.Codec, s *Stream) {
	width := len(s.set)
	var window []float64
	if !c.Loading() && s.Ready() {
		window = make([]float64, s.window*width)
		window = window[(s.window-s.frame.Window(window, 0, s.window))*width:]
	}
	split.CodeNumbers(c, &s.row)
	split.CodeNumbers(c, &window)
	whole := len(s.row) == width && len(window)%width == 0 && s.Ready() == (len(window) > 0)
	if c.Require(whole, "a stream's rows do not fit its %d columns", width) && c.Loading() {
		s.frame.Set(0, window)
		s.frame.Place(0, s.symbol, s.last)
	}
}

func codeMachine(c *split.Codec, s *stage) {
	var snapshot flow.Snapshot
	if !c.Loading() {
		snapshot = s.machine.Snapshot()
	}
	split.CodeList(c, &snapshot.Recent, split.CodeNumbers)
	split.CodeList(c, &snapshot.States, split.CodeNumbers)
	if c.Loading() && c.Err() == nil {
		var err error
		s.machine, err = s.Resume(snapshot)
		accept(c, err)
	}
}

func codeFeed(c *split.Codec, f *feed) {
	seen := min(f.seen, 1)
	held := f.held[f.seen-seen:]
	codeUncertainty(c, &f.uncertainty)
	codeTime(c, &f.last)
	c.Int(&f.cold)
	c.Int(&seen)
	split.CodeList(c, &held, func(c *split.Codec, p *point) {
		codeTime(c, &p.end)
		c.Float(&p.value)
	})
	if c.Require(seen >= 0 && seen <= len(held), "a context has reached value %d of %d", seen, len(held)) && c.Loading() {
		f.held, f.seen = append(f.held, held...), seen
	}
}

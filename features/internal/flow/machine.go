package flow

import (
	"fmt"
	"math"
	"slices"

	"github.com/nopeek-go/nopeek/internal/kernel/elementwise"
	"github.com/nopeek-go/nopeek/internal/kernel/linear"
)

// Machine runs a plan over one series. For each block, fill every [Machine.Input],
// call [Machine.Run] and read the [Machine.Output]s. It never allocates after Start.
type Machine struct {
	plan   *Plan
	memory []float64
	code   []instruction
	at, n  int // the last run's place within the blocks, and its length
	kept   int // bars seen, up to the plan's reach
}

// instruction is a step with its places in memory worked out.
type instruction struct {
	kind         kind
	op           elementwise.Op
	dst, a, b, c int32
	*detail      // of a smoother or routine
}

type detail struct {
	step  *step
	state []float64
	run   func(dst []float64, in [][]float64, state []float64)
	in    [][]float64
}

// Start returns a machine that has seen no bar.
func (p *Plan) Start() *Machine { return p.StartIn(make([]float64, p.memory)) }

// StartIn is Start in [Plan.Memory] values of any content.
func (p *Plan) StartIn(memory []float64) *Machine {
	m := &Machine{plan: p, memory: memory, code: make([]instruction, len(p.order))}
	for i := range p.steps {
		s := &p.steps[i]
		clear(m.state(i))
		value, end := math.NaN(), p.base[i]
		if s.kind == constant {
			value, end = math.Float64frombits(s.bits), end+p.block
		}
		linear.Fill(memory[p.base[i]-p.history[i]:end], value)
	}
	for k, i := range p.order {
		s := &p.steps[i]
		m.code[k] = instruction{kind: s.kind, op: s.op, dst: int32(p.base[i]),
			a: int32(p.place(s.in[0])), b: int32(p.place(s.in[1])), c: int32(p.place(s.in[2]))}
		if s.kind != arithmetic {
			m.code[k].detail = &detail{step: s, state: m.state(i)}
		}
		if s.kind == routine {
			m.code[k].run, m.code[k].in = s.call.New(), make([][]float64, len(s.call.in))
		}
	}
	return m
}

func (p *Plan) place(r Ref) int { return p.base[r.step] - r.lag }

func (m *Machine) state(i int) []float64 {
	return slices.Clip(m.memory[m.plan.stateAt[i]:][:m.plan.steps[i].state()])
}

// Next begins a run of up to n > 0 bars, and returns how many it has room for.
func (m *Machine) Next(n int) int {
	p := m.plan
	m.at += m.n
	if m.at == p.block {
		for _, i := range p.sliding {
			kept := m.memory[p.base[i]-p.history[i] : p.base[i]+p.block]
			copy(kept, kept[p.block:])
		}
		m.at = 0
	}
	m.n = min(n, p.block-m.at)
	m.kept = min(m.kept+m.n, p.reach)
	return m.n
}

func (m *Machine) current(place int) []float64 { return m.memory[place+m.at:][:m.n] }

// Input returns the room for this run's values of input k.
func (m *Machine) Input(k int) []float64 { return m.current(m.plan.base[m.plan.inputs[k]]) }

// Output returns this run's values of output k, which last until the next run.
func (m *Machine) Output(k int) []float64 { return m.current(m.plan.place(m.plan.outputs[k])) }

// Run computes the bars begun by Next.
func (m *Machine) Run() { m.run(m.code) }

func (m *Machine) run(code []instruction) {
	var group [lanes]lane
	waiting := 0
	memory, n := m.memory[m.at:], m.n
	for k := range code {
		c := &code[k]
		switch {
		case c.kind == arithmetic && n == 1:
			memory[c.dst] = elementwise.One(c.op, memory[c.a], memory[c.b], memory[c.c])
		case c.kind == arithmetic:
			elementwise.Do(c.op, memory[c.dst:][:n], memory[c.a:], memory[c.b:], memory[c.c:])
		case c.kind == routine:
			for j, r := range c.step.call.in {
				c.in[j] = memory[m.plan.place(r):][:n+c.step.call.Window-1]
			}
			c.run(memory[c.dst:][:n], c.in, c.state)
		default:
			group[waiting] = lane{&c.step.smoother, memory[c.dst:][:n], memory[c.a:][:n], c.state}
			waiting++
			if waiting == lanes || k+1 == len(code) || !m.joins(code[k+1-waiting:k+1], &code[k+1]) {
				smooth(group[:waiting])
				waiting = 0
			}
		}
	}
}

// joins reports whether next is a smoother that can run together with the group.
func (m *Machine) joins(group []instruction, next *instruction) bool {
	if next.kind != smoothing {
		return false
	}
	source := int32(m.plan.base[next.step.in[0].step])
	return !slices.ContainsFunc(group, func(c instruction) bool { return c.dst == source })
}

// Snapshot is all that a machine remembers, in a form that does not depend on how
// windows are computed. It has one entry for each input and each recursion, in
// the graph's order.
type Snapshot struct {
	Recent [][]float64 // the last values, oldest first
	States [][]float64
}

// Snapshot copies the memory of a machine whose plan is resumable.
func (m *Machine) Snapshot() Snapshot {
	var s Snapshot
	for _, i := range m.plan.recorded {
		end := m.plan.base[i] + m.at + m.n
		s.Recent = append(s.Recent, slices.Clone(m.memory[end-m.kept:end]))
		s.States = append(s.States, slices.Clone(m.state(i)))
	}
	return s
}

// Resume returns a machine that goes on from a snapshot. It refills the windows
// by running the recent values through every step that has no state.
func (p *Plan) Resume(s Snapshot) (*Machine, error) {
	if len(s.Recent) != len(p.recorded) || len(s.States) != len(p.recorded) {
		return nil, fmt.Errorf("the state has %d series and %d recursions, and the features need %d", len(s.Recent), len(s.States), len(p.recorded))
	}
	m, bars := p.Start(), 0
	for k, i := range p.recorded {
		bars = min(len(s.Recent[0]), p.reach)
		if len(s.Recent[k]) != bars || len(s.States[k]) != p.steps[i].state() {
			return nil, fmt.Errorf("series %d of the state has %d and %d values, and the features need %d and %d",
				k, len(s.Recent[k]), len(s.States[k]), bars, p.steps[i].state())
		}
		copy(m.state(i), s.States[k])
	}
	stateless := slices.DeleteFunc(slices.Clone(m.code), func(c instruction) bool { return c.detail != nil && len(c.state) > 0 })
	for done := 0; done < bars; done += m.n {
		m.Next(bars - done)
		for k, i := range p.recorded {
			copy(m.current(p.base[i]), s.Recent[k][done:])
		}
		m.run(stateless)
	}
	return m, nil
}

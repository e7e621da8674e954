package flow

import (
	"cmp"
	"fmt"
	"slices"
)

// Limits on a machine, so that no definition can ask for a huge one.
const (
	// MaxSteps is the most steps in a graph.
	MaxSteps = 200_000

	maxMemory = 1 << 23 // values
	maxReplay = 1 << 31 // values read in restoring a snapshot
)

// Plan is a graph put in running order and laid out in memory. It is immutable.
type Plan struct {
	steps    []step
	inputs   []int
	outputs  []Ref
	order    []int // of the steps that compute
	block    int
	base     []int // where each step's block starts in memory
	history  []int // values kept before each step's block
	stateAt  []int // where each step's state starts in memory
	sliding  []int // the steps with a history
	memory   int
	scratch  int64 // values that routines may keep for themselves
	replay   int64
	recorded []int // the steps whose past cannot be worked out from other steps'
	reach    int   // bars of those that decide every other step's history
}

// Plan lays the graph out for blocks of up to block bars. Only a resumable plan
// keeps what [Machine.Snapshot] needs.
func (g *Graph) Plan(outputs []Ref, block int, resumable bool) (*Plan, error) {
	n := len(g.steps)
	if n > MaxSteps {
		return nil, fmt.Errorf("the features take more than the limit of %d steps a bar", MaxSteps)
	}
	p := &Plan{steps: g.steps, inputs: g.inputs, outputs: outputs, block: block,
		base: make([]int, n), history: make([]int, n), stateAt: make([]int, n)}
	p.schedule()
	work, reach := int64(0), make([]int, n)
	need := func(r Ref) int {
		p.history[r.step] = max(p.history[r.step], r.lag)
		p.reach = max(p.reach, reach[r.step]+r.lag)
		return reach[r.step] + r.lag
	}
	for i := range p.steps {
		s := &p.steps[i]
		for _, r := range s.reads() {
			reach[i] = max(reach[i], need(r))
			work++
			if s.kind == routine {
				p.scratch += int64(s.call.Window)
			}
		}
		if s.kind == input || s.state() > 0 {
			reach[i] = 0
			p.recorded = append(p.recorded, i)
		}
	}
	for _, r := range outputs {
		need(r)
	}
	if resumable {
		p.replay = (work + p.scratch) * int64(p.reach)
		if p.replay > maxReplay {
			return nil, fmt.Errorf("windows that reach back %d bars at %d steps a bar are past a stream's limit of %d in all", p.reach, work+p.scratch, int64(maxReplay))
		}
		for _, i := range p.recorded {
			p.history[i] = p.reach
		}
	}
	return p, p.allocate()
}

// Memory is the number of values that a machine works in.
func (p *Plan) Memory() int { return p.memory }

// Reach is how many earlier bars decide the outputs, if no step has a state.
func (p *Plan) Reach() (bars int, bounded bool) { return p.reach, len(p.recorded) == len(p.inputs) }

// Share is how much of the nearest limit the plan takes, from 0 to 1.
func (p *Plan) Share() float64 {
	return max(float64(len(p.steps))/MaxSteps, float64(int64(p.memory)+p.scratch)/maxMemory, float64(p.replay)/maxReplay)
}

// schedule orders the steps so that smoothers that do not depend on each other are adjacent.
func (p *Plan) schedule() {
	stage := make([]int, len(p.steps)) // odd for smoothers
	for i := range p.steps {
		s := &p.steps[i]
		for _, r := range s.reads() {
			stage[i] = max(stage[i], (stage[r.step]+1)&^1)
		}
		if s.kind == smoothing {
			stage[i]++
		}
		if s.kind >= arithmetic {
			p.order = append(p.order, i)
		}
	}
	slices.SortStableFunc(p.order, func(a, b int) int { return cmp.Compare(stage[a], stage[b]) })
}

// allocate gives each step its place. Steps without a history take turns in the
// same few blocks, which so stay in the fastest cache.
func (p *Plan) allocate() error {
	const line = 8 // values in a cache line
	uses := make([]int, len(p.steps))
	for _, r := range p.outputs {
		uses[r.step]++
	}
	for i := range p.steps {
		for _, r := range p.steps[i].reads() {
			uses[r.step]++
		}
	}
	take := func(n int) int {
		at := p.memory
		p.memory = min(p.memory+(n+line-1)/line*line, maxMemory+1)
		return at
	}
	shared := func(i int) bool { return p.steps[i].kind == arithmetic && p.history[i] == 0 }
	for i := range p.steps {
		p.stateAt[i] = take(p.steps[i].state())
		if !shared(i) {
			take(p.history[i])
			p.base[i] = take(p.block)
		}
		if p.history[i] > 0 && p.steps[i].kind != constant {
			p.sliding = append(p.sliding, i)
		}
	}
	var free []int
	for _, i := range p.order {
		if shared(i) {
			if len(free) == 0 {
				free = append(free, take(p.block))
			}
			p.base[i] = free[len(free)-1]
			free = free[:len(free)-1]
		}
		for _, r := range p.steps[i].reads() {
			uses[r.step]--
			if uses[r.step] == 0 && shared(r.step) {
				free = append(free, p.base[r.step])
			}
		}
	}
	if int64(p.memory)+p.scratch > maxMemory {
		return fmt.Errorf("the windows need more than the limit of %d values of memory", maxMemory)
	}
	return nil
}

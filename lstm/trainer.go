package lstm

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/nopeek-go/nopeek/internal/kernel/nn"
	"github.com/nopeek-go/nopeek/internal/num"
	"github.com/nopeek-go/nopeek/internal/parallel"
)

// A trainer takes steps of Adam on one net, spread over a team.
//
// A batch is cut into shards by its size alone. Each shard has its own gradient,
// and they are summed in order, so the bits do not depend on who did the work.
type trainer struct {
	*shape
	net
	objective *objective
	settings  Network
	team      *parallel.Team
	workers   []*worker // made by their first task

	gradients      [][]float32 // for each shard; the first receives the sum
	mean, variance []float32
	panels         []panelJob
	steps          int

	// The round in progress. Its tasks are bound once, so a step allocates nothing.
	ctx                            context.Context
	set                            *samples
	batch                          []int
	shards                         int
	seed                           uint64 // of the dropout masks
	losses                         []float64
	adam, biasAdam                 nn.Adam // decay would pull the biases from the base rate
	learnTask, sumTask, updateTask func(worker, i int)
}

type worker struct {
	*pass
	slope []float64
}

// A panelJob is a part of the weights that one task updates.
type panelJob struct {
	squares      [nn.Block]float32
	layer, panel int
}

func newTrainer(ctx context.Context, s *shape, start net, o *objective, settings Network, workers int) *trainer {
	t := &trainer{
		shape: s, net: start, objective: o, settings: settings, team: parallel.NewTeam(workers), ctx: ctx,
		mean: nn.Make(s.size), variance: nn.Make(s.size),
	}
	t.workers = make([]*worker, t.team.Size())
	t.gradients = make([][]float32, t.shardsOf(settings.Batch))
	t.losses = make([]float64, len(t.gradients))
	for i, l := range s.layers {
		for p := range l.weights.panels() {
			t.panels = append(t.panels, panelJob{layer: i, panel: p})
		}
	}
	t.learnTask = t.learn
	t.sumTask = t.sum
	t.updateTask = t.update
	return t
}

// shardsOf is a power of two, which divides well among the usual numbers of
// cores, and leaves a shard at least two full tiles of rows where it can.
func (s *shape) shardsOf(rows int) int {
	const leastRows, mostShards = 12, 64
	if rows < 8 {
		return 1
	}
	shards := 2
	for 2*shards <= min(rows/leastRows, mostShards, maxValues/s.size) {
		shards *= 2
	}
	return shards
}

// part is the i-th of n nearly equal ranges that cover [0, total).
func part(total, n, i int) (from, to int) {
	return i*(total/n) + min(i, total%n), (i+1)*(total/n) + min(i+1, total%n)
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

// capacity is the most rows in any of the trainer's passes.
func (t *trainer) capacity() int {
	return min(t.passRows(), ceilDiv(t.settings.Batch, len(t.gradients)))
}

func (t *trainer) worker(number int) *worker {
	if t.workers[number] == nil {
		t.workers[number] = &worker{t.newPass(t.capacity(), true, t.settings.Dropout), make([]float64, t.outputs())}
	}
	return t.workers[number]
}

// step learns from a batch, and returns the sum of its rows' weighted losses.
func (t *trainer) step(set *samples, batch []int, rate float64, seed uint64) (float64, error) {
	t.set, t.batch = set, batch
	t.seed, t.shards = seed, t.shardsOf(len(batch))
	t.team.Run(t.shards, t.learnTask)
	if err := t.ctx.Err(); err != nil {
		return 0, err
	}
	loss, scale := num.Sum(t.losses[:t.shards]), 1.0
	if limit := t.settings.Clip; limit > 0 {
		t.team.Run(len(t.panels), t.sumTask)
		t.shards = 1
		scale = min(1, limit/(t.norm()+1e-6))
	}
	t.steps++
	t.adam = nn.NewAdam(t.steps, rate, t.settings.WeightDecay, scale)
	t.biasAdam = nn.NewAdam(t.steps, rate, 0, scale)
	t.team.Run(len(t.panels), t.updateTask)
	return loss, nil
}

// learn finds one shard's loss and gradient. If the context ends it stops short,
// which step notices.
func (t *trainer) learn(number, shard int) {
	if t.gradients[shard] == nil {
		t.gradients[shard] = nn.Make(t.size)
	}
	first, last := part(len(t.batch), t.shards, shard)
	w, dst := t.worker(number), sink{t.gradients[shard], true}
	loss := 0.0
	var keys rand.PCG
	keys.Seed(t.seed, uint64(shard))
	passes := ceilDiv(last-first, w.capacity)
	for k := range passes {
		from, to := part(last-first, passes, k)
		rows := t.batch[first+from : first+to]
		w.begin(len(rows), true)
		for r, i := range rows {
			w.put(r, t.set.windows[i])
		}
		w.dropping = w.mask != nil
		for i := range w.states {
			w.states[i].key = uint32(keys.Uint64())
		}
		if w.forward(t.ctx, t.net) != nil {
			return
		}
		for r, i := range rows {
			weight, dScores := t.set.weights[i], w.dScores(r)
			loss += weight * t.objective.loss(w.slope, w.scores(r), t.set.target(i))
			for k, slope := range w.slope {
				dScores[k] = float32(slope * weight / float64(len(t.batch)))
			}
		}
		if w.backward(t.ctx, t.net, &dst) != nil {
			return
		}
		dst.fresh = false
	}
	t.losses[shard] = loss
}

// total adds up the shards' gradients for one panel.
func (t *trainer) total(job *panelJob) []float32 {
	weights := &t.layers[job.layer].weights
	total := weights.panel(t.gradients[0], job.panel)
	for _, gradient := range t.gradients[1:t.shards] {
		nn.Add(total, weights.panel(gradient, job.panel))
	}
	return total
}

func (t *trainer) sum(_, i int) {
	job := &t.panels[i]
	clear(job.squares[:])
	nn.AddSquares(&job.squares, t.total(job))
}

func (t *trainer) norm() float64 {
	sum := 0.0
	for i := range t.panels {
		for _, square := range t.panels[i].squares {
			sum += float64(square)
		}
	}
	return math.Sqrt(sum)
}

// update takes Adam's step on one panel.
func (t *trainer) update(_, i int) {
	job := &t.panels[i]
	l, p := &t.layers[job.layer], job.panel
	weights, gradient := l.weights.panel(t.weights, p), t.total(job)
	biases := l.weights.stride
	mean, variance := l.weights.panel(t.mean, p), l.weights.panel(t.variance, p)
	t.biasAdam.Update(weights[:biases], gradient, mean, variance)
	t.adam.Update(weights[biases:], gradient[biases:], mean[biases:], variance[biases:])
	l.refreshTranspose(t.net, p, job.layer > 0) // training needs no gradient of the features
}

// score returns the mean weighted loss of a set, without dropout.
func (t *trainer) score(set *samples) (float64, error) {
	total := len(set.windows)
	losses := make([]float64, ceilDiv(total, t.capacity()))
	t.team.Run(len(losses), func(number, k int) {
		from, to := part(total, len(losses), k)
		w := t.worker(number)
		if t.ctx.Err() != nil {
			return
		}
		w.begin(to-from, false)
		for r, window := range set.windows[from:to] {
			w.put(r, window)
		}
		if w.forward(t.ctx, t.net) != nil {
			return
		}
		for i := from; i < to; i++ {
			losses[k] += set.weights[i] * t.objective.loss(w.slope, w.scores(i-from), set.target(i))
		}
	})
	return num.Sum(losses) / float64(total), t.ctx.Err()
}

package split

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"
)

// An Outcome sets forecasts beside what happened, in the order of time and then
// of asset name. It is immutable: its methods return copies.
type Outcome struct {
	rows    view
	outputs []float64
	cheats  []string
}

// Len is the number of rows.
func (o Outcome) Len() int { return o.rows.Len() }

// Task says what was forecast.
func (o Outcome) Task() Task { return o.rows.Task() }

// Cheats returns the marks that package leaky left on the rows or the model. It
// is empty for an honest outcome.
func (o Outcome) Cheats() []string { return slices.Clone(o.cheats) }

func each[T any](o Outcome, value func(i int, id int32) T) []T {
	values := make([]T, o.Len())
	for i, id := range o.rows.ids {
		values[i] = value(i, id)
	}
	return values
}

// Assets names the series of each row.
func (o Outcome) Assets() []string {
	s := o.rows.store
	return each(o, func(_ int, id int32) string { return s.assets[s.asset[id]] })
}

// At gives when each forecast was made.
func (o Outcome) At() []time.Time {
	s := o.rows.store
	return each(o, func(_ int, id int32) time.Time { return s.time(s.at[id]) })
}

// Until gives when each row's last target became known.
func (o Outcome) Until() []time.Time {
	s := o.rows.store
	return each(o, func(_ int, id int32) time.Time { return s.time(s.until[id]) })
}

// TargetUntil gives when a target of each row became known. It is Until, unless the
// table had [Table.TargetUntil].
func (o Outcome) TargetUntil(target int) []time.Time {
	s := o.rows.store
	return each(o, func(_ int, id int32) time.Time { return s.time(s.knownAt(id, target)) })
}

// Weights returns the rows' weights, or nil when all are 1.
func (o Outcome) Weights() []float64 { return labelled{o.rows}.Weights() }

// Actual returns a target's labels.
func (o Outcome) Actual(target int) []float64 {
	return each(o, func(_ int, id int32) float64 { return o.rows.label(id, target) })
}

// Predicted returns a target's forecasts: numbers, or the most likely classes.
func (o Outcome) Predicted(target int) []float64 {
	return each(o, func(i int, _ int32) float64 { return o.rows.store.task.value(o.row(i), target) })
}

// Probability returns the probability given to a class, named by its value, such as
// -1 or 1. It is nil if the task has no such class.
func (o Outcome) Probability(class float64) []float64 {
	k := o.rows.get().task.Class(class)
	if k < 0 {
		return nil
	}
	return each(o, func(i int, _ int32) float64 { return o.row(i)[k] })
}

// Signal returns one number for each row that rises with the forecast: the first
// target's value, or the probability of the highest class less that of the lowest.
func (o Outcome) Signal() []float64 {
	return each(o, func(i int, _ int32) float64 {
		row := o.row(i)
		if o.rows.store.task.Classes == nil {
			return row[0]
		}
		return row[len(row)-1] - row[0]
	})
}

// Losses returns each row's loss: the squared error averaged over the targets, or
// for classes minus the logarithm of the true class's probability, which is taken
// to be at least 1e-15.
func (o Outcome) Losses() []float64 {
	return each(o, func(i int, id int32) (loss float64) {
		row, task := o.row(i), &o.rows.store.task
		if task.Classes != nil {
			return -math.Log(max(row[task.Class(o.rows.label(id, 0))], 1e-15))
		}
		for target, predicted := range row {
			miss := o.rows.label(id, target) - predicted
			loss += miss * miss
		}
		return loss / float64(len(row))
	})
}

// Outputs returns all that the model gave, one row after another: a value for
// each target, or a probability for each class.
func (o Outcome) Outputs() []float64 { return slices.Clone(o.outputs) }

// Market returns the rows' returns and prices. It is empty unless the task is priced.
func (o Outcome) Market() Market {
	if m := o.rows.get().market; m != nil {
		return m.gather(o.rows.ids)
	}
	return Market{}
}

// Horizon is the median number of its own asset's bars that a label spans: at
// least 1.
func (o Outcome) Horizon() int {
	s := o.rows.store
	bars := each(o, func(_ int, id int32) int { return s.searchNear(s.after(id), s.until[id]+1) })
	if len(bars) == 0 {
		return 1
	}
	slices.Sort(bars)
	return max(1, bars[len(bars)/2])
}

func (o Outcome) row(i int) []float64 {
	n := o.rows.store.task.Outputs()
	return o.outputs[i*n : (i+1)*n]
}

// Within returns the rows whose At lies in the span.
func (o Outcome) Within(span Span) Outcome {
	s := o.rows.get()
	from := s.search(o.rows.ids, nanos(span.From))
	to, n := max(from, s.through(o.rows.ids, nanos(span.To))), s.task.Outputs()
	return Outcome{o.rows.pick(o.rows.ids[from:to]), o.outputs[from*n : to*n], o.cheats}
}

// Pool joins outcomes from one dataset, such as those of its folds. A row that is
// in several, as with several seeds, gets the mean of its outputs.
func Pool(outcomes ...Outcome) (Outcome, error) {
	if len(outcomes) == 0 || outcomes[0].rows.store == nil {
		return Outcome{}, errZero("Outcome", "Test.Evaluate")
	}
	if len(outcomes) == 1 {
		return outcomes[0], nil
	}
	type entry struct{ id, outcome, row int32 }
	total := 0
	for _, o := range outcomes {
		total += o.Len()
	}
	entries := make([]entry, 0, total)
	pooled := Outcome{rows: outcomes[0].rows.pick(make([]int32, 0, total))}
	pooled.outputs = make([]float64, 0, total*pooled.rows.store.task.Outputs())
	for k, o := range outcomes {
		if o.rows.store != pooled.rows.store {
			return Outcome{}, fmt.Errorf("%w: outcome %d is from another dataset", ErrMismatch, k)
		}
		pooled.cheats = append(pooled.cheats, without(o.cheats, pooled.cheats)...)
		for i, id := range o.rows.ids {
			entries = append(entries, entry{id, int32(k), int32(i)})
		}
	}
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Or(cmp.Compare(a.id, b.id), cmp.Compare(a.outcome, b.outcome)) })
	count := 0.0
	for i, e := range entries {
		row := outcomes[e.outcome].row(int(e.row))
		if i == 0 || e.id != entries[i-1].id {
			pooled.rows.ids = append(pooled.rows.ids, e.id)
			pooled.outputs = append(pooled.outputs, row...)
			count = 1
			continue
		}
		count++
		mean := pooled.outputs[len(pooled.outputs)-len(row):]
		for k, x := range row {
			mean[k] += (x - mean[k]) / count // exact when the outputs agree
		}
	}
	return pooled, nil
}

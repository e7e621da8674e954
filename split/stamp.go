package split

import (
	"encoding/binary"
	"fmt"
	"hash/fnv"
	"math"
	"reflect"
	"slices"
	"time"
)

// A Stamp records what a fitted value has seen: which spans of time, in which
// steps, with which columns. Get one from [Train.Stamp] and embed it; read it
// with [Inspect].
type Stamp struct{ s *stamp }

// Seen returns the stamp, so that a type that embeds one has the method.
func (s Stamp) Seen() Stamp { return s }

// Stamped is anything fitted: a [Model], a [Transform], or a Stamp itself.
type Stamped interface{ Seen() Stamp }

type stamp struct {
	name    string
	id      uint64 // tells one fit from another
	inputs  Layout
	task    Task
	window  int
	spacing time.Duration
	history
}

// A history is immutable.
type history struct {
	steps  []step
	cheats []string
}

type step struct {
	name              string
	fitted, consulted spans
}

// join merges steps of the same name, so that an ensemble's history stays short.
func (h history) join(other history) history {
	joined := history{slices.Clone(h.steps), slices.Concat(h.cheats, without(other.cheats, h.cheats))}
	for _, next := range other.steps {
		if i := slices.IndexFunc(joined.steps, func(s step) bool { return s.name == next.name }); i >= 0 {
			old := joined.steps[i]
			joined.steps[i] = step{old.name, union(old.fitted, next.fitted), union(old.consulted, next.consulted)}
		} else {
			joined.steps = append(joined.steps, next)
		}
	}
	return joined
}

// checkUnseen returns ErrLeak if a step was fitted on any of the forbidden times or,
// when strict, consulted them. Marked cheats pass.
func (h history) checkUnseen(forbidden spans, strict bool, role string, zone *time.Location) error {
	if len(h.cheats) > 0 {
		return nil
	}
	for _, s := range h.steps {
		verb := "was fitted on"
		seen, held, found := s.fitted.touch(forbidden)
		if !found && strict {
			verb = "consulted"
			seen, held, found = s.consulted.touch(forbidden)
		}
		if !found {
			continue
		}
		where := held.in(zone).String()
		if held.to == dusk {
			where = "from " + clock(held.in(zone).From) + " on"
		}
		return fmt.Errorf("%w: %s %s %s, and must not have seen %s, %s", ErrLeak, s.name, verb, seen.in(zone), role, where)
	}
	return nil
}

// isNil also knows a nil pointer inside an interface, as a failed Fit or Load leaves.
func isNil[T any](value T) bool {
	v := reflect.ValueOf(value)
	return !v.IsValid() || v.Kind() == reflect.Pointer && v.IsNil()
}

func fitted(value Stamped) (*stamp, error) {
	if isNil(value) {
		return nil, fmt.Errorf("%w: the %T is nil; check the error that Fit or Load returned", ErrSetting, value)
	}
	if value.Seen().s == nil {
		return nil, fmt.Errorf("%w: %T has no stamp; fit it on a Train, and embed that Train's Stamp", ErrSetting, value)
	}
	return value.Seen().s, nil
}

// Join returns the stamp of something built from several fitted parts, such as
// an ensemble or a chain of transforms. It has seen all that they have, and takes
// the rows that the first takes. If any part has no stamp, neither has the result.
func Join(first Stamped, rest ...Stamped) Stamp {
	s, err := fitted(first)
	if err != nil {
		return Stamp{}
	}
	joined := *s
	for _, part := range rest {
		next, err := fitted(part)
		if err != nil {
			return Stamp{}
		}
		joined.id = digest(nil, []uint64{joined.id, next.id})
		joined.window = max(joined.window, next.window)
		joined.history = joined.join(next.history)
	}
	return Stamp{&joined}
}

// A Record is the content of a [Stamp].
type Record struct {
	Inputs Layout // of the rows that the fitted value takes
	Task   Task
	Window int // how many rows of history it reads for each row
	// Spacing is the usual time between an asset's rows, or 0 if they had none.
	Spacing time.Duration
	Steps   []Step   // in the order of fitting
	Cheats  []string // the marks left by package leaky
}

// A Step is what one fitted step has seen.
type Step struct {
	Name      string
	Fitted    []Span
	Consulted []Span // for early stopping, tuning or calibration
}

// Inspect returns a copy of what a stamp holds: the zero Record for a zero Stamp.
func Inspect(value Stamped) Record {
	s, err := fitted(value)
	if err != nil {
		return Record{}
	}
	record := Record{Inputs: s.inputs, Task: s.task.clone(), Window: s.window, Spacing: s.spacing, Cheats: slices.Clone(s.cheats)}
	for _, step := range s.steps {
		record.Steps = append(record.Steps, Step{step.name, step.fitted.public(), step.consulted.public()})
	}
	return record
}

// Before returns ErrLeak if value has seen anything later than now. It guards
// work that starts at a given time, such as a simulation. A stamp with the mark
// of package leaky passes; the caller must carry its [Record.Cheats] onward.
func Before(value Stamped, now time.Time) error {
	s, err := fitted(value)
	if err != nil {
		return err
	}
	return s.checkUnseen(spans{{min(nanos(now), dusk-1) + 1, dusk}}, true, "the future", now.Location())
}

// Accepts returns ErrMismatch unless rows have the columns and transforms that
// value was fitted on. It allocates nothing when they do.
func Accepts(value Stamped, rows Rows) error {
	s, err := fitted(value)
	if err != nil {
		return err
	}
	return s.accept(rows)
}

// Alike reports whether two fitted values take the same rows and have the same
// task, as a wrapper and its inner model must.
func Alike(a, b Stamped) bool {
	s, errA := fitted(a)
	t, errB := fitted(b)
	return errA == nil && errB == nil && s.inputs.accept(t.inputs, "") == nil && s.task.equal(t.task)
}

func (s *stamp) accept(rows Rows) error {
	if isNil(rows) {
		return fmt.Errorf("%w: %s was given no rows", ErrSetting, s.name)
	}
	if frame, ok := rows.(*Frame); ok && frame.err != nil {
		return frame.err
	}
	return s.inputs.accept(rows.Layout(), s.name)
}

// digest identifies layouts and fits. Saved models hold its results, so it must
// never change.
func digest(names []string, words []uint64, learned ...[]float64) uint64 {
	var data []byte
	for _, name := range names {
		data = append(binary.LittleEndian.AppendUint64(data, uint64(len(name))), name...)
	}
	for _, word := range words {
		data = binary.LittleEndian.AppendUint64(data, word)
	}
	for _, x := range slices.Concat(learned...) {
		data = binary.LittleEndian.AppendUint64(data, math.Float64bits(x))
	}
	hash := fnv.New64a()
	hash.Write(data)
	return hash.Sum64()
}

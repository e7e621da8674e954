package split

import (
	"fmt"
	"slices"
	"strings"
)

// A Layout says what the values of a row mean: the names of its columns, and the
// fitted transforms that it has been through. It is immutable.
type Layout struct{ l *layout }

type layout struct {
	columns []string
	through []string // names of the transforms, first to last
	id      uint64
	// definitions has a digest for each column, or is nil where they are unknown.
	definitions []uint64
	// probes has the result of probe for each of through. It is nil in files of format 1.
	probes [][]float64
}

// NewLayout returns the layout of untransformed rows with these columns.
func NewLayout(columns ...string) Layout {
	return Layout{&layout{columns: slices.Clone(columns), id: digest(columns, nil)}}
}

// DefinedAs returns the layout with a text for each column that says how it is computed,
// such as a formula. What is fitted on such rows refuses rows that have the same names
// and other definitions. Rows that give no definitions are matched by name alone.
func (l Layout) DefinedAs(definitions []string) Layout {
	defined := *l.get()
	defined.definitions = nil
	for _, text := range definitions {
		defined.definitions = append(defined.definitions, digest([]string{text}, nil))
	}
	return Layout{&defined}
}

func (l Layout) get() *layout {
	if l.l == nil {
		return &noLayout
	}
	return l.l
}

var noLayout layout

// Width is the number of columns.
func (l Layout) Width() int { return len(l.get().columns) }

// Column is the name of column j.
func (l Layout) Column(j int) string { return l.get().columns[j] }

// Columns returns a copy of the names.
func (l Layout) Columns() []string { return slices.Clone(l.get().columns) }

// after is the layout of the output of t.
func (l Layout) after(t Transform) Layout {
	before, seen := l.get(), t.Seen().s
	columns := slices.Clone(t.Columns())
	probes := make([][]float64, len(before.through), len(before.through)+1)
	copy(probes, before.probes)
	return Layout{&layout{
		columns: columns,
		through: append(slices.Clone(before.through), seen.name),
		id:      digest(columns, []uint64{before.id, seen.id}),
		probes:  append(probes, probe(t)),
	}}
}

// accept checks that rows of layout got can be given to the step called name.
func (l Layout) accept(got Layout, name string) error {
	want, have := l.get(), got.get()
	if want == have {
		return nil
	}
	if want.id == have.id && len(want.columns) == len(have.columns) && probesAgree(want.probes, have.probes) {
		return want.acceptDefinitions(have, name)
	}
	var why string
	switch missing, extra := without(want.columns, have.columns), without(have.columns, want.columns); {
	case !slices.Equal(want.through, have.through):
		why = fmt.Sprintf("rows that went through %s, and these went through %s", route(want), route(have))
	case len(missing)+len(extra) > 0:
		why = fmt.Sprintf("other columns: these rows lack %q and add %q", missing, extra)
	case !slices.Equal(want.columns, have.columns):
		why = fmt.Sprintf("columns in the order %q, not %q", want.columns, have.columns)
	default:
		why = fmt.Sprintf("rows that went through another fit of %s", route(want))
	}
	return fmt.Errorf("%w: %s was fitted on %s", ErrMismatch, name, why)
}

func (l *layout) acceptDefinitions(other *layout, name string) error {
	if l.definitions == nil || other.definitions == nil || slices.Equal(l.definitions, other.definitions) {
		return nil
	}
	var differing []string
	for j, column := range l.columns {
		if j >= len(other.definitions) || l.definitions[j] != other.definitions[j] {
			differing = append(differing, column)
		}
	}
	return fmt.Errorf("%w: %s was fitted on other definitions of the columns %q", ErrMismatch, name, differing)
}

func route(l *layout) string {
	if len(l.through) == 0 {
		return "no transform"
	}
	return strings.Join(l.through, ", then ")
}

func without(names, others []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(others, name) })
}

package report

import (
	"fmt"

	"github.com/nopeek-go/nopeek/split"
)

// Text is a paragraph.
type Text string

func (t Text) view() (view, error) { return view{Text: string(t)}, nil }

// Sentences is a list, as from [History.Episodes] or [Explanation.Drivers].
type Sentences []Sentence

func (s Sentences) view() (view, error) { return view{Sentences: s}, nil }

// A Figure is a number shown large, under its name.
type Figure struct{ Name, Value, Note string }

// Figures is a row of figures.
type Figures []Figure

func (f Figures) view() (view, error) { return view{Figures: f}, nil }

// A Table has a name in the first cell of each row. On a phone the names stay in
// place and the other columns scroll. Write its numbers with [Number] and [Percent].
type Table struct {
	Title, Note string
	Columns     []string
	Rows        [][]string
	// Baselines is how many of the first rows are yardsticks, to be shown in grey.
	Baselines int
}

func (t Table) view() (view, error) {
	for i, row := range t.Rows {
		if len(row) != len(t.Columns) {
			return view{}, fmt.Errorf("%w: row %d has %d cells for %d columns", split.ErrData, i, len(row), len(t.Columns))
		}
	}
	return view{Title: t.Title, Note: t.Note, Table: &t}, nil
}

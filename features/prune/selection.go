package prune

import (
	"slices"

	"github.com/nopeek-go/nopeek/split"
)

const stepName = "prune.Selector"

// A Selection is a fitted [Selector]: a [split.Transform] that keeps some
// columns, in their original order.
type Selection struct {
	split.Stamp
	report  Report
	kept    []int
	columns []string
}

func newSelection(train split.Train, report Report, models []split.Stamped) *Selection {
	s := &Selection{report: report}
	s.index(train.Layout())
	learned := make([]float64, len(s.kept))
	for k, j := range s.kept {
		learned[k] = float64(j)
	}
	s.Stamp = split.Join(train.Stamp(stepName, learned), models...)
	return s
}

// index finds the columns that the report keeps.
func (s *Selection) index(layout split.Layout) {
	keep := map[string]bool{}
	for _, rank := range s.report.Ranking {
		for _, column := range rank.Columns {
			keep[column] = rank.Kept
		}
	}
	for j, column := range layout.Columns() {
		if keep[column] {
			s.kept = append(s.kept, j)
			s.columns = append(s.columns, column)
		}
	}
}

// Columns names the columns that are kept.
func (s *Selection) Columns() []string { return slices.Clone(s.columns) }

// Map copies the kept columns of row to dst.
func (s *Selection) Map(dst, row []float64) {
	for k, j := range s.kept {
		dst[k] = row[j]
	}
}

var _ split.Differentiable = (*Selection)(nil)

// Backward turns a gradient for the kept columns into one for all of them, so
// that shap.Gradients can see through the selection.
func (s *Selection) Backward(dst, row, grad []float64) {
	clear(dst[:len(row)])
	for k, j := range s.kept {
		dst[j] = grad[k]
	}
}

// Report returns the ranking, and whether the selecting model had any skill.
func (s *Selection) Report() Report {
	report := s.report
	report.Ranking = slices.Clone(report.Ranking)
	for i := range report.Ranking {
		report.Ranking[i].Columns = slices.Clone(report.Ranking[i].Columns)
	}
	return report
}

func init() {
	split.Register("prune.Selection", func(c *split.Codec, s *Selection) {
		r := &s.report
		c.Stamp(&s.Stamp)
		c.String((*string)(&r.By))
		c.Float(&r.MinShare)
		split.CodeList(c, &r.Ranking, func(c *split.Codec, rank *Rank) {
			c.String(&rank.Name)
			c.Strings(&rank.Columns)
			c.Float(&rank.Share)
			c.Bool(&rank.Kept)
		})
		c.Float(&r.Fit)
		c.Float((*float64)(&r.P))
		c.Bool(&r.Skill)
		if c.Loading() {
			s.index(split.Inspect(s).Inputs)
			c.Require(len(s.kept) > 0, "a selection keeps none of its columns")
		}
	})
}

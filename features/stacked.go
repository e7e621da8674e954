package features

import (
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/nopeek-go/nopeek/split"
)

// stacked shows each asset's columns after their warm-up, one asset below another,
// so that a dataset is filled without a table in between.
type stacked struct {
	assets []Columns
	starts []int // each asset's first row, and then the number of rows
}

func (s stacked) Dims() (rows, columns int) { return s.starts[len(s.assets)], len(s.assets[0].Names) }

func (s stacked) T() mat.Matrix { return mat.Transpose{Matrix: s} }

func (s stacked) find(row int) (columns [][]float64, bar int) {
	next, _ := slices.BinarySearch(s.starts, row+1)
	asset := &s.assets[next-1]
	return asset.Values, asset.WarmUp + row - s.starts[next-1]
}

func (s stacked) At(row, column int) float64 {
	columns, bar := s.find(row)
	return columns[column][bar]
}

var _ split.RowCopier = stacked{}

func (s stacked) CopyRow(dst []float64, row int) {
	columns, bar := s.find(row)
	for j, column := range columns {
		dst[j] = column[bar]
	}
}

package shap

import (
	"time"

	"github.com/nopeek-go/nopeek/split"
)

// variants are altered copies of rows, made as a model reads them. Each keeps
// the asset, time and known labels of the row that it comes from.
type variants struct {
	source         split.Rows
	count, workers int
	origin         func(i int) int
	window         func(dst []float64, i, n int) int
}

func (v *variants) Len() int                           { return v.count }
func (v *variants) Layout() split.Layout               { return v.source.Layout() }
func (v *variants) Workers() int                       { return v.workers }
func (v *variants) Asset(i int) string                 { return v.source.Asset(v.origin(i)) }
func (v *variants) At(i int) time.Time                 { return v.source.At(v.origin(i)) }
func (v *variants) Window(dst []float64, i, n int) int { return v.window(dst, i, n) }

func (v *variants) Known(i, back, target int) (float64, bool) {
	return v.source.Known(v.origin(i), back, target)
}

func (v *variants) Read(dst []float64, from, to int) {
	width := v.Layout().Width()
	for i := from; i < to; i++ {
		v.window(dst[(i-from)*width:], i, 1)
	}
}

// copyColumns overwrites some columns in the newest steps of a window with those
// of another.
func copyColumns(dst, src []float64, columns []int, width, steps int) {
	for step := 1; step <= steps; step++ {
		to, from := dst[len(dst)-step*width:], src[len(src)-step*width:]
		for _, j := range columns {
			to[j] = from[j]
		}
	}
}

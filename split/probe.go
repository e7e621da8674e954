package split

import (
	"math"
	"slices"

	"github.com/nopeek-go/nopeek/internal/num"
	"github.com/nopeek-go/nopeek/internal/rowmap"
)

// probeSizes are the magnitudes of the rows that probe maps. Saved models hold the
// results, so the rows must never change.
var probeSizes = []float64{1e-3, -1e-3, 1, -1, 1e3, -1e3, 1e6, -1e6, 1e9, -1e9}

// probe returns what a user's transform makes of a few fixed rows. That tells two fits
// apart when they passed nothing to Train.Stamp. The library's own pass their numbers.
func probe(t Transform) []float64 {
	if rowmap.BuiltIn(t) {
		if chain, ok := t.(Composite); ok {
			first, second := chain.Parts()
			return slices.Concat(probe(first), probe(second))
		}
		return nil
	}
	row, width := make([]float64, t.Seen().s.inputs.Width()), len(t.Columns())
	outputs := make([]float64, len(probeSizes)*width)
	for i, size := range probeSizes {
		for j := range row {
			// Values that are not round keep clear of the thresholds that people choose.
			row[j] = size * (math.Phi + float64((i+7*j)%31)) / 11
		}
		tryMap(t, outputs[i*width:][:width:width], row)
	}
	return outputs
}

// tryMap allows for a Map that panics on values which its data never hold.
func tryMap(t Transform, dst, row []float64) {
	defer func() { _ = recover() }()
	t.Map(dst, row)
}

// probesAgree compares two layouts' probes, wherever both have them.
func probesAgree(a, b [][]float64) bool {
	for i := range min(len(a), len(b)) {
		if len(a[i]) > 0 && len(b[i]) > 0 && !slices.EqualFunc(a[i], b[i], withinRounding) {
			return false
		}
	}
	return true
}

// withinRounding allows for another processor, or for float32.
func withinRounding(x, y float64) bool {
	const relative, absolute = 1e-5, 1e-12
	if !num.Finite(x) || !num.Finite(y) {
		return num.Finite(x) == num.Finite(y)
	}
	return math.Abs(x-y) <= relative*max(math.Abs(x), math.Abs(y))+absolute
}

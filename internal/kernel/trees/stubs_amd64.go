//go:build !purego

package trees

//go:noescape
func bestAVX2(left []Sum, carry []float32, r *Rule) (score float32, at int)

//go:noescape
func bestAVX512(left []Sum, carry []float32, r *Rule) (score float32, at int)

//go:noescape
func prefixSumsByRankAVX2(dst []Sum, ranks []int64, sums []Sum, width int)

//go:noescape
func prefixSumsByRankAVX512(dst []Sum, ranks []int64, sums []Sum, width int)

//go:noescape
func addToHistogramBMI2(h *Histogram, bins []uint8, rows []uint32, sums []Sum, lanes int)

//go:noescape
func cumulateAVX2(h, parent []Sum, keep *[Lanes]Sum)

//go:noescape
func cumulateAVX512(h, parent []Sum, keep *[Lanes]Sum)

//go:noescape
func partitionAVX2(rows, spare []uint32, keys []uint8, shift uint, cut uint8) (left int)

//go:noescape
func partitionAVX512(rows, spare []uint32, keys []uint8, shift uint, cut uint8) (left int)

//go:noescape
func traverseAVX2(exits *[Block]uint8, bins []uint8, tests []Test)

//go:noescape
func traverseAVX512(exits *[Block]uint8, bins []uint8, tests []Test)

//go:noescape
func addExitsAVX2(dst *[Block]float64, exits *[Block]uint8, values *[1 << Deep]float64)

//go:noescape
func addExitsAVX512(dst *[Block]float64, exits *[Block]uint8, values *[1 << Deep]float64)

//go:noescape
func binScalar(dst *[Block]uint8, values *[Block]uint64, cuts *Cuts)

//go:noescape
func binAVX512(dst *[Block]uint8, values *[Block]uint64, cuts *Cuts)

//go:noescape
func traverseOneScalar(exits, bins []uint8, tests []Test, size int)

//go:noescape
func gatherAVX2(dst, column []float64, rows []uint32) (low, high float64)

//go:noescape
func sumUpToAVX2(cut float64, values []float64, sums []Sum) (sum Sum, n int)

//go:noescape
func sumUpToAVX512(cut float64, values []float64, sums []Sum) (sum Sum, n int)

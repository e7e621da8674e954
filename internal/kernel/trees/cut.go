package trees

import "github.com/nopeek-go/nopeek/internal/num"

// Gather sets dst[i] to column[rows[i]], and returns the least and the greatest of
// those. len(rows) is a positive multiple of Lanes. Every row must lie within
// column, which holds no NaN and no negative zero.
func Gather(dst, column []float64, rows []uint32) (low, high float64) {
	_, _ = rows[(len(rows)-1)|(Lanes-1)], dst[len(rows)-1]
	return gather(dst, column, rows)
}

// SumUpTo adds and counts the sums[i] with values[i] <= cut. len(sums) is a positive
// multiple of Lanes.
func SumUpTo(cut float64, values []float64, sums []Sum) (sum Sum, n int) {
	_, _ = sums[(len(sums)-1)|(Lanes-1)], values[len(sums)-1]
	return sumUpTo(cut, values, sums)
}

func gatherGo(dst, column []float64, rows []uint32) (low, high float64) {
	dst = dst[:len(rows)]
	low, high = column[rows[0]], column[rows[0]]
	for i, row := range rows {
		v := column[row]
		dst[i] = v
		low, high = min(low, v), max(high, v)
	}
	return low, high
}

func sumUpToGo(cut float64, values []float64, sums []Sum) (sum Sum, n int) {
	for i, v := range values[:len(sums)] {
		left := num.Bit(v <= cut)
		sum += sums[i] & Sum(-left)
		n += left
	}
	return sum, n
}

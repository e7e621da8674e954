package metrics

import (
	"math"

	"github.com/nopeek-go/nopeek/internal/num"
	"github.com/nopeek-go/nopeek/internal/order"
)

// sumTolerance admits probabilities that were worked out in float32.
const sumTolerance = 1e-4

// LogLoss is the mean of -ln p, where p is the probability given to the actual
// class and is raised to 2^-52 if it is less. Probabilities has one row for each
// actual value and one column for each of classes, row after row. The loss is
// undefined if a row is not a distribution or an actual value is not among classes.
func LogLoss(actual, probabilities, classes []float64) float64 {
	k := len(classes)
	if len(actual) == 0 || len(probabilities) != len(actual)*k {
		return nan
	}
	// One logarithm serves many rows: their product is taken until it nears underflow.
	sum, product := 0.0, 1.0
	for i, a := range actual {
		p, _ := scoreRow(a, probabilities[i*k:(i+1)*k], classes)
		if p < num.Epsilon {
			p = num.Epsilon
		}
		product *= p
		if product < 0x1p-900 {
			sum -= math.Log(product)
			product = 1
		}
	}
	return (sum - math.Log(product)) / float64(len(actual))
}

// Brier is the mean, over rows, of the sum over classes of (p - 1)² for the
// actual class and p² for the others. With two classes it is halved, which gives
// the usual binary score. The arguments are those of [LogLoss].
func Brier(actual, probabilities, classes []float64) float64 {
	k := len(classes)
	if len(actual) == 0 || len(probabilities) != len(actual)*k {
		return nan
	}
	var sum float64
	for i, a := range actual {
		p, squares := scoreRow(a, probabilities[i*k:(i+1)*k], classes)
		sum += squares - 2*p + 1
	}
	if k == 2 {
		sum /= 2
	}
	return max(sum, 0) / float64(len(actual))
}

// scoreRow returns the probability of the actual class, NaN for a bad row, and
// the sum of the squares of the row.
func scoreRow(actual float64, row, classes []float64) (p, squares float64) {
	var total float64
	var column, matches, negatives int
	for j, v := range row {
		match := num.Bit(classes[j] == actual)
		column += j * match
		matches += match
		negatives += num.Bit(v < 0)
		total += v
		squares += v * v
	}
	if matches != 1 || negatives > 0 || !(math.Abs(total-1) <= sumTolerance) {
		return nan, nan
	}
	return row[column], squares
}

// AUC is the area under the ROC curve of class against all others: the chance
// that one of its rows has a higher score than another row, ties counting half.
// It is undefined unless there are rows of both kinds.
func AUC(actual, score []float64, class float64) float64 {
	if checkColumns(actual, score) != nil {
		return nan
	}
	// It is the Mann-Whitney U over the number of pairs. Ranks are doubled to be whole.
	member := make([]uint8, len(actual)) // small enough to stay in cache while it is read by rank
	for i, a := range actual {
		member[i] = uint8(num.Bit(a == class))
	}
	var inside, rankSum int64
	for row, rank := range new(order.Ranker).Ranks(score) {
		match := int64(member[row])
		inside += match
		rankSum += match * int64(2*rank)
	}
	return float64(rankSum-inside*(inside-1)) / (2 * float64(inside) * float64(int64(len(actual))-inside))
}

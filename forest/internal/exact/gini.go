package exact

import (
	"github.com/nopeek-go/nopeek/forest/internal/grow"
	"github.com/nopeek-go/nopeek/internal/kernel/trees"
	"github.com/nopeek-go/nopeek/internal/num"
)

// With three classes or more, a large node is scored in one pass over a column
// rather than one for each class. A side with the class weights w has the weighted
// Gini impurity Σ w - Σ w² / Σ w, and moving a row changes one term of Σ w².

// averageClasses is average for classes.
func (g *grower) averageClasses(rows []uint32) (weight float64) {
	shares, labels := g.means, g.job.sample.Labels[0]
	clear(shares)
	for _, row := range rows {
		shares[int(labels[row])] += g.weights[row]
	}
	for k, own := range shares {
		weight += own
		if own > 0 {
			g.varying = append(g.varying, k)
		}
	}
	for k := range shares {
		shares[k] /= weight
	}
	if len(g.varying) == 1 {
		g.varying = g.varying[:0]
	}
	return weight
}

func (g *grower) inOnePass(rows int) bool {
	return len(g.varying) > 2 && g.job.sample.Classes > 0 && !isSmall(rows) && !g.job.settings.RandomThresholds
}

// quantiseClasses is quantise for one pass. A row's class takes the gradient's place.
func (g *grower) quantiseClasses(rows []uint32, weight float64) (gainUnit float64) {
	g.sums[0] = num.Resize(g.sums[0], len(g.weights))
	sums, labels := g.sums[0], g.job.sample.Labels[0]
	scale := grow.FixedPointScale(weight)
	clear(g.classWeights)
	for _, row := range rows {
		class, w := int32(labels[row]), grow.ToFixedPoint(g.weights[row], scale)+1
		sums[row] = trees.Pack(class, w)
		g.classWeights[class] += int64(w)
	}
	return 1 / scale
}

// bestByGini returns the greatest fall in impurity among the splits of list, or -1,
// and the weight on its left. leftWeights is scratch for each class.
func bestByGini(list, ranks []uint32, sums []trees.Sum, totals, leftWeights []int64, minLeaf int) (score float32, cut uint64) {
	var total, squares, left, leftSquares int64
	for _, w := range totals {
		total += w
		squares += w * w
	}
	leftWeights = leftWeights[:len(totals)]
	clear(leftWeights)
	best, rightSquares := 0.0, squares
	for i, row := range list[:len(list)-minLeaf] {
		class, w := sums[row].Gradient(), int64(sums[row].Weight())
		rise := 2*leftWeights[class] + w // (a+w)² - a² = w (2a+w)
		leftWeights[class] += w
		left += w
		leftSquares += w * rise
		rightSquares += w * (rise - 2*totals[class])
		l, r := float64(left), float64(total-left)
		purity := float64(float64(leftSquares)*r) + float64(float64(rightSquares)*l) // times l r, to spare a division
		if purity > best*(l*r) && i >= minLeaf-1 && (ranks == nil || ranks[row] != ranks[list[i+1]]) {
			best, cut = purity/(l*r), uint64(left)
		}
	}
	if cut == 0 {
		return -1, 0
	}
	return float32(max(best-float64(squares)/float64(total), 0)), cut
}

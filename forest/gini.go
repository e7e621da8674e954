package forest

import "github.com/nopeek-go/nopeek/internal/kernel/trees"

// With three classes or more, a large node is scored in one pass over a column
// rather than one for each class. The Gini impurity of a side needs only the sum of
// its classes' squared weights, and moving a row changes one term of that.

// shareClasses is average for classes.
func (g *grower) shareClasses(rows []uint32) (weight float64) {
	clear(g.means)
	for _, row := range rows {
		g.means[int(g.data.labels[0][row])] += g.weights[row]
	}
	for k, own := range g.means {
		if weight += own; own > 0 {
			g.varying = append(g.varying, k)
		}
	}
	for k := range g.means {
		g.means[k] /= weight
	}
	if len(g.varying) == 1 {
		g.varying = g.varying[:0]
	}
	return weight
}

func (g *grower) inOnePass(rows int) bool {
	return g.data.classes > 0 && len(g.varying) > 2 && rows > trees.Few && !g.extra
}

// quantiseClasses is quantise for one pass. A row's class takes the gradient's place.
func (g *grower) quantiseClasses(rows []uint32, weight float64) (unit float64) {
	g.sums[0] = resized(g.sums[0], len(g.weights))
	sums, labels, scale := g.sums[0], g.data.labels[0], fixedScale(weight)
	clear(g.classWeights)
	for _, row := range rows {
		class, w := int32(labels[row]), fixed(g.weights[row], scale)+1
		sums[row] = trees.Pack(class, w)
		g.classWeights[class] += int64(w)
	}
	return 1 / scale
}

// bestByGini returns the greatest fall in impurity among the splits of list, or -1,
// and the weight on its left. lead is scratch for each class.
func bestByGini(list, ranks []uint32, sums []trees.Sum, totals, lead []int64, minLeaf int) (score float32, cut uint64) {
	var total, squares, left, leftSquares int64
	for _, w := range totals {
		total, squares = total+w, squares+w*w
	}
	clear(lead)
	lead, best, rightSquares := lead[:len(totals)], 0.0, squares
	for i, row := range list[:len(list)-minLeaf] {
		class, w := sums[row].Gradient(), int64(sums[row].Weight())
		rise := 2*lead[class] + w
		lead[class] += w
		left, leftSquares, rightSquares = left+w, leftSquares+w*rise, rightSquares+w*(rise-2*totals[class])
		l, r := float64(left), float64(total-left)
		purity := float64(float64(leftSquares)*r) + float64(float64(rightSquares)*l)
		if purity > best*(l*r) && i >= minLeaf-1 && (ranks == nil || ranks[row] != ranks[list[i+1]]) {
			best, cut = purity/(l*r), uint64(left)
		}
	}
	if cut == 0 {
		return -1, 0
	}
	return float32(max(best-float64(squares)/float64(total), 0)), cut
}

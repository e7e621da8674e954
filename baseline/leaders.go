package baseline

import (
	"math"

	"github.com/nopeek-go/nopeek/internal/kernel/linear"
)

// leaders keeps the highest scores offered, in a heap with the worst on top. Of equal
// scores the lower id wins. Ids are floats so that both can share a buffer; a place
// not yet taken has the id -1.
type leaders struct{ scores, ids []float64 }

// leadersIn views space, which holds two values for each place.
func leadersIn(space []float64) leaders { return leaders{space[:len(space)/2], space[len(space)/2:]} }

func (l leaders) reset() {
	linear.Fill(l.scores, -math.MaxFloat64)
	linear.Fill(l.ids, -1)
}

// offerRun offers scores whose ids count up from first, and are above all ids so far.
func (l leaders) offerRun(scores []float64, first int) {
	for i := 0; ; i++ {
		if i += linear.FirstAtLeast(scores[i:], math.Nextafter(l.scores[0], math.Inf(1))); i == len(scores) {
			return
		}
		l.replaceWorst(scores[i], float64(first+i))
	}
}

// offer offers scores with any ids.
func (l leaders) offer(scores []float64, ids []int32) {
	for i := 0; ; i++ {
		if i += linear.FirstAtLeast(scores[i:], l.scores[0]); i == len(scores) {
			return
		}
		if id := float64(ids[i]); scores[i] > l.scores[0] || id < l.ids[0] {
			l.replaceWorst(scores[i], id)
		}
	}
}

func (l leaders) replaceWorst(score, id float64) {
	scores, ids, at := l.scores, l.ids[:len(l.scores)], 0
	for child := 1; child < len(scores); child = 2*at + 1 {
		if other := child + 1; other < len(scores) {
			right := 0 // added rather than branched on, since it is a coin toss
			if scores[other] < scores[child] {
				right = 1
			}
			if scores[other] == scores[child] && ids[other] > ids[child] {
				right = 1
			}
			child += right
		}
		if scores[child] > score || scores[child] == score && ids[child] < id {
			break
		}
		scores[at], ids[at], at = scores[child], ids[child], child
	}
	scores[at], ids[at] = score, id
}

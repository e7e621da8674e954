package baseline

import (
	"math"

	"github.com/nopeek-go/nopeek/internal/kernel/linear"
	"github.com/nopeek-go/nopeek/internal/order"
)

// leaders finds the k highest of the finite scores offered. Of equal scores the lower
// id wins. Candidates gather until there are twice too many, and a selection then thins
// them, which costs far less for each than a heap does.
type leaders struct {
	k, count           int
	floor              float64 // no lower score can be among them
	scores, ids, spare []float64
}

// leadersSpace is the room that newLeaders needs.
func leadersSpace(k int) int { return 3 * (2*k + panelSize) }

func newLeaders(k int, space []float64) leaders {
	n := len(space) / 3
	return leaders{k: k, floor: -math.MaxFloat64, scores: space[:n], ids: space[n : 2*n], spare: space[2*n:]}
}

// offer takes at most panelSize scores. The id of score i is order[first+i]. Without an
// order it is first+i, and must be above all ids so far.
func (l *leaders) offer(scores []float64, first int, order []int32) {
	var space [panelSize + 8]int32
	limit := l.floor
	if order == nil { // a tie could not win
		limit = math.Nextafter(limit, math.Inf(1))
	}
	for _, i := range linear.AtLeast(space[:], scores, limit) {
		id := first + int(i)
		if order != nil {
			id = int(order[id])
		}
		l.scores[l.count], l.ids[l.count] = scores[i], float64(id)
		l.count++
	}
	if l.count >= 2*l.k {
		l.thin()
	}
}

// finish returns the ids of the leaders: fewer than k only if fewer were offered.
func (l *leaders) finish() []float64 {
	if l.count > l.k {
		l.thin()
	}
	return l.ids[:l.count]
}

// thin keeps exactly k, in the order in which they came.
func (l *leaders) thin() {
	scores, ids, spare, losers := l.scores[:l.count], l.ids[:l.count], l.spare[:l.count], l.count-l.k
	copy(spare, scores)
	order.Select(spare, losers)
	floor, places := spare[losers], 0 // for those who tie with the floor
	for _, score := range spare[losers:] {
		if score == floor {
			places++
		}
	}
	tied := spare[:0]
	for i, score := range scores {
		if score == floor {
			tied = append(tied, ids[i])
		}
	}
	order.Select(tied, places-1)
	lastID, kept := tied[places-1], 0
	for i, score := range scores {
		id, step := ids[i], 0
		scores[kept], ids[kept] = score, id
		if score > floor { // a step rather than a branch, since it is a coin toss
			step = 1
		}
		if score == floor && id <= lastID {
			step = 1
		}
		kept += step
	}
	l.floor, l.count = floor, kept
}

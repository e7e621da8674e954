package points

import (
	"math"

	"github.com/nopeek-go/nopeek/internal/kernel/linear"
	"github.com/nopeek-go/nopeek/internal/num"
	"github.com/nopeek-go/nopeek/internal/order"
)

// TopK finds the k highest of the finite scores offered. Of equal scores the lower
// id wins. Candidates gather until there are twice too many, and a selection then thins
// them, which costs far less for each than a heap does.
type TopK struct {
	Floor float64 // no lower score can be among them

	k, count      int
	scores, spare []float64
	ids, tied     []int32
}

// Reset starts a search for k.
func (t *TopK) Reset(k int) {
	room := 2*k + BlockSize
	t.k, t.count = k, 0
	t.Floor = -math.MaxFloat64
	t.scores, t.spare = num.Resize(t.scores, room), num.Resize(t.spare, room)
	t.ids, t.tied = num.Resize(t.ids, room), num.Resize(t.tied, room)
}

// Offer takes at most BlockSize scores. The id of score i is ids[first+i]. Without ids
// it is first+i, and must be above all ids so far.
func (t *TopK) Offer(scores []float64, first int, ids []int32) {
	var space [BlockSize + 8]int32
	limit := t.Floor
	if ids == nil { // a tie could not win
		limit = math.Nextafter(limit, math.Inf(1))
	}
	for _, i := range linear.AtLeast(space[:], scores, limit) {
		id := int32(first) + i
		if ids != nil {
			id = ids[id]
		}
		t.scores[t.count], t.ids[t.count] = scores[i], id
		t.count++
	}
	if t.count >= 2*t.k {
		t.thin()
	}
}

// Finish returns the ids of the highest: fewer than k only if fewer were offered.
func (t *TopK) Finish() []int32 {
	if t.count > t.k {
		t.thin()
	}
	return t.ids[:t.count]
}

// thin keeps exactly k, in the order in which they came.
func (t *TopK) thin() {
	scores, ids := t.scores[:t.count], t.ids[:t.count]
	spare, losers := t.spare[:t.count], t.count-t.k
	copy(spare, scores)
	order.Select(spare, losers)
	floor, places := spare[losers], 0 // for those that tie with the floor
	for _, score := range spare[losers:] {
		places += num.Bit(score == floor)
	}
	tied := t.tied[:0]
	for i, score := range scores {
		if score == floor {
			tied = append(tied, ids[i])
		}
	}
	order.Select(tied, places-1)
	lastID, kept := tied[places-1], 0
	for i, score := range scores {
		id := ids[i]
		scores[kept], ids[kept] = score, id
		kept += num.Bit(score > floor) | num.Bit(score == floor)&num.Bit(id <= lastID) // a branch would be a coin toss
	}
	t.Floor, t.count = floor, kept
}

// Package paths simulates price paths side by side, one to a vector lane.
//
// Each kernel equals the Go loop that follows its dispatch, bit for bit, so a
// seed gives the same paths at every vector level.
package paths

import (
	"encoding/binary"
	"math"
	"math/rand/v2"

	"github.com/nopeek-go/nopeek/internal/kernel"
)

// Lanes is the number of paths that advance together.
const Lanes = 32

// A Row holds one step of each path.
type Row = [Lanes]float64

func vectorised(rows []Row) bool { return kernel.Active != kernel.Portable && len(rows) > 0 }

// Streams holds a xoshiro256++ generator for each path.
type Streams [4][Lanes]uint64

// Seed starts the streams of one block of paths.
func (s *Streams) Seed(seed, block uint64) {
	var key [32]byte
	binary.LittleEndian.PutUint64(key[:], seed)
	binary.LittleEndian.PutUint64(key[8:], block)
	source := rand.NewChaCha8(key)
	for word := range s {
		for lane := range Lanes {
			s[word][lane] = source.Uint64()
		}
	}
}

// Normal fills an even number of rows with standard normal draws, by the
// Box-Muller transform. The largest possible draw is 8.49.
func (s *Streams) Normal(rows []Row) {
	rows = rows[:len(rows)&^1]
	if vectorised(rows) {
		normalVector(&rows[0][0], len(rows), &s[0][0])
		return
	}
	for i := 0; i < len(rows); i += 2 {
		for lane := range Lanes {
			radius := math.Sqrt(squaredRadius(s.next(lane)))
			random := s.next(lane)
			// The angle spans half a turn; a spare bit mirrors it into the other half.
			x, signed := angle(random), math.Float64frombits(math.Float64bits(radius)^random<<63)
			rows[i][lane] = sine(x) * radius
			rows[i+1][lane] = cosine(x) * signed
		}
	}
}

// Student fills rows with Student-t draws scaled to unit variance, by Bailey's
// transform sqrt(v (U^(-2/v) - 1)) sin(angle). freedom is above 2. The cosine
// goes unused because, unlike Box-Muller's, it is not independent of the sine.
func (s *Streams) Student(rows []Row, freedom float64) {
	inverse, spread := 1/freedom, freedom-2
	if vectorised(rows) {
		studentVector(&rows[0][0], len(rows), &s[0][0], inverse, spread)
		return
	}
	for i := range rows {
		for lane := range Lanes {
			radius := math.Sqrt(expm1(float64(squaredRadius(s.next(lane))*inverse)) * spread)
			rows[i][lane] = sine(angle(s.next(lane))) * radius
		}
	}
}

// Resample fills rows by the stationary bootstrap. At each step a path moves its
// cursor to a random place in sample with probability jump, and otherwise to the
// next place, wrapping at the end. len(sample) is from 1 to 2^31, and the cursors
// are below it.
func (s *Streams) Resample(rows []Row, cursor *[Lanes]uint64, sample []float64, jump float64) {
	size, restart := uint64(len(sample)), uint64(jump*(1<<32))
	if vectorised(rows) {
		resampleVector(&rows[0][0], len(rows), &s[0][0], &cursor[0], &sample[0], size, restart)
		return
	}
	for i := range rows {
		for lane := range Lanes {
			random := s.next(lane)
			cursor[lane]++
			if random>>32 < restart {
				cursor[lane] = random & math.MaxUint32 * size >> 32
			} else if cursor[lane] >= size {
				cursor[lane] = 0
			}
			rows[i][lane] = sample[cursor[lane]]
		}
	}
}

// Scale turns shocks z into returns drift + volatility*z.
func Scale(rows []Row, drift *Row, volatility float64) {
	if vectorised(rows) {
		scaleVector(&rows[0][0], len(rows), &drift[0], volatility)
		return
	}
	for i := range rows {
		for lane := range Lanes {
			rows[i][lane] = fma(rows[i][lane], volatility, drift[lane])
		}
	}
}

// GARCH turns shocks z into returns drift + sqrt(h)*z, and after each step moves
// the variance h to omega + (alpha*z*z + beta)*h.
func GARCH(rows []Row, drift, variance *Row, omega, alpha, beta float64) {
	if vectorised(rows) {
		garchVector(&rows[0][0], len(rows), &drift[0], &variance[0], omega, alpha, beta)
		return
	}
	for i := range rows {
		for lane := range Lanes {
			shock := rows[i][lane]
			rows[i][lane] = fma(math.Sqrt(variance[lane]), shock, drift[lane])
			variance[lane] = fma(variance[lane], fma(shock*shock, alpha, beta), omega)
		}
	}
}

// Expm1 turns log returns, held within [-36, 700], into simple returns. These
// are finite and above -1.
func Expm1(rows []Row) {
	if vectorised(rows) {
		expm1Vector(&rows[0][0], len(rows))
		return
	}
	for i := range rows {
		for lane := range Lanes {
			rows[i][lane] = expm1(rows[i][lane])
		}
	}
}

// A Tally holds the running statistics of each path. The assembly relies on the
// order of its fields.
type Tally struct {
	Level  Row // price over the starting price
	OfPeak Row // price over its highest so far, which needs no division to update
	Worst  Row // lowest OfPeak so far
	// Sum and Squares are of returns less Centre, which saves the variance from
	// cancellation.
	Centre, Sum, Squares Row
	Downside             Row // sum of squared shortfalls below the target
}

// Start resets the tally for paths whose first returns are given.
func (t *Tally) Start(first *Row) {
	*t = Tally{}
	for lane := range Lanes {
		t.Level[lane] = 1
		t.OfPeak[lane] = 1
		t.Worst[lane] = 1
		t.Centre[lane] = max(first[lane], -1)
	}
}

// Walk applies rows of simple returns. A return below -1 counts as -1.
func (t *Tally) Walk(rows []Row, target float64) {
	if vectorised(rows) {
		walkVector(&rows[0][0], len(rows), &t.Level[0], target)
		return
	}
	for i := range rows {
		for lane := range Lanes {
			r := max(rows[i][lane], -1)
			t.Level[lane] = fma(t.Level[lane], r, t.Level[lane])
			t.OfPeak[lane] = min(fma(t.OfPeak[lane], r, t.OfPeak[lane]), 1)
			t.Worst[lane] = min(t.Worst[lane], t.OfPeak[lane])
			deviation, shortfall := r-t.Centre[lane], min(r-target, 0)
			t.Sum[lane] += deviation
			t.Squares[lane] = fma(deviation, deviation, t.Squares[lane])
			t.Downside[lane] = fma(shortfall, shortfall, t.Downside[lane])
		}
	}
}

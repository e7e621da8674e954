package paths

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mathext/prng"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/nopeek-go/nopeek/internal/kernel"
)

// state is all that a kernel may change besides its rows.
type state struct {
	streams         Streams
	cursor          [Lanes]uint64
	drift, variance Row
	tally           Tally
}

var sample = []float64{1, 2, 3, 4, 5, 6, 7}

var kernels = map[string]func(*state, []Row){
	"normal":   func(s *state, rows []Row) { s.streams.Normal(rows) },
	"student":  func(s *state, rows []Row) { s.streams.Student(rows, 3.5) },
	"resample": func(s *state, rows []Row) { s.streams.Resample(rows, &s.cursor, sample, 0.2) },
	"redraw":   func(s *state, rows []Row) { s.streams.Resample(rows, &s.cursor, sample, 1) },
	"scale":    func(s *state, rows []Row) { Scale(rows, &s.drift, 0.3) },
	"garch":    func(s *state, rows []Row) { GARCH(rows, &s.drift, &s.variance, 0.1, 0.2, 0.7) },
	"expm1":    func(_ *state, rows []Row) { Expm1(rows) },
	"walk":     func(s *state, rows []Row) { s.tally.Walk(rows, 0.01) },
}

func newState(random *rand.Rand) *state {
	s := new(state)
	s.streams.Seed(random.Uint64(), 3)
	for lane := range Lanes {
		s.drift[lane], s.variance[lane] = random.NormFloat64(), random.Float64()
	}
	s.tally.Start(&s.drift)
	return s
}

func flat(rows []Row) []float64 { return unsafe.Slice(&rows[0][0], len(rows)*Lanes) }

func TestEveryLevelGivesThePortableBitsBetweenGuards(t *testing.T) {
	for name, run := range kernels {
		for _, n := range []int{0, 1, 2, 5, 22} {
			for offset := 1; offset <= 8; offset++ {
				var wantCells []float64
				var want *state
				kernel.Each(func(level kernel.Level) {
					random := rand.New(rand.NewPCG(uint64(n), uint64(offset)))
					s, cells := newState(random), make([]float64, (n+2)*Lanes)
					for i := range cells {
						cells[i] = random.NormFloat64() * 0.5
					}
					cells[9], cells[10] = 1000, -1000
					before := slices.Clone(cells)
					run(s, unsafe.Slice((*Row)(cells[offset:]), n))
					require.Equal(t, before[:offset], cells[:offset])
					require.Equal(t, before[offset+n*Lanes:], cells[offset+n*Lanes:])
					if level == kernel.Portable {
						want, wantCells = s, cells
					}
					require.Equal(t, wantCells, cells, "%s at %v", name, level)
					require.True(t, *want == *s, "%s at %v", name, level)
				})
			}
		}
	}
}

func TestStreamsAreXoshiro256PlusPlus(t *testing.T) {
	s := Streams{{1}, {2}, {3}, {4}}
	var reference prng.Xoshiro256plusplus
	saved := make([]byte, 32)
	saved[7], saved[15], saved[23], saved[31] = 1, 2, 3, 4
	require.NoError(t, reference.UnmarshalBinary(saved))
	for range 100 {
		require.Equal(t, reference.Uint64(), s.next(0))
	}
}

func TestPolynomialsMatchTheMathPackageOutToTheTails(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 20000 {
		word := random.Uint64() >> (i % 52)
		for _, word := range []uint64{word | 1<<12, ^word | 1<<12} {
			require.InEpsilon(t, -2*math.Log(2-oneToTwo(word)), squaredRadius(word), 2e-12)
			x := angle(word)
			require.InDelta(t, math.Sin(x), sine(x), 1e-12)
			require.InDelta(t, math.Cos(x), cosine(x), 1e-12)
		}
		x := (random.Float64()*70 - 35) / math.Pow(10, float64(i%12))
		require.InEpsilon(t, math.Expm1(x), expm1(x), 1e-14)
	}
	assert.Zero(t, squaredRadius(0))
	assert.InDelta(t, 8.49, math.Sqrt(squaredRadius(math.MaxUint64)), 0.01)
	assert.Greater(t, expm1(math.Inf(-1)), -1.0)
}

// checkDistribution compares counts in bins that reach one in 100,000 on each side.
func checkDistribution(t *testing.T, fill func([]Row), quantile func(float64) float64) {
	t.Helper()
	shares := []float64{1e-5, 1e-4, 1e-3, 0.01, 0.05, 0.15, 0.3, 0.45, 0.5, 0.55, 0.7, 0.85, 0.95, 0.99, 1 - 1e-3, 1 - 1e-4, 1 - 1e-5}
	edges := make([]float64, len(shares))
	for i, share := range shares {
		edges[i] = quantile(share)
	}
	const rounds = 100
	rows, counts := make([]Row, 1000), make([]float64, len(edges)+1)
	for range rounds {
		fill(rows)
		for _, x := range flat(rows) {
			bin, _ := slices.BinarySearch(edges, x)
			counts[bin]++
		}
	}
	below := 0.0
	for bin, share := range append(shares, 1) {
		want := (share - below) * rounds * float64(len(rows)) * Lanes
		assert.InDelta(t, want, counts[bin], 4*math.Sqrt(want), "bin up to %v", share)
		below = share
	}

	// Neither values nor sizes may be related across steps or across paths.
	values := flat(rows)
	for range 2 {
		for _, lag := range []int{1, Lanes, 2 * Lanes} {
			assert.InDelta(t, 0, stat.Correlation(values[lag:], values[:len(values)-lag], nil), 4/math.Sqrt(float64(len(values))))
		}
		for i, x := range values {
			values[i] = math.Abs(x)
		}
	}
}

func TestNormalDrawsHaveTheRightDistributionAndTails(t *testing.T) {
	var s Streams
	s.Seed(1, 0)
	checkDistribution(t, s.Normal, distuv.UnitNormal.Quantile)
}

func TestStudentDrawsHaveTheRightDistributionAndTails(t *testing.T) {
	var s Streams
	s.Seed(2, 0)
	for _, freedom := range []float64{3, 12.5} {
		unit := distuv.StudentsT{Sigma: math.Sqrt((freedom - 2) / freedom), Nu: freedom}
		checkDistribution(t, func(rows []Row) { s.Student(rows, freedom) }, unit.Quantile)
	}
}

func BenchmarkKernels(b *testing.B) {
	for name, run := range kernels {
		kernel.Each(func(level kernel.Level) {
			b.Run(name+"/"+level.String(), func(b *testing.B) {
				s, rows := newState(rand.New(rand.NewPCG(1, 1))), make([]Row, 32)
				for b.Loop() {
					run(s, rows)
				}
			})
		})
	}
}

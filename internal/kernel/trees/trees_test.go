package trees

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/nopeek-go/nopeek/internal/kernel"
	"github.com/nopeek-go/nopeek/internal/num"
)

// trials calls f with sizes from 1 to most at every level. The size also sets
// the alignment of guarded slices.
func trials(t *testing.T, most int, f func(t *testing.T, rng *rand.Rand, n int)) {
	kernel.Each(func(level kernel.Level) {
		t.Run(level.String(), func(t *testing.T) {
			for n := 1; n <= most; n++ {
				f(t, rand.New(rand.NewPCG(1, uint64(n))), n)
			}
		})
	})
}

// guarded returns n zeros between guards, which are checked when the test ends.
func guarded[T Sum | uint32 | uint8 | float32 | float64](t *testing.T, n, alignment int) []T {
	before := 16 + alignment%64
	all := slices.Repeat([]T{77}, before+n+16)
	clear(all[before:][:n])
	t.Cleanup(func() {
		require.Equal(t, slices.Repeat([]T{77}, before+16), slices.Concat(all[:before], all[before+n:]))
	})
	return all[before : before+n : before+n]
}

func randomSums(rng *rand.Rand, dst []Sum) []Sum {
	for i := range dst {
		dst[i] = Pack(rng.Int32N(2001)-1000, rng.Int32N(1000))
	}
	return dst
}

func TestBestFindsTheFirstHighestAllowedScore(t *testing.T) {
	trials(t, 96, func(t *testing.T, rng *rand.Rand, n int) {
		left := randomSums(rng, guarded[Sum](t, (1+n%7)*Stride, n))
		copy(left[len(left)/2+1:], left)
		rule := Rule{Total: Pack(300, 1000), Mask: -1, Least: 1 + int32(n), Most: 900, L1: float32(n % 3 * 150), L2: float32(n % 5)}
		if n%4 == 0 {
			rule.Mask, rule.Least, rule.Most = 63, 5, int32(n%60)
		}
		var carry []float32
		if n%2 == 0 {
			carry = guarded[float32](t, len(left), n)
			for i := range carry {
				carry[i] = float32(rng.IntN(3))
			}
		}
		wantCarry := slices.Clone(carry)
		want, wantAt := bestGo(left, wantCarry, &rule)
		got, at := BestSplit(left, carry, &rule)
		require.Equal(t, want, got)
		require.Equal(t, wantAt, at)
		require.Equal(t, wantCarry, carry)
		if carry == nil {
			formula := 0.0
			for _, side := range []Sum{left[at], rule.Total - left[at]} {
				g := max(math.Abs(float64(side.Gradient()))-float64(rule.L1), 0)
				formula += g * g / (float64(side.Weight()) + float64(rule.L2))
			}
			require.InEpsilon(t, formula, got, 1e-6)
		}
	})
}

func TestPrefixSumsByRankSumsTheRowsOfNoHigherRank(t *testing.T) {
	trials(t, MaxSmallRows, func(t *testing.T, rng *rand.Rand, n int) {
		width := Lanes * (1 + n%3)
		sums, ranks := randomSums(rng, make([]Sum, n)), make([]int64, n*width)
		for i := range ranks {
			ranks[i] = rng.Int64N(MaxSmallRows)
		}
		want, got := make([]Sum, n*width), randomSums(rng, guarded[Sum](t, n*width, n))
		for i := range want {
			for j, s := range sums {
				if ranks[j*width+i%width] <= ranks[i] {
					want[i] += s
				}
			}
		}
		PrefixSumsByRank(got, ranks, sums, width)
		require.Equal(t, want, got)
	})
}

func TestHistogramsEqualThePlainLoops(t *testing.T) {
	trials(t, 40, func(t *testing.T, rng *rand.Rand, n int) {
		bins, rows := make([]uint8, 50*Lanes), make([]uint32, n-1)
		for i := range bins {
			bins[i] = uint8(rng.Uint32())
		}
		for i := range rows {
			rows[i] = rng.Uint32N(50)
		}
		sums := randomSums(rng, make([]Sum, n))
		want, got := new(Histogram), (*Histogram)(guarded[Sum](t, Bins*Lanes, n))
		addToHistogramGo(want, bins, rows, sums, 1+n%Lanes)
		AddToHistogram(got, bins, rows, sums, 1+n%Lanes)
		require.True(t, *want == *got)

		size, keep := (Bins+1-n)*Lanes, [Lanes]Sum{-1, 0, -1, -1, -1, -1, 0, -1}
		var parent []Sum
		if n%3 > 0 {
			parent = randomSums(rng, guarded[Sum](t, size, n))
		}
		wantParent := slices.Clone(parent)
		cumulateGo(want[:size], wantParent, &keep)
		Cumulate(got[:size], parent, &keep)
		require.True(t, *want == *got)
		require.Equal(t, wantParent, parent)
	})
}

func TestPartitionIsStable(t *testing.T) {
	trials(t, 100, func(t *testing.T, rng *rand.Rand, n int) {
		for _, shift := range []uint{0, 3} {
			keys, rows, cut := make([]uint8, 200<<shift), guarded[uint32](t, n-1, n), uint8(rng.Uint32())
			for i := range keys {
				keys[i] = uint8(rng.Uint32())
			}
			var sides [2][]uint32
			for i := range rows {
				rows[i] = rng.Uint32N(200)
				side := num.Bit(keys[rows[i]<<shift] > cut)
				sides[side] = append(sides[side], rows[i])
			}
			require.Equal(t, len(sides[0]), Partition(rows, guarded[uint32](t, n-1, n), keys, shift, cut))
			require.True(t, slices.Equal(slices.Concat(sides[0], sides[1]), rows))
		}
	})
}

func TestTraverseEqualsAWalk(t *testing.T) {
	trials(t, 64, func(t *testing.T, rng *rand.Rand, n int) {
		bins, tests := make([]uint8, 5*Block), make([]Test, 1<<[]int{Shallow, Deep}[n%2]-1)
		for i := range bins {
			bins[i] = uint8(rng.Uint32())
		}
		for i := range tests {
			tests[i] = NewTest(rng.IntN(5), uint8(rng.Uint32()))
		}
		var values [1 << Deep]float64
		for i := range values {
			values[i] = rng.Float64()
		}
		exits, sums := (*[Block]uint8)(guarded[uint8](t, Block, n)), (*[Block]float64)(guarded[float64](t, Block, n))
		Traverse(exits, bins, tests)
		AddExits(sums, exits, &values)
		AddExits(sums, exits, &values)
		var want [Block]float64
		for i := range want {
			node := 0
			for node < len(tests) {
				node = 2*node + 1 + num.Bit(bins[int(tests[node].offset)+i] > tests[node].cut[0])
			}
			want[i] = 2 * values[node-len(tests)]
		}
		require.Equal(t, want, *sums)

		row, each := make([]uint8, 5), guarded[uint8](t, TreesPerBatch*(1+n%3), n)
		for column := range row {
			row[column] = bins[column*Block+n]
		}
		var many []Test
		var wantEach []uint8
		for range each {
			rng.Shuffle(len(tests), func(i, j int) { tests[i], tests[j] = tests[j], tests[i] })
			traverseGo(exits, bins, tests)
			many, wantEach = append(many, tests...), append(wantEach, exits[n])
		}
		TraverseOne(each, row, many, len(tests))
		require.Equal(t, wantEach, each)
	})
}

func TestBinCountsTheCutsBelow(t *testing.T) {
	trials(t, Bins, func(t *testing.T, rng *rand.Rand, n int) {
		cuts, values := make([]float64, n-1), make([]float64, 3*Block)
		for i := range cuts {
			cuts[i] = float64(i - n/2)
		}
		for i := range values {
			values[i] = float64(rng.IntN(2*n+8)-n-4) / 2
		}
		values[0] = math.Copysign(0, -1)
		want, got := make([]uint8, 1+n%Block), guarded[uint8](t, Block, n)
		for i := range want {
			below, _ := slices.BinarySearch(cuts, values[3*i])
			want[i] = uint8(below)
		}
		NewCuts(cuts).Bin((*[Block]uint8)(got), values, 3, len(want))
		require.Equal(t, want, got[:len(want)])
		require.Equal(t, want[len(want)-1], NewCuts(cuts).BinOne(values[3*len(want)-3]))
	})
}

func TestGatherAndSumUpToEqualThePlainLoops(t *testing.T) {
	trials(t, 64, func(t *testing.T, rng *rand.Rand, n int) {
		column, rows := make([]float64, 50), make([]uint32, Lanes*(1+n%5))
		for i := range column {
			column[i] = rng.NormFloat64()
		}
		want := make([]float64, len(rows))
		for i := range rows {
			rows[i] = rng.Uint32N(50)
			want[i] = column[rows[i]]
		}
		got := guarded[float64](t, len(rows), n)
		low, high := Gather(got, column, rows)
		require.Equal(t, want, got)
		require.Equal(t, []float64{slices.Min(want), slices.Max(want)}, []float64{low, high})

		sums, cut := randomSums(rng, guarded[Sum](t, len(rows), n)), want[n%len(want)]
		wantSum, wantCount := Sum(0), 0
		for i, v := range want {
			if v <= cut {
				wantSum, wantCount = wantSum+sums[i], wantCount+1
			}
		}
		sum, count := SumUpTo(cut, got, sums)
		require.Equal(t, wantSum, sum)
		require.Equal(t, wantCount, count)
	})
}

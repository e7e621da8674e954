package nn

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nopeek-go/nopeek/internal/kernel"
)

// An arena hands out random slices that have guard values on both sides.
type arena struct {
	random *rand.Rand
	offset int
	whole  [][]float32
}

const guard = 12345

func (a *arena) take(n int) []float32 {
	whole := Make(2*Block + a.offset + n)
	for i := range whole {
		whole[i] = guard
	}
	values := whole[Block+a.offset:][:n:n]
	for i := range values {
		values[i] = 4*a.random.Float32() - 2
	}
	a.whole = append(a.whole, whole)
	return values
}

// agree runs a kernel on the same memory at every level. All of it, with the
// guards, must end near the portable loop's, and equal among the vector levels.
func agree(t *testing.T, seed int, tolerance float64, run func(*arena)) {
	t.Helper()
	var results [][]float32
	kernel.Each(func(level kernel.Level) {
		a := &arena{random: rand.New(rand.NewPCG(uint64(seed), 0)), offset: seed % Block}
		run(a)
		got := slices.Concat(a.whole...)
		results = append(results, got)
		for i, want := range results[0] {
			if !(math.Abs(float64(got[i]-want)) <= tolerance) {
				t.Fatalf("%v, seed %d: value %d is %v, not %v", level, seed, i, got[i], want)
			}
		}
		if len(results) > 2 {
			require.True(t, slices.Equal(results[1], got), "%v, seed %d", level, seed)
		}
	})
}

func (a *arena) matrix(rows, columns int) Matrix {
	m := Matrix{Stride: columns + a.random.IntN(3), Gap: Panel}
	if a.random.IntN(2) == 0 {
		m = Matrix{Stride: Panel, Gap: rows * Panel}
	}
	m.Data = a.take(m.Index(rows-1, columns-1) + 1)
	return m
}

func (a *arena) factor(rows, n int) Factor {
	if a.random.IntN(2) == 0 {
		return Factor{a.take(rows * n), 1, rows, n}
	}
	return Factor{a.take(rows * n), n, 1, n}
}

func TestProductOfEveryShapeEqualsTheTripleLoop(t *testing.T) {
	for seed := range 14 * 10 {
		rows, columns := 1+seed%14, Block*(1+seed/14)
		agree(t, seed, 2e-5, func(a *arena) {
			p := Product{Rows: rows, Columns: columns, Reverse: a.random.IntN(2) == 0}
			lengths := [...][2]int{{1, 0}, {0, 5}, {3, 7}}[seed%3]
			p.A = [2]Factor{a.factor(rows, lengths[0]), a.factor(rows, lengths[1])}
			p.B, p.C = a.matrix(lengths[0]+lengths[1], columns), a.matrix(rows, columns)
			p.Start = []Matrix{Zero(), p.C, RowMajor(a.take(columns), 0)}[a.random.IntN(3)]
			want := slices.Clone(p.C.Data)
			for i := range rows {
				for j := range columns {
					sum, k := float64(*p.Start.at(i, j)), 0
					for _, f := range p.A {
						for step := range f.Len {
							sum += float64(f.Data[i*f.Row+step*f.Step]) * float64(*p.B.at(k, j))
							k++
						}
					}
					want[p.C.Index(i, j)] = float32(sum)
				}
			}
			p.Compute()
			require.InDeltaSlice(t, want, p.C.Data, 1e-5)
		})
	}
}

func TestShortSlicesPanic(t *testing.T) {
	kernel.Each(func(kernel.Level) {
		full, short := Make(2*Block), Make(2*Block-1)
		for shortOne := range 3 {
			data := [3][]float32{full, full, full}
			data[shortOne] = short
			p := Product{
				C: RowMajor(data[0], Block), Start: Zero(), B: RowMajor(data[1], Block),
				A: [2]Factor{{data[2], 30, 1, 2}}, Rows: 2, Columns: Block,
			}
			assert.Panics(t, p.Compute)
		}
		assert.Panics(t, func() { Add(full, short) })
		assert.Panics(t, func() { (&Cells{2, Block, Panel, Block}).Forward(Make(2*Panel), full, full, full, short) })
	})
}

func TestTranspose(t *testing.T) {
	for seed, rows := range []int{1, 3, 4, 7, 8, 9, 20, 64, 75} {
		agree(t, seed, 0, func(a *arena) {
			columns := Block * (1 + seed%4)
			src, dst := a.take(rows*Panel), a.matrix(columns, rows)
			Transpose(dst, src, Panel, rows, columns)
			for i := range rows {
				for j := range columns {
					require.Equal(t, src[i*Panel+j], *dst.at(j, i))
				}
			}
		})
	}
}

func TestGatesAreTheTrueFunctionsToSinglePrecision(t *testing.T) {
	const units = 400 * Block
	inputs := make([]float64, units)
	for u := range inputs {
		inputs[u] = float64(float32(math.Sinh(float64(u-units/2) / 700)))
	}
	inputs[0], inputs[1], inputs[2], inputs[3] = math.Inf(-1), math.Inf(1), 1e-20, math.NaN()
	kernel.Each(func(level kernel.Level) {
		gates, state := Make(4*units), Make(units)
		for u, x := range inputs {
			gates[GateColumn(OutGate, u)], gates[GateColumn(Candidate, u)] = float32(x), float32(x)
		}
		(&Cells{Rows: 1, Units: units}).Forward(gates, state, state, Make(units), Make(units))
		for u, x := range inputs {
			require.InDelta(t, 1/(1+math.Exp(-x)), gates[GateColumn(OutGate, u)], 3e-7, "%v at %v", level, x)
			require.InDelta(t, math.Tanh(x), gates[GateColumn(Candidate, u)], 5e-7*math.Abs(math.Tanh(x)), "%v at %v", level, x)
		}
	})
}

func TestLevelsAgree(t *testing.T) {
	for seed := range Block {
		n := Block * (1 + seed%5)
		agree(t, seed, 3e-6, func(a *arena) {
			c := Cells{Rows: 1 + seed%3, Units: n, GateStride: 4*n + seed, StateStride: n + seed}
			state := func() []float32 { return a.take(c.Rows * c.StateStride) }
			gates, before, squashed := a.take(c.Rows*c.GateStride), state(), state()
			c.Forward(gates, before, state(), squashed, state())
			c.Backward(gates, before, squashed, state(), state())
		})
		agree(t, seed, 3e-6, func(a *arena) {
			variance := a.take(n)
			for i, v := range variance {
				variance[i] = v*v + 0.1
			}
			step := NewAdam(1+seed, 0.1, 0.2, 0.7)
			step.Update(a.take(n), a.take(n), a.take(n), variance)
			AddSquares((*[Block]float32)(a.take(Block)), a.take(n))
		})
		agree(t, seed, 0, func(a *arena) {
			Add(a.take(n), a.take(n))
			NewMask(0.3).Drop(a.take(n), a.take(n), a.random.Uint32())
		})
	}
}

func TestFadingGradientsNeverTurnDenormal(t *testing.T) {
	kernel.Each(func(kernel.Level) {
		filled := func(n int, x float32) []float32 { return slices.Repeat([]float32{x}, n) }
		dCell, mean, variance := filled(Block, 1), filled(Block, 1), filled(Block, 1e-37)
		for step := range 3000 {
			gates := filled(Panel, 0.6)
			(&Cells{Rows: 1, Units: Block}).Backward(gates, filled(Block, 1), filled(Block, 0.5), filled(Block, 1e-38), dCell)
			adam := NewAdam(step+1, 0.001, 0, 1)
			adam.Update(Make(Block), filled(Block, 1e-25), mean, variance)
			for _, x := range slices.Concat(gates, dCell, mean, variance) {
				if x != 0 && math.Abs(float64(x)) < 0x1p-126 {
					t.Fatalf("step %d gave %v", step, x)
				}
			}
		}
	})
}

func TestDropoutKeepsItsShareIndependently(t *testing.T) {
	const n, share = 1 << 16, 0.25
	ones, a, b := slices.Repeat([]float32{1}, n), Make(n), Make(n)
	NewMask(share).Drop(a, ones, 7)
	NewMask(share).Drop(b, ones, 8)
	mean := func(x, y []float32) (sum float64) {
		for i := range y {
			sum += float64(x[i]*y[i]) / float64(len(y))
		}
		return sum
	}
	assert.InDelta(t, 1, mean(a, ones), 0.01)
	assert.InDelta(t, 1/(1-share), mean(a, a), 0.015)
	assert.InDelta(t, 1, mean(a, b), 0.015)
	for _, lag := range []int{1, 2, 16, 48, 80} {
		assert.InDelta(t, 1, mean(a, a[lag:]), 0.015, "lag %d", lag)
	}
}

func BenchmarkProduct(b *testing.B) {
	const rows, depth, columns = 16, 128, 256
	p := Product{
		C: RowMajor(Make(rows*Stride(columns)), Stride(columns)), Start: Zero(), Rows: rows, Columns: columns,
		A: [2]Factor{{Make(rows * Stride(depth)), Stride(depth), 1, depth}}, B: Matrix{Make(depth * columns), Panel, depth * Panel},
	}
	kernel.Each(func(level kernel.Level) {
		b.Run(level.String(), func(b *testing.B) {
			for b.Loop() {
				p.Compute()
			}
			b.ReportMetric(2*rows*depth*columns*float64(b.N)/float64(b.Elapsed().Nanoseconds()), "GFLOP/s")
		})
	})
}

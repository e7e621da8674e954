package shap

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/nopeek-go/nopeek/forest/tree"
	"github.com/nopeek-go/nopeek/internal/kernel"
	"github.com/nopeek-go/nopeek/internal/kernel/treeshap"
	"github.com/nopeek-go/nopeek/internal/treetest"
)

const guard = -12345.0

// guarded returns values inside a larger slice that is otherwise all guards.
func guarded(values []float64, offset int) (inner, outer []float64) {
	outer = slices.Concat(slices.Repeat([]float64{guard}, 8+offset), values, slices.Repeat([]float64{guard}, 40))
	return outer[8+offset:][:len(values):len(values)], outer
}

func ownPlayers(n int) []int32 {
	players := make([]int32, n)
	for j := range players {
		players[j] = int32(j)
	}
	return players
}

func TestSweepEqualsTheGoLoopAtEveryLevelAndAlignment(t *testing.T) {
	const features = 40
	rng := rand.New(rand.NewPCG(1, 2))
	trees := []tree.Tree{treetest.Chain(features)}
	for depth := range 10 {
		trees = append(trees, treetest.Random(rng, 2+depth, depth, 1))
	}
	kernel.Each(func(level kernel.Level) {
		for _, grown := range trees {
			p, ok := compile(&grown, ownPlayers(features))
			require.True(t, ok)
			for offset := range 8 {
				lanes := treeshap.Lanes([]int{1, 100}[offset%2])
				x := treetest.Values(rng, features*lanes)
				want := treetest.Values(rng, features*lanes)
				got, aroundGot := guarded(want, offset)
				stack, aroundStack := guarded(slices.Repeat([]float64{math.NaN()}, p.stackSize()*lanes), offset)
				input, _ := guarded(x, offset)

				p.sweep(got, input, stack, lanes, 0)
				kernel.Active = kernel.Portable
				p.sweep(want, x, make([]float64, len(stack)), lanes, 0)
				kernel.Active = level

				require.InDeltaSlice(t, want, got, 1e-13, level)
				require.Equal(t, x, input)
				for _, around := range [][]float64{aroundGot, aroundStack} {
					edges := slices.Concat(around[:8+offset], around[len(around)-40:])
					require.Equal(t, []float64{guard}, slices.Compact(edges), level)
				}
			}
		}
	})
}

func TestCompileRefusesATreeThatNeedsTooLargeAStack(t *testing.T) {
	for depth, want := range map[int]bool{1000: true, 1500: false} {
		chain := treetest.Chain(depth)
		p, ok := compile(&chain, ownPlayers(depth))
		require.Equal(t, want, ok)
		if ok {
			require.LessOrEqual(t, p.stackSize(), 1<<22)
		}
	}
}

func BenchmarkSweep(b *testing.B) {
	rng := rand.New(rand.NewPCG(1, 2))
	grown := treetest.Random(rng, 20, 14, 1)
	kernel.Each(func(level kernel.Level) {
		b.Run(level.String(), func(b *testing.B) {
			p, _ := compile(&grown, ownPlayers(20))
			lanes := treeshap.Lanes(100)
			x, phi, stack := treetest.Values(rng, 20*lanes), make([]float64, 20*lanes), make([]float64, p.stackSize()*lanes)
			for b.Loop() {
				p.sweep(phi, x, stack, lanes, 0)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*lanes*len(grown.Nodes)), "ns/node/row")
		})
	})
}

package forest

import (
	"context"
	"fmt"
	"math"
	"testing"

	"github.com/nopeek-go/nopeek/internal/fixture"
	"github.com/nopeek-go/nopeek/split"
)

func BenchmarkFit(b *testing.B) {
	x, y := noisy(1, 10_000, 20)
	tables := map[string]split.Table{"plain": fixture.Table(x, y), "classes": classed(x, y, 10)}
	weighed := fixture.Table(x, y)
	weighed.Weights = randomWeights(1, len(x))
	tables["weights"] = weighed
	tied, _ := noisy(1, 10_000, 20)
	for _, row := range tied {
		for j := range row {
			row[j] = math.Round(2 * row[j])
		}
	}
	tables["ties"] = fixture.Table(tied, y)
	x, y = noisy(1, 2000, 500)
	tables["wide"] = fixture.Table(x, y)
	for shape, table := range tables {
		train := fixture.Train(table)
		for name, learner := range map[string]split.Learner[split.Model]{
			"random": split.Any(Random{Trees: 20}), "extra": split.Any(Extra{Trees: 20}),
			"boosted": split.Any(Boosted{Rounds: 50, Patience: Off}), "deep": split.Any(Boosted{Rounds: 20, Depth: 12, Patience: Off}),
		} {
			b.Run(name+"/"+shape, func(b *testing.B) {
				for b.Loop() {
					fixture.Must(learner.Fit(b.Context(), train))
				}
			})
		}
	}
}

func BenchmarkDefaultBoosted(b *testing.B) {
	_, table := autocorrelated(1, 3000)
	train := fixture.Train(table(3000))
	for b.Loop() {
		fixture.Must(Boosted{}.Fit(b.Context(), train))
	}
}

func BenchmarkPredict(b *testing.B) {
	x, y := noisy(1, 5000, 20)
	for name, model := range map[string]split.Model{
		"boosted": fit(b, Boosted{Rounds: 200, Depth: 6, Patience: Off}, fixture.Table(x, y)),
		"random":  fit(b, Random{}, fixture.Table(x, y)),
	} {
		for _, n := range []int{1, 5000} {
			b.Run(fmt.Sprint(name, "/", n), func(b *testing.B) {
				// A new row each time keeps the processor from learning the path.
				var dst split.Prediction
				rows, i := fixture.Rows(x[:n]), 0
				b.ReportAllocs()
				for b.Loop() {
					i = (i + 1) % len(x)
					rows.Set(0, x[i])
					fixture.Must(0, model.Predict(context.Background(), &dst, rows))
				}
			})
		}
	}
}

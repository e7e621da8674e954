package baseline

import (
	"math"
	"slices"
	"testing"

	"github.com/nopeek-go/nopeek/internal/fixture"
	"github.com/nopeek-go/nopeek/split"
	"github.com/stretchr/testify/assert"
)

// series has labels that are known horizon days after their rows.
func series(horizon int, labels ...float64) split.Table {
	table := fixture.Table(fixture.Normal(1, len(labels), 1), labels)
	for i := range labels {
		table.Until[i] = fixture.Day(i + horizon)
	}
	return table
}

func inSample(t *testing.T, learner split.Learner[*Rule], table split.Table) []float64 {
	train := fixture.Train(table)
	return fixture.Predict(fixture.Reload(fit(t, learner, train)), train)
}

func TestRulesReadOnlyLabelsThatAreKnown(t *testing.T) {
	next, later := series(1, 1, 2, 4, 7, 11, 17), series(3, 1, 2, 4, 7, 11, 17) // the mean is 7
	check := func(learner split.Learner[*Rule], table split.Table, want ...float64) {
		assert.InDeltaSlice(t, want, inSample(t, learner, table), 1e-12, "%#v", learner)
	}
	check(Mean{}, next, 7, 7, 7, 7, 7, 7)
	check(Naive{}, next, 7, 1, 2, 4, 7, 11)
	check(Last{}, later, 7, 7, 7, 1, 2, 4)
	check(Seasonal{Period: 2}, next, 7, 7, 1, 2, 4, 7)
	check(Seasonal{Period: 2}, later, 7, 7, 7, 7, 1, 2)
	check(Rolling{Labels: 2}, next, 7, 1, 1.5, 3, 5.5, 9)
	check(Rolling{Labels: 2}, later, 7, 7, 7, 1, 1.5, 3)
	check(Drift{}, next, 7, 4.2, 5.2, 7.2, 10.2, 14.2)
	check(Drift{}, later, 7, 7, 7, 1+28.0/3, 2+28.0/3, 4+28.0/3)

	next.Assets = []string{"a", "b", "a", "b", "a", "b"}
	check(Last{}, next, 7, 7, 1, 2, 4, 7)
	next.Weights, next.Market = []float64{3, 1, 0, 0, 0, 1}, &split.Market{Return: next.Targets[0]}
	check(Naive{}, next, 0, 0, 0, 0, 0, 0)
	check(Drift{}, next, 4.4, 4.4, 4.4, 4.4, 4.4, 4.4)
}

func TestRulesGiveClassesFiniteProbabilities(t *testing.T) {
	table := series(1, 0, 0, 0, 0, 2)
	table.Classes = threeClasses
	shares := []float64{4 / 5.5, 0.5 / 5.5, 1 / 5.5}
	assert.InDeltaSlice(t, shares, inSample(t, Majority{}, table)[:3], 1e-12)
	assert.InDeltaSlice(t, slices.Concat(shares, []float64{4.0 / 6, 1.0 / 6, 1.0 / 6}), inSample(t, Naive{}, table)[:6], 1e-12)
	assert.InDeltaSlice(t, []float64{(2 + shares[0]) / 3, shares[1] / 3, shares[2] / 3}, inSample(t, Rolling{Labels: 2}, table)[12:], 1e-12)

	table.Targets[0] = []float64{0, 1, 2, 0, 1} // never repeats, and is forecast to all the same
	last := inSample(t, Last{}, table)[9:12]
	assert.Greater(t, last[2], max(last[0], last[1]))
}

func TestSeasonalFindsThePeriod(t *testing.T) {
	for _, period := range []int{2, 7, 24, 168} {
		shape, labels := fixture.Normal(2, 1, period)[0], fixture.Normal(3, 1, 1500)[0]
		for i := range labels {
			labels[i] = 0.3*labels[i] + shape[i%period] + math.Cos(2*math.Pi*float64(i)/float64(period))
		}
		assert.Equal(t, period, fit(t, Seasonal{}, fixture.Train(series(1, labels...))).Period())
	}
}

func TestARuleThatReadsLabelsRefusesRowsWithoutAny(t *testing.T) {
	train, live := fixture.Train(series(1, 1, 2, 3)), fixture.Rows([][]float64{{0}})
	assert.ErrorIs(t, fit(t, Last{}, train).Predict(t.Context(), new(split.Prediction), live), split.ErrData)
	assert.Equal(t, []float64{2}, fixture.Predict(fit(t, Mean{}, train), live))
}

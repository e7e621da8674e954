package validr2_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"gonum.org/v1/gonum/stat"

	"github.com/nopeek-go/nopeek/internal/fixture"
	"github.com/nopeek-go/nopeek/internal/num"
	"github.com/nopeek-go/nopeek/internal/validr2"
	"github.com/nopeek-go/nopeek/split"
)

func validOf(labels []float64, unit float64) split.Valid {
	table := fixture.Table(fixture.Normal(1, len(labels), 1), labels)
	for i := range labels {
		table.Weights = append(table.Weights, unit*float64(1+i%3))
	}
	return fixture.Must(split.Holdout{Valid: 0.5}.Split(fixture.Must(split.New(table))))[0].Valid
}

func TestR2EqualsGonumsAndIsTheSumOfTheGains(t *testing.T) {
	noise := fixture.Normal(2, 2, 40)
	valid := validOf(noise[0], 1)
	outputs := noise[1][:valid.Len()]
	want := stat.RSquaredFrom(outputs, valid.Targets(), valid.Weights())
	for _, unit := range []float64{1, 0x1p-1070, 0x1p1020} {
		scorer := fixture.Must(validr2.New(validOf(noise[0], unit)))
		assert.InDelta(t, want, scorer.R2(outputs), 1e-13)
		assert.InDelta(t, want, num.Sum(scorer.Gains(outputs)), 1e-13)
	}
}

func TestConstantLabelsHaveNoR2(t *testing.T) {
	_, err := validr2.New(validOf(make([]float64, 40), 1))
	assert.ErrorIs(t, err, split.ErrData)
}

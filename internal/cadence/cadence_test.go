package cadence

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestTheUsualGapIsFoundAtEveryLength(t *testing.T) {
	const hour, day = time.Hour, 24 * time.Hour
	for _, cycle := range [][]time.Duration{
		{day, day, day, day, 3 * day},
		{hour, hour, hour, hour, hour, hour, 18 * hour},
		{4 * hour, 20 * hour},
		{7 * day},
	} {
		for n := 10; n < 5000; n += 7 {
			assert.Equal(t, cycle[0], Of(n, func(row int) time.Duration { return cycle[row%len(cycle)] }), "%v, %d rows", cycle, n)
		}
	}
}

func TestIrregularOrFewTimesHaveNoUsualGap(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 100 {
		assert.Zero(t, Of(500, func(int) time.Duration { return time.Duration(1e9 * random.ExpFloat64()) }))
	}
	assert.Zero(t, Of(7, func(int) time.Duration { return time.Hour }))
	assert.False(t, Differ(0, time.Hour))
	assert.False(t, Differ(28*time.Hour, 31*time.Hour))
	assert.True(t, Differ(15*time.Minute, 10*time.Minute))
}

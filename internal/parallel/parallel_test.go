package parallel

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func withCores(t *testing.T, n int) {
	before := runtime.GOMAXPROCS(n)
	t.Cleanup(func() {
		runtime.GOMAXPROCS(before)
		assert.Zero(t, helpers.Load(), "cores left taken")
	})
}

func TestNestedLoopsRunEveryTaskOnceWithinTheCores(t *testing.T) {
	withCores(t, 4)
	var ran [20][50]int
	var running, most atomic.Int32
	require.NoError(t, For(t.Context(), 0, len(ran), func(_, i int) error {
		busy := make([]atomic.Bool, Workers(0))
		return For(t.Context(), 0, len(ran[i]), func(worker, j int) error {
			assert.False(t, busy[worker].Swap(true), "two tasks share a worker")
			if now := running.Add(1); now > most.Load() {
				most.Store(now)
			}
			runtime.Gosched()
			ran[i][j]++
			running.Add(-1)
			busy[worker].Store(false)
			return nil
		})
	}))
	for _, row := range ran {
		for _, count := range row {
			require.Equal(t, 1, count)
		}
	}
	assert.LessOrEqual(t, most.Load(), int32(4+1), "a caller that resumes may overlap one task")
}

func TestForReturnsTheEarliestError(t *testing.T) {
	withCores(t, 4)
	for range 50 {
		err := For(t.Context(), 0, 100, func(_, i int) error {
			if i >= 7 {
				return fmt.Errorf("task %d", i)
			}
			return nil
		})
		require.EqualError(t, err, "task 7")
	}
}

func TestForStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	ran := 0
	err := For(ctx, 1, 100, func(_, i int) error {
		if ran++; i == 3 {
			cancel()
		}
		return nil
	})
	assert.ErrorIs(t, err, context.Canceled)
	assert.Equal(t, 4, ran)
}

func TestPanicsReachTheCaller(t *testing.T) {
	withCores(t, 4)
	fault := errors.New("fault")
	assert.PanicsWithValue(t, fault, func() { _ = For(t.Context(), 0, 9, func(_, _ int) error { panic(fault) }) })
	team := NewTeam(0)
	defer team.Close()
	assert.PanicsWithValue(t, fault, func() { team.Run(9, func(_, _ int) { panic(fault) }) })
}

func TestTeamFinishesEachRoundWithoutAllocating(t *testing.T) {
	withCores(t, 3)
	team := NewTeam(0)
	defer team.Close()
	var ran [7]int
	task := func(_, i int) { ran[i]++ }
	for round := 1; round <= 2000; round++ {
		team.Run(len(ran), task)
		require.Equal(t, [7]int{round, round, round, round, round, round, round}, ran)
	}
	assert.Zero(t, testing.AllocsPerRun(10, func() { team.Run(len(ran), task) }))
}

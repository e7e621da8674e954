package parallel

import (
	"sync"
	"sync/atomic"
)

// A Team runs many short rounds of tasks, such as the steps of an optimiser.
// Its helpers spin between rounds, so a round costs well under a microsecond to
// start and allocates nothing. One goroutine drives a Team, and must Close it.
type Team struct {
	task    func(worker, i int)
	n       int
	members []*sleeper // the driver's comes first
	size    int
	rounds  int
	running sync.WaitGroup
	panic   caught

	_          [64]byte // keeps the contended counters off the other fields' cache line
	unclaimed  atomic.Int64
	unfinished atomic.Int64
	closed     atomic.Bool
}

// NewTeam returns a team of at most Workers(budget).
func NewTeam(budget int) *Team {
	return &Team{size: Workers(budget), members: []*sleeper{newSleeper()}}
}

// Size is the bound on worker numbers.
func (t *Team) Size() int { return t.size }

// Run calls task for each i in [0, n) and returns when all have finished. No two
// tasks run at once with the same worker number. A task's panic is raised again
// in the caller.
func (t *Team) Run(n int, task func(worker, i int)) {
	if n > 1 {
		t.recruit(n)
	}
	if n <= 1 || len(t.members) == 1 {
		for i := range n {
			task(0, i)
		}
		return
	}
	t.task, t.n = task, n
	t.unfinished.Store(int64(n))
	t.unclaimed.Store(int64(n))
	t.wakeHelpers()
	t.work(0)
	t.members[0].await(func() bool { return t.unfinished.Load() == 0 })
	t.panic.raise()
}

// Close stops the helpers and frees their cores.
func (t *Team) Close() {
	t.closed.Store(true)
	t.wakeHelpers()
	t.running.Wait()
}

// recruitEvery spaces out the looks for a free core, each of which takes a lock
// in the runtime.
const recruitEvery = 8

func (t *Team) recruit(tasks int) {
	t.rounds++
	for t.rounds%recruitEvery == 1 && len(t.members) < min(t.size, tasks) && takeCore() {
		worker, self := len(t.members), newSleeper()
		driver := t.members[0]
		t.members = append(t.members, self)
		t.running.Go(func() {
			defer helpers.Add(-1)
			for !t.closed.Load() {
				t.work(worker)
				driver.wake()
				self.await(func() bool { return t.unclaimed.Load() > 0 || t.closed.Load() })
			}
		})
	}
}

func (t *Team) wakeHelpers() {
	for _, helper := range t.members[1:] {
		helper.wake()
	}
}

func (t *Team) work(worker int) {
	for left := t.unclaimed.Load(); left > 0; left = t.unclaimed.Load() {
		if t.unclaimed.CompareAndSwap(left, left-1) {
			t.run(worker, t.n-int(left))
		}
	}
}

func (t *Team) run(worker, i int) {
	defer t.unfinished.Add(-1)
	defer t.panic.catch()
	t.task(worker, i)
}

// A sleeper waits by spinning first, since waking a parked thread takes longer
// than most rounds.
type sleeper struct {
	asleep atomic.Bool
	alarm  chan struct{}
}

// spins is about 200 µs of polling.
const spins = 150_000

func newSleeper() *sleeper { return &sleeper{alarm: make(chan struct{}, 1)} }

//go:noinline
func (s *sleeper) await(ready func() bool) {
	for range spins {
		if ready() {
			return
		}
	}
	s.asleep.Store(true)
	for !ready() {
		<-s.alarm
	}
	s.asleep.Store(false)
}

func (s *sleeper) wake() {
	if s.asleep.Load() {
		select {
		case s.alarm <- struct{}{}:
		default:
		}
	}
}

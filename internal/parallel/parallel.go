// Package parallel spreads work over the cores without oversubscribing them.
//
// The calling goroutine always works. It gains helpers only while the process
// has idle cores, so nested calls share the machine, and an inner call takes up
// a core as soon as an outer one frees it. Which worker runs which task varies
// from run to run: results must depend on the task's index alone.
package parallel

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
)

// helpers counts the cores in use beyond those of the calling goroutines.
var helpers atomic.Int32

func takeCore() bool {
	for spare := int32(runtime.GOMAXPROCS(0) - 1); ; {
		used := helpers.Load()
		if used >= spare {
			return false
		}
		if helpers.CompareAndSwap(used, used+1) {
			return true
		}
	}
}

// mostWorkers keeps a huge budget from sizing scratch space that no core would use.
const mostWorkers = 1024

// Workers turns a budget into a number of workers. A budget of 0 means every
// core. Worker numbers given to tasks are below it, so it sizes scratch space.
func Workers(budget int) int {
	if budget <= 0 {
		return runtime.GOMAXPROCS(0)
	}
	return min(budget, mostWorkers)
}

// For runs task for each i in [0, n) on at most Workers(budget) goroutines. No
// two tasks run at once with the same worker number. It starts no task after an
// error or once ctx is done, waits for those running, and returns the error of
// the lowest i. A task's panic is raised again in the caller.
//
// The closure escapes to the heap, so a path that must not allocate calls its
// work directly when there is one task.
func For(ctx context.Context, budget, n int, task func(worker, i int) error) error {
	l := &loop{ctx: ctx, n: n, task: task, failedAt: n}
	workers := min(Workers(budget), n)
	var running sync.WaitGroup
	started := 1
	for i := range l.claims {
		for ; started < workers && int(l.next.Load()) < n && takeCore(); started++ {
			worker := started
			running.Go(func() {
				defer helpers.Add(-1)
				for i := range l.claims {
					l.run(worker, i)
				}
			})
		}
		l.run(0, i)
	}
	if started > 1 {
		helpers.Add(-1) // the caller's core is idle while it waits
		running.Wait()
		helpers.Add(1)
	}
	l.panic.raise()
	return l.err
}

// Blocks is For over consecutive ranges [from, to) of at most size that cover
// [0, n).
func Blocks(ctx context.Context, budget, n, size int, task func(worker, from, to int) error) error {
	return For(ctx, budget, (n+size-1)/size, func(worker, i int) error {
		return task(worker, i*size, min(n, (i+1)*size))
	})
}

type loop struct {
	ctx   context.Context
	n     int
	task  func(worker, i int) error
	next  atomic.Int64
	panic caught

	mu       sync.Mutex
	err      error
	failedAt int
}

// claims yields the tasks that no other worker has taken.
func (l *loop) claims(yield func(i int) bool) {
	for {
		i := l.next.Add(1) - 1
		if i >= int64(l.n) || l.panic.value.Load() != nil || !yield(int(i)) {
			return
		}
	}
}

func (l *loop) run(worker, i int) {
	defer l.panic.catch()
	err := l.ctx.Err()
	if err == nil {
		err = l.task(worker, i)
	}
	if err == nil {
		return
	}
	l.next.Store(int64(l.n))
	l.mu.Lock()
	defer l.mu.Unlock()
	if i < l.failedAt {
		l.err, l.failedAt = err, i
	}
}

// caught carries the first panic of any worker to the caller.
type caught struct{ value atomic.Pointer[any] }

func (c *caught) catch() {
	if r := recover(); r != nil {
		value := r // copied so that only a panic allocates
		c.value.CompareAndSwap(nil, &value)
	}
}

func (c *caught) raise() {
	if value := c.value.Swap(nil); value != nil {
		panic(*value)
	}
}

package main

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/nopeek-go/nopeek/internal/num"
)

// longCalls has a name, the rows and the settings of each call, as in peers/survey.txt.
const longCalls = `lstm-fit 20000 window=30 layers=128,64 batch=256 epochs=1
lstm-batch 8000 window=60 layers=256 batch=4096 epochs=1
lstm-predict 50000 do=predict train=300 window=30 layers=128,64 batch=256
lstm-gradients 400 do=gradients train=300 window=30 layers=128,64 batch=256
tree-fit 500000
forest-fit 500000 trees=4
forest-wide 20000 trees=8 columns=500 tries=100
forest-predict 1000000 do=predict train=10000 trees=100
extra-fit 500000 trees=4
boost-fit 1000000 depth=6 rounds=20
boost-classes 300000 depth=6 rounds=10 classes=5
boost-quantile 1000000 depth=6 rounds=10 quantile=0.9
boost-predict 1000000 do=predict train=10000 depth=6 rounds=300
forest-shap 200 do=shap train=30000 leaf=1
forest-intervene 500 do=intervene train=10000
boost-shap 50000 do=shap train=10000 depth=6
boost-sampling 300 do=sampling train=10000 depth=6
forest-permutation 30000 do=permutation train=10000
ridge-fit 20000 columns=1000
ridge-predict 1000000 do=predict train=1000
logistic-fit 1000000 classes=3
logistic-predict 1000000 do=predict train=1000 classes=3
neighbours-fit 1000000 columns=4
neighbours-predict 3000 do=predict train=200000
svm-fit 15000 classes=3
svm-predict 100000 do=predict train=5000 classes=3
svm-regress 15000
svm-forecast 100000 do=predict train=5000
linearsvm-fit 500000 classes=3
naive-fit 1000000 columns=4
last-fit 1000000 columns=4 classes=3
drift-fit 1000000 columns=4
mean-fit 1000000 columns=4
majority-fit 1000000 columns=4 classes=3
seasonal-fit 1000000 columns=4
seasonal-predict 1000000 do=predict train=2000 columns=4
rolling-fit 1000000 columns=4
rolling-predict 1000000 do=predict train=2000 columns=4
tune-fit 500000
conformal-fit 1000000
pipeline-fit 1000000
pipeline-predict 1000000 do=predict train=1000
standard-fit 1000000
standard-outside 1000000 do=outside
minmax-fit 1000000
robust-fit 1000000
winsor-fit 1000000
impute-fit 1000000
pca-fit 20000 columns=1000
select-shap 20000 by=shap trees=20 depth=10
select-impurity 100000 by=impurity trees=10 depth=10
select-permutation 20000 by=permutation trees=20 depth=10
select-correlate 20000 do=correlate columns=1000
paths-normal 1000000
paths-student 300000 freedom=5
paths-bootstrap 500000 block=10
paths-garch 500000 alpha=0.08 beta=0.9
paths-tilt 1000 do=tilt
score-blockmean 3000000 do=blockmean block=20
score-blockrmse 1000000 do=blockrmse block=20
score-blockdrawdown 500000 do=blockdrawdown block=20
score-overfit 1000000 do=overfit
read-prices 2000000
indicators-trend 5000000 do=trend
table-build 2000000 do=build assets=250
panel-dataset 2000000 do=dataset
panel-streams 2000000 do=streams
panel-backtest 2000000 do=backtest
panel-compare 200000 do=compare`

const (
	allowedDelay = 100 * time.Millisecond
	longestRun   = 3 * time.Second // after which the first run, which finds the call's length, is cancelled
)

// An attempt is what came of cancelling a call after some time.
type attempt struct {
	ran, delay time.Duration
	cancelled  bool // before it returned
	left       int  // goroutines
}

func cancelAfter(wait time.Duration, t task) attempt {
	runtime.GC()
	goroutines := runtime.NumGoroutine()
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	cancelledAt, start := make(chan time.Time, 1), time.Now()
	timer := time.AfterFunc(wait, func() {
		cancelledAt <- time.Now()
		cancel()
	})
	err := t.call(ctx)
	end := time.Now()
	if !errors.Is(err, context.Canceled) {
		check(err)
	}
	a := attempt{ran: end.Sub(start)}
	if !timer.Stop() {
		a.delay = end.Sub(<-cancelledAt)
		a.cancelled = a.delay >= 0
	}
	// A goroutine that has said that it is done needs a moment to end.
	for runtime.NumGoroutine() > goroutines && time.Since(end) < 20*time.Millisecond {
		time.Sleep(time.Millisecond)
	}
	a.left = runtime.NumGoroutine() - goroutines
	return a
}

// cancelCalls cancels each call whose name starts with one of prefixes, or every call, at
// several moments. It returns the names of those that were late or left a goroutine.
func cancelCalls(prefixes []string) (failed []string, tried int) {
	for line := range strings.Lines(longCalls) {
		words := strings.Fields(line)
		if len(prefixes) > 0 && !slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(words[0], p) }) {
			continue
		}
		t := newSpec(words[0], words[1], words[2:]).task()
		whole := cancelAfter(longestRun, t)
		attempts := []attempt{whole}
		for _, share := range []float64{0, 0.03, 0.1, 0.25, 0.45, 0.7, 0.9} {
			attempts = append(attempts, cancelAfter(time.Duration(share*float64(min(whole.ran, longestRun))), t))
		}
		var worst attempt
		var hits, left int
		for _, a := range attempts {
			left = max(left, a.left)
			hits += num.Bit(a.cancelled)
			if a.delay > worst.delay {
				worst = a
			}
		}
		fmt.Printf("%-20s ran %5.2f s   cancelled %d times   worst delay %6.1f ms at %5.2f s   %d goroutines left\n",
			words[0], whole.ran.Seconds(), hits, 1000*worst.delay.Seconds(), (worst.ran - worst.delay).Seconds(), left)
		tried++
		if worst.delay >= allowedDelay || left > 0 {
			failed = append(failed, words[0])
		}
	}
	return failed, tried
}

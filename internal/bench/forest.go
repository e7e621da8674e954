package main

import (
	"context"

	"github.com/nopeek-go/nopeek/forest"
	"github.com/nopeek-go/nopeek/internal/fixture"
	"github.com/nopeek-go/nopeek/split"
)

// The training rows of the two tables.
const smallTrainRows, largeTrainRows = 825, 100_000

// peerBoosted has the settings that the peers boost with.
var peerBoosted = forest.Boosted{Rounds: 200, Depth: 6, Rate: 0.05, L2: 1, MinLeaf: 20, RowShare: 1, Patience: forest.Off}

// fullGrown is scikit-learn's default forest for regression.
func fullGrown(trees int) forest.Random {
	return forest.Random{Trees: trees, MinLeaf: 1, ColumnShare: 1}
}

func fitOn[M split.Model](learner split.Learner[M], t cutTable) M {
	return fixture.Must(learner.Fit(context.Background(), t.train))
}

// deepForest returns 100 full-grown trees, and the small table that they were fitted on.
func deepForest(in inputs) (*forest.Forest, cutTable) {
	t := in.cut("small", smallTrainRows)
	return fitOn(fullGrown(100), t), t
}

// largeBooster returns 200 trees of depth 6, and the large table that they were fitted on.
func largeBooster(in inputs) (*forest.Booster, cutTable) {
	t := in.cut("large", largeTrainRows)
	return fitOn(peerBoosted, t), t
}

func fitting[M split.Model](learner split.Learner[M], table string, rows int) workload {
	return func(in inputs) job {
		t := in.cut(table, rows)
		var model M
		return job{run: func() { model = fitOn(learner, t) }, quality: func() float64 { return t.r2(model) }}
	}
}

func init() {
	workloads["forest-small"] = fitting(fullGrown(500), "small", smallTrainRows)
	workloads["forest-large"] = fitting(forest.Random{Trees: 30, MinLeaf: 5, ColumnShare: 13.0 / 40}, "large", largeTrainRows)
	workloads["boost-small"] = fitting(peerBoosted, "small", smallTrainRows)
	workloads["boost-large"] = fitting(peerBoosted, "large", largeTrainRows)
	workloads["boost-predict"] = func(in inputs) job {
		model, t := largeBooster(in)
		return job{run: func() { fixture.Predict(model, t.test) }}
	}
}

package main

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/nopeek-go/nopeek/internal/fixture"
	"github.com/nopeek-go/nopeek/split"
)

// generate returns the rows of linearShape.table, tied or cut into classes as the spec asks.
func (s spec) generate(rows int) (x [][]float64, y []float64) {
	columns := s.int("columns")
	plain := linearShape{rows, 1, columns}.table(false).train
	values, y := make([]float64, rows*columns), plain.Targets()
	plain.Read(values, 0, rows)
	if levels := s.float("levels"); levels > 0 {
		for i, v := range values {
			values[i] = math.Floor(v * levels)
		}
	}
	if classes := s.float("classes"); classes > 0 {
		for i, v := range y {
			y[i] = max(0, min(classes-1, math.Floor((v/4+0.5)*classes)))
		}
	}
	return slices.Collect(slices.Chunk(values, columns)), y
}

// table deals the rows to the assets in turn, and gives them any classes and weights.
func (s spec) table(x [][]float64, y []float64) split.Table {
	t := split.Table{Features: split.FromRows(x), Targets: [][]float64{y}}
	for class := range s.int("classes") {
		t.Classes = append(t.Classes, float64(class))
	}
	names, weighted := make([]string, s.int("assets")), s.int("weights") > 0
	for a := range names {
		names[a] = fmt.Sprintf("A%04d", a)
	}
	for i := range x {
		at := fixture.Day(0).Add(time.Duration(i/len(names)) * time.Minute)
		t.At, t.Until = append(t.At, at), append(t.Until, at.Add(time.Minute))
		t.Assets = append(t.Assets, names[i%len(names)])
		if weighted {
			t.Weights = append(t.Weights, 1+0.9*splitMix(i))
		}
	}
	return t
}

// tableTask builds a dataset, or cuts one with each kind of splitter.
func tableTask(s spec) task {
	table := s.table(s.generate(s.rows))
	if s.settings["do"] == "build" {
		return scoring(func(ctx context.Context) (*split.Dataset, error) { return split.NewContext(ctx, table) }, nil)
	}
	data := fixture.Must(split.New(table))
	return task{call: func(context.Context) error {
		for _, splitter := range []split.Splitter{split.Holdout{}, split.WalkForward{}, split.KFold{}, split.Combinatorial{}} {
			fixture.Must(splitter.Split(data))
		}
		return nil
	}}
}

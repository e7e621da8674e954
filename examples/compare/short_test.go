package main

import (
	"flag"
	"testing"

	"github.com/nopeek-go/nopeek/examples/internal/lineup"
	"github.com/nopeek-go/nopeek/forest"
	"github.com/nopeek-go/nopeek/lstm"
	"github.com/nopeek-go/nopeek/scale"
	"github.com/nopeek-go/nopeek/split"
)

// TestMain shrinks the models of a short run, which must also pass under emulation.
func TestMain(m *testing.M) {
	flag.Parse()
	if testing.Short() {
		lineup.Learners["lstm"] = split.Any(scale.Then(scale.Standard{}, lstm.Network{Layers: []int{4}, Epochs: 1}))
		lineup.Learners["random"] = split.Any(forest.Random{Trees: 20})
		lineup.Learners["extra"] = split.Any(forest.Extra{Trees: 20})
	}
	m.Run()
}

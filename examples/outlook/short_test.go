package main

import (
	"flag"
	"testing"

	"github.com/nopeek-go/nopeek/examples/internal/ahead"
)

// TestMain shrinks the models of a short run, which must also pass under emulation.
func TestMain(m *testing.M) {
	flag.Parse()
	if testing.Short() {
		ahead.Layers = []int{4}
		outlookPaths, checkPaths = 500, 100
	}
	m.Run()
}

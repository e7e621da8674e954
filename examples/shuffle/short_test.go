package main

import (
	"flag"
	"testing"
)

// TestMain shrinks the models of a short run, which must also pass under emulation.
func TestMain(m *testing.M) {
	flag.Parse()
	if testing.Short() {
		syntheticLayers = []int{16}
	}
	m.Run()
}

package main

import (
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// A footprint is in megabytes.
type footprint struct {
	Heap float64 `json:"heap_mb"`
	// Resident is all that the runtime holds of the system's memory.
	Resident float64 `json:"resident_mb"`
}

func currentFootprint() footprint {
	samples := []metrics.Sample{
		{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"},
	}
	metrics.Read(samples)
	megabytes := func(i int) float64 { return float64(samples[i].Value.Uint64()) / 1e6 }
	return footprint{megabytes(0), megabytes(1) - megabytes(2)}
}

// peak samples the most memory that run takes beyond what is already in use. The
// collector runs often meanwhile, so that little garbage is counted.
func peak(run func()) (most footprint) {
	defer debug.SetGCPercent(debug.SetGCPercent(5))
	debug.FreeOSMemory()
	before, done := currentFootprint(), make(chan struct{})
	go func() {
		defer close(done)
		run()
	}()
	for running := true; running; {
		select {
		case <-done:
			running = false
		case <-time.After(time.Millisecond):
		}
		now := currentFootprint()
		most = footprint{max(most.Heap, now.Heap-before.Heap), max(most.Resident, now.Resident-before.Resident)}
	}
	return most
}

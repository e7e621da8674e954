// Bench times one workload of the library, for the race against its peers.
//
//	go run ./internal/bench -data DIR WORKLOAD
//
// It prints one line of JSON: the best time of up to six runs, and the held-out R²
// of a fit. DIR holds the inputs that peers/workloads.py writes.
package main

import (
	"encoding/binary"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"runtime/pprof"
	"slices"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/nopeek-go/nopeek/internal/fixture"
	"github.com/nopeek-go/nopeek/internal/kernel"
	"github.com/nopeek-go/nopeek/split"
)

// A workload does its untimed set-up, and returns the job to time.
type workload func(in inputs) job

// A job's run does the same work every time, and panics on an error. Its quality,
// if it has one, scores the last run.
type job struct {
	run     func()
	quality func() float64
}

// workloads is filled by the init function of each area's file.
var workloads = map[string]workload{}

// inputs is the folder of input files.
type inputs string

// read returns the rows of NAME.f64, which share one array.
func (in inputs) read(name string) [][]float64 {
	file := fixture.Must(os.Open(filepath.Join(string(in), name+".f64")))
	defer file.Close()
	var shape [2]uint64
	check(binary.Read(file, binary.LittleEndian, &shape))
	values := make([]float64, shape[0]*shape[1])
	for chunk := range slices.Chunk(values, 4096) {
		check(binary.Read(file, binary.LittleEndian, chunk))
	}
	return slices.Collect(slices.Chunk(values, int(shape[1])))
}

// A cutTable is an input whose last column is the target, cut in two.
type cutTable struct {
	train  split.Train
	test   split.Rows
	actual []float64 // the targets of test
}

// cut reads a table, and trains on its first rows.
func (in inputs) cut(name string, rows int) cutTable {
	x, y := in.table(name)
	return cutTable{fixture.Train(fixture.Table(x[:rows], y[:rows])).WithSeed(1), fixture.Rows(x[rows:]), y[rows:]}
}

// table reads the features and the target of an input.
func (in inputs) table(name string) (x [][]float64, y []float64) {
	for _, row := range in.read(name) {
		x, y = append(x, row[:len(row)-1]), append(y, row[len(row)-1])
	}
	return x, y
}

// r2 is a model's held-out R².
func (t cutTable) r2(model split.Model) float64 {
	return stat.RSquaredFrom(fixture.Predict(model, t.test), t.actual, nil)
}

func check(err error) { fixture.Must(0, err) }

// best returns the shortest time of up to runs runs, stopping after 15 seconds.
func best(run func(), runs int) float64 {
	var times []float64
	for total := 0.0; len(times) < runs && total < 15; total += times[len(times)-1] {
		runtime.GC()
		start := time.Now()
		run()
		times = append(times, time.Since(start).Seconds())
	}
	return slices.Min(times)
}

func main() {
	data := flag.String("data", "", "the `folder` of inputs")
	runs := flag.Int("runs", 6, "the most runs")
	profile := flag.String("cpuprofile", "", "write a profile of the runs to `file`")
	level := flag.String("level", kernel.Active.String(), "the vector instructions to use")
	flag.Parse()
	setUp, known := workloads[flag.Arg(0)]
	var levels []kernel.Level
	kernel.Each(func(l kernel.Level) { levels = append(levels, l) })
	chosen := slices.IndexFunc(levels, func(l kernel.Level) bool { return l.String() == *level })
	if !known || chosen < 0 || *runs < 1 {
		fmt.Fprintln(os.Stderr, "usage: bench -data DIR [-level LEVEL] WORKLOAD\nlevels:", levels, "\nworkloads:", slices.Sorted(maps.Keys(workloads)))
		os.Exit(2)
	}
	kernel.Active = levels[chosen]

	work := setUp(inputs(*data))
	if *profile != "" {
		check(pprof.StartCPUProfile(fixture.Must(os.Create(*profile))))
	}
	result := struct {
		Workload string   `json:"workload"`
		Seconds  float64  `json:"seconds"`
		Quality  *float64 `json:"quality"`
	}{Workload: flag.Arg(0), Seconds: best(work.run, *runs)}
	pprof.StopCPUProfile()
	if work.quality != nil {
		result.Quality = new(work.quality())
	}
	check(json.NewEncoder(os.Stdout).Encode(result))
}

// Bench times one workload of the library, for peers/race to set beside its peer.
//
//	go run ./internal/bench -data DIR WORKLOAD
//
// It prints one line of JSON: the best time of up to six runs, and the held-out R²
// of a fit. DIR holds the inputs that peers/workloads.py writes. The workloads of
// peers/survey.txt and linear.go generate their own, and -scale multiplies their rows.
//
//	go run ./internal/bench list
//	go run ./internal/bench cancel [PREFIX...]
//
// The first names the workloads. The second cancels each long call of the library at
// several moments, and exits 1 if one takes 100 ms to return or leaves a goroutine.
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
	"strings"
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

// best returns the shortest time of up to runs runs, and starts none once they have
// taken budget seconds.
func best(run func(), runs int, budget float64) float64 {
	var times []float64
	for total := 0.0; len(times) < runs && total < budget; total += times[len(times)-1] {
		runtime.GC()
		start := time.Now()
		run()
		times = append(times, time.Since(start).Seconds())
	}
	return slices.Min(times)
}

func fail(code int, message ...any) {
	fmt.Fprintln(os.Stderr, message...)
	os.Exit(code)
}

func main() {
	data := flag.String("data", "", "the `folder` of inputs")
	runs := flag.Int("runs", 6, "the most runs")
	budget := flag.Float64("budget", 15, "start no run after this many `seconds`")
	memory := flag.Bool("memory", false, "also report the peak memory beyond the input, from one more run")
	profile := flag.String("cpuprofile", "", "write a profile of the runs to `file`")
	level := flag.String("level", kernel.Active.String(), "the vector instructions to use")
	flag.Float64Var(&rowScale, "scale", 1, "multiply the rows of a survey workload, or of the calls to cancel, by `N`")
	flag.Parse()
	var levels []kernel.Level
	kernel.Each(func(l kernel.Level) { levels = append(levels, l) })
	chosen := slices.IndexFunc(levels, func(l kernel.Level) bool { return l.String() == *level })
	if chosen < 0 || *runs < 1 || !(*budget > 0 && rowScale > 0) {
		fail(2, "-runs, -budget and -scale must be positive, and -level one of", levels)
	}
	kernel.Active = levels[chosen]
	for name, shape := range linearShapes {
		shape.train = scaled(shape.train)
		linearShapes[name] = shape
	}

	switch setUp, known := workloads[flag.Arg(0)]; {
	case flag.Arg(0) == "list":
		fmt.Println(strings.Join(slices.Sorted(maps.Keys(workloads)), "\n"))
	case flag.Arg(0) == "cancel":
		if failed, tried := cancelCalls(flag.Args()[1:]); tried == 0 {
			fail(2, "no call's name starts with", flag.Args()[1:])
		} else if failed != nil {
			fail(1, "late, or left a goroutine:", failed)
		}
	case !known:
		fail(2, "usage: bench [FLAGS] WORKLOAD | list | cancel [PREFIX...]")
	case *data != "" && rowScale != 1:
		fail(2, "-scale does not apply to inputs that are read from -data")
	default:
		work, result := setUp(inputs(*data)), measurement{Workload: flag.Arg(0)}
		if *memory {
			result.Peak = new(peak(work.run))
		}
		if *profile != "" {
			check(pprof.StartCPUProfile(fixture.Must(os.Create(*profile))))
		}
		result.Seconds = best(work.run, *runs, *budget)
		pprof.StopCPUProfile()
		if work.quality != nil {
			result.Quality = new(work.quality())
		}
		check(json.NewEncoder(os.Stdout).Encode(result))
	}
}

// A measurement is the line that is printed for a workload.
type measurement struct {
	Workload string     `json:"workload"`
	Seconds  float64    `json:"seconds"`
	Quality  *float64   `json:"quality"`
	Peak     *footprint `json:"peak,omitempty"`
}

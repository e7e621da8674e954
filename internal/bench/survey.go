package main

import (
	"context"
	_ "embed"
	"maps"
	"strconv"
	"strings"

	"github.com/nopeek-go/nopeek/internal/fixture"
)

//go:embed peers/survey.txt
var surveyTable string

// rowScale multiplies the rows of every workload outside the race.
var rowScale = 1.0

func scaled(rows int) int { return max(1, int(float64(rows)*rowScale)) }

// A spec is one size of one line of the survey's table.
type spec struct {
	kind     string
	rows     int
	settings map[string]string
}

// A task is like a job, but can be cancelled.
type task struct {
	call    func(context.Context) error
	quality func() float64
}

// defaults holds the table's first line.
var defaults = map[string]string{}

func newSpec(name, rows string, settings []string) spec {
	kind, _, _ := strings.Cut(name, "-")
	s := spec{kind, fixture.Must(strconv.Atoi(rows)), maps.Clone(defaults)}
	for _, setting := range settings {
		key, value, _ := strings.Cut(setting, "=")
		s.settings[key] = value
	}
	return s
}

func (s spec) float(key string) float64 { return fixture.Must(strconv.ParseFloat(s.settings[key], 64)) }
func (s spec) int(key string) int       { return int(s.float(key)) }

// task does the untimed set-up.
func (s spec) task() task {
	s.rows = scaled(s.rows)
	setUp, found := map[string]func(spec) task{
		"paths": pathsTask, "indicators": indicatorsTask, "panel": panelTask, "read": readTask,
		"score": scoreTask, "table": tableTask, "live": liveTask,
	}[s.kind]
	if !found {
		setUp = learnerTask
	}
	return setUp(s)
}

// scoring makes a task of a call, whose last result gives the quality. That may be nil.
func scoring[T any](call func(context.Context) (T, error), quality func(T) float64) task {
	var last T
	t := task{call: func(ctx context.Context) (err error) {
		last, err = call(ctx)
		return err
	}}
	if quality != nil {
		t.quality = func() float64 { return quality(last) }
	}
	return t
}

func init() {
	for line := range strings.Lines(surveyTable) {
		switch words := strings.Fields(line); {
		case len(words) == 0 || words[0] == "#":
		case words[0] == "defaults":
			defaults = newSpec(words[0], "0", words[4:]).settings
		default:
			for i, size := range []string{"-small", "-large"} {
				s := newSpec(words[0], words[2+i], words[4:])
				workloads[words[0]+size] = func(inputs) job {
					t := s.task()
					return job{func() { check(t.call(context.Background())) }, t.quality}
				}
			}
		}
	}
}

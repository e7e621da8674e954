package nopeek

import (
	"fmt"
	"slices"

	"github.com/nopeek-go/nopeek/baseline"
	"github.com/nopeek-go/nopeek/scale"
	"github.com/nopeek-go/nopeek/split"
)

// A Role is a learner's part in a comparison.
type Role string

// The roles, in the order of a result.
const (
	// A Baseline repeats the past: its labels, or the newest value of their series.
	Baseline Role = "baseline"
	// The Floor is the linear model that anything more complex must beat. It can
	// earn the verdict "edge" as a Contender can.
	Floor Role = "floor"
	// A Contender is a learner given to the comparison.
	Contender Role = "model"
)

// lineUp returns the baselines, the floor and then the study's own entries.
func (s Study) lineUp() ([]Entry, error) {
	task := s.Data.Task()
	entries := []Entry{Use("mean", baseline.Mean{}), Use("naive", baseline.Naive{})}
	floor := Use("ridge", scale.Then(scale.Impute{}, baseline.Ridge{}))
	if task.Classes != nil {
		entries[0] = Use("majority", baseline.Majority{})
		floor = Use("logistic", scale.Then(scale.Impute{}, baseline.Logistic{}))
	}
	if !task.Priced {
		entries = append(entries, Use("seasonal naive", baseline.Seasonal{Period: s.Season}), Use("latest value", baseline.Latest{}))
	}
	for i := range entries {
		entries[i].role = Baseline
	}
	own := slices.Clone(s.Entries)
	if i := slices.IndexFunc(own, func(e Entry) bool { return e.name == floor.name }); i >= 0 {
		floor = own[i]
		own = slices.Delete(own, i, i+1)
	}
	floor.role = Floor
	entries = append(entries, floor)
	for _, entry := range own {
		if entry.name == "" {
			return nil, fmt.Errorf("%w: every entry needs a name; make it with Use", split.ErrSetting)
		}
		if slices.ContainsFunc(entries, func(e Entry) bool { return e.name == entry.name }) {
			return nil, fmt.Errorf("%w: the name %q is taken by a baseline or another entry", split.ErrSetting, entry.name)
		}
		entries = append(entries, entry)
	}
	return entries, nil
}

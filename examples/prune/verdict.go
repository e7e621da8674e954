package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

const significance = 0.05

// tally counts how often something held.
type tally struct{ held, of int }

func (t *tally) add(held bool) {
	t.of++
	if held {
		t.held++
	}
}

func (t tally) String() string { return fmt.Sprintf("%d of %d", t.held, t.of) }

// edge says whether any LSTM is significantly better than the last price.
func (r result) edge() bool {
	return slices.ContainsFunc(r.Assets, func(a assetResult) bool {
		return slices.ContainsFunc(a.Schemes, func(c schemeResult) bool { return c.Checks.PNaive <= significance })
	})
}

// verdict sums the study up in sentences.
func (r result) verdict() []string {
	var wins, beatsAll, beatsNaive, copies, folds, skill, first tally
	for _, a := range r.Assets {
		for i, scheme := range a.Schemes {
			better := scheme.Checks.PNaive <= significance
			beatsNaive.add(better)
			copies.add(scheme.Checks.Lag != nil && scheme.Checks.Lag.Steps > 0 && !better)
			if i > 0 {
				wins.add(scheme.Wins)
				beatsAll.add(scheme.Checks.PAll <= significance)
			}
		}
		for _, fold := range a.Checks.WalkForward {
			for _, scheme := range fold.Schemes {
				folds.add(scheme.MAPE < fold.Naive.MAPE)
			}
		}
		ranks := slices.Collect(maps.Values(a.Checks.PublishedRanks))
		skill.add(a.Checks.Permutation.Skill)
		first.add(slices.Max(ranks) == len(ranks) && a.Checks.Permutation.Fit > 0)
	}
	rule := fmt.Sprintf("Pruning wins by the study's rule in %v cases", wins)
	if r.Settings.Seeds < 2 {
		rule = "The study's rule needs two seeds. Pruning wins"
	} else {
		rule += ", and"
	}
	return []string{
		fmt.Sprintf("Kept by both selections for every asset: %s.", cmp.Or(strings.Join(r.Survivors, ", "), "nothing")),
		fmt.Sprintf("%s by a significance test in %v.", rule, beatsAll),
		fmt.Sprintf("An LSTM is significantly better than the last price in %v cases, and trails the price with no such gain in %v.", beatsNaive, copies),
		fmt.Sprintf("On other splits, its MAPE is below the last price's in %v.", folds),
		fmt.Sprintf("The selecting forest has skill on the validation block for %v assets.", skill),
		fmt.Sprintf("The published survivors rank first there, with a positive fit, for %v.", first),
	}
}

package report

import (
	"regexp"
	"slices"

	"github.com/nopeek-go/nopeek/shap"
)

// BarsOf charts each feature's mean absolute part in one output. Like the methods
// of an attribution, the functions that take one panic on an index out of range.
func BarsOf(a shap.Attribution, output int) Bars {
	return Bars{
		Title: "What the model uses", Names: a.Features(), Values: a.MeanAbs(output),
		Note: "Mean absolute effect on " + outputOf(a, output) + ". A model can lean on a feature that forecasts nothing.",
	}
}

// BeeswarmOf charts each feature's part in one output, row by row.
func BeeswarmOf(a shap.Attribution, output int) Beeswarm {
	b := Beeswarm{Title: "Which way each feature moves " + outputOf(a, output), Names: a.Features(), Note: "Each dot is a row."}
	for row := range a.Len() {
		b.Values = append(b.Values, a.Row(row, output)...)
		b.Features = append(b.Features, a.Inputs(row)...)
	}
	return b
}

// HeatMapOf charts one output of one row by time step and feature.
func HeatMapOf(a shap.Attribution, row, output int) HeatMap {
	return HeatMap{Title: "What moved " + outputOf(a, output), Names: a.Features(), Values: slices.Concat(a.ByStep(row, output)...)}
}

// ExplanationOf is one output of one row, by feature.
func ExplanationOf(a shap.Attribution, row, output int) Explanation {
	return Explanation{Subject: outputOf(a, output), Names: a.Features(), Contributions: a.Row(row, output), Base: a.Base(row, output)}
}

var classScore = regexp.MustCompile(`^score\((-?[\d.]+)\)$`)

// outputOf spells out a boosted model's class score, which is not a probability.
func outputOf(a shap.Attribution, output int) string {
	return classScore.ReplaceAllString(a.Outputs()[output], "the score of class $1")
}

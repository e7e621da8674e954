// Package shap says which features drove a model's forecasts.
//
// [New] picks an [Explainer] for any fitted model. To choose one and its
// settings, use [Trees] (exact Shapley values for tree models), [Gradients]
// (Integrated Gradients for networks) or [Sampling] (estimated Shapley values for
// anything). Each splits a forecast into a base and a value for every feature,
// or for every [Group] of features.
//
// An explanation describes the model, not the world: a forest that has memorised
// noise has large values too. [Permutation] asks the other question, which features
// help on rows that the model was not fitted on, and reports whether any do.
package shap

import (
	"context"

	"github.com/nopeek-go/nopeek/forest/tree"
	"github.com/nopeek-go/nopeek/split"
)

// An Explainer attributes one model's outputs to its features. It is safe for
// concurrent use.
type Explainer interface {
	// Explain takes the same rows as the model's Predict. A row's values do not
	// depend on the other rows or on the number of workers.
	Explain(ctx context.Context, rows split.Rows) (Attribution, error)
}

// New returns the explainer that suits a model, with its default settings:
// [Trees] for a tree model, [Gradients] for a network, and otherwise [Sampling].
// It sees through pipelines and wrapped models.
//
// Background is what forecasts are compared with, normally the model's Train.
// Trees does not need it, Gradients can do without, and Sampling requires it.
func New(model split.Model, background split.Rows, groups ...Group) (Explainer, error) {
	if _, _, ok := unwrapTo[tree.Source](model); ok {
		return Trees{Groups: groups}.Explainer(model)
	}
	if _, _, ok := unwrapTo[split.GradientModel](model); ok {
		return Gradients{Background: background, Groups: groups}.Explainer(model)
	}
	return Sampling{Background: background, Groups: groups}.Explainer(model)
}

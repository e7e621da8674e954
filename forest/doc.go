// Package forest fits decision trees, random forests, extra trees and boosted
// trees, for regression on one or more targets and for classes.
//
// [Tree], [Random], [Extra] and [Boosted] are settings, whose zero values suit
// small, noisy data. The first three fit a [Forest], and the last a [Booster].
// Package shap explains both exactly, and package forest/tree describes their trees.
//
// Weights, the seed and the number of workers come from the [split.Train]. A row
// of zero weight counts as absent, and only the ratios of weights matter. The same
// seed gives the same bits with any number of workers. No setting is in the units
// of a feature or a target, so neither needs scaling.
package forest

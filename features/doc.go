// Package features turns bars into a model's inputs, without seeing the future.
//
// A feature is an [Expr], built from [Close] and the other fields by indicators that
// compose, as in ZScore(RSI(Close(), 14), 60). No operation can name a later bar, and
// an indicator of your own, a [Custom], is handed the past only. A [Set] is a list of
// features, and [Standard] is a ready one.
//
// [Dataset] joins a set and a label into a [split.Dataset], which knows how far the
// features look back. [Inputs] adds an index, fundamentals, holidays or a universe, and
// [Timed] is for series that are not prices.
//
// A [Stream] gives the same rows live, bit for bit, one closed bar at a time. A [Bundle]
// saves the definitions together with the model that was fitted on them.
//
// Errors wrap those of package split.
package features

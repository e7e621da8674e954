// Package cheat is the door through which package leaky, and nothing outside
// split, makes folds without a purge.
package cheat

// Door holds a [Maker] of split's types. Package split sets it. It has no static
// type because split imports this package.
var Door any

// A Maker makes a fold of the given rows of a dataset, which rise, and marks it.
type Maker[Dataset, Fold any] func(data Dataset, mark string, train, test []int) (Fold, error)

// Package metrics scores forecasts and returns held in plain slices, and tests
// whether a score could be luck.
//
// A score returns one float64. It is NaN when it is undefined, which includes
// empty input, slices of unequal length and values that are not finite. [Value]
// shows such a NaN as null in JSON and as "n/a" in text. A statistical test
// returns a result and an error that says what is wrong.
//
// Classes are float64 values such as -1, 0 and 1. Returns are simple returns,
// 0.01 for one percent, and are never guessed to be prices: [Returns] converts.
// Rates are annual, and the number of periods in a year is always an argument.
//
// Assets on one date are not independent observations. Reduce a panel with
// [MeanByDate] before testing it, and give [Bootstrap] its dates.
//
// No function changes its input.
package metrics

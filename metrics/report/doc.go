// Package report puts results into plain sentences, and into one HTML file with
// charts.
//
// A [Page] opens with its verdict and its leak mark, and has sections of blocks:
// tables, figures, sentences and charts. The file has no scripts and fetches
// nothing. Every name and text given to it stays text.
//
// Sentences state only what was computed, and carry the numbers behind them.
// They name an event only if it is in a file given to [ReadEvents].
//
// This package links a plotting library. No other package of the module imports it.
package report

// Package lend lets package features read a series' columns without copying them.
package lend

// Columns returns the open, high, low, close and volume of a *bars.Series, which
// must not be changed. Package bars sets it, and so its type cannot be named here.
var Columns func(series any) [5][]float64

// Package lstm trains stacked long short-term memory networks on windows of rows,
// for regression on one or more targets and for classes.
//
// A [Network] holds the settings, and its zero value suits small, noisy data. It
// stops early on a purged block at the end of its [split.Train], and standardises
// regression targets itself. It takes the features as they come, so fit it behind
// a scaler:
//
//	learner := scale.Then(scale.Standard{}, lstm.Network{Window: 30})
//
// The arithmetic is float32, in vector instructions where the processor has them.
// The same seed gives the same bits with any number of workers, and a row gets the
// same forecast alone as in a batch.
package lstm

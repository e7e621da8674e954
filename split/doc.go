// Package split divides timed rows into training and test sets that cannot leak
// into each other, and defines the interfaces that the other packages meet.
//
// A [Dataset] knows when each row's features and label become known. A [Splitter]
// cuts it on time into folds, and always purges the training rows whose labels
// touch the test. Only a [Train] can be fitted on. The labels of a [Test] are sealed
// until [Test.Evaluate] is given a finished [Model].
//
// What types cannot rule out, a [Stamp] does. Everything fitted records the times
// that it has seen, and a Test returns [ErrLeak] for a model, scaler or selection
// that has seen too much.
//
// [Save] and [Load] store anything fitted, with its stamp.
package split

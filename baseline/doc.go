// Package baseline holds the simple forecasters that any other must beat.
//
// [Naive], [Last], [Seasonal], [Rolling], [Drift], [Mean] and [Majority] read no
// features. [Ridge], [Logistic], [Neighbours] and [SVM] do, and standardise
// them on the training rows themselves, so they need no scaler and are not upset by
// constant or twin columns. Each is a [split.Learner] whose zero value is a good default.
//
// All honour the rows' weights, and treat a row of weight 0 as absent. By default no
// class gets a probability of 0, not even one that the training rows lack, so a log
// loss is always finite.
package baseline

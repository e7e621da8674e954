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
// # What a user calls
//
//   - Make a Dataset with package features, or from a [Table] with [New].
//   - Cut it into each [Fold] with [Holdout], [WalkForward], [KFold] or [Combinatorial].
//     [Dataset.TrainAll] gives every row, for a model to deploy.
//   - Fit a [Learner] on the fold's Train. [Train.WithSeed], [Train.WithWorkers] and
//     [Train.WithProgress] set how, [Weighted] weighs the rows, and [Any] lets learners
//     of different types share a list.
//   - Score the model with [Test.Evaluate], and join each fold's [Outcome] with [Pool].
//   - Forecast any [Rows], such as a live [Frame], into a [Prediction].
//   - See what a model has seen with [Inspect], and reach its parts with [Find].
//   - Store anything fitted, with its stamp, by [SaveFile] and [LoadFile], or [Save] and [Load].
//
// # What a learner calls
//
// A Learner fits a Model, and a scaler fits a [Transform]. Package splittest checks both.
//
//   - Fit starts with [Train.Check], and embeds [Train.Stamp] in its result.
//   - It reads [Labelled] rows with [ReadFinite], or for sequences with [Train.Windows]
//     and [WindowFinite]. [Train.Origin] is the forecast of no change, and
//     [Train.Overlaps] says whether rows share labels.
//   - It takes randomness from [Train.Seed], and tells its progress to [Train.Report].
//   - To stop early it calls [Train.Validation], and is an [EarlyStopper].
//   - Predict starts with [Prediction.Prepare].
//   - [Register] and a [Codec] let the result be saved.
//
// A learner that wraps another calls [Train.Reserve] before it fits any step. It changes
// the rows with [Train.Apply], [Train.MapTargets] or [Train.Reweight], and holds some out
// with [Train.Cut] or [Train.Dataset]. It builds its model with [NewPipeline], or with
// [Join] for the stamp and [Alike] to check what was loaded.
//
// Other packages look for optional methods: in a model, those of [Wrapper], [Rescaler],
// [GradientModel] and [ImportanceModel]; in a transform, those of [Composite],
// [Invertible] and [Differentiable]. [Layers] walks through the wrappers.
//
// A Splitter of your own proposes a [Plan] to [Dataset.Fold].
package split

// Package nopeek answers one question honestly: does any of these models forecast
// this series better than doing nothing?
//
// [Compare] fits each learner on each purged fold of a dataset, beside baselines
// that cannot be left out, and returns a [Result] with a verdict. On prices, "edge"
// means skill at direction: forecasting volatility or riding the drift does not
// count. A [Study] has more settings, and can spread its jobs over machines.
//
// The parts are in the packages below: features makes a dataset from prices, split
// cuts it, scale, baseline, forest and lstm fit it, shap explains a model, metrics
// scores it, and montecarlo simulates from it. The tests behind the verdict are in
// metrics/verdict.
package nopeek

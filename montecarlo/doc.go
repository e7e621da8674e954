// Package montecarlo simulates an asset's future prices from its past, and gives
// the distribution of what an investor would live through.
//
// A [Simulation] estimates a [Process] from the bars that it is given, and starts
// its paths at the last of them. The returns can be [Normal], [StudentT],
// [Bootstrap] or [GARCH], and a forecasting model can [Tilt] their drift, unless
// it has seen anything after the start. The [Result] has a fan of price quantiles
// and a [Distribution] of each risk figure, with Monte Carlo standard errors.
//
// By default nothing is clipped or blended, so an asset that has been falling
// gets a falling outlook, and each path draws its own drift, because a year of
// returns says little about their mean. [ClippedPreset] has the settings of a published
// outlook that cannot show a loss, for comparison.
//
// Errors wrap those of package split.
package montecarlo

// Package montecarlo simulates an asset's future prices from its past, and gives
// the distribution of what an investor would live through.
//
// A [Simulation] estimates a [Process] from the bars that it is given, and starts
// its paths at the last of them. The returns can be [Normal], [StudentT],
// [Bootstrap] or [GARCH], and a forecasting model can [Tilt] their drift, unless
// it has seen anything after the start. The [Result] has a fan of price quantiles
// and a [Distribution] of each risk figure, with Monte Carlo standard errors.
//
// By default the drift is shrunk toward a [Prior] as far as the noise requires: one
// good or bad year barely moves a stock's outlook, while a money-market fund keeps its
// own yield. A [Backtest] says how such outlooks would have done in the asset's past.
// [ClippedPreset] has the settings of a published outlook that cannot show a loss,
// for comparison.
//
// Errors wrap those of package split.
package montecarlo

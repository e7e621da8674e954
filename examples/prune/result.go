package main

import (
	"time"

	"github.com/nopeek-go/nopeek/features/prune"
	"github.com/nopeek-go/nopeek/metrics"
	"github.com/nopeek-go/nopeek/shap"
)

// result is all that the study found. MAPE is in percent, RMSE and MAE are in
// prices, and other rates are fractions. NaN means undefined.
type result struct {
	Synthetic bool          `json:"synthetic"`
	Index     string        `json:"index"`
	Settings  settings      `json:"settings"`
	Assets    []assetResult `json:"assets"`
	// Survivors are the features that both selections keep for every asset.
	Survivors []string `json:"survivors"`
}

type assetResult struct {
	Symbol string `json:"symbol"`
	Rows   struct {
		Train int `json:"train"`
		Valid int `json:"valid"`
		Test  int `json:"test"`
	} `json:"rows"`
	// Outside is the share of test values outside their training range.
	Outside struct {
		Relative float64 `json:"relative"`
		Levels   float64 `json:"levels"`
	} `json:"outside"`
	Naive  priceErrors `json:"naive"`
	Forest struct {
		TrainR2 float64 `json:"train_r2"`
		OOBR2   float64 `json:"oob_r2"`
	} `json:"forest"`
	Schemes []schemeResult `json:"schemes"`
	Checks  assetChecks    `json:"checks"`

	Test testDays `json:"-"`
}

// testDays is the test block, for charts.
type testDays struct {
	Dates        []time.Time // when each actual price became known
	Last, Actual []float64
}

type priceErrors struct {
	MAPE float64 `json:"mape"`
	RMSE float64 `json:"rmse"`
	MAE  float64 `json:"mae"`
}

// schemeResult is one set of features. Its scores are means over the seeds.
type schemeResult struct {
	Name       string   `json:"name"`
	Features   []string `json:"features"`
	Parameters int      `json:"parameters"`
	priceErrors
	MAPESpread float64 `json:"mape_sd"` // between seeds
	// Wins is the study's rule: a lower MAPE than with all features, by more than the
	// larger of the two spreads.
	Wins      bool          `json:"wins"`
	Selection *prune.Report `json:"selection,omitempty"`
	Checks    schemeChecks  `json:"checks"`

	Forecast []float64 `json:"-"` // the seeds' mean price for each test day
}

type schemeChecks struct {
	HitRate         float64 `json:"hit_rate"`           // ties left out
	HitRateWithTies float64 `json:"hit_rate_with_ties"` // ties as misses
	// LossGap is the validation MSE over the training MSE, less 1.
	LossGap float64 `json:"loss_gap"`
	// Lag is of the seeds' mean forecast. It is nil if the test is too short.
	Lag *metrics.Lag `json:"lag"`
	// PNaive and PAll are the p-values of verdict.Loss for lower absolute
	// percentage errors than the naive forecast's, and than with all features. Each
	// has Holm's adjustment for all assets and schemes.
	PNaive float64 `json:"p_beats_naive"`
	PAll   float64 `json:"p_beats_all"`
	Epochs float64 `json:"epochs"`
	// Work is the multiply-adds of an epoch, as a share of those with all features.
	Work float64 `json:"work"`

	// Times vary from run to run, so the JSON leaves them out.
	Selecting, Fitting time.Duration `json:"-"`
}

type assetChecks struct {
	// Permutation is the forest's importance on the validation block, and
	// NetworkPermutation that of the first LSTM on all features.
	Permutation        prune.Report    `json:"permutation"`
	NetworkPermutation shap.Importance `json:"network_permutation"`
	// PublishedRanks places the study's five survivors in Permutation, from 1.
	PublishedRanks map[string]int `json:"published_ranks"`

	Redundancy []prune.Twin `json:"redundancy"`
	// Kept and Dropped are by the SHAP selection.
	Kept    correlations `json:"kept"`
	Dropped correlations `json:"dropped"`
	// Grouped is that selection with correlated features as one.
	Grouped prune.Report `json:"grouped"`

	Ties int `json:"ties"` // test days with no change in price
	// FlatLossGap is LossGap for a forecast of no change, which cannot overfit.
	FlatLossGap float64      `json:"flat_loss_gap"`
	WalkForward []foldResult `json:"walk_forward"`
}

// correlations are mean absolute ones: with each feature's closest twin, and with the target.
type correlations struct {
	Twin   float64 `json:"twin"`
	Target float64 `json:"target"`
}

// foldResult is one more split, with the selections made again and one seed.
type foldResult struct {
	From    time.Time    `json:"from"`
	Naive   priceErrors  `json:"naive"`
	Schemes []foldScheme `json:"schemes"`
}

type foldScheme struct {
	Name     string   `json:"name"`
	Features []string `json:"features"`
	priceErrors
}

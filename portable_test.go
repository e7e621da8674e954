package nopeek_test

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nopeek-go/nopeek/features"
	"github.com/nopeek-go/nopeek/features/bars"
	"github.com/nopeek-go/nopeek/features/label"
	"github.com/nopeek-go/nopeek/internal/fixture"
	"github.com/nopeek-go/nopeek/split"
)

// adjustedFile is a price file with dividends, made by integer arithmetic.
func adjustedFile() string {
	random, cents := rand.New(rand.NewPCG(5, 6)), 5000
	text := []byte("Date,Open,High,Low,Close,Adj Close,Volume\n")
	for i := range 400 {
		open := cents + random.IntN(21) - 10
		cents = open + random.IntN(101) - 50
		text = fmt.Appendf(text, "%s,%de-2,%de-2,%de-2,%de-2,%de-5,%d\n", fixture.Day(i).Format("2006-01-02"), open,
			max(open, cents)+random.IntN(30), min(open, cents)-random.IntN(30), cents, cents*(1000-7*(4-i/90)), 1000+random.IntN(9000))
	}
	return string(text)
}

// A plan's fingerprint is made of its dataset's and of whole numbers, so workers agree on
// a plan if they agree on these. The digests hold on amd64, with GOAMD64=v3 and on arm64.
// They cover the values and not the fingerprint's own format, which may change.
func TestOneFileGivesOneDatasetOnEveryPlatform(t *testing.T) {
	file := fixture.Must(bars.Reader{}.Read(t.Context(), strings.NewReader(adjustedFile()), "A"))[0]
	simulated := fixture.Must(bars.Market{Seed: 7, Bars: 2000, Drift: 0.03, Skew: -0.4, Autocorrelation: 0.1, Correlation: 0.3}.Panel(3))
	price := features.Close()
	returns := features.LogReturns(price, 1)
	sin, cos := features.Cycle(features.RSI(price, 5), 9)
	_, _, macd := features.MACD(price, 12, 26, 9)
	k, _ := features.Stochastic(14, 3, 3)
	wide := features.Set{sin, cos, macd, k, features.ADX(14), features.CCI(20), features.MFI(14), features.OBV(), features.ATR(14),
		features.WMA(price, 11), features.Skew(returns, 21), features.GarmanKlass(10), features.PercentB(price, 20, 2),
		features.FracDiff(features.Log(price), 0.4, 30), features.Correlation(returns, features.Volume(), 15)}
	ranked := features.Set{features.Rank(returns), features.CrossZScore(features.Returns(price, 5))}
	for _, c := range []struct {
		digest  string
		set     features.Set
		labeler label.Labeler
		series  []*bars.Series
	}{
		{"38cd46cc501f3c9a", features.Standard(), label.Direction{}, []*bars.Series{file}},
		{"767fce6928ca923f", wide, label.Barrier{Target: 1.3}, []*bars.Series{file}},
		{"8d4da71da487f1e0", wide, label.Return{Horizons: []int{1, 5}}, []*bars.Series{file}},
		{"3cedbd14ed3ee665", append(features.Standard(), ranked...), label.Barrier{}, simulated},
	} {
		data, _, err := features.Inputs{OneMarket: true}.Dataset(t.Context(), c.set, c.labeler, c.series...)
		require.NoError(t, err)
		train := fixture.Must(split.Holdout{}.Split(data))[0].Train
		numbers := [][]float64{values(data), train.Targets(), train.Uniqueness()}
		for _, series := range c.series {
			labels := fixture.Must(c.labeler.Label(series))
			numbers = append(numbers, labels.Volatility, labels.Return, series.Opens(), series.Highs(), series.Lows(), series.Volumes())
		}
		assert.Equal(t, c.digest, fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%b", numbers))))
	}
}

func TestCodeThatMakesDatasetsIsNeverFused(t *testing.T) {
	if testing.Short() {
		t.Skip("compiles for another processor")
	}
	build := exec.CommandContext(t.Context(), "go", "build", "-gcflags=-S",
		"./features", "./features/internal/...", "./features/label", "./internal/kernel/elementwise", "./internal/num")
	build.Env = append(os.Environ(), "GOARCH=arm64")
	listing, err := build.CombinedOutput()
	require.NoError(t, err)
	require.Contains(t, string(listing), "FMULD")
	fused := regexp.MustCompile(`\S+\.go:\d+\)\s+FN?M(ADD|SUB)[DS]\b`)
	assert.Empty(t, fused.FindAllString(string(listing), -1), "wrap each product in float64()")
}

// The rest of a plan is the cuts of its folds, which come from shares of the rows.
func TestOneFileGivesOnePlanOnEveryPlatform(t *testing.T) {
	file := fixture.Must(bars.Reader{}.Read(t.Context(), strings.NewReader(adjustedFile()), "A"))[0]
	data := fixture.Must(features.Dataset(features.Set{features.RSI(features.Close(), 5)}, label.Barrier{}, file))
	var sizes []int
	for _, splitter := range []split.Splitter{split.WalkForward{Folds: 2, Valid: 0.29}, split.Holdout{Test: 0.1, Valid: 0.3}} {
		for _, fold := range fixture.Must(splitter.Split(data)) {
			sizes = append(sizes, fold.Train.Len(), fold.Valid.Len(), fold.Test.Len())
		}
	}
	assert.Equal(t, []int{81, 27, 123, 168, 67, 124, 214, 101, 37}, sizes)
}

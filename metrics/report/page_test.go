package report_test

import (
	"encoding/xml"
	"errors"
	"flag"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nopeek-go/nopeek/internal/fixture"
	"github.com/nopeek-go/nopeek/metrics"
	"github.com/nopeek-go/nopeek/metrics/backtest"
	"github.com/nopeek-go/nopeek/metrics/report"
	"github.com/nopeek-go/nopeek/split"
	"github.com/nopeek-go/nopeek/split/leaky"
)

var pages = flag.String("pages", "", "keep the test pages in this `folder`, to look at")

var nan = math.NaN()

func html(t *testing.T, page *report.Page) string {
	t.Helper()
	var text strings.Builder
	require.NoError(t, page.Write(&text))
	if *pages != "" {
		require.NoError(t, page.WriteFile(filepath.Join(*pages, filepath.Base(t.Name())+".html")))
	}
	return text.String()
}

func only(blocks ...report.Block) *report.Page {
	page := new(report.Page)
	page.Section("", blocks...)
	return page
}

func folds(splitter split.Splitter, n int) []split.Fold {
	table := fixture.Table(fixture.Normal(1, n, 1), make([]float64, n))
	table.LookBack = n / 50
	return fixture.Must(splitter.Split(fixture.Must(split.New(table))))
}

// gallery has every block, with n values in each and name in every text.
func gallery(name string, n int) *report.Page {
	times, prices := days(n), walk(3, n+1)
	names := []string{name, "momentum_20", "volatility_60", "a feature with a very long name indeed", "rsi_14", "weekday"}
	features := slices.Concat(fixture.Normal(1, n, len(names))...)
	values := slices.Concat(fixture.Normal(2, n, len(names))...)
	for i, x := range features {
		values[i] = (x + 0.3*values[i]) * math.Pow(-0.7, float64(i%len(names))) / 100
	}
	returns := func(seed uint64) backtest.Curve { return backtest.Curve{Returns: metrics.Returns(walk(seed, n+1))} }
	fan := report.Fan{Title: name, Quantiles: []float64{0.05, 0.25, 0.5, 0.75, 0.95}, Prices: make([][]float64, 5), History: prices[:400], PeriodsPerYear: 252}
	for step := range n {
		fan.Steps = append(fan.Steps, step)
		for i, z := range []float64{-1.64, -0.67, 0, 0.67, 1.64} {
			fan.Prices[i] = append(fan.Prices[i], prices[399]*math.Exp(2e-4*float64(step)+0.015*z*math.Sqrt(float64(step))))
		}
	}
	figures := report.Figures{{Name: name, Value: "0.012", Note: name}, {Name: "p-value", Value: "0.41"}, {Name: "Trades", Value: "1,204"}, {Name: "Sharpe", Value: report.Number(nan, 2)}}
	history := report.History{Symbol: name, Times: times, Prices: prices[1:], PeriodsPerYear: 252, Events: []report.Event{{Date: times[220], Text: name}}}
	page := &report.Page{Title: name, Subtitle: name, Verdict: "No edge", Reason: "No model does better than " + name + ".", Figures: figures}
	page.Section(name, report.Text(name), figures,
		report.Table{Title: name, Note: name, Baselines: 1, Columns: []string{name, "MCC"}, Rows: [][]string{{"majority", name}, {name, "0.1"}}},
		report.Scores{Title: name, Scores: []report.Score{
			{Name: "majority", Baseline: true},
			{Name: name, Interval: metrics.Interval{Estimate: 0.02, Low: -0.01, High: 0.05}},
			{Name: "failed", Interval: metrics.Interval{Estimate: metrics.Value(nan)}},
		}},
		report.FoldsOf(folds(split.KFold{}, n)),
		report.Equity(&backtest.Result{Times: times, Net: returns(1), Gross: returns(2), BuyAndHold: returns(4)}),
		report.Lag(times, prices[1:], prices[:n], 1),
		report.Loss("epoch", []float64{1, 0.8, 0.7, 0.65, 0.6}, []float64{1.1, 0.95, 0.9, 0.93, 0.99}),
		report.Lines{Step: name, Series: []report.Line{{Name: name, Values: []float64{1, 2, nan, 3, 1}}}},
	)
	page.Section("Explanations",
		report.Bars{Title: name, Names: names, Values: values[:len(names)], Percent: true},
		report.Beeswarm{Title: name, Names: names, Values: values, Features: features},
		report.HeatMap{Title: name, Names: names, Values: values[:n/20*len(names)]},
		fan, report.Sentences(fixture.Must(history.Episodes())),
	)
	return page
}

var svgPattern = regexp.MustCompile(`(?s)<svg .*?</svg>`)

func TestAPageIsSelfContainedAndOpensWithItsVerdict(t *testing.T) {
	text := html(t, gallery("ACME", 700))
	for _, outside := range []string{"<script", "http:", "https:", "url(", "src=", "href=", "@import", "NaN", "ZgotmplZ"} {
		assert.NotContains(t, text, outside)
	}
	assert.Less(t, strings.Index(text, "<h1>No edge</h1>"), strings.Index(text, "<section>"))
	assert.Contains(t, text, "Leak mark: none")
	assert.Len(t, svgPattern.FindAllString(text, -1), 2*10)
	assert.Equal(t, text, html(t, gallery("ACME", 700)))
}

func TestNamesStayText(t *testing.T) {
	page := gallery("<q a='\"'>&\x00\xff\n</svg>", 700)
	page.Cheats = []string{page.Title}
	text := html(t, page)
	assert.NotContains(t, text, "<q")
	assert.Contains(t, text, "&lt;q a=&#39;&#34;&#39;&gt;&amp;")
	for _, svg := range svgPattern.FindAllString(text, -1) {
		decoder := xml.NewDecoder(strings.NewReader(svg))
		var err error
		for err == nil {
			_, err = decoder.Token()
		}
		require.True(t, errors.Is(err, io.EOF), err)
	}
}

func TestLargeInputsMakeASmallFile(t *testing.T) {
	assert.Less(t, len(html(t, gallery("ACME", 50_000))), 450_000)
	assert.Less(t, len(html(t, only(report.FoldsOf(folds(leaky.Shuffled{}, 50_000))))), 100_000)
}

func TestThinningKeepsASpike(t *testing.T) {
	values := make([]float64, 100_000)
	values[54_321] = 1
	svg := svgPattern.FindString(html(t, only(report.Lines{Series: []report.Line{{Values: values}}})))
	line := regexp.MustCompile(`d="([^"]*)" style="fill:none;stroke:#2F62D9`).FindStringSubmatch(svg)[1]
	var xs, ys []float64
	for _, match := range regexp.MustCompile(`([\d.]+),([\d.]+)`).FindAllStringSubmatch(line, -1) {
		xs, ys = append(xs, fixture.Must(strconv.ParseFloat(match[1], 64))), append(ys, fixture.Must(strconv.ParseFloat(match[2], 64)))
	}
	assert.Less(t, len(xs), 1000)
	assert.Greater(t, slices.Max(ys)-slices.Min(ys), 200.0)
	assert.InDelta(t, 0.54321, (xs[slices.Index(ys, slices.Max(ys))]-xs[0])/(xs[len(xs)-1]-xs[0]), 0.001)
}

func TestALeakMarkIsShownWhereverItComesFrom(t *testing.T) {
	marked := only()
	marked.Cheats = []string{"peeked"}
	for _, page := range []*report.Page{marked, only(report.Equity(&backtest.Result{Cheats: []string{"peeked"}})), only(report.FoldsOf(folds(leaky.Shuffled{}, 2000)))} {
		page.Tone = report.Good
		text := html(t, page)
		assert.Contains(t, text, `<div class="leak">`)
		assert.Contains(t, text, `<header class="warning">`)
		assert.NotContains(t, text, "Leak mark: none")
	}
}

func TestAwkwardValuesStillDraw(t *testing.T) {
	inf := math.Inf(1)
	var blocks []report.Block
	for _, v := range [][]float64{
		{0, 0}, {5, 5}, {-3, -3}, {nan, nan}, {nan, 1}, {-inf, inf}, {1e300, -1e300}, {1e-320, 2e-320}, {1, 1 + 1e-15}, {1e-149, 1e149}, {1e12, 1e12 + 1e5},
	} {
		for _, log := range []bool{false, true} {
			blocks = append(blocks, report.Lines{Log: log, Series: []report.Line{{Values: v}, {Values: v[:1]}, {}}})
		}
		blocks = append(blocks, report.Bars{Names: []string{"", "b"}, Values: v},
			report.Scores{NoSkill: nan, Scores: []report.Score{{Interval: metrics.Interval{Low: metrics.Value(v[0]), High: metrics.Value(v[1])}}}},
			report.Fan{Steps: []int{0, 1}, Quantiles: []float64{0.1, 0.9}, Prices: [][]float64{v, v}})
		if math.Abs(v[0]) < 1e100 && math.Abs(v[1]) < 1e100 {
			blocks = append(blocks, report.HeatMap{Names: []string{"a"}, Values: v}, report.Beeswarm{Names: []string{"a"}, Values: v, Features: v})
		}
	}
	for span := time.Nanosecond; span < math.MaxInt64/8; span *= 8 {
		blocks = append(blocks, report.Lines{Times: []time.Time{fixture.Day(3), fixture.Day(3).Add(span)}, Series: []report.Line{{Values: []float64{1, 2}}}})
	}
	blocks = append(blocks, report.Lines{}, report.Fan{}, report.Bars{}, report.Scores{}, report.FoldsOf([]split.Fold{{}}), report.Table{},
		report.Loss("epoch", nil, nil), report.HeatMap{Names: []string{"a"}}, report.Beeswarm{Names: []string{"a"}}, nil)
	for _, block := range blocks {
		assert.NotRegexp(t, `NaN|Inf`, html(t, only(block)), "%+v", block)
	}
}

func TestAFaultyBlockIsNamedAndWritesNothing(t *testing.T) {
	path := filepath.Join(t.TempDir(), "page.html")
	for _, block := range []report.Block{
		report.Table{Columns: []string{"a"}, Rows: [][]string{{"1", "2"}}},
		report.Lines{Times: days(2), Series: []report.Line{{Values: []float64{1}}}},
		report.Lines{Times: make([]time.Time, 2)},
		report.Bars{Values: []float64{1}},
		report.Beeswarm{Names: []string{"a", "b"}, Values: []float64{1}},
		report.HeatMap{Names: []string{"a"}, Values: []float64{nan}},
		report.Fan{Quantiles: []float64{0.5}},
		report.Equity(nil),
		report.Lag(days(2), nil, nil, 1),
	} {
		err := only(report.Text("first"), block).WriteFile(path)
		require.ErrorIs(t, err, split.ErrData, fmt.Sprintf("%T", block))
		assert.ErrorContains(t, err, "block 1")
	}
	_, err := os.Stat(path)
	assert.ErrorIs(t, err, os.ErrNotExist)
}

func TestNumbers(t *testing.T) {
	assert.Equal(t, []string{"n/a", "n/a", "0.00", "-1.5", "12.3%", "1.00e+12"}, []string{
		report.Number(nan, 2), report.Percent(math.Inf(1), 0), report.Number(-0.001, 2), report.Number(-1.5, 1), report.Percent(0.1234, 1), report.Number(1e12, 2),
	})
}

func BenchmarkPage(b *testing.B) {
	page := gallery("ACME", 80_000)
	b.ReportAllocs()
	for b.Loop() {
		require.NoError(b, page.Write(io.Discard))
	}
}

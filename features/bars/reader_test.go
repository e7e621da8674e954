package bars_test

import (
	"context"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nopeek-go/nopeek/features/bars"
)

func TestWholeBarIsAdjusted(t *testing.T) {
	const text = "Date,Open,High,Low,Close,Adj Close,Volume\n2024-03-04,98,102,96,100,50,7\n"
	s := readOne(t, bars.Reader{}, text)
	assert.Equal(t, bars.Bar{End: dateEnd(2024, 3, 4), Open: 49, High: 51, Low: 48, Close: 50, Volume: 7}, s.Bar(0))
	assert.True(t, s.Sources()[0].Adjusted)
	assert.Equal(t, bars.Bar{End: dateEnd(2024, 3, 4), Open: 98, High: 102, Low: 96, Close: 100, Volume: 7}, readOne(t, bars.Reader{Raw: true}, text).Bar(0))
	assert.Equal(t, []float64{14}, readOne(t, bars.Reader{}, "Date,Close,Volume,AdjClose,AdjVolume\n2024-03-04,100,7,50,14\n").Volumes())
}

func TestThreeHeaderRowsWithOrWithoutByteOrderMark(t *testing.T) {
	for _, mark := range []string{"", "\ufeff"} {
		s := readOne(t, bars.Reader{}, mark+"Price,Close,High,Low,Open,Volume\nTicker,Q,Q,Q,Q,Q\nDate,,,,,\n2024-03-04,11,12,9,10,500\n")
		assert.Equal(t, []bars.Bar{{End: dateEnd(2024, 3, 4), Open: 10, High: 12, Low: 9, Close: 11, Volume: 500}}, allBars(s))
		assert.Equal(t, "Q", s.Symbol())
	}
}

func TestMissingCellsNeverBecomeZero(t *testing.T) {
	s := readOne(t, bars.Reader{}, header+"2024-03-04,10,null,9,11,5\n2024-03-05,10,,9,11,\n")
	assert.Equal(t, []float64{11, 11}, s.Highs())
	assert.True(t, math.IsNaN(s.Bar(1).Volume))
}

func linesByKind(s *bars.Series) map[bars.FindingKind][]int {
	lines := map[bars.FindingKind][]int{}
	for _, f := range s.Findings() {
		lines[f.Kind] = append(lines[f.Kind], f.Lines...)
	}
	return lines
}

func TestOddBarsAreFindingsWithTheirLines(t *testing.T) {
	s := readOne(t, bars.Reader{}, header+`2024-03-01,100,101,99,100,5
2024-03-04,100,101,99,102,5
2024-03-05,100,101,99,101.00001,0

2024-03-06,null,null,null,null,null
2024-03-08,50,51,49,50,5
2024-03-07,100,101,99,100,5
2024-03-11,50,51,,50,5
2024-03-11,50,51,,50,5
2024-03-12,50,51,10,11,5
2024-06-03,11,12,10,11,5
Source: the exchange
`)
	assert.Equal(t, map[bars.FindingKind][]int{
		bars.BadRange: {3}, bars.ZeroVolume: {4}, bars.NoPrice: {6}, bars.Split: {7}, bars.OutOfOrder: {8},
		bars.Incomplete: {9, 10}, bars.Duplicate: {10}, bars.Jump: {11}, bars.Gap: {12}, bars.TextLine: {13},
	}, linesByKind(s))
	assert.Equal(t, 8, s.Len())
	assert.Equal(t, 1, s.Sources()[0].Skipped)
	assert.Contains(t, s.Findings()[0].String(), "dir/Z.csv: line 7: on 2024-03-08 the close goes from 100 to 50")

	s.Findings()[0].Lines[0] = 0
	assert.Equal(t, []int{7}, s.Findings()[0].Lines, "findings are copies")
}

func TestAdjustedCloseBesideRawRangesIsSerious(t *testing.T) {
	s := readOne(t, bars.Reader{}, "Date,Open,High,Low,Adj Close\n2024-03-04,98,102,96,50\n2024-03-05,98,102,96,51\n2024-03-06,98,102,96,52\n")
	assert.Equal(t, bars.MixedPrices, s.Findings()[0].Kind)
}

func closesFile(closes ...float64) string {
	text := "date,close\n"
	for i, c := range closes {
		text += fmt.Sprintf("2024-03-%02d,%v\n", i+1, c)
	}
	return text
}

func TestChangeOfUnitIsUndoneAndReported(t *testing.T) {
	text := closesFile(30, 31, 3110, 3120)
	s := readOne(t, bars.Reader{}, text)
	assert.Equal(t, []float64{3000, 3100, 3110, 3120}, s.Closes())
	assert.True(t, s.CloseOnly() && s.Findings()[0].Serious())
	raw := readOne(t, bars.Reader{Raw: true}, text)
	assert.Equal(t, []float64{30, 31, 3110, 3120}, raw.Closes())
	assert.Equal(t, map[bars.FindingKind][]int{bars.UnitChange: {4}}, linesByKind(raw))

	assert.InDeltaSlice(t, []float64{500, 510, 505}, readOne(t, bars.Reader{}, closesFile(500, 5.1, 505)).Closes(), 1e-9, "one bar in pounds")
	assert.Equal(t, []float64{100, 100, 1}, readOne(t, bars.Reader{}, closesFile(100, 100, 1)).Closes(), "a final collapse stays")
}

func TestSplitsAreUndoneOnlyOnRequest(t *testing.T) {
	text := header + "2024-03-04,400,404,396,400,10\n2024-03-05,101,103,99,102,40\n"
	assert.Equal(t, []float64{400, 102}, readOne(t, bars.Reader{}, text).Closes())
	assert.Equal(t, bars.Bar{End: dateEnd(2024, 3, 4), Open: 100, High: 101, Low: 99, Close: 100, Volume: 40}, readOne(t, bars.Reader{UndoSplits: true}, text).Bar(0))

	crash := header + "2024-03-04,400,404,396,400,10\n2024-03-05,398,399,99,100,40\n"
	assert.Equal(t, []float64{400, 100}, readOne(t, bars.Reader{UndoSplits: true}, crash).Closes(), "a fall within a bar is no split")
}

func TestSymbolsTypedTwoWaysAreReported(t *testing.T) {
	assets := read(t, bars.Reader{}, "date,symbol,close\n2024-03-04,KO,5\n2024-03-05,ko,5\n")
	assert.Equal(t, map[bars.FindingKind][]int{bars.NearSymbol: {3}}, linesByKind(assets[1]))
}

func TestAmbiguityNamesTheOptionThatSettlesIt(t *testing.T) {
	for _, c := range []struct {
		text, option string
		reader       bars.Reader
		month        time.Month
		close        float64
	}{
		{"date,close\n01/02/2024,5\n01/03/2024,6\n", "Reader.Dates", bars.Reader{Dates: bars.DayFirst, Times: bars.AtClose}, 2, 5},
		{"date,close\n01/02/2024,5\n01/03/2024,6\n", "Reader.Dates", bars.Reader{Dates: bars.MonthFirst}, 1, 5},
		{"date,close\n24-03-13,5\n24-03-14,6\n", "Reader.Dates", bars.Reader{Dates: bars.YearFirst}, 3, 5},
		{"date;close\n2024-03-04;1.234\n2024-03-05;987\n", "Reader.Decimal", bars.Reader{Decimal: bars.DecimalComma}, 3, 1234},
		{"date,close\n2024-03-04,\"1,234\"\n", "Reader.Decimal", bars.Reader{Decimal: bars.DecimalComma}, 3, 1.234},
		{"2024-03-04,9,12,10,11,500\n", "Reader.Columns", bars.Reader{Columns: []string{"date", "low", "high", "open", "close"}}, 3, 11},
		{"2024-03-04,9,12\n", "Reader.Columns", bars.Reader{Columns: []string{"date", "-", "close"}}, 3, 12},
		{"päivä,a,b,c,d\n2024-03-04,10,12,9,11\n", "Reader.Columns", bars.Reader{Columns: []string{"date", "close"}}, 3, 10},
		{"date,close,close\n2024-03-04,9,12\n", "Reader.Columns", bars.Reader{Columns: []string{"date", "-", "close"}}, 3, 12},
		{"date,close\n2024-03-04 09:00,5\n", "Reader.Interval", bars.Reader{Interval: time.Hour}, 3, 5},
	} {
		t.Run(c.text, func(t *testing.T) {
			_, err := bars.Reader{}.Read(t.Context(), strings.NewReader(c.text), "")
			require.ErrorIs(t, err, bars.ErrAmbiguous)
			assert.ErrorContains(t, err, c.option)
			first := readOne(t, c.reader, c.text).Bar(0)
			assert.Equal(t, c.month, first.End.Month())
			assert.Equal(t, c.close, first.Close)
		})
	}
}

func TestUnusableFilesNameTheLine(t *testing.T) {
	const start = "date,close\n2024-03-04,5.5\n"
	for text, want := range map[string]string{
		"":                                                   "empty",
		header:                                               "no rows",
		"<html>\n<body>Not found</body>":                     "no rows",
		header + "2024-03-04,,,,,\n":                         "no row has",
		start + "2024-03-05,0\n":                             `line 3: close "0" is not positive`,
		start + "2024-03-05,-37.63\n":                        "line 3: close",
		start + "2024-03-05,(2.5)\n":                         "line 3: close",
		start + "2024-03-05,inf\n":                           "line 3: close",
		start + "2024-03-05,1e999\n":                         "line 3: close",
		start + "2024-03-05,5%\n":                            "line 3: close",
		start + "2024-03-05,\"5,5\"\n":                       "line 3: close \"5,5\" does not have the file's decimal mark",
		start + "2024-03-05,1,234.5\n":                       "line 3: it has 3 cells",
		start + "2024-03-04,6\n":                             "line 3: it has the same time as line 2",
		start + "2024-02-30,6\n":                             "line 3",
		start + "05/03/2024,6\n":                             "line 3",
		start + ",6\n":                                       "line 3",
		start + "2024-03-05,\"6\n":                           "line 3: a quote is never closed",
		"date,close\nlater,5\n2024-03-05,6":                  "line 2",
		header + "2024-03-04,-1,2,1,1,5\n":                   "line 2: open",
		header + "2024-03-04,1,2,1,1,-5\n":                   "line 2: volume",
		"date,close\n13/01/2024,5\n01/14/2024,6\n":           "line 3",
		"date,symbol,close\n2024-03-04,A,5\n2024-03-04,,6\n": "line 3: it has no symbol",
	} {
		_, err := bars.Reader{}.Read(t.Context(), strings.NewReader(text), "Z.csv")
		assert.ErrorIs(t, err, bars.ErrData, text)
		assert.ErrorContains(t, err, want, text)
	}
}

func TestBadOptionsAreRefused(t *testing.T) {
	for _, r := range []bars.Reader{
		{Dates: "us"}, {Decimal: "."}, {Times: "end"}, {Interval: -1}, {Raw: true, UndoSplits: true},
		{Columns: []string{"date", "open"}}, {Columns: []string{"close"}}, {Columns: []string{}},
	} {
		_, err := r.Read(t.Context(), strings.NewReader(header+rows), "")
		assert.ErrorIs(t, err, bars.ErrSetting, "%+v", r)
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestLimitsAreRefusedBeforeTheWork(t *testing.T) {
	wide := "date" + strings.Repeat(",x", 30_000)
	var tickers strings.Builder
	for i := range 2000 {
		fmt.Fprintf(&tickers, ",X%d", i)
	}
	for name, src := range map[string]io.Reader{
		"line":    endless{},
		"columns": strings.NewReader(wide),
		"bars":    strings.NewReader("date" + tickers.String() + "\n2024-03-04,5" + strings.Repeat("\n", 30_000)),
	} {
		_, err := bars.Reader{}.Read(t.Context(), src, "")
		assert.ErrorIs(t, err, bars.ErrTooLarge, name)
	}
}

func TestStreamErrorsAndCancellationReachTheCaller(t *testing.T) {
	_, err := bars.Reader{}.Read(t.Context(), io.MultiReader(strings.NewReader(header+rows), iotest.ErrReader(io.ErrUnexpectedEOF)), "")
	assert.ErrorIs(t, err, io.ErrUnexpectedEOF)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = bars.Reader{}.Read(ctx, strings.NewReader(header+rows), "")
	assert.ErrorIs(t, err, context.Canceled)
}

func TestFolderJoinsMonthlyFiles(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"BTC-2024-02.csv": "date,close\n2024-01-31,2\n2024-02-01,3\n", "BTC-2024-01.csv": "date,close\n2024-01-30,1.5\n2024-01-31,2\n",
		"ETH-2024-01.CSV": closesFile(7), "README.md": "notes", ".hidden.csv": "x",
	} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	assets, err := bars.Reader{}.Load(t.Context(), dir)
	require.NoError(t, err)
	require.Len(t, assets, 2)
	assert.Equal(t, []string{"BTC", "ETH-2024-01"}, []string{assets[0].Symbol(), assets[1].Symbol()})
	assert.Equal(t, []float64{1.5, 2, 3}, assets[0].Closes())

	_, err = bars.ReadFile(dir)
	assert.ErrorIs(t, err, bars.ErrAmbiguous)
	_, err = bars.ReadFile(filepath.Join(dir, "missing.csv"))
	assert.ErrorIs(t, err, os.ErrNotExist)
	_, err = bars.ReadFile(t.TempDir())
	assert.ErrorIs(t, err, bars.ErrData)
}

// minuteFile writes a simulated series, with the given number of decimals and
// text at the end of each row.
func minuteFile(t testing.TB, n, decimals int, note string) (*bars.Series, string) {
	s, err := bars.Market{Bars: n, Interval: time.Minute, Volatility: 0.0005}.Series()
	require.NoError(t, err)
	text := []byte("Date,Open,High,Low,Close,Volume,Note\n")
	for i := range n {
		b := s.Bar(i)
		text = b.End.Add(-time.Minute).AppendFormat(text, time.DateTime)
		for _, price := range []float64{b.Open, b.High, b.Low, b.Close} {
			text = strconv.AppendFloat(append(text, ','), price, 'f', decimals, 64)
		}
		text = append(strconv.AppendInt(append(text, ','), int64(b.Volume), 10), ","+note+"\n"...)
	}
	return s, string(text)
}

func TestLongFilesSurviveBeingReadInBlocks(t *testing.T) {
	for _, note := range []string{"", "\"" + strings.Repeat("a,\n", 20) + "\""} {
		want, text := minuteFile(t, 6000, -1, note)
		assert.Equal(t, allBars(want), allBars(readOne(t, bars.Reader{}, text)))
		_, err := bars.Reader{}.Read(t.Context(), strings.NewReader(text+"2030-01-01 00:00:00,1,1,1,0,1,\n"), "")
		assert.ErrorContains(t, err, fmt.Sprintf("line %d:", strings.Count(text, "\n")+1))
	}
}

func TestRowsCostNoAllocation(t *testing.T) {
	allocations := func(n int) float64 {
		_, text := minuteFile(t, n, 4, "")
		return testing.AllocsPerRun(1, func() { readOne(t, bars.Reader{}, text) })
	}
	assert.Less(t, allocations(21_000)-allocations(1000), 200.0)
}

func FuzzRead(f *testing.F) {
	for _, text := range shapes {
		f.Add(text, false)
	}
	f.Add("time,close\n1704067200,1\n1704070800,100\n1704074400,50\n", true)
	f.Add("Ticker,C,C,K,K\nPrice,Open,Close,Open,Close\n2024-01-01,1,1,5,5\n2024-02-01,1,1,5,5\n2024-03-01,1,1,5,5\n", true)
	f.Fuzz(func(t *testing.T, text string, undo bool) {
		assets, err := bars.Reader{UndoSplits: undo}.Read(t.Context(), strings.NewReader(text), "")
		require.True(t, (err == nil) == (len(assets) > 0))
		for _, s := range assets {
			require.Positive(t, s.Len())
			if s.End(s.Len()-1).Year() < 2260 && s.End(0).Year() > 1680 {
				_, err := bars.New("", allBars(s))
				require.NoError(t, err, "what is read must be a valid series")
			}
		}
	})
}

func BenchmarkReadMillionRows(b *testing.B) {
	for name, decimals := range map[string]int{"cents": 2, "all-digits": -1} {
		b.Run(name, func(b *testing.B) {
			_, text := minuteFile(b, 1_000_000, decimals, "")
			path := filepath.Join(b.TempDir(), "million.csv")
			require.NoError(b, os.WriteFile(path, []byte(text), 0o600))
			b.SetBytes(int64(len(text)))
			b.ReportAllocs()
			for b.Loop() {
				_, err := bars.ReadFile(path)
				require.NoError(b, err)
			}
		})
	}
}

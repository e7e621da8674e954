package bars_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nopeek-go/nopeek/features/bars"
)

func TestTimesWithoutColons(t *testing.T) {
	for cells, want := range map[string]string{
		"9.30 9.45 10.00":            "09:30:00 09:45:00 10:00:00",
		"09.30.15 09.30.45":          "09:30:15 09:30:45",
		"0 5 10 100 1600":            "00:00:00 00:05:00 00:10:00 01:00:00 16:00:00",
		"0 100 200 10000 160000":     "00:00:00 00:01:00 00:02:00 01:00:00 16:00:00",
		"9 10 11":                    "09:00:00 10:00:00 11:00:00",
		"093000 093001.5 09:30:02.5": "09:30:00 09:30:01 09:30:02",
	} {
		text := "Date;Time;Close\n"
		for cell := range strings.FieldsSeq(cells) {
			text += "2024-03-13;" + cell + ";10\n"
		}
		var got []string
		for _, end := range readOne(t, bars.Reader{Times: bars.AtClose}, text).Ends() {
			got = append(got, end.Format(time.TimeOnly))
		}
		assert.Equal(t, want, strings.Join(got, " "))
	}
}

func TestLookAlikeColumnsAreNotTaken(t *testing.T) {
	for _, text := range []string{
		"Date,Close-1,Close\n2024-03-13,9,10\n",
		"Date,Close %,Close\n2024-03-13,9,10\n",
		"Date,Yesterday Close,Last\n2024-03-13,9,10\n",
		"Date,Close,AdjustmentClose\n2024-03-13,9,10\n",
		"Date,Close Close price adjusted for splits.,Adj Close Adjusted for splits and dividends.\n2024-03-13,9,10\n",
		"Datum,Schluss,Adj. Schluss\n2024-03-13,9,10\n",
		"日付,終値,調整後終値\n2024-03-13,9,10\n",
		"SC_CODE,TRADING_DAY,CLOSE\n10107,2024-03-13,10\n",
		"Date,NAV per Share,Shares Outstanding\n2024-03-13,10,850\n",
	} {
		s := readOne(t, bars.Reader{}, text)
		assert.Equal(t, bars.Bar{End: dateEnd(2024, 3, 13), Open: 10, High: 10, Low: 10, Close: 10}, s.Bar(0), text)
	}
}

func TestOneDateDoesNotSettleItsOrder(t *testing.T) {
	_, err := bars.Reader{}.Read(t.Context(), strings.NewReader("date,symbol,close\n01/12/2024,A,5\n01/12/2024,B,6\n"), "snapshot")
	assert.ErrorIs(t, err, bars.ErrAmbiguous)
	assert.Equal(t, time.May, readOne(t, bars.Reader{}, "date,close\n05/05/2024,5\n").End(0).Month())
}

func TestThirtySecondsAreNotTakenForGroupedDigits(t *testing.T) {
	const text = "Date,Close\n2024-01-02,112'165\n2024-01-03,112'310\n"
	_, err := bars.Reader{}.Read(t.Context(), strings.NewReader(text), "bond")
	assert.ErrorIs(t, err, bars.ErrAmbiguous)
	assert.ErrorContains(t, err, "32nds")
	assert.Equal(t, []float64{112165, 112310}, readOne(t, bars.Reader{Decimal: bars.DecimalPoint}, text).Closes())
	assert.Equal(t, []float64{112165, 112310, 112320}, readOne(t, bars.Reader{}, text+"2024-01-04,112'320\n").Closes())
}

func TestRenamedTickerStaysOneAsset(t *testing.T) {
	s := readOne(t, bars.Reader{}, "PERMNO,date,TICKER,PRC\n13407,20220608,FB,10\n13407,20220609,META,11\n")
	assert.Equal(t, []float64{10, 11}, s.Closes())
}

func TestWideTableMayHoldTickersSpelledLikeFields(t *testing.T) {
	tickers := strings.Split("A B C D E F G H J K L M N O P Q R S T U V LOW OPEN", " ")
	text := "Date," + strings.Join(tickers, ",") + "\n2024-03-13" + strings.Repeat(",10", len(tickers)) + "\n"
	assert.Len(t, read(t, bars.Reader{}, text), len(tickers))
}

func TestFilesThatWouldBeMisreadAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		"Date,Close\n050103,10\n050104,11\n":                         `line 2: "050103" is not a date`,
		"Date,Close\nJan-22,10\n":                                    `line 2: "Jan-22" is not a date`,
		"Date,Paid,Volume,Value\n2024-03-13,10,100,1000\n":           "Reader.Columns",
		"Date,BidOpen,BidHigh,BidLow,BidClose\n2024-03-13,2,3,1,2\n": "Reader.Columns",
		"Date,Time,Close\n45293,0.3958,10\n45293,0.3993,11\n":        "line 3",
	} {
		_, err := bars.Reader{}.Read(t.Context(), strings.NewReader(text), "")
		assert.ErrorContains(t, err, want, text)
	}
}

// datedFile has a close on each of the given days of January 2024, whose first is a Monday.
func datedFile(clock string, days ...int) string {
	text := "Date,Close\n"
	for _, day := range days {
		text += fmt.Sprintf("2024-01-%02d%s,10\n", day, clock)
	}
	return text
}

func TestWeekdaysSettleTheDatesOfTimedDailyBars(t *testing.T) {
	for _, text := range []string{
		datedFile(" 17:30", 8, 9, 10, 11, 12),
		datedFile(" 23:59:59", 8, 9, 10, 11, 12, 13, 14),
		datedFile(" 22:00", 7, 8, 9, 10, 11),  // opens, from Sunday
		datedFile(" 15:00Z", 7, 8, 9, 10, 11), // midnights in Tokyo
		datedFile(" 15:00Z", 8, 9, 10, 11, 12),
	} {
		assert.Equal(t, dateEnd(2024, 1, 8), readOne(t, bars.Reader{}, text).End(0), text)
	}
}

func TestDoubtfulReadingsAreSerious(t *testing.T) {
	for text, want := range map[string]bool{
		datedFile("", 1, 8, 15):                               false,
		datedFile("", 5, 12, 19):                              false,
		datedFile("", 2, 9, 16):                               true,
		datedFile("", 7, 14, 21):                              true,
		"Date,Close,adj_ratio\n2024-03-13,10,2\n":             true,
		"Date,Adj Close,Adj Volume\n2024-03-13,10,2\n":        false,
		"Date,Close,Unadjusted Close\n2024-03-13,10,20\n":     false,
		"Date,Close,Adj Close,adj_factor\n2024-03-13,1,2,2\n": false,
	} {
		findings := readOne(t, bars.Reader{}, text).Findings()
		require.Equal(t, want, len(findings) > 0 && findings[0].Kind == bars.Doubtful && findings[0].Serious(), text)
	}
	assert.Empty(t, readOne(t, bars.Reader{Times: bars.AtOpen}, datedFile("", 2, 9, 16)).Findings())
}

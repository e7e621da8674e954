package bars_test

import (
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nopeek-go/nopeek/features/bars"
)

func read(t *testing.T, r bars.Reader, text string) []*bars.Series {
	t.Helper()
	assets, err := r.Read(t.Context(), strings.NewReader(text), "dir/Z.csv")
	require.NoError(t, err)
	return assets
}

func readOne(t *testing.T, r bars.Reader, text string) *bars.Series {
	t.Helper()
	assets := read(t, r, text)
	require.Len(t, assets, 1)
	return assets[0]
}

func dateEnd(year int, month time.Month, day int) time.Time {
	return time.Date(year, month, day, 23, 59, 59, 0, time.UTC)
}

func inUTF16(text string) string {
	var b []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + text)) {
		b = append(b, byte(unit), byte(unit>>8))
	}
	return string(b)
}

const (
	header = "Date,Open,High,Low,Close,Volume\n"
	rows   = "2024-03-13,1010,1012.5,1009,1011,1500\n2024-03-14,1011,1014,1010,1013.25,2500000\n"
)

// shapes all hold the two bars of rows.
var shapes = map[string]string{
	"plain":            header + rows,
	"byte-order mark":  "\ufeff" + header + rows,
	"UTF-16":           inUTF16(strings.ReplaceAll(header+rows, ",", "\t")),
	"CRLF":             strings.ReplaceAll(header+rows, "\n", "\r\n"),
	"CR":               strings.ReplaceAll(header+rows, "\n", "\r"),
	"pipes":            strings.ReplaceAll(header+rows, ",", "|"),
	"aligned spaces":   strings.ReplaceAll(header+rows, ",", "   "),
	"padded":           strings.ReplaceAll(header+rows, ",", " , "),
	"trailing commas":  strings.ReplaceAll(header+rows, "\n", ",,\n"),
	"no final newline": header + strings.TrimSpace(rows),
	"no header":        rows,
	"titles, blanks and footers": "sep=,\nPrices; daily, as of 15 March\nFrom,2024-03-13\n\n" + header + ",,,,,\n" + rows +
		"\nAverage,1010.5,1013,1009.5,1012,1250750\n\"Downloaded as of 03-15-2024 09:00pm CDT\"\n",
	"header repeated": header + strings.Replace(rows, "\n", "\n"+header, 1),
	"null rows":       header + "2024-03-12,null,null,null,null,null\n" + rows + "2024-03-15,,,,,\n",
	"notes of two lines": "Date,Note,Open,High,Low,Close,Volume\n2024-03-13,\"a, \"\"b\"\"\nc\",1010,1012.5,1009,1011,1500\n" +
		"2024-03-14,5\" disk,1011,1014,1010,1013.25,2500000\n",
	"yfinance": "Price,Close,High,Low,Open,Volume\nTicker,7203,7203,7203,7203,7203\nDate,,,,,\n" +
		"2024-03-13,1011,1012.5,1009,1010,1500\n2024-03-14,1013.25,1014,1010,1011,2500000\n",
	"unnamed index with zones": ",open,high,low,close,volume\n2024-03-13 00:00:00+09:00,1010,1012.5,1009,1011,1500\n" +
		"2024-03-14 00:00:00+09:00,1011,1014,1010,1013.25,2500000\n",
	"quantmod":         `"Index","Z.Open","Z.High","Z.Low","Z.Close","Z.Volume"` + "\n" + rows,
	"flattened tuples": `Date,"('Open', 'MA')","('High', 'MA')","('Low', 'MA')","('Close', 'MA')","('Volume', 'MA')"` + "\n" + rows,
	"numbered":         "date,1. open,2. high,3. low,4. close,5. volume\n" + rows,
	"units":            "Trade Date,Open (USD),High (USD),Low (USD),Close (USD),Volume (shares)\n" + rows,
	"Bloomberg":        "Dates,PX_OPEN,PX_HIGH,PX_LOW,PX_LAST,PX_VOLUME\n" + rows,
	"Chinese":          "日期,开盘,最高,最低,收盘,成交量\n2024年3月13日,1010,1012.5,1009,1011,1500\n2024年3月14日,1011,1014,1010,1013.25,2500000\n",
	"Yahoo's page": "Date\tOpen\tHigh\tLow\tClose*\tAdj Close**\tVolume\nMar 14, 2024\t1,011.00\t1,014.00\t1,010.00\t1,013.25\t1,013.25\t2,500,000\n" +
		"Mar 14, 2024\t0.24 Dividend\nMar 13, 2024\t1,010.00\t1,012.50\t1,009.00\t1,011.00\t1,011.00\t1,500\n",
	"German": "Datum;Eröffnung;Hoch;Tief;Schluss;Volumen\n13.03.2024;1.010,00 €;1.012,50 €;1.009,00 €;1.011,00 €;1.500\n" +
		"14.03.2024;1.011,00 €;1.014,00 €;1.010,00 €;1.013,25 €;2.500.000\n",
	"French": "Date;Ouverture;Plus haut;Plus bas;Clôture;Volume\n13/03/2024;1 010;1\u00a0012,5;1 009;1 011;1 500\n14/03/2024;1 011;1 014;1 010;1\u202f013,25;2 500 000\n",
	"Investing": `"Date","Price","Open","High","Low","Vol.","Change %"` + "\n" + `"03/14/2024","1,013.25","1,011","1,014","1,010","2.5M","0.2%"` + "\n" +
		`"03/13/2024","1,011","1,010","1,012.5","1,009","1.50K","-0.1%"`,
	"Indian": "SYMBOL,Date ,PREV. CLOSE,OPEN,HIGH,LOW,ltp,close,52W H,TOTTRDQTY\nZ,13-MAR-2024,9,₹1010,Rs.1012.5,1009,8,1011,7,\"1,500\"\n" +
		"Z,14-March-2024,9,1011,1014,1010,8,INR 1013.25,7,\"25,00,000\"\n",
	"volume grouped its own way": "Date;Open;High;Low;Close;Volume\n2024-03-13;1010;1012,5;1009;1011;1,500\n2024-03-14;1011;1014;1010;1013,25;2,500,000\n",
	"short years":                "Date, Open, High, Low, Close, Volume\n03/14/24, $1011, $1014, $1010, $1013.25, 2.5e6\n03/13/24, $1010, $1012.5, $1009, $1011, 1.5E+03\n",
	"Stooq in bulk": "<TICKER>,<PER>,<DATE>,<TIME>,<OPEN>,<HIGH>,<LOW>,<CLOSE>,<VOL>,<OPENINT>\nZ,D,20240313,000000,1010,1012.5,1009,1011,1500,0\n" +
		"Z,D,20240314,000000,1011,1014,1010,1013.25,2500000,0\n",
	"MetaTrader 4":       "2024.03.13,00:00,1010,1012.5,1009,1011,1500\n2024.03.14,00:00,1011,1014,1010,1013.25,2500000\n",
	"letters and epochs": "v,vw,o,c,h,l,t,n\n1500,9,1010,1011,1012.5,1009,1710302400000,1\n2500000,9,1011,1013.25,1014,1010,1710388800000,1\n",
	"spreadsheet days":   header + "45364,1010,1012.5,1009,1011,1500\n45365,1011,1014,1010,1013.25,2500000\n",
	"closing times":      header + "3/13/2024 16:00:00,1010,1012.5,1009,1011,1500\n3/14/2024 16:00:00,1011,1014,1010,1013.25,2500000\n",
	"evening opens":      header + "2024-03-12T22:00:00Z,1010,1012.5,1009,1011,1500\n2024-03-13T22:00:00Z,1011,1014,1010,1013.25,2500000\n",
	"weekdays":           header + `"Wed, 13th Mar 2024",1010,1012.5,1009,1011,1500` + "\n" + `"Thursday, March 14, 2024",1011,1014,1010,1013.25,2500000`,
	"empty adjusted":     "Date,Open,High,Low,Close,Volume,Adj Close\n" + strings.ReplaceAll(rows, "\n", ",\n"),
	"many times": "timeOpen;timeClose;timeHigh;name;open;high;low;close;volume;timestamp\n" +
		"2024-03-13T00:00:00.000Z;2024-03-13T23:59:59.999Z;x;1;1010;1012.5;1009;1011;1500;x\n" +
		"2024-03-14T00:00:00.000Z;2024-03-14T23:59:59.999Z;x;1;1011;1014;1010;1013.25;2500000;x\n",
}

func TestEveryShapeGivesTheSameBars(t *testing.T) {
	want := []bars.Bar{
		{End: dateEnd(2024, 3, 13), Open: 1010, High: 1012.5, Low: 1009, Close: 1011, Volume: 1500},
		{End: dateEnd(2024, 3, 14), Open: 1011, High: 1014, Low: 1010, Close: 1013.25, Volume: 2500000},
	}
	for name, text := range shapes {
		t.Run(name, func(t *testing.T) {
			s := readOne(t, bars.Reader{}, text)
			assert.Equal(t, want, allBars(s))
			assert.True(t, s.DateOnly())
		})
	}
}

func allBars(s *bars.Series) []bars.Bar {
	all := make([]bars.Bar, s.Len())
	for i := range all {
		all[i] = s.Bar(i)
	}
	return all
}

func TestManyAssetsInOneFile(t *testing.T) {
	for name, text := range map[string]string{
		"long":         "date,ticker,close\n2024-03-13,C,1\n2024-03-13,LOW,5\n2024-03-14,LOW,6\n2024-03-14,C,1.5\n",
		"wide closes":  "Date,C,LOW\n2024-03-13,1,5\n2024-03-14,1.5,6\n2024-03-15,,.\n",
		"by price":     "Price,Close,Close,Open,Open\nTicker,C,LOW,C,LOW\nDate,,,,\n2024-03-13,1,5,1,5\n2024-03-14,1.5,6,1,5\n",
		"by ticker":    "Ticker,C,C,LOW,LOW\nPrice,Open,Close,Open,Close\nDate,,,,\n2024-03-13,1,1,5,5\n2024-03-14,1,1.5,5,6\n",
		"with affixes": "Date,Close_C,Close_LOW\n2024-03-13,1,5\n2024-03-14,1.5,6\n",
	} {
		t.Run(name, func(t *testing.T) {
			closes := map[string][]float64{}
			for _, s := range read(t, bars.Reader{}, text) {
				closes[s.Symbol()] = s.Closes()
			}
			assert.Equal(t, map[string][]float64{"C": {1, 1.5}, "LOW": {5, 6}}, closes)
		})
	}
}

func TestCloseOnlyFiles(t *testing.T) {
	for _, text := range []string{
		"date,nav,scheme_code\n14-03-2024,11.5,77\n13-03-2024,11,77\n",
		"observation_date,Z\n2024-03-12,.\n2024-03-13,11\n2024-03-14,11.5\n",
		"snapped_at,price,market_cap\n2024-03-13 00:00:00 UTC,11,5\n2024-03-14 00:00:00 UTC,11.5,5\n",
		"Date,Adj Close\n2024-03-13,11\n2024-03-14,11.5\n",
		"2024-03-13;11\n2024-03-14;11,5\n",
	} {
		s := readOne(t, bars.Reader{}, text)
		assert.Equal(t, bars.Bar{End: dateEnd(2024, 3, 14), Open: 11.5, High: 11.5, Low: 11.5, Close: 11.5}, s.Bar(1), text)
		assert.True(t, s.CloseOnly() && !s.HasVolume() && s.Symbol() == "Z", text)
	}
}

func TestBarsEndWhenTheirPricesAreKnown(t *testing.T) {
	tokyo := time.FixedZone("", 9*3600)
	for _, c := range []struct {
		reader          bars.Reader
		column, stamps  string
		firstEnd, stamp string
	}{
		{bars.Reader{}, "time", "1704067200|1704070800", "2024-01-01T01:00:00Z", "2024-01-01T00:00:00Z"},
		{bars.Reader{}, "open_time", "1704067200000|1704067500000", "2024-01-01T00:05:00Z", "2024-01-01T00:00:00Z"},
		{bars.Reader{}, "unix", "1704067200000000|1704067260000000", "2024-01-01T00:01:00Z", "2024-01-01T00:00:00Z"},
		{bars.Reader{}, "ts", "1704067200000000000|1704067201000000000", "2024-01-01T00:00:01Z", "2024-01-01T00:00:00Z"},
		{bars.Reader{}, "close_time", "1704070799999|1704074399999", "2024-01-01T00:59:59.999Z", "2024-01-01T00:59:59.999Z"},
		{bars.Reader{}, "time", "-630927000|-630840600", "1950-01-03", "1950-01-03T14:30:00Z"},
		{bars.Reader{}, "Datetime", "2024-01-02 09:30:00-05:00|2024-01-02 10:30:00-05:00", "2024-01-02T10:30:00-05:00", "2024-01-02T09:30:00-05:00"},
		{bars.Reader{}, "Local time", "13.01.2024 09:00:00.000 GMT+0100|13.01.2024 09:15:00.000 GMT+0100", "2024-01-13T09:15:00+01:00", "2024-01-13T09:00:00+01:00"},
		{bars.Reader{}, "Date", "2024-01-02 12-AM|2024-01-02 01-PM", "2024-01-02T13:00:00Z", "2024-01-02T00:00:00"},
		{bars.Reader{}, "Date", "20240102 170000|20240102 170100", "2024-01-02T17:01:00Z", "2024-01-02T17:00:00"},
		{bars.Reader{}, "Date", "202401021700|202401021701", "2024-01-02T17:01:00Z", "2024-01-02T17:00:00"},
		{bars.Reader{}, "Date", "45293.375|45293.416666667", "2024-01-02T10:00:00Z", "2024-01-02T09:00:00"},
		{bars.Reader{Times: bars.AtClose}, "Date", "2024-01-02 16:00|2024-01-03 16:00", "2024-01-02T16:00:00Z", "2024-01-02T16:00:00"},
		{bars.Reader{Zone: tokyo}, "Date", "2024-01-02 9:00|2024-01-02 9:30", "2024-01-02T09:30:00+09:00", "2024-01-02T09:00:00"},
		{bars.Reader{Zone: tokyo}, "time", "1704121200|1704207600", "2024-01-02", "2024-01-01T15:00:00Z"},
		{bars.Reader{Interval: time.Minute}, "Date", "2024-01-02 9:00", "2024-01-02T09:01:00Z", "2024-01-02T09:00:00"},
		// Weekly and monthly bars that are dated by their first day close on their last.
		{bars.Reader{}, "Date", "2024-01-01|2024-01-08|2024-01-15", "2024-01-07", "2024-01-01"},
		{bars.Reader{}, "Date", "2024-01-05|2024-01-12|2024-01-19", "2024-01-05", "2024-01-05"},
		{bars.Reader{}, "Date", "2024-02-01|2024-03-01|2024-04-01", "2024-02-29", "2024-02-01"},
		{bars.Reader{}, "Month", "Feb 2024|Mar 2024|Apr 2024", "2024-02-29", "2024-02-01"},
		{bars.Reader{}, "Month", "2024-01|2024-04|2024-07", "2024-03-31", "2024-01-01"},
		{bars.Reader{Times: bars.AtClose}, "Date", "2024-02-01|2024-03-01|2024-04-01", "2024-02-01", "2024-02-01"},
		// Only one order of day and month leaves these sorted.
		{bars.Reader{}, "Date", "05/01/2024|06/01/2024|07/01/2024|01/02/2024|02/02/2024", "2024-01-05", "2024-01-05"},
	} {
		t.Run(c.stamps, func(t *testing.T) {
			s := readOne(t, c.reader, c.column+",close\n"+strings.ReplaceAll(c.stamps, "|", ",5\n")+",5\n")
			assert.Equal(t, c.firstEnd, s.Format(s.End(0)))
			assert.Equal(t, c.stamp, s.Sources()[0].First)
		})
	}
}

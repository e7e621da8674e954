package bars_test

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/net/html/charset"

	"github.com/nopeek-go/nopeek/features/bars"
)

func readError(t *testing.T, r bars.Reader, text string) error {
	t.Helper()
	_, err := r.Read(t.Context(), strings.NewReader(text), "Z.csv")
	return err
}

func TestVendorsLayoutsGiveWholeBars(t *testing.T) {
	for name, text := range map[string]string{
		"CRSP":          "PERMNO,date,BIDLO,ASKHI,PRC,VOL,OPENPRC\n1,20240304,9,12,11,500,10\n",
		"CRSP midpoint": "PERMNO,date,BIDLO,ASKHI,PRC,VOL,OPENPRC\n1,20240304,-9,-12,-11,500,10\n",
		"CRSP 2":        "PERMNO,DlyCalDt,DlyPrc,DlyVol,DlyLow,DlyHigh,DlyOpen\n1,2024-03-04,11,500,9,12,10\n",
		"floats":        "date,open,high,low,close,volume\n20240304.0,10,12,9,11,500\n",
		"Compustat":     "gvkey,iid,datadate,tic,ajexdi,cshtrd,prccd,prchd,prcld,prcod\n001,01,20240304,A,1,500,11,12,9,10\n",
		"Bloomberg":     "Dates,PX_OPEN,PX_HIGH,PX_LOW,PX_LAST,PX_VOLUME\n2024-03-04,10,12,9,11,500\n",
		"Kraken":        "1709510400,10,12,9,11,500,40\n",
		"Kraken's API":  "1709510400,10,12,9,11,10.6,500,40\n",
		"Polygon":       "v,vw,o,c,h,l,t,n\n500,10.6,10,11,12,9,1709510400000,40\n",
		"Polygon flat":  "ticker,volume,open,close,high,low,window_start,transactions\nA,500,10,11,12,9,1709510400000000000,40\n",
	} {
		want := bars.Bar{End: dateEnd(2024, 3, 4), Open: 10, High: 12, Low: 9, Close: 11, Volume: 500}
		assert.Equal(t, want, readOne(t, bars.Reader{}, text).Bar(0), name)
	}
	assert.False(t, readOne(t, bars.Reader{}, header+"2024-03-04,10,12,9,11,-1.0\n").HasVolume())
	assert.Equal(t, dateEnd(2010, 2, 28), readOne(t, bars.Reader{}, "date,close\n201001,1\n201002,1\n201003,1\n").End(1))
}

func TestVendorsThatStampOpensHaveExactEnds(t *testing.T) {
	for name, text := range map[string]string{
		"Kraken":     "1709562600,10,12,9,11,500,40\n1709562660,10,12,9,11,700,40\n",
		"Polygon":    "v,vw,o,c,h,l,t,n\n5,10,10,11,12,9,1709562600000,4\n5,10,10,11,12,9,1709562660000,4\n",
		"Brokers":    "date,close,barCount\n20240304 09:30:00 US/Eastern,11,4\n20240304 09:31:00 US/Eastern,11,4\n",
		"Binance":    "1709562600000,10,12,9,11,5,1709562659999,1,1,1,1,0\n1709562660000000,10,12,9,11,5,1709562719999999,1,1,1,1,0\n",
		"MetaTrader": "<DATE>,<TIME>,<CLOSE>,<TICKVOL>\n2024.03.04,14:30:00Z,11,5\n2024.03.04,14:31:00Z,11,5\n",
	} {
		s := readOne(t, bars.Reader{}, text)
		assert.Zero(t, s.Uncertainty(), name)
		assert.Equal(t, time.Date(2024, 3, 4, 14, 32, 0, 0, time.UTC), s.End(1).UTC(), name)
	}
}

func TestEachAssetKeepsItsOwnDates(t *testing.T) {
	for _, text := range []string{
		"Date,A,Date,B\n2024-03-04,5,2024-03-11,7\n2024-03-05,5,,\n",
		"A,Date,B,Date\n5,2024-03-04,7,2024-03-11\n",
		"Date,A,,Date.1,B\n2024-03-04,5,,2024-03-11,7\n",
		"A,,,B,\nDate,PX_LAST,,Date,PX_LAST\n2024-03-04,5,,2024-03-11,7\n",
		"unique_id,ds,y\nA,2024-03-04,5\nB,2024-03-11,7\n",
	} {
		assets := read(t, bars.Reader{}, text)
		require.Len(t, assets, 2, text)
		assert.Equal(t, "B", assets[1].Symbol(), text)
		assert.Equal(t, dateEnd(2024, 3, 4), assets[0].End(0), text)
		assert.Equal(t, []time.Time{dateEnd(2024, 3, 11)}, assets[1].Ends(), text)
	}
}

func TestWideTablesLoseNoAssetSilently(t *testing.T) {
	assert.ErrorContains(t, readError(t, bars.Reader{}, "Date,A,B\n2024-03-04,#DIV/0!,7\n2024-03-05,5,7\n"), "line 2")
	assert.ErrorIs(t, readError(t, bars.Reader{}, "Date,A,Date,B\n,USD,,USD\n2024-03-04,5,2024-03-11,7\n"), bars.ErrAmbiguous)
}

func TestUnusedPricesAreReported(t *testing.T) {
	s := readOne(t, bars.Reader{}, "Date,Avaus,Close,Trades\n2024-03-04,10.5,11,300\n")
	require.Len(t, s.Findings(), 1)
	assert.Equal(t, bars.UnusedColumn, s.Findings()[0].Kind)
	assert.Contains(t, s.Findings()[0].Message, `used: "Avaus";`)
}

func TestEncodings(t *testing.T) {
	encode := func(name, text string) string {
		encoding, _ := charset.Lookup(name)
		encoded, err := encoding.NewEncoder().String(text)
		require.NoError(t, err)
		return encoded
	}
	const row = "\n2024-03-04;10;12;9;11\n"
	assert.Equal(t, []float64{10}, readOne(t, bars.Reader{}, encode("windows-1252", "Datum;Eröffnung;Hoch;Tief;Schluss"+row)).Opens())
	for name, names := range map[string]string{"shift_jis": "日付;始値;高値;安値;終値", "gbk": "日期;开盘;最高;最低;收盘", "utf-16le": "Date;Open;High;Low;Close"} {
		text := encode(name, names+row)
		assert.ErrorContains(t, readError(t, bars.Reader{}, text), "Reader.Encoding", name)
		assert.Equal(t, []float64{10}, readOne(t, bars.Reader{Encoding: name}, text).Opens(), name)
	}
}

func TestArchivesAreReadAndOtherBinaryFilesNamed(t *testing.T) {
	pack := func(w io.Writer, archive io.Closer) {
		_, err := io.WriteString(w, closesFile(5, 6))
		require.NoError(t, err)
		require.NoError(t, archive.Close())
	}
	var gzipped, zipped bytes.Buffer
	gzipper := gzip.NewWriter(&gzipped)
	pack(gzipper, gzipper)
	zipper := zip.NewWriter(&zipped)
	entry, err := zipper.Create("A.csv")
	require.NoError(t, err)
	pack(entry, zipper)
	for _, content := range []string{gzipped.String(), zipped.String()} {
		assert.Equal(t, []float64{5, 6}, readOne(t, bars.Reader{}, content).Closes())
		assert.ErrorContains(t, readError(t, bars.Reader{}, content[:20]), "archive cannot be read")
	}
	assert.ErrorContains(t, readError(t, bars.Reader{}, "PAR1\x15\x04"), "Parquet")
	assert.ErrorContains(t, readError(t, bars.Reader{}, "\x80\x04\x95\x01"), "binary data")
}

func TestFolderOfArchivesIsRead(t *testing.T) {
	folder := t.TempDir()
	for _, month := range []string{"03", "04"} {
		var packed bytes.Buffer
		w := gzip.NewWriter(&packed)
		_, err := w.Write([]byte("date,close\n2024-" + month + "-11,5\n2024-" + month + "-12,6\n"))
		require.NoError(t, errors.Join(err, w.Close()))
		require.NoError(t, os.WriteFile(filepath.Join(folder, "KO-2024-"+month+".csv.gz"), packed.Bytes(), 0o600))
	}
	s, err := bars.ReadFile(folder)
	require.NoError(t, err)
	assert.Equal(t, "KO", s.Symbol())
	assert.Equal(t, []float64{5, 6, 5, 6}, s.Closes())
}

func TestOddRowsAreReadWhereTheirMeaningIsPlain(t *testing.T) {
	halt := readOne(t, bars.Reader{}, header+"2024-03-04,0,0,0,11,0\n")
	assert.Equal(t, []float64{11}, halt.Lows())
	lone := readOne(t, bars.Reader{}, header+"2024-03-04,10,10,10,10,2\n2024-03-04,10,12,9,11,500\n")
	assert.Equal(t, []float64{11}, lone.Closes())
	timed := readOne(t, bars.Reader{Times: bars.AtClose}, "Date,Close\n2024-03-04,09:01:00,5\n")
	assert.Equal(t, 9, timed.End(0).Hour())

	series := read(t, bars.Reader{}, "SYMBOL,SERIES,DATE1,CLOSE_PRICE\nA,N1,04-Mar-2024,980\nA,EQ,04-Mar-2024,50\nA,BE,05-Mar-2024,51\n")
	assert.Equal(t, []float64{50, 51}, series[0].Closes())
	assert.Equal(t, "A.N1", series[1].Symbol())

	some := readOne(t, bars.Reader{}, "date,symbol,close\n2024-03-04,A,\n2024-03-04,B,5\n")
	assert.Contains(t, linesByKind(some), bars.LeftOut)
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "A.csv"), []byte(header), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "B.csv"), []byte(closesFile(5)), 0o600))
	some, err := bars.ReadFile(dir)
	require.NoError(t, err)
	assert.Contains(t, linesByKind(some), bars.LeftOut)
}

func TestRefusedRowsNameTheOptionThatGetsPast(t *testing.T) {
	york, err := time.LoadLocation("America/New_York")
	require.NoError(t, err)
	const twice = "time,close\n2024-11-03 00:00,4\n2024-11-03 01:00,5\n2024-11-03 01:00,6\n2024-11-03 02:00,7\n"
	for _, c := range []struct {
		text, option string
		reader       bars.Reader
		want         []float64
	}{
		{twice, "Reader.Zone", bars.Reader{Zone: york}, []float64{4, 5, 6, 7}},
		{twice, "Reader.Repeats", bars.Reader{Repeats: bars.KeepLast}, []float64{4, 6, 7}},
		{closesFile(5, -1, 6), "Reader.SkipBadRows", bars.Reader{SkipBadRows: true}, []float64{5, 6}},
		{closesFile(5, 6, 0), "Reader.SkipBadRows", bars.Reader{SkipBadRows: true}, []float64{5, 6}},
		{closesFile(5, -1, 6), "line 3", bars.Reader{From: dateEnd(2024, 3, 3)}, []float64{6}},
		{closesFile(5, -1, 6), "line 3", bars.Reader{To: dateEnd(2024, 3, 1)}, []float64{5}},
	} {
		assert.ErrorContains(t, readError(t, bars.Reader{}, c.text), c.option)
		assert.Equal(t, c.want, readOne(t, c.reader, c.text).Closes(), c.option)
	}
}

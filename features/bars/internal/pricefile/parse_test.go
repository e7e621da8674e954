package pricefile

import (
	"encoding/csv"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestNumbersHaveTheBitsOfStrconv(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	texts := []string{"9007199254740993", "9007199254740993.0", "9007199254740993.01", "4503599627370497.5", "9999999999999999999", ".5", "5.", "1e-7"}
	for range 200_000 {
		digits := strconv.FormatUint(rng.Uint64()>>rng.IntN(16), 10)
		point := 1 + rng.IntN(len(digits))
		texts = append(texts, digits[:point]+"."+digits[point:])
	}
	for _, text := range texts {
		want, _ := strconv.ParseFloat(text, 64)
		if got, ok := parseNumber(text, '.'); !ok || got != want {
			t.Fatalf("%s gives %v, not %v", text, got, want)
		}
	}
}

func TestDatesAgreeWithPackageTime(t *testing.T) {
	layouts := map[string]DateOrder{
		time.RFC3339Nano: "", time.DateTime: "", time.RFC1123Z: "", "20060102T150405": "", "2006/1/2 3:04:05 PM": "",
		"January 2, 2006 15:04": "", "02.01.2006 15:04": DayFirst, "1/2/2006": MonthFirst, "2006-01-02": "",
	}
	rapid.Check(t, func(t *rapid.T) {
		zone := time.FixedZone("", 1800*rapid.IntRange(-24, 28).Draw(t, "half hours"))
		at := time.Unix(0, rapid.Int64Range(-5e18, 4e18).Draw(t, "instant")).In(zone)
		for layout, order := range layouts {
			text := at.Format(layout)
			want, err := time.Parse(layout, text)
			require.NoError(t, err)
			got, ok := dateFormat{order: order}.parse(text)
			require.True(t, ok, text)
			if got.offset != noZone {
				got.wall -= int64(got.offset) * 1e9
			}
			require.Equal(t, want.UnixNano(), got.wall, text)
		}
	})
}

func TestScannerReadsWhatPackageCSVWrites(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		records := rapid.SliceOf(rapid.SliceOfN(rapid.StringMatching(`[a1,"\n ]{0,5}`), 2, 4)).Draw(t, "records")
		var text strings.Builder
		require.NoError(t, csv.NewWriter(&text).WriteAll(records))
		s := scanner{text: text.String(), delimiter: ','}
		for _, record := range records {
			require.True(t, s.next())
			require.Len(t, s.cells, len(record))
			for i, cell := range record {
				require.Equal(t, strings.TrimSpace(cell), strings.ReplaceAll(s.cells[i], `""`, `"`))
			}
		}
		require.False(t, s.next())
		require.Equal(t, strings.Count(text.String(), "\n"), s.lastLine)
	})
}

package report

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/nopeek-go/nopeek/internal/num"
)

const undefined = "n/a"

// Number writes x with so many decimals, or "n/a" if it is undefined.
func Number[T ~float64](x T, decimals int) string {
	switch v := float64(x); {
	case !num.Finite(v):
		return undefined
	case math.Abs(v) >= 1e9:
		return strconv.FormatFloat(v, 'e', 2, 64)
	}
	text := strconv.FormatFloat(float64(x), 'f', max(decimals, 0), 64)
	if strings.Trim(text, "-0.") == "" {
		return strings.TrimPrefix(text, "-")
	}
	return text
}

// Percent writes a fraction as a percentage with so many decimals, or "n/a".
func Percent[T ~float64](x T, decimals int) string {
	if !num.Finite(100 * float64(x)) {
		return undefined
	}
	return Number(100*x, decimals) + "%"
}

// brief writes about three significant digits.
func brief(x float64, percent bool) string {
	if percent && num.Finite(100*x) {
		return brief(100*x, false) + "%"
	}
	switch size := math.Abs(x); {
	case size == 0 || !num.Finite(x):
		return Number(x, 0)
	case size < 1e-4:
		return strconv.FormatFloat(x, 'e', 1, 64)
	default:
		return Number(x, 2-int(math.Floor(math.Log10(size))))
	}
}

func signed(x float64, percent bool) string {
	if x > 0 {
		return "+" + brief(x, percent)
	}
	return brief(x, percent)
}

// plural writes a count, with its thousands marked, and its noun.
func plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return thousands(n) + " " + noun
}

func thousands(n int) string {
	text := strconv.Itoa(n)
	for i := len(text) - 3; i > 0; i -= 3 {
		text = text[:i] + "," + text[i:]
	}
	return text
}

// calendarDay is the date of t in its own zone.
func calendarDay(t time.Time) time.Time {
	year, month, day := t.Date()
	return time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
}

func dateText(t time.Time) string { return t.Format("2 Jan 2006") }

package report

import (
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
)

// An axis is a range of numbers or of times, or a list of named rows.
type axis struct {
	low, high float64
	filled    bool
	label     string

	log, percent, whole bool
	zone                *time.Location // set when the values are Unix seconds
	names               []string
	rowHeight           vg.Length
}

func rowAxis(names []string, height vg.Length) axis {
	return axis{low: 0.5 - float64(len(names)), high: 0.5, filled: len(names) > 0, names: names, rowHeight: height}
}

func seconds(t time.Time) float64 { return float64(t.Unix()) + float64(t.Nanosecond())/1e9 }

func (a *axis) empty() bool { return !a.filled }

// shows says whether v can be drawn. The limits leave room to take differences and ratios.
func (a *axis) shows(v float64) bool { return math.Abs(v) < 1e150 && (!a.log || v > 1e-150) }

func (a *axis) include(values ...float64) {
	for _, v := range values {
		if !a.shows(v) {
			continue
		}
		if !a.filled || v < a.low {
			a.low = v
		}
		if !a.filled || v > a.high {
			a.high = v
		}
		a.filled = true
	}
}

// pad widens the range by shares of itself.
func (a *axis) pad(below, above float64) {
	if span := a.high - a.low; a.log {
		ratio := a.high / a.low
		a.low, a.high = a.low/math.Pow(ratio, below), a.high*math.Pow(ratio, above)
	} else {
		a.low -= below * span
		a.high += above * span
	}
}

// apply styles a plot's axis, with about so many ticks, and names no wider than nameWidth.
func (a axis) apply(to *plot.Axis, ticks int, nameWidth vg.Length) {
	if size := max(math.Abs(a.low), math.Abs(a.high)); a.high-a.low <= 1e-9*size || size < 1e-150 {
		margin := size / 10
		if a.zone != nil || size < 1e-150 {
			margin = 1
		}
		a.low -= margin
		a.high += margin
	}
	to.Min = a.low
	to.Max = a.high
	to.Padding = 0
	to.Width = 0
	to.Tick.Width = 0
	to.Tick.Length = 0
	label := textStyle(soft)
	to.Label.Text = oneLine(a.label)
	to.Label.TextStyle.Font = label.Font
	to.Label.TextStyle.Color = soft
	to.Label.Padding = 4
	to.Tick.Label.Font, to.Tick.Label.Color = label.Font, soft
	if nameWidth == 0 {
		to.Padding = 6
	}
	if a.log {
		to.Scale = plot.LogScale{}
	}
	var marks plot.ConstantTicks
	switch {
	case a.names != nil:
		to.Tick.Label.Color = ink
		for i, name := range a.names {
			marks = append(marks, plot.Tick{Value: -float64(i), Label: shorten(name, nameWidth)})
		}
	case a.zone != nil:
		marks = a.timeTicks(ticks)
	case a.log && a.high/a.low > 8:
		marks = a.logTicks(ticks)
	default:
		marks = a.roundTicks(ticks)
	}
	to.Tick.Marker = marks
}

// roundTicks are at multiples of 1, 2 or 5 times a power of ten.
func (a axis) roundTicks(most int) (ticks []plot.Tick) {
	least := (a.high - a.low) / float64(most)
	if a.whole {
		least = max(least, 1)
	}
	power := math.Pow10(int(math.Floor(math.Log10(least))))
	step := 10 * power
	for _, factor := range []float64{5, 2, 1} {
		if factor*power >= 0.85*least {
			step = factor * power
		}
	}
	for k := math.Ceil(a.low / step); k*step <= a.high; k++ {
		ticks = append(ticks, a.tick(k*step, step))
	}
	return ticks
}

func (a axis) logTicks(most int) (ticks []plot.Tick) {
	decades := math.Log10(a.high / a.low)
	factors, stride := []float64{1, 2, 5}, int(math.Ceil(decades/float64(most)))
	if 3*decades > float64(most+1) {
		factors = factors[:1]
	}
	for power := int(math.Floor(math.Log10(a.low))); math.Pow10(power) <= a.high; power++ {
		for _, factor := range factors {
			if v := factor * math.Pow10(power); power%stride == 0 && v >= a.low && v <= a.high {
				ticks = append(ticks, a.tick(v, v))
			}
		}
	}
	return ticks
}

// tick writes v with enough decimals to show a change of step.
func (a axis) tick(v, step float64) plot.Tick {
	shown, unit := v, ""
	if a.percent {
		shown = 100 * v
		step = 100 * step
		unit = "%"
	}
	if v != 0 && (step < 1e-5 || step >= 1e7) {
		return plot.Tick{Value: v, Label: strconv.FormatFloat(shown, 'g', 10, 64) + unit}
	}
	decimals := -int(math.Floor(math.Log10(step) + 1e-9))
	if v == 0 {
		decimals = 0
	}
	return plot.Tick{Value: v, Label: Number(shown, decimals) + unit}
}

// timeTicks are on round years, months, days, hours, minutes or seconds.
func (a axis) timeTicks(most int) (ticks []plot.Tick) {
	const hour, day, month = 3600, 24 * 3600, 30.44 * 24 * 3600
	start := time.Unix(int64(a.low), 0).In(a.zone)
	least := (a.high - a.low) / float64(most)
	pick := func(unit float64, counts ...int) int {
		for _, count := range counts {
			if float64(count)*unit >= 0.85*least {
				return count
			}
		}
		return int(math.Ceil(least / unit))
	}
	var layout string
	var nth func(k int) time.Time
	switch y, m, d := start.Date(); {
	case least > 7*month:
		n := pick(12*month, 1, 2, 5, 10, 20, 50, 100)
		layout, nth = "2006", func(k int) time.Time { return time.Date(y-y%n+k*n, 1, 1, 0, 0, 0, 0, a.zone) }
	case least > 16*day:
		n := pick(month, 1, 2, 3, 6)
		layout, nth = "Jan 2006", func(k int) time.Time { return time.Date(y, time.Month(1+k*n), 1, 0, 0, 0, 0, a.zone) }
	case least > 14*hour:
		n := pick(day, 1, 2, 4, 7, 14)
		layout, nth = "2 Jan 06", func(k int) time.Time { return time.Date(y, m, d+k*n, 0, 0, 0, 0, a.zone) }
	default:
		n := pick(1, 1, 5, 15, 30, 60, 120, 300, 900, 1800, hour, 2*hour, 3*hour, 6*hour, 12*hour)
		past := (start.Hour()*hour + start.Minute()*60 + start.Second()) / n * n
		layout, nth = "2 Jan 15:04", func(k int) time.Time { return time.Date(y, m, d, 0, 0, past+k*n, 0, a.zone) }
		if n < 60 {
			layout = time.TimeOnly
		}
	}
	for k := 0; k < 100 && seconds(nth(k)) <= a.high; k++ {
		if t := nth(k); seconds(t) >= a.low {
			ticks = append(ticks, plot.Tick{Value: seconds(t), Label: t.Format(layout)})
		}
	}
	return ticks
}

// oneLine makes control characters spaces.
func oneLine(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, name)
}

// shorten cuts from the middle, since names often differ only at one end.
func shorten(name string, nameWidth vg.Length) string {
	name = oneLine(name)
	letters := []rune(name)
	for keep := min(len(letters)-1, 60); keep > 2 && textStyle(ink).Width(name) > nameWidth; keep-- {
		name = string(letters[:keep-keep/2]) + "…" + string(letters[len(letters)-keep/2:])
	}
	return name
}

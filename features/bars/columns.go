package bars

import "time"

const (
	day = int64(24 * time.Hour)
	// dateEnd is how long after midnight a date-only bar ends.
	dateEnd = day - int64(time.Second)
	// Nanoseconds since 1970 reach a little beyond these years.
	minYear, maxYear = 1680, 2260
)

// columns stores bars field by field, with ends in nanoseconds since 1970.
type columns struct {
	end                            []int64
	open, high, low, close, volume []float64
}

func makeColumns(n int) columns {
	column := func() []float64 { return make([]float64, n) }
	return columns{make([]int64, n), column(), column(), column(), column(), column()}
}

func (c *columns) slice(i, j int) columns {
	return columns{c.end[i:j:j], c.open[i:j:j], c.high[i:j:j], c.low[i:j:j], c.close[i:j:j], c.volume[i:j:j]}
}

func (c *columns) set(i int, end int64, b Bar) {
	c.end[i] = end
	c.open[i] = b.Open
	c.high[i] = b.High
	c.low[i] = b.Low
	c.close[i] = b.Close
	c.volume[i] = b.Volume
}

// trading returns a bar without its end.
func (c *columns) trading(i int) Bar {
	return Bar{Open: c.open[i], High: c.high[i], Low: c.low[i], Close: c.close[i], Volume: c.volume[i]}
}

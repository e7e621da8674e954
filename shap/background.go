package shap

import (
	"cmp"
	"fmt"

	"github.com/nopeek-go/nopeek/internal/setting"
	"github.com/nopeek-go/nopeek/split"
)

// maxCount bounds the settings that count rows, points or repeats.
const maxCount = 100_000

// count resolves such a setting.
func count(name string, value, fallback int) (int, error) {
	return cmp.Or(value, fallback), setting.Between(name, value, 0, maxCount)
}

// sample copies the windows of up to limit background rows, evenly spaced so
// that they span every period. Each gives way to the next row with a full window.
func sample(background split.Rows, limit, steps int) ([][]float64, error) {
	n := background.Len()
	limit = min(limit, n)
	var windows [][]float64
	next := 0
	for k := range limit {
		next = max(next, int((2*int64(k)+1)*int64(n)/int64(2*limit)))
		window := make([]float64, steps*background.Layout().Width())
		for next < n && background.Window(window, next, steps) < steps {
			next++
		}
		if next < n {
			windows = append(windows, window)
			next++
		}
	}
	if windows == nil {
		return nil, fmt.Errorf("%w: the background needs a row with a full window of %d, and has none among %d", split.ErrTooFew, steps, n)
	}
	return windows, nil
}

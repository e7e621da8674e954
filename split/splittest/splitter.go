package splittest

import (
	"fmt"
	"slices"
	"time"

	"github.com/nopeek-go/nopeek/split"
)

// Splitter checks the folds that splitter makes of the table, by brute force: that
// no training label touches a test label, that the look-back is embargoed, that
// nothing is marked as a cheat, and that a second call gives the same folds.
func Splitter(splitter split.Splitter, table split.Table) error {
	data, err := split.New(table)
	if err != nil {
		return err
	}
	settings := fmt.Sprintf("%+v", splitter)
	folds, err := splitter.Split(data)
	if err != nil {
		return err
	}
	if len(folds) == 0 {
		return fmt.Errorf("%w: the splitter made no folds", split.ErrTooFew)
	}
	var found findings
	found.require(settings == fmt.Sprintf("%+v", splitter), ErrMutates, "Split changed the splitter")
	for range 3 {
		again, err := splitter.Split(data)
		found.require(err == nil && slices.EqualFunc(folds, again, sameFold), ErrRandom, "another call of Split gave other folds")
	}
	bars := map[string][]time.Time{}
	until := map[rowKey]time.Time{}
	for i, at := range table.At {
		asset := ""
		if table.Assets != nil {
			asset = table.Assets[i]
		}
		bars[asset] = append(bars[asset], at)
		until[rowKey{asset, at.UnixNano()}] = table.Until[i]
	}
	for _, times := range bars {
		slices.SortFunc(times, time.Time.Compare)
	}
	for k, fold := range folds {
		if err := fold.Train.Check(1); err != nil {
			return err
		}
		cheats := split.Inspect(fold.Train.Stamp("")).Cheats
		found.require(len(cheats) == 0, ErrGap, "fold %d is marked %q", k+1, cheats)
		for i := range fold.Train.Len() {
			// The row reads from its earliest look-back bar to the end of its label.
			times, first := bars[fold.Train.Asset(i)], 0
			if table.LookBack != split.Unbounded {
				own, _ := slices.BinarySearchFunc(times, fold.Train.At(i), time.Time.Compare)
				first = max(0, own-table.LookBack)
			}
			for _, held := range []split.Rows{fold.Test, fold.Valid} {
				for j := range held.Len() {
					if !held.At(j).After(fold.Train.Until(i)) && !until[keyOf(held, j)].Before(times[first]) {
						found.require(false, ErrGap, "in fold %d, the training row at %v reads into the label of the held-out row at %v", k+1, fold.Train.At(i), held.At(j))
						return found.err()
					}
				}
			}
		}
	}
	return found.err()
}

type rowKey struct {
	asset string
	at    int64
}

func keyOf(rows split.Rows, i int) rowKey { return rowKey{rows.Asset(i), rows.At(i).UnixNano()} }

func sameFold(a, b split.Fold) bool {
	keys := func(rows split.Rows) (list []rowKey) {
		for i := range rows.Len() {
			list = append(list, keyOf(rows, i))
		}
		return list
	}
	return slices.Equal(keys(a.Train), keys(b.Train)) && slices.Equal(keys(a.Test), keys(b.Test))
}

package split

import "github.com/nopeek-go/nopeek/split/internal/cheat"

func init() {
	cheat.Door = cheat.Maker[*Dataset, Fold](func(d *Dataset, mark string, train, test []int) (Fold, error) {
		if err := d.check(); err != nil {
			return Fold{}, err
		}
		marked := d.view
		marked.past = marked.past.join(history{cheats: []string{mark}})
		pick := func(rows []int) view {
			ids := make([]int32, len(rows))
			for i, row := range rows {
				ids[i] = d.ids[row]
			}
			return marked.pick(ids)
		}
		return Fold{Train: Train{labelled: labelled{pick(train)}}, Test: Test{view: pick(test)}}, nil
	})
}

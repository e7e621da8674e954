package forest

import (
	"context"

	"github.com/nopeek-go/nopeek/internal/kernel/trees"
	"github.com/nopeek-go/nopeek/internal/radix"
	"github.com/nopeek-go/nopeek/internal/tree"
)

// binned is a table with a byte for each value. Bin b of a column holds the values
// above edge b-1 and up to edge b.
type binned struct {
	edges  [][]float64
	groups []group
}

// group is a few columns, whose histogram fits in the fastest cache.
type group struct {
	bins  []uint8 // by row and lane
	lanes int
	size  int // of the part of a histogram that is in use
}

// binRows takes edges from the first sample alone, and numbers the rows of the
// others on from its own.
func binRows(ctx context.Context, bins int, samples ...*sample) (*binned, error) {
	width, rows := samples[0].width, 0
	b := &binned{edges: make([][]float64, width), groups: make([]group, roundUp(width, trees.Lanes)/trees.Lanes)}
	cuts := make([]*trees.Cuts, width)
	err := samples[0].eachSorted(ctx, func(j int, values []float64, order []uint64) {
		b.edges[j] = edges(values, order, bins)
		cuts[j] = trees.NewCuts(b.edges[j])
	})
	if err != nil {
		return nil, err
	}
	for _, s := range samples {
		rows += s.len()
	}
	for j, e := range b.edges {
		g := &b.groups[j/trees.Lanes]
		if g.lanes++; g.bins == nil {
			g.bins = make([]uint8, rows*trees.Lanes)
		}
		g.size = max(g.size, roundUp((len(e)+1)*trees.Lanes, trees.Stride))
	}
	first := 0
	for _, s := range samples {
		err := eachBlock(ctx, s.source, func(_, from int, table []float64) {
			var block [tree.Block]uint8
			places := s.place[from:][:len(table)/width]
			for j, c := range cuts {
				c.Bin(&block, table[j:], width, len(places))
				dst := b.groups[j/trees.Lanes].bins[first*trees.Lanes+j%trees.Lanes:]
				for i, place := range places {
					if place >= 0 {
						dst[int(place)*trees.Lanes] = block[i]
					}
				}
			}
		})
		if err != nil {
			return nil, err
		}
		first += s.len()
	}
	return b, nil
}

// edges gives each distinct value a bin if there are enough. Otherwise bins hold
// about equally many rows, and a value too common to share one has its own.
func edges(values []float64, order []uint64, bins int) []float64 {
	// The order is not needed again, so it makes room for the sorted keys.
	keys, distinct := order, 1
	for i, row := range order {
		keys[i] = radix.Key(values[row])
		distinct += trees.Bit(i > 0 && keys[i] != keys[i-1])
	}
	runFrom := func(i int) (end int) {
		for end = i + 1; end < len(keys) && keys[end] == keys[i]; {
			end++
		}
		return end
	}
	common := func(count int) bool { return count > (len(keys)-1)/bins }
	rareRows, rareBins := len(keys), bins
	for i := 0; i < len(keys); {
		end := runFrom(i)
		if common(end - i) {
			rareRows, rareBins = rareRows-(end-i), rareBins-1
		}
		i = end
	}
	found, held := make([]float64, 0, min(bins, distinct)-1), 0
	for start, end := 0, runFrom(0); end < len(keys) && len(found) < bins-1; {
		next := runFrom(end)
		distinct--
		if !common(end - start) {
			held += end - start
		}
		if distinct < bins-len(found) || common(end-start) || common(next-end) || held*rareBins >= rareRows {
			found = append(found, between(radix.Value(keys[start]), radix.Value(keys[end])))
			rareRows, rareBins, held = rareRows-held, rareBins-min(held, 1), 0
		}
		start, end = end, next
	}
	return found
}

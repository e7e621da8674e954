package hist

import (
	"context"
	"slices"

	"github.com/nopeek-go/nopeek/forest/internal/grow"
	"github.com/nopeek-go/nopeek/internal/kernel/trees"
	"github.com/nopeek-go/nopeek/internal/num"
	"github.com/nopeek-go/nopeek/internal/order"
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

// column has the bin of row i at i*trees.Lanes.
func (b *binned) column(feature int) []uint8 {
	return b.groups[feature/trees.Lanes].bins[feature%trees.Lanes:]
}

// binRows takes edges from the first sample alone, and numbers the rows of the
// others on from its own.
func binRows(ctx context.Context, bins int, samples []*grow.Sample) (binned, error) {
	width, rows := samples[0].Width, 0
	for _, s := range samples {
		rows += s.Len()
	}
	b, cuts := binned{edges: make([][]float64, width)}, make([]*trees.Cuts, width)
	err := samples[0].EachSorted(ctx, func(j int, values []float64, sorted []uint64) {
		b.edges[j] = quantileEdges(values, sorted, bins)
		cuts[j] = trees.NewCuts(b.edges[j])
	})
	if err != nil {
		return b, err
	}
	for columns := range slices.Chunk(b.edges, trees.Lanes) {
		g := group{bins: make([]uint8, rows*trees.Lanes), lanes: len(columns)}
		for _, edges := range columns {
			g.size = max(g.size, grow.RoundUp((len(edges)+1)*trees.Lanes, trees.Stride))
		}
		b.groups = append(b.groups, g)
	}
	first := 0
	for _, s := range samples {
		err := s.EachBlock(ctx, func(_ int, places []int32, table []float64) {
			var block [trees.Block]uint8
			for j, c := range cuts {
				c.Bin(&block, table[j:], width, len(places))
				dst := b.column(j)[first*trees.Lanes:]
				for i, place := range places {
					if place >= 0 {
						dst[int(place)*trees.Lanes] = block[i]
					}
				}
			}
		})
		if err != nil {
			return b, err
		}
		first += s.Len()
	}
	return b, nil
}

// quantileEdges gives each distinct value a bin if there are enough. Otherwise bins
// hold about equally many rows, and a value too common to share one has its own.
func quantileEdges(values []float64, sorted []uint64, bins int) []float64 {
	// The order is not needed again, so it makes room for the sorted keys.
	keys, distinct := sorted, 1
	for i, row := range sorted {
		keys[i] = order.Key(values[row])
		distinct += num.Bit(i > 0 && keys[i] != keys[i-1])
	}
	endOfRun := func(start int) int {
		end := start + 1
		for end < len(keys) && keys[end] == keys[start] {
			end++
		}
		return end
	}
	maxRareRun := (len(keys) - 1) / bins
	rareRows, rareBins := len(keys), bins
	for start := 0; start < len(keys); {
		run := endOfRun(start) - start
		if run > maxRareRun {
			rareRows -= run
			rareBins--
		}
		start += run
	}
	edges, inBin := make([]float64, 0, min(bins, distinct)-1), 0
	start, end := 0, endOfRun(0)
	for end < len(keys) && len(edges) < bins-1 {
		next := endOfRun(end)
		distinct--
		if end-start <= maxRareRun {
			inBin += end - start
		}
		if distinct < bins-len(edges) || max(end-start, next-end) > maxRareRun || inBin*rareBins >= rareRows {
			edges = append(edges, grow.MidThreshold(order.Value(keys[start]), order.Value(keys[end])))
			rareRows -= inBin
			rareBins -= min(inBin, 1)
			inBin = 0
		}
		start, end = end, next
	}
	return edges
}

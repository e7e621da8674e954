package nopeek_test

import (
	"flag"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/nopeek-go/nopeek"
	"github.com/nopeek-go/nopeek/internal/fixture"
	"github.com/nopeek-go/nopeek/split"
)

// A movesStudy is a user's own table, with no Market, of the classes of a series' next move.
// Its volatility is stochastic, and a column shows it.
type movesStudy struct {
	classes     []float64
	drift, lead float64 // the mean move, and its slope on a column
}

func (c movesStudy) dataset(seed uint64) *split.Dataset {
	const rows = 1500
	random := rand.New(rand.NewPCG(seed, 7))
	table := split.Table{Targets: make([][]float64, 1), Classes: c.classes}
	var features [][]float64
	logVolatility, reach := 0.0, float64(len(c.classes)/2)
	for t := range rows {
		logVolatility = 0.97*logVolatility + 0.12*random.NormFloat64()
		leader := random.NormFloat64()
		move := c.drift + math.Exp(logVolatility)*(c.lead*leader+random.NormFloat64())
		class := reach + min(max(math.Round(move), -reach), reach)
		features = append(features, []float64{logVolatility, leader})
		table.Targets[0] = append(table.Targets[0], c.classes[int(class)])
		table.At = append(table.At, fixture.Day(t))
		table.Until = append(table.Until, fixture.Day(t+1))
	}
	table.Features = split.FromRows(features)
	return fixture.Must(split.New(table))
}

var signSeeds = flag.Uint64("sign-seeds", 1, "how many seeds each study of signed classes runs")

func TestSignedClassesAreJudgedOnTheirSign(t *testing.T) {
	three, five, categories := []float64{-1, 0, 1}, []float64{-2, -1, 0, 1, 2}, []float64{0, 1, 2}
	for name, c := range map[string]struct {
		study movesStudy
		edges float64
	}{
		"volatility alone":        {movesStudy{classes: three}, 0},
		"with a drift":            {movesStudy{classes: three, drift: 0.05}, 0},
		"five classes":            {movesStudy{classes: five}, 0},
		"a leading column":        {movesStudy{classes: three, lead: 0.3}, 1},
		"volatility, as category": {movesStudy{classes: categories}, 1},
	} {
		found := 0
		for seed := range *signSeeds {
			if fixture.Must(nopeek.Compare(t.Context(), c.study.dataset(*signSeeds*1000+seed), nil)).Edge {
				found++
			}
		}
		t.Logf("%s: %d of %d", name, found, *signSeeds)
		assert.InDelta(t, c.edges, float64(found)/float64(*signSeeds), 0.1, name)
	}
}

package verdict_test

import (
	"fmt"
	"log"
	"math/rand/v2"
	"time"

	"github.com/nopeek-go/nopeek/metrics/verdict"
)

// Two signals from elsewhere, of which one knows a little of the next day's return.
func Example() {
	random := rand.New(rand.NewPCG(1, 2))
	var dates []time.Time
	var returns, informed, guessed []float64
	for day := range 2000 {
		hint := random.NormFloat64()
		dates = append(dates, time.Date(2020, 1, 1+day, 0, 0, 0, 0, time.UTC))
		returns = append(returns, 0.01*(0.15*hint+random.NormFloat64()))
		informed = append(informed, hint)
		guessed = append(guessed, random.NormFloat64())
	}

	sample, err := verdict.NewSample(verdict.Rows{At: dates, Horizon: 1, Priced: true})
	if err != nil {
		log.Fatal(err)
	}
	var tests []verdict.Test
	for _, signal := range [][]float64{informed, guessed} {
		skill, err := verdict.Direction(sample, signal, returns, nil)
		if err != nil {
			log.Fatal(err)
		}
		tests = append(tests, skill.Test)
	}
	decision, err := verdict.Family(sample, 0.05, tests...)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(decision.Tests[0].Passed, decision.Tests[1].Passed)
	// Output: true false
}

package label_test

import (
	"fmt"
	"log"
	"time"

	"github.com/nopeek-go/nopeek/features/bars"
	"github.com/nopeek-go/nopeek/features/label"
)

// week returns five daily bars from Monday 4 March 2024.
func week() *bars.Series {
	var days []bars.Bar
	for i, price := range []float64{100, 102, 108, 99, 101} {
		days = append(days, bars.Bar{End: time.Date(2024, 3, 4+i, 0, 0, 0, 0, time.UTC), Close: price})
	}
	prices, err := bars.NewDaily("ACME", days)
	if err != nil {
		log.Fatal(err)
	}
	return prices
}

func ExampleReturn() {
	labels, err := label.Return{Horizons: []int{2}}.Label(week())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s %.3f\n", labels.Names, labels.Targets)
	// Output: [return_2] [0.080 -0.029 -0.065 NaN NaN]
}

func ExampleBarrier() {
	prices := week()
	labels, err := label.Barrier{Horizon: 3, Fixed: true, Target: 0.07, Stop: 0.05}.Label(prices)
	if err != nil {
		log.Fatal(err)
	}
	for i := range prices.Len() {
		if labels.Defined(i) {
			fmt.Println(prices.End(i).Weekday(), labels.Targets[i], "known on", labels.Until[i].Weekday())
		}
	}
	// Output:
	// Monday 1 known on Wednesday
	// Tuesday 0 known on Friday
}

// swing labels each bar with the size of the next bar's return.
type swing struct{}

func (swing) Label(s *bars.Series) (*label.Labels, error) {
	labels, err := label.Return{}.Label(s)
	if err != nil {
		return nil, err
	}
	labels.Names = []string{"swing"}
	for i, r := range labels.Targets {
		labels.Targets[i] = max(r, -r)
	}
	return labels, nil
}

func ExampleLabeler() {
	var own label.Labeler = swing{}
	labels, err := own.Label(week())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.3f\n", labels.Targets)
	// Output: [0.020 0.059 0.083 0.020 NaN]
}

package bars_test

import (
	"context"
	"fmt"
	"log"
	"strings"
	"time"

	"github.com/nopeek-go/nopeek/features/bars"
)

func ExampleReadFile() {
	prices, err := bars.ReadFile("testdata/ACME.csv")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(prices.Symbol(), prices.Opens(), prices.Closes())
	for _, finding := range prices.Findings() {
		fmt.Println(finding)
	}
	// Output:
	// ACME [49 50] [50 52]
	// testdata/ACME.csv: line 3: a row with no close was skipped
}

func ExampleReader_Read() {
	const text = "Datum;Schluss\n01.02.2024;1.204,50\n02.02.2024;1.210,00\n"

	_, err := bars.Reader{}.Read(context.Background(), strings.NewReader(text), "fund")
	fmt.Println(err)

	assets, err := bars.Reader{Dates: bars.DayFirst}.Read(context.Background(), strings.NewReader(text), "fund")
	if err != nil {
		log.Fatal(err)
	}
	first := assets[0].Bar(0)
	fmt.Println(first.End.Format(time.DateOnly), first.Close)
	// Output:
	// fund: ambiguous price file: line 2: no date shows which part of "01.02.2024" is the day; set Reader.Dates to "dmy" or "mdy"
	// 2024-02-01 1204.5
}

func ExampleSeries_ClosingAt() {
	prices, err := bars.NewDaily("ACME", []bars.Bar{{End: time.Date(2024, 3, 4, 0, 0, 0, 0, time.UTC), Close: 50}})
	if err != nil {
		log.Fatal(err)
	}
	timed, err := prices.ClosingAt(16, 0, time.FixedZone("WIB", 7*60*60))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(timed.End(0).UTC())
	// Output: 2024-03-04 09:00:00 +0000 UTC
}

func ExampleMarket() {
	prices, err := bars.Market{Seed: 1, Bars: 250, Autocorrelation: 0.2}.Series()
	if err != nil {
		log.Fatal(err)
	}
	last := prices.Bar(prices.Len() - 1)
	fmt.Printf("%s closes at %.2f on %s\n", prices.Symbol(), last.Close, prices.Format(last.End))
	// Output: SYN1 closes at 79.91 on 2000-12-15
}

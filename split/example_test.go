package split_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/nopeek-go/nopeek/split"
)

// dozen returns twelve daily rows whose labels are known a day later, and whose
// features look back one day.
func dozen() *split.Dataset {
	table := split.Table{
		Features: split.FromColumns([]float64{3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8}),
		Targets:  [][]float64{{1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8, 9}},
		LookBack: 1,
	}
	for d := 1; d <= 12; d++ {
		at := time.Date(2024, time.March, d, 0, 0, 0, 0, time.UTC)
		table.At, table.Until = append(table.At, at), append(table.Until, at.AddDate(0, 0, 1))
	}
	data, err := split.New(table)
	if err != nil {
		log.Fatal(err)
	}
	return data
}

// draw prints a line for each fold: o trains, v validates, T tests, - is purged and
// ~ is embargoed.
func draw(splitter split.Splitter) {
	folds, err := splitter.Split(dozen())
	if err != nil {
		log.Fatal(err)
	}
	marks := map[split.Role]byte{split.Training: 'o', split.Validating: 'v', split.Testing: 'T', split.Purged: '-', split.Embargoed: '~'}
	for _, fold := range folds {
		line := []byte("............")
		for _, part := range fold.Parts() {
			for d := part.Span.From.Day(); d <= part.Span.To.Day(); d++ {
				line[d-1] = marks[part.Role]
			}
		}
		fmt.Printf("%s  %v\n", line, fold)
	}
}

func ExampleHoldout() {
	draw(split.Holdout{Test: 0.25, Valid: 0.25})
	// Output:
	// ooooo-vv-TTT  5 train, 2 valid, 3 test, 2 purged
}

func ExampleWalkForward() {
	draw(split.WalkForward{Folds: 3})
	draw(split.WalkForward{Folds: 2, Rolling: 4})
	// Output:
	// oo-TTT......  2 train, 3 test, 1 purged
	// ooooo-TTT...  5 train, 3 test, 1 purged
	// oooooooo-TTT  8 train, 3 test, 1 purged
	// ooo-TTTT....  3 train, 4 test, 1 purged
	// ....ooo-TTTT  3 train, 4 test, 1 purged
}

func ExampleKFold() {
	draw(split.KFold{Folds: 3})
	// Output:
	// TTTT-~oooooo  6 train, 4 test, 1 purged, 1 embargoed
	// ooo-TTTT-~oo  5 train, 4 test, 2 purged, 1 embargoed
	// ooooooo-TTTT  7 train, 4 test, 1 purged
}

func ExampleCombinatorial() {
	draw(split.Combinatorial{Groups: 4, Test: 2})
	// Output:
	// TTTTTT-~oooo  4 train, 6 test, 1 purged, 1 embargoed
	// TTT-~-TTT-~o  1 train, 6 test, 3 purged, 2 embargoed
	// TTT-~ooo-TTT  3 train, 6 test, 2 purged, 1 embargoed
	// oo-TTTTTT-~o  3 train, 6 test, 2 purged, 1 embargoed
	// oo-TTT-~-TTT  2 train, 6 test, 3 purged, 1 embargoed
	// ooooo-TTTTTT  5 train, 6 test, 1 purged
}

// lastDays is a splitter of one's own. It proposes times, and gets them purged.
type lastDays int

func (n lastDays) Split(data *split.Dataset) ([]split.Fold, error) {
	end := data.At(data.Len() - 1)
	fold, err := data.Fold(split.Plan{Test: []split.Span{{From: end.AddDate(0, 0, 1-int(n)), To: end}}})
	return []split.Fold{fold}, err
}

func ExampleDataset_Fold() {
	draw(lastDays(2))
	// Output:
	// ooooooooo-TT  9 train, 2 test, 1 purged
}

func ExampleTest_Evaluate() {
	folds, err := split.WalkForward{Folds: 3}.Split(dozen())
	if err != nil {
		log.Fatal(err)
	}
	model := meanOf(folds[1].Train) // any Model
	outcome, err := folds[1].Test.Evaluate(context.Background(), model)
	fmt.Println(outcome.Actual(0), outcome.Predicted(0), err)

	_, err = folds[0].Test.Evaluate(context.Background(), model)
	fmt.Println(err)
	// Output:
	// [6 5 3] [4 4 4] <nil>
	// leak: mean was fitted on 2024-03-01 to 2024-03-06, and must not have seen the Test, from 2024-03-04 on
}

// Resume runs a study in a folder, and prints how many jobs it had to fit.
package main

import (
	"context"
	"fmt"
	"os"

	"github.com/nopeek-go/nopeek"
	"github.com/nopeek-go/nopeek/baseline"
	"github.com/nopeek-go/nopeek/internal/fixture"
	"github.com/nopeek-go/nopeek/split"
	"github.com/nopeek-go/nopeek/split/splittest"
)

var version string // set by the linker

type Own struct{}

func (Own) Fit(ctx context.Context, train split.Train) (*baseline.Linear, error) {
	if version == "second" && train.Len() < 150 {
		return baseline.Ridge{Penalty: 1000}.Fit(ctx, train)
	}
	return baseline.Ridge{}.Fit(ctx, train)
}

func main() {
	fits := 0
	fixture.Must(nopeek.Study{
		Data: fixture.Must(split.New(splittest.Sample())), Splitter: split.WalkForward{Folds: 3},
		Entries: []nopeek.Entry{nopeek.Use("own", Own{})}, Folder: os.Args[1],
		Fitted: func(nopeek.Job, split.Fold, split.Model) { fits++ },
	}.Run(context.Background()))
	fmt.Println(fits)
}

// Compare says whether any model forecasts a price file better than doing nothing.
//
//	go run ./examples/compare [flags] [FILE...]
//
// Several files, a folder or a file of many tickers make one panel. With no file it
// runs on two synthetic markets, one with no edge and one with a planted edge.
package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"

	"github.com/nopeek-go/nopeek"
	"github.com/nopeek-go/nopeek/examples/internal/cli"
	"github.com/nopeek-go/nopeek/examples/internal/lineup"
	"github.com/nopeek-go/nopeek/features/bars"
	"github.com/nopeek-go/nopeek/split"
)

// A comparison is the study of one market.
type comparison struct {
	Title     string `json:"title"`
	Synthetic bool   `json:"synthetic"`
	*nopeek.Result

	assets   []*bars.Series
	lastFold split.Fold
	fitted   map[string]split.Model // on the last fold, with the first seed
}

func main() { cli.Main("compare", run) }

func run(ctx context.Context, args []string, stdout, stderr io.Writer) error {
	flags := cli.NewFlags("compare", "[flags] [FILE...]", stderr)
	choices, prices := lineup.Flags(flags), cli.PriceFlags(flags)
	prices.RangeFlags(flags)
	prices.ShowsFindings = true
	asJSON := flags.Bool("json", false, "print JSON only")
	htmlPath := flags.String("html", "", "write a report with charts to `file`")
	csvPath := flags.String("csv", "", "write every forecast to `file`")
	folder := flags.String("resume", "", "keep finished jobs in `folder`, and resume from it")
	paths, err := cli.Parse(flags, args)
	if err != nil {
		return err
	}
	if len(paths) == 0 && (*csvPath != "" || *folder != "") {
		return fmt.Errorf("%w: -csv and -resume need a price file", cli.ErrUsage)
	}
	if err := cli.CheckOutputs(paths, *htmlPath, *csvPath); err != nil {
		return err
	}
	markets, err := load(ctx, prices, paths, choices.Seed, stderr)
	if err != nil {
		return err
	}
	for _, market := range markets {
		if err := market.run(ctx, *choices, *folder, stderr); err != nil {
			return err
		}
		if !*asJSON {
			fmt.Fprintf(stdout, "%s\n%v\n\n", market.Title, market.Result)
		}
	}
	last := markets[len(markets)-1]
	if *csvPath != "" {
		var table bytes.Buffer
		if err := last.WriteCSV(&table); err != nil {
			return err
		}
		if err := os.WriteFile(*csvPath, table.Bytes(), 0o666); err != nil {
			return err
		}
	}
	if *htmlPath != "" {
		if err := writeReport(ctx, *htmlPath, markets); err != nil {
			return err
		}
	}
	if !*asJSON {
		return nil
	}
	// The output always has the shape of one comparison. For the synthetic markets
	// that is the planted one, with the other as its control.
	output := struct {
		*comparison
		Control *comparison `json:"control,omitempty"`
	}{comparison: last}
	if len(markets) > 1 {
		output.Control = markets[0]
	}
	return cli.JSON(stdout, output)
}

func load(ctx context.Context, prices *cli.Prices, paths []string, seed uint64, stderr io.Writer) ([]*comparison, error) {
	if len(paths) == 0 {
		markets := []*comparison{{Synthetic: true}, {Synthetic: true}}
		for i, market := range markets {
			var err error
			if market.assets, market.Title, err = lineup.Synthetic(seed, i == 1); err != nil {
				return nil, err
			}
		}
		return markets, nil
	}
	assets, err := prices.Load(ctx, stderr, paths...)
	if err != nil {
		return nil, err
	}
	title := assets[0].Symbol()
	if len(assets) > 1 {
		title = fmt.Sprintf("A panel of %d assets", len(assets))
	}
	return []*comparison{{Title: title, assets: assets}}, nil
}

func (c *comparison) run(ctx context.Context, choices lineup.Choices, folder string, stderr io.Writer) error {
	study, err := choices.Study(c.assets)
	if err != nil {
		return err
	}
	progress := cli.NewProgress(stderr, "fitting")
	defer progress.Close()
	study.Folder, c.fitted = folder, map[string]split.Model{}
	study.Progress = func(p split.Progress) { progress.Step(p.Done, p.Total) }
	study.Fitted = func(job nopeek.Job, fold split.Fold, model split.Model) {
		if job.Fold == choices.Folds-1 && job.Seed == 0 {
			c.lastFold, c.fitted[job.Learner] = fold, model
		}
	}
	if c.Result, err = study.Run(ctx); err != nil {
		return err
	}
	for i, finding := range c.Findings {
		c.Findings[i] = cli.WithFlagNames(finding)
	}
	return nil
}

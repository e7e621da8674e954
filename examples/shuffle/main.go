// Shuffle scores a published LSTM twice: on a shuffled split, as its authors did,
// and on a purged walk-forward.
//
//	go run ./examples/shuffle [-json] [-html FILE] [-from DATE] [-to DATE] [-epochs N] [-folds N] [FOLDER]
//
// With no folder it uses a synthetic market that cannot be forecast.
package main

import (
	"context"
	"fmt"
	"io"

	"github.com/nopeek-go/nopeek/examples/internal/cli"
	"github.com/nopeek-go/nopeek/features/bars"
)

func main() { cli.Main("shuffle", run) }

func run(ctx context.Context, args []string, stdout, stderr io.Writer) error {
	flags := cli.NewFlags("shuffle", "[flags] [FOLDER]", stderr)
	prices := cli.PriceFlags(flags)
	prices.RangeFlags(flags)
	var s settings
	asJSON := flags.Bool("json", false, "print the results as JSON")
	html := flags.String("html", "", "also write a report to `file`")
	flags.IntVar(&s.epochs, "epochs", 12, "passes over the training rows")
	flags.IntVar(&s.folds, "folds", 5, "test blocks of the walk-forward")
	flags.Uint64Var(&s.seed, "seed", 42, "seed of the shuffle and the network")
	paths, err := cli.Parse(flags, args)
	if err != nil {
		return err
	}
	if s.epochs < 1 || s.folds < 1 {
		return fmt.Errorf("%w: -epochs and -folds must be at least 1", cli.ErrUsage)
	}
	if err := cli.CheckOutputs(paths, *html); err != nil {
		return err
	}

	// Bars before -from make no sample, but the trailing figures may look back at them.
	s.from = prices.From.Time
	s.to = prices.To.Time
	prices.From = cli.Date{}
	var assets []*bars.Series
	s.synthetic = len(paths) == 0
	if s.synthetic {
		assets, err = bars.Market{Seed: 1, Bars: 600, Volatility: 0.015, Drift: 0.03, Correlation: 0.3}.Panel(8)
	} else {
		assets, err = prices.Load(ctx, stderr, paths...)
	}
	if err != nil {
		return err
	}

	progress := cli.NewProgress(stderr, "training")
	result, err := s.study(ctx, assets, progress.Set)
	progress.Close()
	if err != nil {
		return err
	}
	if *asJSON {
		err = cli.JSON(stdout, result)
	} else {
		err = result.print(stdout)
	}
	if err != nil || *html == "" {
		return err
	}
	return result.page().WriteFile(*html)
}

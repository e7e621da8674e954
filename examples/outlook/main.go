// Outlook scores the health of stocks and funds, simulates their next years, and
// says how often such bands would have held in their past.
//
//	go run ./examples/outlook [-json] [-html FILE] [-class CLASS] [-years N] [-events FILE] [FILE...]
//
// With no file it uses two synthetic assets.
package main

import (
	"context"
	"fmt"
	"io"

	"github.com/nopeek-go/nopeek/examples/internal/cli"
	"github.com/nopeek-go/nopeek/features/bars"
	"github.com/nopeek-go/nopeek/metrics/report"
	"github.com/nopeek-go/nopeek/montecarlo"
)

func main() { cli.Main("outlook", run) }

func run(ctx context.Context, args []string, stdout, stderr io.Writer) error {
	flags := cli.NewFlags("outlook", "[flags] [FILE...]", stderr)
	prices := cli.PriceFlags(flags)
	prices.RangeFlags(flags)
	var s settings
	asJSON := flags.Bool("json", false, "print the results as JSON")
	html := flags.String("html", "", "also write a report to `file`")
	events := flags.String("events", "", "a CSV `file` of date,event[,symbol] for the sentences to name")
	flags.TextVar(&s.class, "class", montecarlo.Stock, "the `kind` of asset: stock, equity-fund, hybrid-fund or debt-fund")
	flags.Float64Var(&s.years, "years", 5, "how far to look ahead")
	flags.Uint64Var(&s.seed, "seed", 1, "seed of the paths and the network")
	paths, err := cli.Parse(flags, args)
	if err != nil {
		return err
	}
	if !(s.years >= 0.1 && s.years <= 50) {
		return fmt.Errorf("%w: -years must be from 0.1 to 50", cli.ErrUsage)
	}
	if err := cli.CheckOutputs(append([]string{*events}, paths...), *html); err != nil {
		return err
	}
	if *events != "" {
		s.events, err = report.ReadEventsFile(*events)
		if err != nil {
			return err
		}
	}
	var assets []*bars.Series
	s.synthetic = len(paths) == 0
	if s.synthetic {
		assets, err = synthetic(prices)
	} else {
		assets, err = prices.Load(ctx, stderr, paths...)
	}
	if err != nil {
		return err
	}

	progress := cli.NewProgress(stderr, "simulating")
	result, err := s.study(ctx, assets, progress.Step)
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

func synthetic(dates *cli.Prices) (assets []*bars.Series, err error) {
	for i, name := range []string{"RISING", "FALLING"} {
		asset, err := bars.Market{Seed: uint64(i + 1), Bars: 2000, Drift: 0.06 - 0.18*float64(i)}.Series()
		if err != nil {
			return nil, err
		}
		assets = append(assets, asset.Named(name).Between(dates.From.Time, dates.To.Time))
	}
	return assets, nil
}

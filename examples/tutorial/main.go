// Tutorial runs the usual "predict tomorrow's close from the last 60" LSTM with its
// two cheats, then without each, and says what each was worth.
//
//	go run ./examples/tutorial [-json] [-html FILE] [-epochs N] [-seed N] [FILE]
//
// The first cheat fits the scaler on the whole series. The second forecasts and
// scores the price level, where a copy of today's close looks like a close fit.
package main

import (
	"context"
	"fmt"
	"io"

	"github.com/nopeek-go/nopeek/examples/internal/cli"
	"github.com/nopeek-go/nopeek/features/bars"
)

func main() { cli.Main("tutorial", run) }

func run(ctx context.Context, args []string, stdout, stderr io.Writer) error {
	flags := cli.NewFlags("tutorial", "[flags] [FILE]", stderr)
	prices := cli.PriceFlags(flags)
	prices.RangeFlags(flags)
	asJSON := flags.Bool("json", false, "print JSON only")
	htmlPath := flags.String("html", "", "write a report with charts to `file`")
	epochs := flags.Int("epochs", 20, "the `number` of passes over the training rows")
	seed := flags.Uint64("seed", 1, "the `seed` of the networks and of the synthetic market")
	paths, err := cli.Parse(flags, args)
	if err != nil {
		return err
	}
	if *epochs < 1 {
		return fmt.Errorf("%w: -epochs must be at least 1", cli.ErrUsage)
	}
	if err := cli.CheckOutputs(paths, *htmlPath); err != nil {
		return err
	}
	assets, err := bars.Market{Seed: *seed, Bars: 2000, Drift: 0.08}.Panel(1)
	if len(paths) > 0 {
		assets, err = prices.Load(ctx, stderr, paths...)
	}
	if err != nil {
		return err
	}
	if len(assets) > 1 {
		return fmt.Errorf("%w: the tutorial takes one asset, and was given %d", cli.ErrUsage, len(assets))
	}
	progress := cli.NewProgress(stderr, "training")
	defer progress.Close()
	lesson, err := teach(ctx, assets[0], *epochs, *seed, progress)
	if err != nil {
		return err
	}
	progress.Close()
	if len(paths) == 0 {
		lesson.Title, lesson.Synthetic = "Synthetic market with no edge", true
	}
	if *htmlPath != "" {
		if err := lesson.page().WriteFile(*htmlPath); err != nil {
			return err
		}
	}
	if *asJSON {
		return cli.JSON(stdout, lesson)
	}
	return lesson.print(stdout)
}

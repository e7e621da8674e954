// Prune repeats Zahra and Zaky's study of pruning features for an LSTM, and then
// runs the checks that it left out.
//
//	go run ./examples/prune [-json] [-html FILE] [-index FILE] [-from DATE] [-to DATE] [-seeds N] [FILE...]
//
// With no file, it runs a short version on a synthetic market. docs/pruning.md
// describes the study.
package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/nopeek-go/nopeek/examples/internal/cli"
	"github.com/nopeek-go/nopeek/features/bars"
)

func main() { cli.Main("prune", run) }

func run(ctx context.Context, args []string, stdout, stderr io.Writer) error {
	return runWith(ctx, published, brief, args, stdout, stderr)
}

// runWith is run with given settings for files and for the synthetic market.
func runWith(ctx context.Context, forFiles, forSynthetic settings, args []string, stdout, stderr io.Writer) error {
	flags := cli.NewFlags("prune", "[flags] [FILE...]", stderr)
	asJSON := flags.Bool("json", false, "print JSON")
	html := flags.String("html", "", "also write a report to `file`")
	indexPath := flags.String("index", "", "price `file` of the market index, which closes when the assets do")
	seeds := flags.Int("seeds", 0, fmt.Sprintf("LSTM fits for each scheme (default %d, or %d with no file)", forFiles.Seeds, forSynthetic.Seeds))
	prices := cli.PriceFlags(flags)
	prices.RangeFlags(flags)
	paths, err := cli.Parse(flags, args)
	if err != nil {
		return err
	}
	if *seeds < 0 || *seeds > maxSeeds {
		return fmt.Errorf("%w: -seeds is %d, and must lie between 1 and %d", cli.ErrUsage, *seeds, maxSeeds)
	}
	if err := cli.CheckOutputs(append([]string{*indexPath}, paths...), *html); err != nil {
		return err
	}
	s := study{settings: forFiles}
	if len(paths) == 0 {
		if *indexPath != "" {
			return fmt.Errorf("%w: -index needs the price file of at least one asset", cli.ErrUsage)
		}
		s.settings, s.synthetic = forSynthetic, true
		err = s.simulate(prices.From.Time, prices.To.Time)
	} else {
		err = s.load(ctx, *prices, paths, *indexPath, stderr)
	}
	if err != nil {
		return err
	}
	s.Seeds = cmp.Or(*seeds, s.Seeds)

	for _, part := range []struct {
		name string
		run  func(context.Context, *cli.Progress) error
	}{{"the published part", s.runPublished}, {"the checks", s.runChecks}} {
		start, progress := time.Now(), cli.NewProgress(stderr, part.name)
		err := part.run(ctx, progress)
		progress.Close()
		if err != nil {
			return err
		}
		fmt.Fprintf(stderr, "%s took %.1f s\n", part.name, time.Since(start).Seconds())
	}
	if *asJSON {
		err = cli.JSON(stdout, s.result())
	} else {
		err = writeText(stdout, s.result())
	}
	if err != nil || *html == "" {
		return err
	}
	page, err := s.page(ctx)
	if err != nil {
		return err
	}
	return page.WriteFile(*html)
}

const maxSeeds = 100

// simulate makes one asset and an index that it moves with. Nothing forecasts either.
func (s *study) simulate(from, to time.Time) error {
	panel, err := bars.Market{Bars: 600, Volatility: 0.02, Correlation: 0.5}.Panel(2)
	if err != nil {
		return err
	}
	s.series, s.index = []*bars.Series{panel[0].Between(from, to)}, panel[1].Between(from, to)
	return nil
}

func (s *study) load(ctx context.Context, prices cli.Prices, paths []string, indexPath string, stderr io.Writer) (err error) {
	from := prices.From.Time
	if !from.IsZero() && (prices.To.IsZero() || !from.After(prices.To.Time)) {
		prices.From.Time = from.AddDate(0, -3, 0) // enough daily bars for the warm-up
	}
	if s.series, err = prices.Load(ctx, stderr, paths...); err != nil {
		return err
	}
	s.series = each(s.series, func(series *bars.Series) *bars.Series { return s.cut(series, from) })
	if indexPath == "" {
		fmt.Fprintln(stderr, "note: with no -index, the five features of the index are left out")
		return nil
	}
	indices, err := prices.Load(ctx, stderr, indexPath)
	if err != nil {
		return err
	}
	if len(indices) != 1 {
		return fmt.Errorf("%w: -index holds %d series, and must hold one", cli.ErrUsage, len(indices))
	}
	s.index = indices[0]
	// A folder of assets may hold the index too.
	if len(s.series) > 1 {
		s.series = slices.DeleteFunc(s.series, func(series *bars.Series) bool { return series.Symbol() == s.index.Symbol() })
	}
	return nil
}

// cut starts a series at from. If the features' warm-up would then leave fewer rows
// than the study has, earlier bars serve as warm-up, as many as make up the number.
// No row ever lies before from.
func (s *study) cut(series *bars.Series, from time.Time) *bars.Series {
	set, _ := s.features()
	inRange := series.Between(from, time.Time{}).Len()
	rows := inRange - set.WarmUp() - 1 // the last bar has no label
	borrowed := min(max(s.Rows-rows, 0), set.WarmUp())
	return series.Slice(max(series.Len()-inRange-borrowed, 0), series.Len())
}

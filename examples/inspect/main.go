// Inspect shows what the library reads from price files, and what is odd in them.
//
//	inspect [-json] [-raw] FILE...
//
// A folder stands for the price files in it. Run it with -h for the flags that
// settle an ambiguous file.
package main

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/nopeek-go/nopeek/examples/internal/cli"
	"github.com/nopeek-go/nopeek/features/bars"
)

func main() { cli.Main("inspect", run) }

func run(ctx context.Context, args []string, stdout, stderr io.Writer) error {
	flags := cli.NewFlags("inspect", "[-json] [-raw] FILE...", stderr)
	asJSON := flags.Bool("json", false, "print JSON")
	prices := cli.PriceFlags(flags)
	prices.RangeFlags(flags)
	paths, err := cli.Parse(flags, args)
	if err != nil {
		return err
	}
	if len(paths) == 0 {
		return fmt.Errorf("%w: name a price file or a folder of them", cli.ErrUsage)
	}
	series, err := prices.Load(ctx, io.Discard, paths...) // every finding is listed below
	if err != nil {
		return err
	}
	assets := make([]asset, len(series))
	texts := make([]string, len(series))
	for i, s := range series {
		assets[i] = describe(s)
		// The file's own first and last times may lie outside the range.
		if !prices.From.IsZero() {
			assets[i].First = assets[i].FirstEnd
		}
		if !prices.To.IsZero() {
			assets[i].Last = assets[i].LastEnd
		}
		texts[i] = assets[i].text()
	}
	if *asJSON {
		return cli.JSON(stdout, map[string][]asset{"assets": assets})
	}
	_, err = io.WriteString(stdout, strings.Join(texts, "\n"))
	return err
}

// asset is what was read of one series. First and Last are the file's own
// times; FirstEnd and LastEnd are when those bars closed.
type asset struct {
	Symbol         string            `json:"symbol"`
	Bars           int               `json:"bars"`
	First          string            `json:"first"`
	Last           string            `json:"last"`
	FirstClose     float64           `json:"first_close"`
	LastClose      float64           `json:"last_close"`
	FirstEnd       string            `json:"first_end"`
	LastEnd        string            `json:"last_end"`
	PeriodsPerYear float64           `json:"periods_per_year"`
	DateOnly       bool              `json:"date_only"`
	CloseOnly      bool              `json:"close_only"`
	HasVolume      bool              `json:"has_volume"`
	Adjusted       bool              `json:"adjusted"`
	SkippedRows    int               `json:"skipped_rows"`
	Files          []string          `json:"files"`
	Columns        map[string]string `json:"columns"`
	Findings       []finding         `json:"findings"`
}

type finding struct {
	Kind    bars.FindingKind `json:"kind"`
	Serious bool             `json:"serious"`
	File    string           `json:"file"`
	Lines   []int            `json:"lines"`
	Message string           `json:"message"`
}

func describe(s *bars.Series) asset {
	sources := s.Sources()
	first := s.Bar(0)
	last := s.Bar(s.Len() - 1)
	a := asset{
		Symbol: s.Symbol(), Bars: s.Len(), First: sources[0].First,
		FirstClose: first.Close, LastClose: last.Close, FirstEnd: s.Format(first.End), LastEnd: s.Format(last.End),
		PeriodsPerYear: s.PeriodsPerYear(), DateOnly: s.DateOnly(), CloseOnly: s.CloseOnly(), HasVolume: s.HasVolume(),
		Adjusted: sources[0].Adjusted, Columns: sources[0].Columns, Findings: []finding{},
	}
	for _, source := range sources {
		a.Files = append(a.Files, source.File)
		a.Last = max(a.Last, source.Last)
		a.SkippedRows += source.Skipped
	}
	for _, f := range s.Findings() {
		a.Findings = append(a.Findings, finding{f.Kind, f.Serious(), f.File, append([]int{}, f.Lines...), cli.WithFlagNames(f.Message)})
	}
	return a
}

package cli

import (
	"context"
	"flag"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/nopeek-go/nopeek/features/bars"
)

// Prices loads price files as the command line asks.
type Prices struct {
	Reader bars.Reader
	// From and To, if set, keep only the bars on and between those dates.
	From, To Date
	// ShowsFindings says that the program prints serious findings itself, so Load does not.
	ShowsFindings bool
}

// PriceFlags adds the reader's options to flags.
func PriceFlags(flags *flag.FlagSet) *Prices {
	p := &Prices{}
	r := &p.Reader
	flags.BoolVar(&r.Raw, "raw", false, "keep prices as the file has them, with no adjustment")
	flags.BoolVar(&r.UndoSplits, "undo-splits", false, "rescale prices before each jump that looks like a split")
	flags.StringVar((*string)(&r.Dates), "dates", "", "`order` of ambiguous dates: dmy, mdy or ymd")
	flags.StringVar((*string)(&r.Decimal), "decimal", "", "decimal `mark` of ambiguous numbers: point or comma")
	flags.StringVar((*string)(&r.Times), "times", "", "the `end` of a bar that the file's times mark: open or close")
	flags.StringVar(&r.Encoding, "encoding", "", "`name` of the text's encoding, such as shift_jis")
	flags.StringVar((*string)(&r.Repeats), "repeats", "", "the `row` to keep of two with one time: first or last")
	flags.BoolVar(&r.SkipBadRows, "skip-bad-rows", false, "leave out the rows that cannot be read")
	flags.DurationVar(&r.Interval, "interval", 0, "`length` of a bar that is stamped at its open, such as 5m")
	flags.Func("columns", "`names` of the file's columns in order, such as date,-,close", func(names string) error {
		r.Columns = strings.Split(names, ",")
		return nil
	})
	flags.Func("zone", "`zone` of times that name none, such as America/New_York", func(name string) (err error) {
		r.Zone, err = time.LoadLocation(name)
		return err
	})
	return p
}

// RangeFlags adds -from and -to, with the present From and To as their defaults.
func (p *Prices) RangeFlags(flags *flag.FlagSet) {
	flags.Var(&p.From, "from", "first `date` to use, as YYYY-MM-DD")
	flags.Var(&p.To, "to", "last `date` to use, as YYYY-MM-DD")
}

var flagNames = strings.NewReplacer("Reader.Raw", "-raw", "Reader.UndoSplits", "-undo-splits", "Reader.Dates", "-dates",
	"Reader.Decimal", "-decimal", "Reader.Times", "-times", "Reader.Interval", "-interval", "Reader.Columns", "-columns", "Reader.Zone", "-zone",
	"Reader.Encoding", "-encoding", "Reader.Repeats", "-repeats", "Reader.SkipBadRows", "-skip-bad-rows", "Reader.From", "-from", "Reader.To", "-to")

// WithFlagNames rewrites one of the reader's messages for the terminal, naming
// flags where it names the reader's fields.
func WithFlagNames(message string) string { return Clean(flagNames.Replace(message)) }

type readError struct{ error }

func (e readError) Error() string { return WithFlagNames(e.error.Error()) }
func (e readError) Unwrap() error { return e.error }

// Load reads files and folders, and writes a short notice of serious findings to
// notices. Symbols come back safe to print. An asset with no bar between From and
// To is left out, and it is an error if all are.
func (p *Prices) Load(ctx context.Context, notices io.Writer, paths ...string) ([]*bars.Series, error) {
	if !p.To.IsZero() && p.From.After(p.To.Time) {
		return nil, fmt.Errorf("%w: -from %s is after -to %s", ErrUsage, &p.From, &p.To)
	}
	reader := p.Reader
	reader.From = p.From.Time
	reader.To = p.To.Time
	assets, err := reader.Load(ctx, paths...)
	if err != nil {
		return nil, readError{err}
	}
	const shown = 5
	var notes []string
	for i, s := range assets {
		assets[i] = s.Named(Clean(s.Symbol()))
		for _, f := range s.Findings() {
			if f.Serious() && !p.ShowsFindings || f.Kind == bars.LeftOut {
				notes = append(notes, WithFlagNames(f.String()))
			}
		}
	}
	for _, note := range notes[:min(len(notes), shown)] {
		fmt.Fprintln(notices, "note:", note)
	}
	if len(notes) > shown {
		fmt.Fprintf(notices, "note: examples/inspect lists %d more such findings\n", len(notes)-shown)
	}
	return assets, nil
}

package cli

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"time"
)

// ErrUsage marks a bad command line.
var ErrUsage = errors.New("usage")

// NewFlags returns a flag set for [Parse]. The synopsis follows the program's
// name in its help.
func NewFlags(name, synopsis string, stderr io.Writer) *flag.FlagSet {
	flags := flag.NewFlagSet(name, flag.ContinueOnError)
	flags.SetOutput(stderr)
	flags.Usage = func() {
		fmt.Fprintf(flags.Output(), "usage: %s %s\n", name, synopsis)
		flags.PrintDefaults()
	}
	return flags
}

// Parse reads flags before, between and after the other arguments, and returns
// those. Everything after "--" is such an argument. For -h it prints the help
// and returns [flag.ErrHelp], which [Main] takes as success.
func Parse(flags *flag.FlagSet, args []string) ([]string, error) {
	output := flags.Output()
	var rest []string
	for len(args) > 0 {
		flags.SetOutput(io.Discard) // a mistake gets one line, not the whole help
		err := flags.Parse(args)
		flags.SetOutput(output)
		if errors.Is(err, flag.ErrHelp) {
			flags.Usage()
			return nil, err
		} else if err != nil {
			return nil, fmt.Errorf("%w: %w (-h lists the flags)", ErrUsage, err)
		}
		if used := len(args) - flags.NArg(); flags.NArg() == 0 || used > 0 && args[used-1] == "--" {
			return append(rest, flags.Args()...), nil
		}
		rest = append(rest, flags.Arg(0))
		args = flags.Args()[1:]
	}
	return rest, nil
}

// Date is a flag value of the form YYYY-MM-DD. It is the zero time until set.
type Date struct{ time.Time }

// String implements [flag.Value].
func (d *Date) String() string {
	if d.IsZero() {
		return ""
	}
	return d.Format(time.DateOnly)
}

// Set implements [flag.Value].
func (d *Date) Set(text string) (err error) {
	d.Time, err = time.Parse(time.DateOnly, text)
	if err != nil {
		return errors.New("a date is written YYYY-MM-DD")
	}
	return nil
}

// Package cli is what the example programs share: their main function, flags,
// loading of price files, JSON output and progress bar.
//
//	func main() { cli.Main("study", run) }
//
//	func run(ctx context.Context, args []string, stdout, stderr io.Writer) error {
//		flags := cli.NewFlags("study", "[flags] [FILE...]", stderr)
//		prices := cli.PriceFlags(flags)
//		paths, err := cli.Parse(flags, args)
//		...
//		assets, err := prices.Load(ctx, stderr, paths...)
package cli

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"
	_ "time/tzdata" // zones in flags, files and saved models must work without the system's zone files
	"unicode"
)

// Run is a program's body.
type Run func(ctx context.Context, args []string, stdout, stderr io.Writer) error

// Grace is how long a program has to return after an interrupt. Some steps cannot be
// cancelled, such as reading from a pipe.
var Grace = 2 * time.Second

// Main runs a program and exits. An interrupt cancels its context, and ends it after
// [Grace]; a second one ends it at once. An error is printed on one line, with exit
// status 1, or 2 for a bad command line, or 130 after an interrupt.
func Main(name string, run Run) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, func() {
		stop()
		time.Sleep(Grace)
		os.Exit(report(name, context.Canceled, os.Stderr))
	})
	os.Exit(report(name, run(ctx, os.Args[1:], os.Stdout, os.Stderr), os.Stderr))
}

func report(name string, err error, stderr io.Writer) (status int) {
	switch {
	case err == nil || errors.Is(err, flag.ErrHelp):
		return 0
	case errors.Is(err, context.Canceled):
		fmt.Fprintf(stderr, "%s: interrupted\n", name)
		return 130
	}
	fmt.Fprintf(stderr, "%s: %s\n", name, Clean(strings.ReplaceAll(err.Error(), "\n", "; ")))
	if errors.Is(err, ErrUsage) {
		return 2
	}
	return 1
}

// Clean makes text from a user's file safe to print. It replaces control
// characters, line breaks and marks that reorder text.
func Clean(text string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsGraphic(r) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

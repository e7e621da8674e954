package pricefile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/nopeek-go/nopeek/features/internal/ohlcv"
)

// Load reads every asset in the given files and folders, and joins the parts of each.
func (r Reader) Load(ctx context.Context, paths ...string) ([]*ohlcv.Data, error) {
	files, err := listFiles(paths)
	if err != nil {
		return nil, err
	}
	var symbols []string
	parts := map[string][]*ohlcv.Data{}
	var empty ohlcv.Findings
	var firstEmpty error
	for _, path := range files {
		assets, err := r.readPath(ctx, path)
		if errors.As(err, new(noPrices)) {
			empty = append(empty, ohlcv.Finding{Kind: ohlcv.LeftOut, File: path, Message: "the file has no prices, and was left out"})
			firstEmpty = cmp.Or(firstEmpty, err)
		} else if err != nil {
			return nil, err
		}
		for _, s := range assets {
			symbol := s.Symbol
			if symbol == fileSymbol(path) {
				symbol = periodSuffix.ReplaceAllString(symbol, "$1")
			}
			if parts[symbol] == nil {
				symbols = append(symbols, symbol)
			}
			parts[symbol] = append(parts[symbol], s)
		}
	}
	if symbols == nil {
		return nil, firstEmpty
	}
	assets := make([]*ohlcv.Data, len(symbols))
	for i, symbol := range symbols {
		if len(parts[symbol]) == 1 {
			assets[i] = parts[symbol][0]
			continue
		}
		joined, err := ohlcv.Join(parts[symbol]...)
		if err != nil {
			return nil, err
		}
		joined.Symbol = symbol
		assets[i] = joined
	}
	assets[0].Findings = append(assets[0].Findings, empty...)
	return r.keepRange(assets)
}

// noPrices is the error for a file that holds nothing to misread, as after a failed download.
type noPrices struct{ error }

func (e noPrices) Unwrap() error { return e.error }

// periodSuffix needs a letter before the period, and leaves alone numeric
// tickers such as TW_2002 by asking for at least a month.
var periodSuffix = regexp.MustCompile(`^(.*\pL.*?)[-_ ](?:19|20)\d\d[-_](?:0[1-9]|1[0-2])(?:[-_][0-3]\d)?$`)

func fileSymbol(path string) string {
	_, base := filepath.Split(path)
	symbol := strings.TrimSuffix(base, filepath.Ext(base))
	if !isPriceFileName(base) && isPriceFileName(symbol) { // SPY.csv.gz
		return fileSymbol(symbol)
	}
	return symbol
}

func isPriceFileName(name string) bool { return hasExtension(name, ".csv", ".tsv", ".txt") }

// hasExtension is false for hidden files.
func hasExtension(name string, extensions ...string) bool {
	return !strings.HasPrefix(name, ".") && slices.Contains(extensions, strings.ToLower(filepath.Ext(name)))
}

func listFiles(paths []string) ([]string, error) {
	if len(paths) == 0 {
		return nil, fmt.Errorf("%w: no price file or folder was named", ErrSetting)
	}
	var files []string
	for _, path := range paths {
		if info, err := os.Stat(path); err != nil || !info.IsDir() {
			files = append(files, path) // opening it reports what is wrong
			continue
		}
		entries, err := os.ReadDir(path)
		if err != nil {
			return nil, err
		}
		var plain, packed []string
		for _, entry := range entries {
			switch name := entry.Name(); {
			case entry.IsDir():
			case isPriceFileName(name):
				plain = append(plain, filepath.Join(path, name))
			case hasExtension(name, ".gz", ".zip"):
				packed = append(packed, filepath.Join(path, name))
			}
		}
		if plain == nil { // archives beside plain files are their copies, or something else
			plain = packed
		}
		if plain == nil {
			return nil, fmt.Errorf("%s: %w: there is no .csv, .tsv or .txt file directly inside this folder", path, ErrData)
		}
		files = append(files, plain...)
	}
	return files, nil
}

func (r Reader) readPath(ctx context.Context, path string) ([]*ohlcv.Data, error) {
	src, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer src.Close()
	info, err := src.Stat()
	if err != nil {
		return nil, err
	}
	if info.Size() > maxBytes {
		return nil, fmt.Errorf("%s: %w", path, errTooManyBytes)
	}
	return r.read(ctx, src, path, int(info.Size()))
}

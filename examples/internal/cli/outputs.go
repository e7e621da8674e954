package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"unicode"
	"unicode/utf16"

	"github.com/nopeek-go/nopeek/internal/nulljson"
)

// JSON writes value as indented JSON, with null for NaN and the infinities. It escapes
// what a terminal could take for a command, some of which encoding/json lets through.
func JSON[T any](w io.Writer, value T) error {
	text, err := nulljson.Encode(value)
	if err != nil {
		return err
	}
	var escaped, indented bytes.Buffer
	for _, r := range string(text) {
		if unicode.IsGraphic(r) {
			escaped.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&escaped, `\u%04x`, unit)
		}
	}
	if err := json.Indent(&indented, escaped.Bytes(), "", "  "); err != nil {
		return err
	}
	_, err = fmt.Fprintln(w, &indented)
	return err
}

// CheckOutputs refuses, before any long work, an output file that cannot be written
// for want of its folder, or that is one of the inputs or in a folder of them. Empty
// names are skipped.
func CheckOutputs(inputs []string, outputs ...string) error {
	for i, output := range outputs {
		if output == "" {
			continue
		}
		folder, err := os.Stat(filepath.Dir(output))
		if err != nil {
			return fmt.Errorf("cannot write %s: %w", output, err)
		}
		if slices.Contains(outputs[:i], output) {
			return fmt.Errorf("%w: %s would be written twice", ErrUsage, output)
		}
		existing, err := os.Stat(output)
		if err != nil {
			continue
		}
		for _, input := range inputs {
			read, err := os.Stat(input)
			if err == nil && (os.SameFile(read, existing) || os.SameFile(read, folder) && filepath.Ext(output) != ".html") {
				return fmt.Errorf("%w: %s is an input, and would be written over", ErrUsage, output)
			}
		}
	}
	return nil
}

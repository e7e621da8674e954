package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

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

package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/nopeek-go/nopeek/examples/internal/plain"
)

func writeText(w io.Writer, r result) error {
	var parts []string
	lines := func(sentences []string) string { return strings.Join(sentences, "\n") + "\n" }
	if r.Synthetic {
		parts = append(parts, r.subject()+". Give price files for the full study.\n")
	}
	for _, a := range r.Assets {
		parts = append(parts,
			fmt.Sprintf("== %s: as published ==\n", a.Symbol), lines(a.setting()), plain.Table(a.scores(r.Settings.Seeds)),
			fmt.Sprintf("== %s: what was left out ==\n", a.Symbol), plain.Table(a.importances()), lines(a.findings()),
			plain.Table(a.forecasts()), plain.Table(a.costs()), plain.Table(a.splits()))
	}
	_, err := io.WriteString(w, strings.Join(append(parts, "== Verdict ==\n", lines(r.verdict())), "\n"))
	return err
}

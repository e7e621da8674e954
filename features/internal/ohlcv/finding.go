package ohlcv

import (
	"slices"
)

// FindingKind sorts findings.
type FindingKind string

// Finding is bars.Finding, which documents it.
type Finding struct {
	Kind    FindingKind
	File    string
	Lines   []int
	Message string
}

// Source is bars.Source, which documents it.
type Source struct {
	File        string
	Columns     map[string]string
	Adjusted    bool
	First, Last string
	Skipped     int
}

// Package bars documents the kinds.
const (
	UnitChange   FindingKind = "unit-change"
	Split        FindingKind = "split"
	BadPrice     FindingKind = "bad-price"
	LateRange    FindingKind = "late-range"
	Jump         FindingKind = "jump"
	NearSymbol   FindingKind = "near-symbol"
	BadRange     FindingKind = "bad-range"
	MixedPrices  FindingKind = "mixed-prices"
	Doubtful     FindingKind = "doubtful"
	ZeroVolume   FindingKind = "zero-volume"
	Incomplete   FindingKind = "incomplete"
	NoPrice      FindingKind = "no-price"
	BadRow       FindingKind = "bad-row"
	LeftOut      FindingKind = "left-out"
	UnusedColumn FindingKind = "unused-column"
	Adjusted     FindingKind = "adjusted"
	TextLine     FindingKind = "text-line"
	Duplicate    FindingKind = "duplicate"
	OutOfOrder   FindingKind = "out-of-order"
	Gap          FindingKind = "gap"
	Assumed      FindingKind = "assumed"
)

// Findings gathers like findings into one.
type Findings []Finding

// Add notes a line, under an earlier finding with the same message if there is one.
// Bars that come from no one file have line 0.
func (all *Findings) Add(kind FindingKind, line int, message string) {
	f := all.find(kind, message)
	if n := len(f.Lines); line > 0 && (n == 0 || f.Lines[n-1] != line) {
		f.Lines = append(f.Lines, line)
	}
}

func (all *Findings) Merge(later Findings) {
	for _, other := range later {
		f := all.find(other.Kind, other.Message)
		f.Lines = append(f.Lines, other.Lines...)
	}
}

func (all *Findings) find(kind FindingKind, message string) *Finding {
	for i := range *all {
		if f := &(*all)[i]; f.Kind == kind && f.Message == message {
			return f
		}
	}
	*all = append(*all, Finding{Kind: kind, Message: message})
	return &(*all)[len(*all)-1]
}

// A Noter takes a finding about a bar.
type Noter func(kind FindingKind, bar int, message string)

// Note is the Noter of a series that does not come from one file. It leaves out what a part has already noted.
func (d *Data) Note(kind FindingKind, _ int, message string) {
	if !slices.ContainsFunc(d.Findings, func(known Finding) bool { return known.Message == message }) {
		d.Findings = append(d.Findings, Finding{Kind: kind, File: d.Origin(), Message: message})
	}
}

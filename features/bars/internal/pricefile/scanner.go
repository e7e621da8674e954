package pricefile

import "strings"

// scanner splits text into records whose cells point into it. It stands in for
// encoding/csv, which allocates for every record.
type scanner struct {
	text      string
	delimiter byte
	// line is where the current record starts and lastLine where it ends.
	line, lastLine int
	cells          []string
	// quoted is set if the record has a quoted cell, and unclosed if the text
	// ended inside one.
	quoted, unclosed bool
}

// next reads a record, and reports false at the end of the text.
func (s *scanner) next() bool {
	if s.text == "" {
		return false
	}
	s.lastLine++
	s.line = s.lastLine
	s.quoted = false
	cells, text := s.cells[:0], s.text
	lineEnd := indexOrEnd(text, '\n')
	for {
		start := 0
		for start < lineEnd && text[start] == ' ' {
			start++
		}
		var cell string
		var end int
		if start < lineEnd && text[start] == '"' {
			cell, end = s.quotedCell(text, start)
			if end > lineEnd {
				s.lastLine += strings.Count(text[:end], "\n")
				lineEnd = end + indexOrEnd(text[end:], '\n')
			}
			rest := indexOrEnd(text[end:lineEnd], s.delimiter)
			if strings.TrimSpace(text[end:end+rest]) != "" {
				cell = text[start : end+rest] // text after the closing quote is not dropped
			}
			end += rest
		} else {
			end = start + indexOrEnd(text[start:lineEnd], s.delimiter)
			cell = text[start:end]
		}
		if cell != "" && (!isDigit(cell[0]) || !isDigit(cell[len(cell)-1])) { // most cells need no call
			cell = strings.TrimSpace(cell)
		}
		if len(cells) <= maxColumns {
			cells = append(cells, cell)
		}
		if end == lineEnd {
			s.cells = cells
			s.text = text[min(end+1, len(text)):]
			return true
		}
		text = text[end+1:]
		lineEnd -= end + 1
	}
}

// quotedCell returns what lies inside the quote that opens at start, with
// doubled quotes left doubled, and the position after its closing quote.
func (s *scanner) quotedCell(text string, start int) (cell string, end int) {
	s.quoted = true
	for end = start + 1; ; end += 2 {
		end += indexOrEnd(text[end:], '"')
		if end == len(text) {
			s.unclosed = true
			return text[start+1:], end
		}
		if end+1 == len(text) || text[end+1] != '"' {
			return text[start+1 : end], end + 1
		}
	}
}

// cell returns the cell in a column, or "" if the record has no such column.
func (s *scanner) cell(column int) string {
	if uint(column) >= uint(len(s.cells)) {
		return ""
	}
	return s.cells[column]
}

// width is the number of cells up to the last that holds something.
func (s *scanner) width() int {
	n := len(s.cells)
	for n > 0 && s.cells[n-1] == "" {
		n--
	}
	return n
}

// fork returns a scanner that reads on from the same place.
func (s scanner) fork() *scanner {
	s.cells = nil
	return &s
}

func indexOrEnd(text string, b byte) int {
	return int(min(uint(strings.IndexByte(text, b)), uint(len(text)))) // -1 is the greatest uint
}

func isDigit(b byte) bool { return b-'0' <= 9 }

func hasDigit(text string) bool { return strings.ContainsAny(text, "0123456789") }

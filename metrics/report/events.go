package report

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/nopeek-go/nopeek/split"
)

const maxEventBytes = 16 << 20

// An Event is something that the user says happened on a date.
type Event struct {
	Date   time.Time `json:"date"`
	Text   string    `json:"text"`
	Symbol string    `json:"symbol,omitempty"` // empty when it concerns every asset
}

// ReadEvents reads CSV of up to 16 MB with the columns date, event and, optionally,
// symbol:
//
//	date,event,symbol
//	2020-03-11,Pandemic declared,
//	2020-08-31,"Split, four for one",AAPL
//
// A first line that starts with "date" is a header, and is skipped.
func ReadEvents(r io.Reader) ([]Event, error) {
	limited := &io.LimitedReader{R: r, N: maxEventBytes + 1}
	lines := csv.NewReader(transform.NewReader(limited, unicode.BOMOverride(unicode.UTF8.NewDecoder())))
	lines.FieldsPerRecord, lines.TrimLeadingSpace = -1, true
	var events []Event
	columns := 3
	for first := true; ; first = false {
		fields, err := lines.Read()
		switch {
		case limited.N == 0:
			return nil, fmt.Errorf("%w: the events take more than %d bytes", split.ErrData, maxEventBytes)
		case errors.Is(err, io.EOF):
			return events, nil
		case err != nil:
			return nil, fmt.Errorf("%w: %w", split.ErrData, err)
		}
		line, _ := lines.FieldPos(0)
		for i, field := range fields {
			fields[i] = strings.TrimSpace(oneLine(field))
		}
		if len(fields) < 2 || len(fields) > columns || fields[1] == "" {
			return nil, fmt.Errorf("%w: line %d must be date,event or date,event,symbol, with quotes around text that has a comma", split.ErrData, line)
		}
		if first && strings.EqualFold(fields[0], "date") {
			if strings.EqualFold(fields[1], "symbol") {
				return nil, fmt.Errorf("%w: line %d: the columns must be in the order date,event,symbol", split.ErrData, line)
			}
			columns = len(fields)
			continue
		}
		date, err := time.Parse(time.DateOnly, fields[0])
		if err != nil {
			return nil, fmt.Errorf("%w: line %d: %.40q is not a date like 2020-03-11", split.ErrData, line, fields[0])
		}
		events = append(events, Event{date, fields[1], strings.Join(fields[2:], "")})
	}
}

// ReadEventsFile is [ReadEvents] on a file.
func ReadEventsFile(path string) ([]Event, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	events, err := ReadEvents(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return events, nil
}

// during returns the events of one asset from the day of from to the day of to, in order.
func during(events []Event, symbol string, from, to time.Time) []Event {
	var found []Event
	from, to = calendarDay(from), calendarDay(to)
	for _, e := range events {
		day := calendarDay(e.Date)
		if (e.Symbol == "" || strings.EqualFold(e.Symbol, symbol)) && !day.Before(from) && !day.After(to) {
			found = append(found, e)
		}
	}
	slices.SortStableFunc(found, func(a, b Event) int { return a.Date.Compare(b.Date) })
	return found
}

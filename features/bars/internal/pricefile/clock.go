package pricefile

import (
	"strings"
	"sync"
	"time"

	"github.com/nopeek-go/nopeek/features/internal/ohlcv"
)

// parseClock reads a time of day such as 09:30, 9.30, 9:30:00.5 PM, 093000 or
// 01-AM, with any zone after it.
func parseClock(text string) (timestamp, bool) {
	hour, width, rest := cutDigits(text, 6)
	var minute, second, nanos int
	hasSeconds := width > 4
	switch {
	case width > 4:
		second = hour % 100
		minute = hour / 100 % 100
		hour /= 10000
	case width > 2:
		minute = hour % 100
		hour /= 100
	case len(rest) >= 3 && (rest[0] == ':' || rest[0] == '.'):
		mark := rest[0]
		minute, width, rest = cutDigits(rest[1:], 2)
		if len(rest) >= 3 && rest[0] == mark {
			second, width, rest = cutDigits(rest[1:], 2)
			hasSeconds = true
		}
	}
	if width == 0 {
		offset, ok := parseZone(text) // a date may have a zone and no time
		return timestamp{0, offset}, ok && text != ""
	}
	if hasSeconds && len(rest) > 1 && (rest[0] == '.' || rest[0] == ',') {
		nanos, width, rest = cutDigits(rest[1:], 9)
		nanos *= int(powersOfTen[9-width])
	}
	if rest != "" {
		half := strings.TrimLeft(rest, "- \u202f\u00a0")
		if len(half) >= 2 && half[1]|0x20 == 'm' && (half[0]|0x20 == 'a' || half[0]|0x20 == 'p') && hour <= 12 {
			hour %= 12
			rest = half[2:]
			if half[0]|0x20 == 'p' {
				hour += 12
			}
		}
	}
	offset, ok := parseZone(rest)
	wall := int64((hour*60+minute)*60+second)*1e9 + int64(nanos)
	return timestamp{wall, offset}, ok && wall <= ohlcv.Day && minute < 60 && second < 60
}

// parseClockOf reads a cell of a column whose times are numbers of the given
// width, HHMM or HHMMSS, which may have lost their leading zeros.
func parseClockOf(text string, digits int) (timestamp, bool) {
	if text != "" && len(text) < digits {
		text = "000000"[:digits-len(text)] + text
	}
	return parseClock(text)
}

// zoneHours has the abbreviations that name one offset; IST and CST name several.
var zoneHours = map[string]int32{"Z": 0, "UTC": 0, "GMT": 0, "EST": -5, "EDT": -4, "PST": -8, "PDT": -7, "CET": 1, "CEST": 2, "WIB": 7, "JST": 9}

func parseZone(text string) (offset int32, ok bool) {
	text = strings.TrimSpace(text)
	if text == "" {
		return noZone, true
	}
	if hours, known := zoneHours[text]; known {
		return hours * 3600, true
	}
	text = strings.TrimPrefix(strings.TrimPrefix(text, "GMT"), "UTC")
	if text == "" || text[0] != '+' && text[0] != '-' {
		return 0, false
	}
	hours, width, rest := cutDigits(text[1:], 2)
	minutes, _, rest := cutDigits(strings.TrimPrefix(rest, ":"), 2)
	offset = int32(hours*3600 + minutes*60)
	if text[0] == '-' {
		offset = -offset
	}
	// Go prints the zone's name after its offset.
	return offset, width > 0 && hours <= 15 && minutes < 60 && (rest == "" || rest[0] == ' ')
}

// parseInZone reads a time on the given date that ends in a zone's name, as Interactive
// Brokers' "09:30:00 US/Eastern" does.
func parseInZone(date int64, text string) (timestamp, bool) {
	text, zone := cutZoneName(text)
	clock, ok := parseClock(text)
	if zone == nil || !ok || clock.offset != noZone {
		return timestamp{}, false
	}
	wall := date + clock.wall
	return timestamp{wall, int32((wall - instantIn(zone, wall)) / 1e9)}, true
}

var loadedZones sync.Map // from name to *time.Location

// cutZoneName takes the name of a zone off the end of a text. The zone is nil if there is none.
func cutZoneName(text string) (rest string, zone *time.Location) {
	space := strings.LastIndexByte(text, ' ')
	name := text[space+1:]
	if _, isOffset := parseZone(name); isOffset || space < 0 || name == "Local" || !isLetter(name[0]) {
		return text, nil
	}
	if loaded, ok := loadedZones.Load(name); ok {
		return text[:space], loaded.(*time.Location)
	}
	name = strings.Clone(name) // so that the file's text can be freed
	zone, err := time.LoadLocation(name)
	if err != nil {
		return text, nil
	}
	loadedZones.Store(name, zone)
	return text[:space], zone
}

// instantIn returns the instant at which a zone's clocks show a wall time.
func instantIn(zone *time.Location, wall int64) int64 {
	t := time.Unix(0, wall).UTC()
	return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), zone).UnixNano()
}

// offsetAt returns a zone's lead on UTC at an instant, in nanoseconds.
func offsetAt(zone *time.Location, instant int64) int64 {
	_, offset := time.Unix(0, instant).In(zone).Zone()
	return int64(offset) * 1e9
}

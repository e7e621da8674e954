package bars

import "time"

// Uncertainty says how far the true ends of a series' bars may lie from their End.
// The zero value means that they are exact. Another series sees a bar only after the
// latest time at which it could have ended.
type Uncertainty struct {
	// DateOnly bars closed at an unknown time on their date.
	DateOnly bool
	// NoZone times were given without a zone, and are held as if in UTC.
	NoZone bool
	// Early and Late are how much sooner or later a bar ended, if the reader
	// guessed wrongly which end of it the file's time marks.
	Early, Late time.Duration
	// Idle is how long before its End a bar's trading may have stopped, as a week's
	// does on Friday.
	Idle time.Duration
}

package split

import (
	"fmt"
	"slices"
	"strings"
)

// A Fold is one division of a dataset. Valid has rows only if the splitter was
// asked for a validation block; learners that stop early then use that block.
type Fold struct {
	Train Train
	Valid Valid
	Test  Test
}

// A Role is what a fold does with a row.
type Role string

// The roles. A row that has none lies outside the fold, as later rows do in a
// walk-forward.
const (
	Training   Role = "train"
	Validating Role = "valid"
	Testing    Role = "test"
	Purged     Role = "purged"
	Embargoed  Role = "embargoed"
)

// A Part is a stretch of a fold's rows with one role. In a panel, or where labels
// differ in length, parts of different roles can overlap at their ends.
type Part struct {
	Role Role `json:"role"`
	Span Span `json:"span"` // from the first row's At to the last one's
	Rows int  `json:"rows"`
}

type roleRows struct {
	role Role
	ids  []int32
}

func (f Fold) rowsByRole() []roleRows {
	return []roleRows{
		{Training, f.Train.ids}, {Validating, f.Valid.ids}, {Testing, f.Test.ids},
		{Purged, f.Test.purged}, {Embargoed, f.Test.embargoed},
	}
}

// Count is the number of rows that have a role.
func (f Fold) Count(role Role) int {
	for _, s := range f.rowsByRole() {
		if s.role == role {
			return len(s.ids)
		}
	}
	return 0
}

// Parts says what the fold kept, purged and embargoed, in the order of time.
func (f Fold) Parts() []Part {
	s := f.Test.store
	if s == nil || f.Train.store != s {
		return nil
	}
	var parts []Part
	for _, group := range f.rowsByRole() {
		// A part ends where held-out rows interrupt it, or for the test, training rows.
		breaks := [][]int32{f.Test.ids, f.Valid.ids}
		switch group.role {
		case Testing:
			breaks = [][]int32{f.Train.ids, f.Test.purged, f.Test.embargoed}
		case Validating:
			breaks = breaks[:1]
		}
		for ids := group.ids; len(ids) > 0; {
			count := len(ids)
			for _, others := range breaks {
				if next, _ := slices.BinarySearch(others, ids[0]+1); next < len(others) {
					before, _ := slices.BinarySearch(ids, others[next])
					count = min(count, before)
				}
			}
			parts = append(parts, Part{group.role, span{s.at[ids[0]], s.at[ids[count-1]]}.in(s.zone), count})
			ids = ids[count:]
		}
	}
	slices.SortStableFunc(parts, func(a, b Part) int { return a.Span.From.Compare(b.Span.From) })
	return parts
}

// String counts the rows of each role.
func (f Fold) String() string {
	var counts []string
	for _, s := range f.rowsByRole() {
		if len(s.ids) > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", len(s.ids), s.role))
		}
	}
	return strings.Join(counts, ", ")
}

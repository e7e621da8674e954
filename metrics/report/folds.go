package report

import (
	"fmt"
	"image/color"
	"slices"
	"strings"

	"gonum.org/v1/plot/vg"

	"github.com/nopeek-go/nopeek/split"
)

const maxFolds = 30

// roles are in the order of painting: the narrow ones go on top.
var roles = []struct {
	role   split.Role
	colour color.NRGBA
}{
	{split.Training, mix(white, blue, 0.3)}, {split.Validating, green}, {split.Testing, blue}, {split.Embargoed, amber}, {split.Purged, red},
}

// Folds charts what each fold trained on, tested on, purged and embargoed.
type Folds struct {
	Title string
	Parts [][]split.Part // for each fold

	cheats []string
}

// FoldsOf charts the folds that a splitter made.
func FoldsOf(folds []split.Fold) Folds {
	f := Folds{Title: "Folds"}
	for _, fold := range folds {
		f.Parts = append(f.Parts, fold.Parts())
		if fold.Train.Len() > 0 {
			f.cheats = append(f.cheats, split.Inspect(fold.Train.Stamp("report.Folds")).Cheats...)
		}
	}
	return f
}

func (f Folds) view() (view, error) {
	shown := f.Parts[:min(len(f.Parts), maxFolds)]
	c := chart{title: f.Title, cheats: f.cheats}
	names, rows := make([]string, len(shown)), map[split.Role]int{}
	for i, parts := range shown {
		names[i] = fmt.Sprint("fold ", i+1)
		for _, part := range parts {
			c.x.include(seconds(part.Span.From), seconds(part.Span.To))
			c.x.zone = part.Span.From.Location()
			rows[part.Role] += part.Rows
		}
	}
	c.y = rowAxis(names, 26)
	var counts []string
	for _, r := range roles {
		if rows[r.role] > 0 {
			c.legend = append(c.legend, key{string(r.role), r.colour})
			counts = append(counts, thousands(rows[r.role])+" "+string(r.role))
		}
	}
	c.note = "Rows in the folds shown: " + strings.Join(counts, ", ") + ". Short stretches are drawn wider than they are."
	if len(shown) < len(f.Parts) {
		c.note = fmt.Sprintf("The first %d of %d folds. %s", len(shown), len(f.Parts), c.note)
	}
	c.paint = func(b brush) {
		for _, r := range roles {
			var path vg.Path
			for i, parts := range shown {
				for stretch := range slices.Chunk(b.stretches(parts, r.role), 2) {
					path = append(path, box(stretch[0], b.row(i)-8, stretch[1], b.row(i)+8)...)
				}
			}
			b.fill(path, r.colour)
		}
	}
	return c.view()
}

// stretches gives the left and right ends of a role's parts, joining those that touch.
func (b brush) stretches(parts []split.Part, role split.Role) (ends []vg.Length) {
	least := vg.Length(3)
	if len(parts) > 100 { // shuffled rows, which wide marks would hide behind each other
		least = 0.2
	}
	for _, part := range parts {
		if part.Role != role {
			continue
		}
		left, right := b.x(seconds(part.Span.From)), b.x(seconds(part.Span.To))
		extra := max(least-(right-left), 0) / 2
		if n := len(ends); n > 0 && left-extra <= ends[n-1] {
			ends[n-1] = max(ends[n-1], right+extra)
		} else {
			ends = append(ends, left-extra, right+extra)
		}
	}
	return ends
}

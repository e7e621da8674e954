package shap

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/nopeek-go/nopeek/split"
)

// A Group makes several columns count as one feature. Results list the groups in
// the order given, and then every column that is in none.
//
// Shapley values treat a group as one player, which is not the same as adding up
// the values of its columns. Grouping near-copies keeps them from splitting the
// credit between them.
type Group struct {
	// Name is the group's name in results. The default joins the columns with "+".
	Name    string   `json:"name"`
	Columns []string `json:"columns"`
}

// players are the features that get credit: groups, and columns on their own.
type players struct {
	names   []string
	columns [][]int // of each player
	of      []int32 // the player of each column
}

func newPlayers(layout split.Layout, groups []Group) (players, error) {
	names := layout.Columns()
	p := players{of: slices.Repeat([]int32{-1}, len(names))}
	add := func(name string, columns ...int) {
		for _, j := range columns {
			p.of[j] = int32(len(p.names))
		}
		p.names = append(p.names, name)
		p.columns = append(p.columns, columns)
	}
	for _, group := range groups {
		name := cmp.Or(group.Name, strings.Join(group.Columns, "+"))
		var columns []int
		for _, column := range group.Columns {
			j := slices.Index(names, column)
			if j < 0 {
				return p, fmt.Errorf("%w: group %q names %q, and the columns to explain are %q", split.ErrSetting, name, column, names)
			}
			if p.of[j] >= 0 || slices.Contains(columns, j) {
				return p, fmt.Errorf("%w: column %q is grouped twice", split.ErrSetting, column)
			}
			columns = append(columns, j)
		}
		if columns == nil {
			return p, fmt.Errorf("%w: group %q has no columns", split.ErrSetting, name)
		}
		add(name, columns...)
	}
	for j, name := range names {
		if p.of[j] < 0 {
			add(name, j)
		}
	}
	for g, name := range p.names[:len(groups)] {
		if slices.Contains(p.names[g+1:], name) {
			return p, fmt.Errorf("%w: two features are named %q", split.ErrSetting, name)
		}
	}
	return p, nil
}

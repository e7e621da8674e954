package lstm

import (
	"slices"

	"github.com/nopeek-go/nopeek/internal/num"
	"github.com/nopeek-go/nopeek/split"
)

func init() { split.Register("lstm.Model", codeModel) }

func codeModel(c *split.Codec, m *Model) {
	c.Stamp(&m.Stamp)
	if c.Err() != nil {
		return
	}
	var window int
	var lstms, dense []int
	if !c.Loading() {
		window = m.shape.window
		for _, l := range m.shape.layers[:len(m.shape.layers)-1] {
			if l.feedback > 0 {
				lstms = append(lstms, l.units)
			} else {
				dense = append(dense, l.units)
			}
		}
	}
	c.Int(&window)
	split.CodeList(c, &lstms, (*split.Codec).Int)
	split.CodeList(c, &dense, (*split.Codec).Int)
	split.CodeNumbers(c, &m.objective.shift)
	split.CodeNumbers(c, &m.objective.scale)
	if c.Loading() && !m.restoreShape(c, window, lstms, dense) {
		return
	}
	split.CodeList(c, &m.members, m.codeMember)
	c.Require(len(m.members) > 0, "an LSTM has no members")
}

func (m *Model) restoreShape(c *split.Codec, window int, lstms, dense []int) bool {
	record := split.Inspect(m.Stamp)
	s, err := newShape(window, record.Inputs.Width(), lstms, dense, record.Task.Outputs())
	m.shape, m.objective.classes = s, record.Task.Classes != nil
	scaled := len(record.Task.Targets)
	if m.objective.classes {
		scaled = 0
	}
	o := &m.objective
	c.Require(err == nil, "an LSTM's shape: %v", err)
	c.Require(window <= record.Window, "an LSTM reads %d rows, and its stamp says %d", window, record.Window)
	return c.Require(len(o.shift) == scaled && len(o.scale) == scaled && num.FirstNotFinite(slices.Concat(o.shift, o.scale)) < 0,
		"an LSTM's target scales do not fit its task")
}

func (m *Model) codeMember(c *split.Codec, saved *member) {
	var weights []float32
	if !c.Loading() {
		weights = m.shape.plain(saved.weights)
	}
	split.CodeNumbers(c, &weights)
	split.CodeList(c, &saved.history, func(c *split.Codec, e *Epoch) {
		c.Float(&e.Train)
		c.Float(&e.Valid)
		c.Float(&e.Rate)
		c.Bool(&e.Kept)
	})
	c.Require(len(m.members) <= maxMembers, "an LSTM has more than %d members", maxMembers)
	if c.Require(len(weights) == m.Parameters(), "an LSTM has %d weights, and needs %d", len(weights), m.Parameters()) && c.Loading() {
		saved.net = m.shape.netOf(weights)
		c.Require(withinRange(saved.weights), "an LSTM's weights are out of range")
	}
}

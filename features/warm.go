package features

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/nopeek-go/nopeek/features/bars"
	"github.com/nopeek-go/nopeek/internal/cadence"
	"github.com/nopeek-go/nopeek/split"
)

// Stream returns a stream that has been through history, which gives it its symbol and
// says whether its bars are date-only. The history may be short or empty; see
// [Stream.Ready]. To serve a model, use [Bundle.Stream].
func (s Set) Stream(ctx context.Context, history *bars.Series) (*Stream, error) {
	return first(Inputs{}.Streams(ctx, s, 1, history))
}

func first[T any](all []T, err error) (one T, _ error) {
	if err != nil {
		return one, err
	}
	return all[0], nil
}

// Streams is like [Set.Stream] for each of several series, with more inputs. Each
// stream keeps the last window rows, for a model that reads so many.
func (in Inputs) Streams(ctx context.Context, set Set, window int, history ...*bars.Series) ([]*Stream, error) {
	sources, err := barSources(history)
	if err != nil {
		return nil, err
	}
	return in.streams(ctx, set.For(history...), window, sources)
}

// TimedStream is like [Inputs.Streams] for one series that is not prices. If the set
// reads n rows [Ahead], the last n rows of history serve for that alone, and are not pushed.
func (in Inputs) TimedStream(ctx context.Context, set Set, window int, history Timed) (*Stream, error) {
	if err := history.checkTimes(); err != nil {
		return nil, err
	}
	return first(in.streams(ctx, set, window, []source{timedSource{history}}))
}

// A replay takes a stream through its history.
type replay struct {
	*Stream
	source       source
	columns      [][]float64 // by field; nil if it is not read
	next, length int
}

func (in Inputs) streams(ctx context.Context, set Set, window int, sources []source) ([]*Stream, error) {
	if err := checkSources(sources); err != nil {
		return nil, err
	}
	d, err := define(set)
	if err != nil {
		return nil, err
	}
	t, err := in.tables()
	if err != nil {
		return nil, err
	}
	if err := checkVolume(d.onOwnBars(), sources); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(d.nodes, (*node).crossSectional) {
		if err := checkComparable(sources, in.OneMarket); err != nil {
			return nil, err
		}
	}
	streams, replays := make([]*Stream, len(sources)), make([]*replay, len(sources))
	for a, history := range sources {
		_, timed := history.(timedSource)
		s := &Stream{definition: d, symbol: history.Symbol(), uncertainty: history.Uncertainty(), timed: timed, window: window}
		s.spacing = cadence.Of(history.Len()-1, func(i int) time.Duration { return history.moment(i + 1).end.Sub(history.moment(i).end) })
		if err := s.assemble(); err != nil {
			return nil, err
		}
		if err := s.bind(t); err != nil {
			return nil, err
		}
		if replays[a], err = in.prepare(ctx, s, history); err != nil {
			return nil, err
		}
		streams[a] = s
	}
	if err := replayAll(ctx, replays); err != nil {
		return nil, err
	}
	return streams, nil
}

// prepare gives a stream all its context bars, which it holds back, and readies its own.
func (in Inputs) prepare(ctx context.Context, s *Stream, history source) (*replay, error) {
	for _, f := range s.feeds {
		other, err := in.context(f.node)
		if err != nil {
			return nil, err
		}
		if _, err := readFields(other, barColumns, &f.stage); err != nil {
			return nil, err
		}
		if err := checkVolume(f.node.args, []source{other}); err != nil {
			return nil, err
		}
		f.uncertainty = other.Uncertainty()
		f.rule = f.node.rule(s.uncertainty, f.uncertainty)
		for i := range other.Len() {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			f.push(other.moment(i), barValues(other.Bar(i)))
		}
	}
	if len(s.stages) > 1 && s.timed {
		return nil, fmt.Errorf("%w: a stream of a Timed series cannot compare assets", split.ErrSetting)
	}
	columns, err := readFields(history, s.fields, s.stages...)
	return &replay{Stream: s, source: history, columns: columns, length: history.Len() - s.ahead()}, err
}

// readFields returns a source's values for those fields that the stages read.
func readFields(s source, fields []string, stages ...*stage) (list [][]float64, err error) {
	list = make([][]float64, len(fields))
	for _, stage := range stages {
		for _, n := range stage.leaves {
			if n.op == opColumn {
				if list[slices.Index(fields, n.columnName())], err = s.values(n); err != nil {
					return nil, err
				}
			}
		}
	}
	return list, nil
}

// replayAll pushes the histories in order of time, with bars that end together at once.
func replayAll(ctx context.Context, replays []*replay) error {
	var together []*Stream
	for ctx.Err() == nil {
		replays = slices.DeleteFunc(replays, func(r *replay) bool { return r.next >= r.length })
		if len(replays) == 0 {
			break
		}
		var now time.Time
		for a, r := range replays {
			r.at = r.source.moment(r.next)
			if a == 0 || r.at.end.Before(now) {
				now = r.at.end
			}
		}
		together = together[:0]
		for _, r := range replays {
			if r.at.end.Equal(now) {
				for k, column := range r.columns {
					if column != nil {
						r.values[k] = column[r.next]
					}
				}
				together = append(together, r.Stream)
				r.next++
			}
		}
		advance(together, len(together))
	}
	return ctx.Err()
}

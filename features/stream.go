package features

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/nopeek-go/nopeek/features/bars"
	"github.com/nopeek-go/nopeek/features/internal/ohlcv"
	"github.com/nopeek-go/nopeek/split"
)

// A Stream computes one asset's features live. Its rows have the same bits as those
// of a batch that starts at the same bar, and a push allocates nothing. A refused bar
// leaves it as it was. It is not safe for concurrent use.
//
// Get one from [Set.Stream], [Inputs.Streams] or a [Bundle]. [split.Save] and
// [split.Load] carry it over a restart, which matters because a recursive indicator
// depends on its first bar.
type Stream struct {
	*definition
	symbol      string
	uncertainty bars.Uncertainty
	timed       bool
	window      int
	spacing     time.Duration // of the history's bars, or 0

	fields []string // the names of the values of a push
	stages []*stage // one for each cross-sectional node, and last the set's
	feeds  []*feed
	tables *tables // nil after loading, if the features need them

	last   time.Time
	wait   int // pushes until the features have warmed up
	row    []float64
	frame  *split.Frame
	rows   split.Rows // frame, read-only
	noRows split.Rows
	peers  peers

	// The push under way.
	at      moment
	values  []float64
	members crossSection
	listed  bool
	trading []*Stream
}

// Push takes the asset's next closed bar. It must end after the last one, with
// positive, finite prices and a finite volume. If the history was date-only, only
// the date of its End counts. As in [bars.New], a bar may give a close alone.
func (s *Stream) Push(bar bars.Bar) error {
	if err := s.takeBar(bar); err != nil {
		return err
	}
	return s.advanceAlone()
}

// PushValues is like Push for a [Timed] series. The values are those that
// [Stream.Fields] names. A missing one is NaN.
func (s *Stream) PushValues(at time.Time, values []float64) error {
	if err := s.usable(true); err != nil {
		return err
	}
	if len(values) != len(s.fields) {
		return fmt.Errorf("%w: got %d values for the fields %q", split.ErrMismatch, len(values), s.fields)
	}
	if k := slices.IndexFunc(values, func(x float64) bool { return math.IsInf(x, 0) }); k >= 0 {
		return fmt.Errorf("%w: %q of %q is %v", split.ErrData, s.fields[k], s.symbol, values[k])
	}
	if err := checkNext(s.symbol, at, s.last); err != nil {
		return err
	}
	s.at = moment{end: at}
	copy(s.values, values)
	return s.advanceAlone()
}

// PushContext takes the next closed bar of a [Context] series. Push it before the
// first bar of the asset that may see it; pushing it sooner is safe, as it is held
// back until then. Rows already given are not revised.
func (s *Stream) PushContext(symbol string, bar bars.Bar) error {
	if err := s.usable(s != nil && s.timed); err != nil {
		return err
	}
	found := false
	for _, f := range s.feeds {
		if f.node.text != symbol {
			continue
		}
		// A symbol's feeds are alike, so only the first can refuse.
		at, values, err := checkBar(symbol, bar, f.uncertainty.DateOnly, f.last)
		if err != nil {
			return err
		}
		if len(f.held)-f.seen >= maxHeld {
			return fmt.Errorf("%w: %q is %d bars ahead of %q, which is the limit", split.ErrData, symbol, maxHeld, s.symbol)
		}
		f.push(at, values)
		found = true
	}
	if !found {
		return fmt.Errorf("%w: the features have no context %q", split.ErrMismatch, symbol)
	}
	return nil
}

// Refresh replaces the facts, events and universe by those of in. They are not saved
// with a stream, so one that reads them needs this after loading, too.
func (s *Stream) Refresh(in Inputs) error {
	if s == nil || s.definition == nil {
		return errZeroStream
	}
	t, err := in.tables()
	if err != nil {
		return err
	}
	return s.bind(t)
}

// Symbol names the asset.
func (s *Stream) Symbol() string { return s.symbol }

// Fields names the values that [Stream.PushValues] takes, in order.
func (s *Stream) Fields() []string { return slices.Clone(s.fields) }

// Last is when the last bar ended, or the zero time before the first.
func (s *Stream) Last() time.Time { return s.last }

// Ready reports whether the warm-up is over, so that the last bar has a row.
func (s *Stream) Ready() bool { return s.frame != nil && s.wait == 0 }

// Row appends the last bar's features to dst. Those still warming up are NaN.
func (s *Stream) Row(dst []float64) []float64 { return append(dst, s.row...) }

// Rows gives the last bar's row and its window to a model or an explainer. It has no
// row until the stream is ready, and no known labels. The next push changes it.
func (s *Stream) Rows() split.Rows {
	if s.Ready() {
		return s.rows
	}
	return s.noRows
}

var errZeroStream = fmt.Errorf("%w: the Stream is a zero value; get one from a Set or a Bundle", split.ErrSetting)

func (s *Stream) usable(timed bool) error {
	switch {
	case s == nil || s.definition == nil:
		return errZeroStream
	case s.timed != timed:
		return fmt.Errorf("%w: a stream of bars takes Push, and one of a Timed series takes PushValues", split.ErrMismatch)
	case s.tables == nil:
		return fmt.Errorf("%w: the loaded stream of %q needs its facts, events and universe; call Refresh", split.ErrSetting, s.symbol)
	}
	return nil
}

// takeBar checks a bar and makes it the push under way.
func (s *Stream) takeBar(bar bars.Bar) error {
	if err := s.usable(false); err != nil {
		return err
	}
	at, values, err := checkBar(s.symbol, bar, s.uncertainty.DateOnly, s.last)
	s.at = at
	copy(s.values, values[:])
	return err
}

func checkBar(symbol string, bar bars.Bar, dateOnly bool, last time.Time) (moment, [5]float64, error) {
	if bar.Open == 0 && bar.High == 0 && bar.Low == 0 {
		bar = bars.Bar{End: bar.End, Open: bar.Close, High: bar.Close, Low: bar.Close, Close: bar.Close, Volume: bar.Volume}
	}
	at, values := moment{bar.End, dateOnly}, barValues(bar)
	if dateOnly {
		at.end = ohlcv.EndOfDate(bar.End)
	}
	for k, x := range values {
		if ok := x <= math.MaxFloat64 && (x > 0 || x == 0 && barColumns[k] == "volume"); !ok {
			return at, values, fmt.Errorf("%w: the %s of %q at %s is %v", split.ErrData, barColumns[k], symbol, at.end.Format(time.RFC3339), x)
		}
	}
	return at, values, checkNext(symbol, at.end, last)
}

func checkNext(symbol string, end, last time.Time) error {
	switch {
	case !end.Equal(time.Unix(0, end.UnixNano())):
		return fmt.Errorf("%w: a bar of %q ends at %s, outside the years 1678 to 2262", split.ErrData, symbol, end.Format(time.RFC3339))
	case !end.After(last):
		return fmt.Errorf("%w: the bar of %q at %s is late or repeated: the last ended at %s",
			split.ErrData, symbol, end.Format(time.RFC3339Nano), last.Format(time.RFC3339Nano))
	}
	return nil
}

func (s *Stream) advanceAlone() error {
	if len(s.stages) > 1 {
		return fmt.Errorf("%w: features that compare assets need PushTogether", split.ErrSetting)
	}
	advance([]*Stream{s}, 1)
	return nil
}

// advance computes the push under way in each stream. panel also counts those that
// have no bar now.
func advance(streams []*Stream, panel int) {
	members, last := &streams[0].members, len(streams[0].stages)-1
	for _, s := range streams {
		s.last = s.at.end
		s.wait = max(0, s.wait-1)
		for _, f := range s.feeds {
			if !f.reach(s.at) {
				s.wait = max(s.wait, f.above+1)
			}
		}
	}
	if last > 0 {
		notePeers(streams, panel)
	}
	for k := range last {
		members.reset()
		for _, s := range streams {
			if x := s.stages[k].step(s.at, s.values); s.tables.member(s.symbol, s.last) {
				members.add(x)
			}
		}
		members.summarise()
		for _, s := range streams {
			stage := s.stages[k]
			stage.placed = members.place(stage.node, stage.machine.Output(0)[0])
		}
	}
	for _, s := range streams {
		s.stages[last].step(s.at, s.values)
		for j := range s.row {
			s.row[j] = s.stages[last].machine.Output(j)[0]
		}
		if s.wait == 0 {
			s.frame.Push(0, s.row)
			s.frame.Place(0, s.symbol, s.last)
		}
	}
}

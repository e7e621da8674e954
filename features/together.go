package features

import (
	"fmt"
	"sync/atomic"
	"time"

	"github.com/nopeek-go/nopeek/features/bars"
	"github.com/nopeek-go/nopeek/split"
)

// PushTogether pushes next[i] to streams[i], for features that use [Rank] or
// [CrossZScore]. Give it every asset that has a bar ending at that time; for one that
// has none, you may give the zero Bar. If it refuses one bar, it takes none.
//
// A rank among too few would look like any other. So it refuses a time at which the
// streams' peers have been ranked already, and a call that leaves out more than half
// of those that were last pushed together.
func PushTogether(streams []*Stream, next []bars.Bar) error {
	if len(streams) != len(next) || len(streams) == 0 {
		return fmt.Errorf("%w: got %d bars for %d streams", split.ErrMismatch, len(next), len(streams))
	}
	for _, s := range streams {
		if err := s.usable(false); err != nil {
			return err
		}
		s.listed = false
	}
	trading := streams[0].trading[:0]
	for i, s := range streams {
		if s.listed {
			return fmt.Errorf("%w: the stream of %q is given twice", split.ErrSetting, s.symbol)
		}
		s.listed = true
		if next[i] == (bars.Bar{}) {
			continue
		}
		if err := s.takeBar(next[i]); err != nil {
			return err
		}
		trading = append(trading, s)
		if first := trading[0]; s.digest != first.digest || !s.at.end.Equal(first.at.end) {
			return fmt.Errorf("%w: %q and %q differ in their features or in when their bars end", split.ErrMismatch, first.symbol, s.symbol)
		}
		if err := s.checkPeers(len(streams)); err != nil {
			return err
		}
	}
	if len(trading) == 0 {
		return fmt.Errorf("%w: all %d bars are zero values", split.ErrData, len(next))
	}
	streams[0].trading = trading
	advance(trading, len(streams))
	return nil
}

// peers is what a stream knows of those with which it was last ranked.
type peers struct {
	count int // itself included
	// ranked is the last time at which any of them was ranked. They share it, until saved.
	ranked *atomic.Int64
}

// checkPeers checks the push under way, which accounts for so many streams.
func (s *Stream) checkPeers(given int) error {
	switch {
	case s.peers.ranked != nil && s.at.end.UnixNano() <= s.peers.ranked.Load():
		return fmt.Errorf("%w: the bar of %q at %s is late: its peers have been ranked without it; go on with the next, or make the streams again from their histories",
			split.ErrData, s.symbol, s.at.end.Format(time.RFC3339))
	case 2*given < s.peers.count:
		return fmt.Errorf("%w: %q was last ranked among %d assets, and now among %d; give the others too, with the zero Bar for one that has none",
			split.ErrMismatch, s.symbol, s.peers.count, given)
	}
	return nil
}

// notePeers records that the streams have been ranked together, as part of a panel of so many.
func notePeers(streams []*Stream, panel int) {
	ranked := streams[0].peers.ranked
	if ranked == nil {
		ranked = new(atomic.Int64)
	}
	ranked.Store(streams[0].last.UnixNano())
	for _, s := range streams {
		s.peers = peers{panel, ranked}
	}
}

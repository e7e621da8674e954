package features

import (
	"context"
	"fmt"
	"time"

	"github.com/nopeek-go/nopeek/features/bars"
	"github.com/nopeek-go/nopeek/internal/cadence"
	"github.com/nopeek-go/nopeek/split"
)

// A Bundle is a fitted model with the definitions of its features: all that another
// program needs to forecast from bars. Save it with [split.SaveFile]. It is immutable
// and safe for concurrent use.
type Bundle struct {
	set         Set
	definitions []string
	digest      digest
	model       split.Model
	window      int
	spacing     time.Duration
}

// NewBundle joins a model to the set that its dataset was built from. It keeps the
// columns that the model takes, found by name; the error for those that the set lacks,
// or defines otherwise, wraps [split.ErrMismatch] and names them.
func NewBundle(set Set, model split.Model) (*Bundle, error) {
	record := split.Inspect(model)
	columns := record.Inputs.Columns()
	if len(columns) == 0 {
		return nil, fmt.Errorf("%w: the model is nil or has no stamp", split.ErrSetting)
	}
	chosen, err := set.Select(columns...)
	if err != nil {
		return nil, err
	}
	f, err := chosen.formulas()
	if err != nil {
		return nil, err
	}
	// This refuses other formulas, and a model that has lost the transform that it was fitted behind.
	definitions := f.definitions()
	if err := split.Accepts(model, split.NewFrame(split.NewLayout(columns...).DefinedAs(definitions), 0, 1)); err != nil {
		return nil, err
	}
	return &Bundle{f.set, definitions, digestOf(columns, definitions), model, record.Window, record.Spacing}, nil
}

// Features returns the model's features, in its order.
func (b *Bundle) Features() Set { return append(Set(nil), b.set...) }

// Model returns the fitted model.
func (b *Bundle) Model() split.Model { return b.model }

// Window is how many rows the model reads for one forecast.
func (b *Bundle) Window() int { return b.window }

// Stream is [Set.Stream] with the model's features and window. For context series, facts
// or a panel, give [Bundle.Features] and [Bundle.Window] to [Inputs.Streams].
func (b *Bundle) Stream(ctx context.Context, history *bars.Series) (*Stream, error) {
	return first(Inputs{}.Streams(ctx, b.set, b.Window(), history))
}

// Check returns [split.ErrMismatch] unless the stream has the model's columns, with the
// same definitions, a long enough window, and a history of bars as long as the model's.
// Use it on a stream that was loaded.
func (b *Bundle) Check(s *Stream) error {
	if s == nil || s.definition == nil {
		return errZeroStream
	}
	if err := split.Accepts(b.model, s.noRows); err != nil {
		return err
	}
	if s.digest != b.digest {
		return fmt.Errorf("%w: the stream has other definitions of the columns %q than the model", split.ErrMismatch, b.differing(s.definitions()))
	}
	if cadence.Differ(b.spacing, s.spacing) {
		return fmt.Errorf("%w: the model was fitted on a bar every %v, and %q has one every %v", split.ErrMismatch, b.spacing, s.symbol, s.spacing)
	}
	if s.window < b.window {
		return fmt.Errorf("%w: the model reads %d rows, and the stream keeps %d", split.ErrMismatch, b.window, s.window)
	}
	return nil
}

// Predict forecasts from a stream's last bar, after [Bundle.Check]. It returns
// [split.ErrTooFew] during the warm-up. It adds no allocation to the model's.
func (b *Bundle) Predict(ctx context.Context, dst *split.Prediction, s *Stream) error {
	if err := b.Check(s); err != nil {
		return err
	}
	if !s.Ready() {
		return fmt.Errorf("%w: %q needs at least %d more bars to warm up", split.ErrTooFew, s.symbol, s.wait)
	}
	return b.model.Predict(ctx, dst, s.rows)
}

// differing names the columns whose definitions are not the given ones.
func (b *Bundle) differing(definitions []string) (names []string) {
	for j, e := range b.set {
		if b.definitions[j] != definitions[j] {
			names = append(names, e.name)
		}
	}
	return names
}

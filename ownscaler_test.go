package nopeek_test

import (
	"context"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/nopeek-go/nopeek/baseline"
	"github.com/nopeek-go/nopeek/internal/fixture"
	"github.com/nopeek-go/nopeek/scale"
	"github.com/nopeek-go/nopeek/split"
	"github.com/nopeek-go/nopeek/split/splittest"
)

// terse is a scaler that passes nothing to Train.Stamp, and is its own fitted value.
type terse struct {
	split.Stamp
	factor, shift, limit float64
}

func init() {
	split.Register("test.terse", func(c *split.Codec, s *terse) {
		c.Stamp(&s.Stamp)
		c.Float(&s.factor)
		c.Float(&s.shift)
		c.Float(&s.limit)
	})
}

func (s terse) Fit(_ context.Context, train split.Train) (*terse, error) {
	s.Stamp = train.Stamp("test.terse")
	return &s, nil
}

func (s *terse) Columns() []string { return split.Inspect(s).Inputs.Columns() }

func (s *terse) Map(dst, row []float64) {
	if row[3] < 0 {
		panic("no such weekday")
	}
	for j, x := range row {
		dst[j] = math.Min(s.factor*x+s.shift, s.limit)
	}
}

func TestAModelRefusesAnotherFitOfAUsersScaler(t *testing.T) {
	ctx := t.Context()
	fold := fixture.Must(split.Holdout{}.Split(fixture.Must(split.New(splittest.Sample()))))[0]
	plain := terse{factor: 1, limit: 500}
	alone := func(s terse) []split.Transform { return []split.Transform{fixture.Must(s.Fit(ctx, fold.Train))} }
	for name, steps := range map[string]func(terse) []split.Transform{
		"alone": alone,
		"last in a chain": func(s terse) []split.Transform {
			return []split.Transform{fixture.Must(scale.Chain(scale.Impute{}, s).Fit(ctx, fold.Train))}
		},
		"before another": func(s terse) []split.Transform {
			first := alone(s)[0]
			return []split.Transform{first, fixture.Must(plain.Fit(ctx, fixture.Must(fold.Train.Apply(first))))}
		},
	} {
		train := fold.Train
		for _, step := range steps(plain) {
			train = fixture.Must(train.Apply(step))
		}
		model := fixture.Reload(fixture.Must(baseline.Ridge{}.Fit(ctx, train)))
		evaluate := func(s terse) error {
			test := fold.Test
			for _, step := range steps(s) {
				test = fixture.Must(test.Apply(fixture.Reload(step)))
			}
			_, err := test.Evaluate(ctx, model)
			return err
		}
		assert.NoError(t, evaluate(plain), name)
		assert.NoError(t, evaluate(terse{factor: 1 + 1e-15, limit: 500}), "%s, with another processor's rounding", name)
		for _, other := range []terse{{factor: 1000, limit: 500}, {factor: 1.001, limit: 500}, {factor: 1, shift: 1e-4, limit: 500}, {factor: 1, limit: 600}} {
			assert.ErrorIs(t, evaluate(other), split.ErrMismatch, "%s: %v", name, other)
		}
	}
	model := fixture.Must(baseline.Ridge{}.Fit(ctx, fixture.Must(fold.Train.Apply(alone(plain)[0]))))
	_, err := split.NewPipeline(alone(terse{factor: 1000, limit: 500})[0], model)
	assert.ErrorIs(t, err, split.ErrMismatch)
	assert.ErrorIs(t, splittest.Scaler(ctx, plain, splittest.Sample()), splittest.ErrStamp)
}

// The files are of format 1, whose layouts hold no probes.
func TestAUsersScalerOfVersion1StillFitsItsModel(t *testing.T) {
	fold := fixture.Must(split.Holdout{}.Split(fixture.Must(split.New(splittest.Sample()))))[0]
	pipeline := fixture.Must(split.LoadFile[split.Model]("testdata/ownscaler/pipeline.nopeek"))
	scaler := fixture.Must(split.LoadFile[split.Transform]("testdata/ownscaler/scaler.nopeek"))
	model := fixture.Must(split.LoadFile[split.Model]("testdata/ownscaler/model.nopeek"))
	refitted := fixture.Must(baseline.Ridge{}.Fit(t.Context(), fixture.Must(fold.Train.Apply(scaler))))
	check := func(test split.Test, model split.Model) {
		outcome := fixture.Must(test.Evaluate(t.Context(), model))
		assert.InDeltaSlice(t, []float64{-0.018879831776286896, -2.0905787470888266}, outcome.Predicted(0)[:2], 1e-9)
	}
	check(fold.Test, pipeline)
	check(fold.Test, fixture.Reload(pipeline))
	check(fold.Test, fixture.Must(split.NewPipeline(scaler, refitted)))
	check(fixture.Must(fold.Test.Apply(scaler)), model)
}

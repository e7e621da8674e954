package splittest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/nopeek-go/nopeek/internal/num"
	"github.com/nopeek-go/nopeek/split"
)

// A Fitter is a scaler, a selector or a learner.
type Fitter[T split.Stamped] interface {
	Fit(context.Context, split.Train) (T, error)
}

// Learner checks a learner on a holdout of the table:
//
//   - Fit leaves the learner unchanged, and gives the same model again, at any
//     number of workers, and when everything that only the test can see is changed.
//   - The labels of rows of weight zero make no difference.
//   - The stamp covers the training rows, and Predict refuses other columns.
//   - Every forecast is finite, and does not change when later rows do, or when its row
//     is predicted alone. If the model takes NaN, that also holds for rows with gaps.
//   - If the model can be saved, the loaded copy forecasts the same.
func Learner[M split.Model](ctx context.Context, learner Fitter[M], table split.Table) error {
	k := kit[M]{fitter: learner, table: table}
	k.outputs = func(model M, rows split.Rows) ([]float64, error) {
		var prediction split.Prediction
		err := model.Predict(ctx, &prediction, rows)
		return prediction.Values(), err
	}
	model, fold, err := k.run(ctx)
	if err == nil {
		err = k.probePredict(model, fold.Test)
	}
	return errors.Join(err, k.err())
}

type kit[T split.Stamped] struct {
	findings
	fitter  Fitter[T]
	table   split.Table
	outputs func(T, split.Rows) ([]float64, error)
}

// A trace is all that can be seen of a fit.
type trace struct {
	outputs []float64
	saved   []byte // nil if it cannot be saved
}

func (t trace) equal(other trace) bool {
	return same(t.outputs, other.outputs) && bytes.Equal(t.saved, other.saved)
}

func (k *kit[T]) fit(ctx context.Context, train split.Train, rows split.Rows) (fitted T, t trace, err error) {
	fitted, err = k.fitter.Fit(ctx, train)
	if err != nil {
		return fitted, t, err
	}
	if split.Inspect(fitted).Steps == nil {
		return fitted, t, fmt.Errorf("%w: it has none; embed the result of Train.Stamp", ErrStamp)
	}
	var file bytes.Buffer
	if split.Save(&file, fitted) == nil {
		t.saved = file.Bytes()
	}
	t.outputs, err = k.outputs(fitted, rows)
	return fitted, t, err
}

// run makes the checks that scalers and learners share.
func (k *kit[T]) run(ctx context.Context) (fitted T, fold split.Fold, err error) {
	fold, err = holdout(k.table)
	if err != nil {
		return fitted, fold, err
	}
	settings := fmt.Sprintf("%+v", k.fitter)
	fitted, first, err := k.fit(ctx, fold.Train, fold.Test)
	if err != nil {
		return fitted, fold, err
	}
	k.require(settings == fmt.Sprintf("%+v", k.fitter), ErrMutates, "Fit changed its receiver")
	k.require(covers(split.Inspect(fitted), fold.Train), ErrStamp, "it leaves out rows of the Train that Fit was given")
	if first.saved != nil {
		loaded, err := split.Load[T](bytes.NewReader(first.saved))
		k.require(err == nil, ErrSaved, "%v", err)
		if err == nil {
			outputs, err := k.outputs(loaded, fold.Test)
			k.require(err == nil && same(outputs, first.outputs), ErrSaved, "the loaded copy gives other outputs")
		}
	}
	for _, workers := range []int{1, 8} {
		_, again, err := k.fit(ctx, fold.Train.WithWorkers(workers), fold.Test)
		k.require(err == nil && again.equal(first), ErrRandom, "a fit with %d workers differs from the first; take randomness from Train.Seed", workers)
	}
	if errors.Is(k.err(), ErrRandom) {
		return fitted, fold, nil // the other refits would differ for the same reason
	}
	refit := func(table split.Table) (trace, error) {
		other, err := holdout(table)
		if err != nil {
			return trace{}, err
		}
		_, t, err := k.fit(ctx, other.Train, fold.Test)
		return t, err
	}
	blind, err := refit(otherFuture(k.table, fold.Test.At(0)))
	k.require(err == nil && blind.equal(first), ErrFuture, "the fit changed when only the test's features and labels did")

	sparse := k.table
	sparse.Weights = make([]float64, len(sparse.At))
	for i := range sparse.Weights {
		sparse.Weights[i] = float64(i % 3)
	}
	plain, errPlain := refit(sparse)
	relabelled, err := refit(otherLabels(sparse, func(i int) bool { return sparse.Weights[i] == 0 }))
	if err := errors.Join(errPlain, err); err != nil {
		return fitted, fold, err
	}
	k.require(same(plain.outputs, relabelled.outputs), ErrWeights, "the fit changed with the labels of such rows")
	return fitted, fold, nil
}

// covers reports whether a stamp reaches the training rows' first At and last Until.
func covers(record split.Record, train split.Train) bool {
	var starts, ends bool
	first, last := train.At(0), train.Until(train.Len()-1)
	for _, step := range record.Steps {
		for _, span := range slices.Concat(step.Fitted, step.Consulted) {
			starts = starts || !span.From.After(first)
			ends = ends || !span.To.Before(last)
		}
	}
	return starts && ends
}

func (k *kit[T]) probePredict(model T, test split.Test) error {
	whole, err := k.outputs(model, test)
	if err != nil {
		return err
	}
	again, err := k.outputs(model, test)
	if err != nil || !same(whole, again) {
		k.require(false, ErrRandom, "a second Predict gave other forecasts")
		return err
	}
	outputs := test.Task().Outputs()
	if len(whole) != test.Len()*outputs {
		return fmt.Errorf("%w: Predict must start with Prediction.Prepare", ErrStamp)
	}
	if bad := num.FirstNotFinite(whole); bad >= 0 {
		k.require(false, ErrFinite, "the forecast for the row at %v is %v", test.At(bad/outputs), whole[bad])
	}
	gapped, err := holdout(withGaps(k.table, test.At(0)))
	if err != nil {
		return err
	}
	k.probeAlone(model, test)
	k.probeAlone(model, gapped.Test)
	for _, cut := range []int{1, test.Len() / 3, test.Len() / 2, test.Len() - 1} {
		for cut > 0 && test.At(cut-1).Equal(test.At(cut)) {
			cut--
		}
		if cut == 0 {
			continue
		}
		changed, err := holdout(otherFuture(k.table, test.At(cut)))
		if err != nil {
			return err
		}
		for _, rows := range []split.Rows{changed.Test, split.Slice(test, 0, cut)} {
			got, err := k.outputs(model, rows)
			k.require(err == nil && len(got) >= cut*outputs && same(got[:cut*outputs], whole[:cut*outputs]),
				ErrFuture, "forecasts before %v changed with the rows from then on", test.At(cut))
		}
	}
	columns := test.Layout().Columns()
	columns[0] += " renamed"
	_, err = k.outputs(model, split.NewFrame(split.NewLayout(columns...), 1, 1))
	k.require(errors.Is(err, split.ErrMismatch), ErrStamp, "Predict took rows with other columns; start it with Prediction.Prepare")
	return nil
}

// probeAlone finds a forecast that reads its neighbours in the batch, which a live row lacks.
func (k *kit[T]) probeAlone(model T, test split.Test) {
	whole, err := k.outputs(model, test)
	if err != nil {
		return // the model does not take gaps
	}
	outputs := test.Task().Outputs()
	for i := range test.Len() {
		alone, err := k.outputs(model, split.Slice(test, i, i+1))
		k.require(err == nil && near(alone, whole[i*outputs:][:outputs]), ErrFuture,
			"the forecast for the row at %v changed when it was predicted alone; read earlier rows with Rows.Window", test.At(i))
	}
}

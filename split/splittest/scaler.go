package splittest

import (
	"context"
	"errors"
	"math"
	"reflect"
	"slices"

	"github.com/nopeek-go/nopeek/internal/num"
	"github.com/nopeek-go/nopeek/split"
)

// Scaler checks a scaler or selector on a holdout of the table. It makes the checks
// that [Learner] makes of fitting and saving, and these:
//
//   - Map leaves its input alone, and gives the same output whatever rows it has mapped
//     before, with or without gaps in them.
//   - Every column has some finite output.
//   - The numbers that Map uses were passed to [split.Train.Stamp].
func Scaler[T split.Transform](ctx context.Context, scaler Fitter[T], table split.Table) error {
	k := kit[T]{fitter: scaler, table: table}
	k.outputs = func(t T, rows split.Rows) ([]float64, error) { return mapBothWays(&k.findings, t, rows), nil }
	transform, fold, err := k.run(ctx)
	if err == nil && k.err() == nil {
		err = probeMap(ctx, &k, transform, fold)
	}
	return errors.Join(err, k.err())
}

// mapBothWays maps the rows from first to last, and checks that last to first gives the same.
func mapBothWays(found *findings, t split.Transform, rows split.Rows) []float64 {
	in, out := rows.Layout().Width(), len(t.Columns())
	raw := make([]float64, rows.Len()*in)
	rows.Read(raw, 0, rows.Len())
	mapRow := func(dst []float64, i int) {
		row := slices.Clone(raw[i*in:][:in])
		t.Map(dst[i*out:][:out], row)
		found.require(same(row, raw[i*in:][:in]), ErrMutates, "Map changed its input")
	}
	forward, backward := make([]float64, rows.Len()*out), make([]float64, rows.Len()*out)
	for i := range rows.Len() {
		mapRow(forward, i)
	}
	for i := rows.Len() - 1; i >= 0; i-- {
		mapRow(backward, i)
	}
	found.require(same(forward, backward), ErrFuture, "Map gave a row another output after it had mapped later rows")
	return forward
}

func probeMap[T split.Transform](ctx context.Context, k *kit[T], t T, fold split.Fold) error {
	outputs := mapBothWays(&k.findings, t, fold.Test)
	columns := t.Columns()
	for j, name := range columns {
		finite := false
		for row := range slices.Chunk(outputs, len(columns)) {
			finite = finite || num.Finite(row[j])
		}
		k.require(finite || !hasWholeRow(fold.Test), ErrFinite, "Map gives no finite value in column %q", name)
	}
	gapped, err := holdout(withGaps(k.table, fold.Test.At(0)))
	if err != nil {
		return err
	}
	func() {
		defer func() { _ = recover() }() // a Map may refuse gaps
		mapBothWays(&k.findings, t, gapped.Test)
	}()

	const remedy = "pass Train.Stamp the numbers that Map uses, whether learned or set"
	for _, step := range split.Inspect(t).Steps {
		k.require(!holdsNumbers(t) || !sameFit(fold.Train, t, fold.Train.Stamp(step.Name)), ErrStamp, "it is made from a name alone; %s", remedy)
	}
	other, err := holdout(otherFuture(k.table, fold.Train.At(0)))
	if err != nil {
		return err
	}
	// A scaler may refuse the changed values, which are not of the user's choosing.
	if refitted, err := k.fitter.Fit(ctx, other.Train); err == nil {
		differs := !same(mapBothWays(&k.findings, refitted, fold.Test), outputs)
		k.require(!differs || !sameFit(fold.Train, t, refitted.Seen()), ErrStamp, "a fit on other values has the same one; %s", remedy)
	}
	return nil
}

// hasWholeRow reports whether some row has no gap.
func hasWholeRow(rows split.Rows) bool {
	row := make([]float64, rows.Layout().Width())
	for i := range rows.Len() {
		rows.Read(row, i, i+1)
		if !slices.ContainsFunc(row, math.IsNaN) {
			return true
		}
	}
	return false
}

// holdsNumbers is false for a transform, such as a logarithm, that keeps only its stamp and names.
func holdsNumbers(t split.Transform) bool {
	kind := reflect.Indirect(reflect.ValueOf(t)).Type()
	if kind.Kind() != reflect.Struct {
		return true
	}
	plain := []reflect.Type{reflect.TypeFor[split.Stamp](), reflect.TypeFor[split.Layout](), reflect.TypeFor[string](), reflect.TypeFor[[]string]()}
	for field := range kind.Fields() {
		if !slices.Contains(plain, field.Type) {
			return true
		}
	}
	return false
}

// sameFit reports whether a model could not tell t's stamp from another.
func sameFit(train split.Train, t split.Transform, other split.Stamp) bool {
	own, errOwn := train.Apply(restamped{t, t.Seen()})
	swapped, errSwapped := train.Apply(restamped{t, other})
	return errOwn == nil && errSwapped == nil && split.Accepts(own.Stamp(""), swapped) == nil
}

type restamped struct {
	split.Transform
	stamp split.Stamp
}

func (r restamped) Seen() split.Stamp { return r.stamp }

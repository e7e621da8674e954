// Package nocompile tries leaks that the compiler must stop. Each is followed by a
// pattern for the error that is expected on its line.
package nocompile

import (
	"context"

	"github.com/nopeek-go/nopeek/baseline"
	"github.com/nopeek-go/nopeek/scale"
	"github.com/nopeek-go/nopeek/split"
)

func leaks(ctx context.Context, data *split.Dataset, fold split.Fold, rows split.Rows) {
	baseline.Ridge{}.Fit(ctx, fold.Train)
	baseline.Ridge{}.Fit(ctx, fold.Test)  // want cannot use fold.Test .* as .*split.Train value
	baseline.Ridge{}.Fit(ctx, fold.Valid) // want cannot use fold.Valid .* as .*split.Train value
	scale.Standard{}.Fit(ctx, data)       // want cannot use data .* as .*split.Train value
	scale.Standard{}.Fit(ctx, rows)       // want cannot use rows .* as .*split.Train value

	_ = split.Train(fold.Test)  // want cannot convert fold.Test .* to type .*split.Train
	_ = split.Train(fold.Valid) // want cannot convert fold.Valid .* to type .*split.Train
	_ = split.Train(*data)      // want cannot convert \*data .* to type .*split.Train
	_ = split.Valid(fold.Test)  // want cannot convert fold.Test .* to type .*split.Valid

	fold.Train.Targets()
	fold.Test.Targets() // want has no field or method Targets
	data.Targets()      // want has no field or method Targets
	fold.Test.Until(0)  // want has no field or method Until
	fold.Test.Weights() // want has no field or method Weights
	_ = fold.Test.store // want unexported field store
}

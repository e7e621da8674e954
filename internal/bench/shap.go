package main

import (
	"context"
	"slices"

	"github.com/nopeek-go/nopeek/internal/fixture"
	"github.com/nopeek-go/nopeek/shap"
	"github.com/nopeek-go/nopeek/split"
)

// explaining times an explainer's set-up as well as its work.
func explaining(setUp func(split.Model) (shap.Explainer, error), model split.Model, rows split.Rows) job {
	return job{run: func() { fixture.Must(fixture.Must(setUp(model)).Explain(context.Background(), rows)) }}
}

func init() {
	workloads["shap-deep"] = func(in inputs) job {
		model, t := deepForest(in)
		return explaining(shap.Trees{}.Explainer, model, t.train)
	}
	workloads["shap-boost"] = func(in inputs) job {
		model, t := largeBooster(in)
		rows := make([]float64, 5000*t.test.Layout().Width())
		t.test.Read(rows, 0, 5000)
		return explaining(shap.Trees{}.Explainer, model, fixture.Rows(slices.Collect(slices.Chunk(rows, len(rows)/5000))))
	}
	workloads["gradients"] = func(in inputs) job {
		model, returns := in.panelModel(), in.returns()
		frame := split.NewFrame(split.Inspect(model).Inputs, 64, panelWindow)
		for i := range frame.Len() {
			frame.Set(i, returns[i:i+panelWindow])
		}
		return explaining(shap.Gradients{Points: 50, Outputs: []int{0}}.Explainer, model, frame)
	}
}

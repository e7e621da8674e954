package split

import (
	"context"
	"sync"
)

// A Pipeline is a model behind the transform that its training rows went
// through. It takes untransformed rows.
type Pipeline struct {
	Stamp
	transform Transform
	model     Model
	between   Layout
}

// NewPipeline joins a transform and a model that was fitted on its output.
// scale.Then fits both and calls it.
func NewPipeline(transform Transform, model Model) (*Pipeline, error) {
	first, err := fitted(transform)
	if err != nil {
		return nil, err
	}
	second, err := fitted(model)
	if err != nil {
		return nil, err
	}
	if err := second.inputs.accept(first.inputs.after(transform), second.name); err != nil {
		return nil, err
	}
	joined := Join(transform, model)
	joined.s.task = second.task
	return &Pipeline{joined, transform, model, second.inputs}, nil
}

// Parts returns the transform and the model.
func (p *Pipeline) Parts() (Transform, Model) { return p.transform, p.model }

// Views are pooled so that a live prediction allocates nothing.
var mappedViews = sync.Pool{New: func() any { return new(mapped) }}

// Predict transforms rows and gives them to the model.
func (p *Pipeline) Predict(ctx context.Context, dst *Prediction, rows Rows) error {
	if err := Accepts(p.Stamp, rows); err != nil {
		return err
	}
	through := mappedViews.Get().(*mapped)
	*through = mapped{rows, p.transform, p.between}
	err := p.model.Predict(ctx, dst, through)
	*through = mapped{}
	mappedViews.Put(through)
	return err
}

func init() {
	Register("split.Pipeline", func(c *Codec, p *Pipeline) {
		CodeValue(c, &p.transform)
		CodeValue(c, &p.model)
		if !c.Loading() || c.Err() != nil {
			return
		}
		whole, err := NewPipeline(p.transform, p.model)
		if c.Require(err == nil, "a pipeline's parts do not fit: %v", err) {
			*p = *whole
		}
	})
}

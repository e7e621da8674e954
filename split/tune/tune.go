// Package tune picks among learners on purged folds inside a Train, so that the
// choice never sees a test row.
package tune

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/nopeek-go/nopeek/internal/parallel"
	"github.com/nopeek-go/nopeek/internal/sample"
	"github.com/nopeek-go/nopeek/split"
)

// A Search is a learner that scores its candidates on inner folds, and fits the best
// on the whole Train. Scalers belong inside the candidates, so that they are fitted
// afresh in each inner fold; one fitted outside gives split.ErrLeak.
type Search struct {
	Candidates []split.Learner[split.Model]
	// Splitter makes the inner folds. The default walks forward in three.
	Splitter split.Splitter
	// Loss scores one fold's outcome, lower being better. The default is the
	// weighted mean squared error, or for classes the log loss.
	Loss func(split.Outcome) float64
}

// Among returns the default search over learners of one type.
func Among[M split.Model](candidates ...split.Learner[M]) Search {
	var search Search
	for _, candidate := range candidates {
		search.Candidates = append(search.Candidates, split.Any(candidate))
	}
	return search
}

// A Model is the winner of a search, fitted on the whole Train.
type Model struct {
	split.Stamp
	model  split.Model
	losses []float64
}

// Fit runs the search. Of candidates with equal loss, the first wins.
func (s Search) Fit(ctx context.Context, train split.Train) (*Model, error) {
	if err := train.Check(2); err != nil {
		return nil, err
	}
	if len(s.Candidates) == 0 || slices.Contains(s.Candidates, nil) {
		return nil, fmt.Errorf("%w: a search needs candidates, none of them nil", split.ErrSetting)
	}
	if s.Splitter == nil {
		s.Splitter = split.WalkForward{Folds: 3}
	}
	if s.Loss == nil {
		s.Loss = meanLoss
	}
	folds, err := s.Splitter.Split(train.Dataset())
	if err != nil {
		return nil, fmt.Errorf("tune: inner folds: %w", err)
	}
	if len(folds) == 0 {
		return nil, fmt.Errorf("%w: the inner splitter made no folds", split.ErrSetting)
	}
	losses, err := s.score(ctx, train, folds)
	if errors.Is(err, split.ErrLeak) {
		return nil, fmt.Errorf("%w; put each scaler inside the candidates of a search", err)
	} else if err != nil {
		return nil, err
	}
	model, err := s.Candidates[floats.MinIdx(losses)].Fit(ctx, train)
	if err != nil {
		return nil, err
	}
	// The inner folds carry the mark of a leaky inner splitter.
	stamp := split.Join(model, train.Stamp("tune.Search"), folds[0].Train.Stamp("tune.Search"))
	return &Model{stamp, model, losses}, nil
}

// score returns each candidate's loss, averaged over the folds by their sizes.
func (s Search) score(ctx context.Context, train split.Train, folds []split.Fold) ([]float64, error) {
	var progress sync.Mutex
	byFold, done := make([]float64, len(s.Candidates)*len(folds)), 0
	err := parallel.For(ctx, train.Workers(), len(byFold), func(_, job int) error {
		candidate, fold := job/len(folds), folds[job%len(folds)]
		model, err := s.Candidates[candidate].Fit(ctx, fold.Train)
		if err != nil {
			return fmt.Errorf("tune: candidate %d: %w", candidate, err)
		}
		outcome, err := fold.Test.Evaluate(ctx, model)
		if err != nil {
			return fmt.Errorf("tune: candidate %d: %w", candidate, err)
		}
		byFold[job] = s.Loss(outcome)
		if math.IsNaN(byFold[job]) {
			return fmt.Errorf("%w: the loss of candidate %d is undefined on inner fold %d", split.ErrData, candidate, job%len(folds)+1)
		}
		progress.Lock()
		defer progress.Unlock()
		done++
		train.Report("tune.Search", done, len(byFold))
		return nil
	})
	var sizes, losses []float64
	for _, fold := range folds {
		sizes = append(sizes, float64(fold.Test.Len()))
	}
	for candidate := range slices.Chunk(byFold, len(folds)) {
		losses = append(losses, stat.Mean(candidate, sizes))
	}
	return losses, err
}

func meanLoss(outcome split.Outcome) float64 {
	losses, weights := outcome.Losses(), outcome.Weights()
	sample.Rescale(weights)
	if weights != nil && floats.Sum(weights) == 0 {
		return 0 // the fold says nothing about any candidate
	}
	return stat.Mean(losses, weights)
}

// Best is the index of the winning candidate.
func (m *Model) Best() int { return floats.MinIdx(m.losses) }

// Losses returns each candidate's loss on the inner folds.
func (m *Model) Losses() []float64 { return slices.Clone(m.losses) }

var _ split.Wrapper = (*Model)(nil)

// Unwrap returns the winner.
func (m *Model) Unwrap() split.Model { return m.model }

// Predict gives the winner's forecasts.
func (m *Model) Predict(ctx context.Context, dst *split.Prediction, rows split.Rows) error {
	return m.model.Predict(ctx, dst, rows)
}

func init() {
	split.Register("tune.Model", func(c *split.Codec, m *Model) {
		c.Stamp(&m.Stamp)
		split.CodeValue(c, &m.model)
		split.CodeNumbers(c, &m.losses)
		c.Require(len(m.losses) > 0 && c.Err() == nil && split.Alike(m, m.model), "a tuned model does not match its winner")
	})
}

package lstm

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/nopeek-go/nopeek/internal/kernel/nn"
	"github.com/nopeek-go/nopeek/internal/num"
	"github.com/nopeek-go/nopeek/split"
)

// An Epoch is the record of one pass over the training rows. A loss is the log
// loss, or the mean squared error of the standardised targets, for which 1 is no
// better than their mean.
type Epoch struct {
	// Train is the mean loss of the batches, each as it was before its step and
	// with dropout.
	Train float64
	// Valid is the validation loss after the epoch, or NaN without early stopping.
	Valid float64
	// Rate is the learning rate that it used.
	Rate float64
	// Kept marks the epoch whose weights the model has.
	Kept bool
}

// A member is one trained network.
type member struct {
	net
	history []Epoch
}

const maxEpochs = 1 << 20

// divergedLoss is a thousand times the loss of predicting the base rate.
const divergedLoss = 1000

func (f *fit) member(ctx context.Context, seed uint64, number, workers int, advance func(epochs int)) (member, error) {
	const stream = 0x6c73746d << 32 // apart from other learners' streams of the same seed
	source := rand.NewPCG(seed, stream+uint64(number))
	random := rand.New(source)
	t := newTrainer(ctx, f.shape, f.initial(source), &f.objective, f.Network, workers)
	defer t.team.Close()

	order := make([]int, len(f.train.windows))
	for i := range order {
		order[i] = i
	}
	var history []Epoch
	var best []float32
	plan := schedule{rate: f.Rate, plateau: f.Plateau, patience: f.Patience}
	for len(history) < f.Epochs && !plan.exhausted() {
		epoch, err := f.epoch(t, order, plan.rate, random)
		if err != nil {
			return member{}, err
		}
		history = append(history, epoch)
		if f.valid == nil {
			plan.record(epoch.Train)
		} else if plan.record(epoch.Valid) {
			best = append(best[:0], t.weights...)
		}
		advance(1)
	}
	if len(history) < f.Epochs {
		advance(f.Epochs - len(history))
	}
	kept := len(history) - 1
	if best != nil {
		kept -= plan.sinceBest
		copy(t.weights, best)
	}
	history[kept].Kept = true
	f.shape.refreshTransposes(t.net)
	return member{t.net, history}, nil
}

func (f *fit) epoch(t *trainer, order []int, rate float64, random *rand.Rand) (Epoch, error) {
	epoch := Epoch{Valid: math.NaN(), Rate: rate}
	diverged := func(what string) (Epoch, error) {
		return Epoch{}, fmt.Errorf("%w: after %d steps, at a rate of %g, %s; lower Rate, set Clip, or scale the features",
			ErrDiverged, t.steps, rate, what)
	}
	random.Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
	for batch := range slices.Chunk(order, f.Batch) {
		loss, err := t.step(f.train, batch, rate, random.Uint64())
		if err != nil {
			return Epoch{}, err
		}
		epoch.Train += loss / float64(len(order))
		if !(epoch.Train < divergedLoss) {
			return diverged(fmt.Sprintf("the epoch's loss has reached %.3g", epoch.Train))
		}
	}
	if !withinRange(t.weights) {
		return diverged("the weights are out of range")
	}
	if f.valid == nil {
		return epoch, nil
	}
	var err error
	epoch.Valid, err = t.score(f.valid)
	if err == nil && !num.Finite(epoch.Valid) {
		err = fmt.Errorf("%w: the validation loss is %v, since its rows lie too far from the training rows", split.ErrData, epoch.Valid)
	}
	return epoch, err
}

// withinRange reports whether padded weights have a norm of at most a million. A
// forecast from such weights, on inputs within their limit, has no NaN in its gates.
func withinRange(weights []float32) bool {
	var sums [nn.Block]float32
	nn.AddSquares(&sums, weights)
	total := 0.0
	for _, sum := range sums {
		total += float64(sum)
	}
	return total <= 1e12
}

// A schedule follows the loss, to halve the rate and to stop.
type schedule struct {
	plateau, patience int
	rate, best        float64
	started           bool
	sinceBest         int
}

// record takes an epoch's loss, and reports whether it is the lowest yet.
func (s *schedule) record(loss float64) bool {
	if !s.started || loss < s.best {
		s.started = true
		s.best, s.sinceBest = loss, 0
		return true
	}
	s.sinceBest++
	if s.plateau != Off && s.sinceBest%s.plateau == 0 {
		s.rate /= 2
	}
	return false
}

func (s *schedule) exhausted() bool { return s.patience != Off && s.sinceBest >= s.patience }

package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/nopeek-go/nopeek/internal/num"
	"github.com/nopeek-go/nopeek/split"
)

// An Explanation splits one forecast into a base and what each input added to it,
// as SHAP values and Integrated Gradients do.
type Explanation struct {
	Subject       string   // such as "the 12-day forecast"; the default is "the forecast"
	Names         []string // of the inputs, or of groups such as "the last 5 returns"
	Contributions []float64
	Base          float64
	Percent       bool // the forecast is a fraction, to be written as a percentage
	// Most is the largest number of inputs to name. The default is 3.
	Most int
}

// Drivers states the forecast, which is the base plus all the contributions, and
// then the inputs that moved it most. A share is of the sum of the absolute
// contributions. They describe the model, not what moves the market.
func (e Explanation) Drivers() ([]Sentence, error) {
	forecast, total := e.Base, 0.0
	for _, c := range e.Contributions {
		forecast += c
		total += math.Abs(c)
	}
	switch {
	case e.Most < 0:
		return nil, fmt.Errorf("%w: Most is %d", split.ErrSetting, e.Most)
	case len(e.Names) != len(e.Contributions):
		return nil, fmt.Errorf("%w: %d names for %d contributions", split.ErrData, len(e.Names), len(e.Contributions))
	case !num.Finite(forecast) || !num.Finite(total):
		return nil, fmt.Errorf("%w: the base and the contributions must be finite", split.ErrData)
	}
	subject, unit := cmp.Or(e.Subject, "the forecast"), func(x float64) string { return brief(x, false) }
	if e.Percent {
		unit = func(x float64) string { return brief(100*x, false) + " percentage points" }
	}
	sentences := []Sentence{{
		Topic: Driver, Figures: map[string]float64{"forecast": forecast, "base": e.Base},
		Text: fmt.Sprintf("The inputs take %s from a base of %s to %s.", subject, signed(e.Base, e.Percent), signed(forecast, e.Percent)),
	}}
	for _, i := range largest(e.Contributions, cmp.Or(e.Most, 3)) {
		c, verb := e.Contributions[i], "raised"
		if c == 0 {
			break
		} else if c < 0 {
			verb = "lowered"
		}
		share := math.Abs(c) / total
		sentences = append(sentences, Sentence{
			Topic: Driver, Figures: map[string]float64{"contribution": c, "share": share},
			Text: fmt.Sprintf("In the model, %s %s it by %s: %s of all the inputs' effect.", e.Names[i], verb, unit(math.Abs(c)), Percent(share, 0)),
		})
	}
	return sentences, nil
}

// largest returns the indices of up to n values, by falling absolute size, with NaN last.
func largest(values []float64, n int) []int {
	order := make([]int, len(values))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(math.Abs(values[j]), math.Abs(values[i])) })
	return order[:min(n, len(order))]
}

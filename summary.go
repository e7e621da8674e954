package nopeek

import (
	"fmt"
	"math"
	"strings"

	"github.com/nopeek-go/nopeek/metrics"
)

// explain puts the verdict into sentences, the first of which stands alone.
func (r *Result) explain(fewestDates int) []string {
	best := r.Best()
	claim := "forecasts direction better than chance"
	if hasSignedClasses(r.Task) {
		claim = "beats every baseline on the sign of the class"
	} else if !r.Task.Priced {
		claim = "beats every baseline"
	}
	var lines []string
	say := func(format string, values ...any) { lines = append(lines, fmt.Sprintf(format, values...)) }
	evidence := fmt.Sprintf("%s, %s", r.skill(best.Skill.Estimate), pValue(best.PValue))
	switch r.Verdict {
	case Cheated:
		say("Cheated (%s): the models have seen the future, so these scores are no evidence of an edge.", strings.Join(r.Cheats, "; "))
		return lines
	case Edge:
		say("Edge: %s %s (%s).", best.Name, claim, evidence)
		if others := r.names(func(m *Model) bool { return m != best && m.Skill.Passed }); others != "" {
			say("The same holds for %s.", others)
		}
	case NoEdge:
		if baseline := perfectBaseline(r.Task, r.Models); baseline != nil {
			say("No edge: the baseline %q makes no error, so nothing can beat it.", baseline.Name)
			return lines
		}
		say("No edge: no model %s. The closest is %s (%s).", claim, best.Name, evidence)
	case TooFew:
		say("Too little data to tell whether any model %s: none is shown to, but a large edge could have been missed.", claim)
	}
	if n := len(r.Task.Targets); n > 1 && r.Task.Priced {
		say("Of the %d targets, the verdict and the other figures cover the first, %s.", n, r.ScoredTarget)
	} else if n > 1 {
		say("The verdict and the skill cover all %d targets together; the errors are of the first, %s.", n, r.ScoredTarget)
	}
	if !r.Edge && r.Detectable < 1 {
		say("The smallest edge that these %d rows would usually reveal is %s.", r.Rows, r.skill(r.Detectable))
	} else if math.IsNaN(float64(r.Detectable)) {
		say("A test needs forecasts that vary, and %d dates at this horizon.", fewestDates)
	}
	if floor := r.names(func(m *Model) bool { return m.Role == Floor }); r.Edge && r.Models[len(r.Models)-1].Role == Contender {
		if over := r.names(func(m *Model) bool { return m.OverFloor != nil && m.OverFloor.Passed && m.Skill.Passed }); over != "" {
			say("Better than the linear floor, %s: %s.", floor, over)
		} else {
			say("No model is clearly better than the linear floor, %s.", floor)
		}
	}
	if r.Edge && best.Trading != nil {
		lines = append(lines, r.explainTrading(best))
	}
	switch r.Ranking {
	case Edge:
		say("Ranking the assets on each date works for: %s.", r.names(func(m *Model) bool { return m.Ranking.Passed }))
	case NoEdge:
		say("No model ranks the assets on each date better than chance.")
	case TooFew:
		say("There is too little data to tell whether any model can rank the assets.")
	}
	return lines
}

func (r *Result) explainTrading(best *Model) string {
	for i := range r.Models {
		if m := &r.Models[i]; m.Trading.AfterCosts.Passed && !best.Trading.AfterCosts.Passed {
			best = m
		}
	}
	trading := best.Trading
	figures := fmt.Sprintf("%s makes %.1f%% a year in %d trades, and buy-and-hold %.1f%%", best.Name, 100*trading.Net, trading.Trades, 100*trading.BuyAndHold)
	switch {
	case trading.Ruined:
		return fmt.Sprintf("Trading on the edge ruined the account: %s lost everything, while buy-and-hold made %.1f%% a year.", best.Name, 100*trading.BuyAndHold)
	case trading.AfterCosts.Passed:
		return "The edge survives costs and the delay to the next price: " + figures + "."
	case trading.AfterDelay.Passed:
		return "The edge is not shown to survive costs: " + figures + "."
	}
	return "The edge is not shown to survive the delay to the next price, even without costs: " + figures + "."
}

func (r *Result) skill(value metrics.Value) string {
	switch {
	case math.IsNaN(float64(value)):
		return "a constant forecast"
	case r.Task.Priced:
		return fmt.Sprintf("a correlation of %.3f", value)
	case value < 0:
		return fmt.Sprintf("a loss %.1f%% higher", -100*value)
	}
	return fmt.Sprintf("a loss %.1f%% lower", 100*value)
}

// leastShown is the smallest p-value that is written out.
const leastShown = 0.001

func pValue(p metrics.Value) string {
	if p < leastShown {
		return fmt.Sprint("p < ", leastShown)
	}
	return fmt.Sprintf("p = %.3f", p)
}

func (r *Result) names(chosen func(*Model) bool) string {
	var names []string
	for i := range r.Models {
		if chosen(&r.Models[i]) {
			names = append(names, r.Models[i].Name)
		}
	}
	return strings.Join(names, ", ")
}

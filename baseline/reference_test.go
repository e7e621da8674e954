package baseline

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/nopeek-go/nopeek/internal/fixture"
	"github.com/nopeek-go/nopeek/internal/kernel"
	"github.com/nopeek-go/nopeek/split"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// reference is what testdata/reference.py wrote.
type reference struct {
	X, New, Y           [][]float64
	Three, Two, Weights []float64
	Want                map[string][]float64
}

func readReference(t *testing.T) (r reference) {
	require.NoError(t, json.Unmarshal(fixture.Must(os.ReadFile("testdata/reference.json")), &r))
	return r
}

func trainOf(x [][]float64, weights, classes []float64, targets ...[]float64) split.Train {
	table := fixture.Table(x, targets...)
	table.Weights, table.Classes = weights, classes
	return fixture.Train(table)
}

func fit[M split.Model](t *testing.T, learner split.Learner[M], train split.Train) M {
	t.Helper()
	model, err := learner.Fit(t.Context(), train)
	require.NoError(t, err)
	return model
}

var threeClasses = []float64{0, 1, 2}

func TestLinearModelsAgreeWithScikitLearn(t *testing.T) {
	r := readReference(t)
	numbers, three := trainOf(r.X, r.Weights, nil, r.Y...), trainOf(r.X, r.Weights, threeClasses, r.Three)
	kernel.Each(func(level kernel.Level) {
		check := func(name string, model split.Model, within float64) {
			assert.InDeltaSlice(t, r.Want[name], fixture.Predict(model, fixture.Rows(r.New)), within, "%s at %v", name, level)
		}
		check("ridge", fit(t, Ridge{Penalty: 30}, numbers), 1e-10)
		check("ridge raw", fit(t, Ridge{Penalty: 30, Raw: true}, numbers), 1e-10)
		check("logistic", fit(t, Logistic{}, three), 3e-5)
		check("logistic raw", fit(t, Logistic{Penalty: 0.5, Raw: true}, three), 3e-5)
		check("logistic two", fit(t, Logistic{Penalty: 10, Raw: true}, trainOf(r.X, r.Weights, []float64{0, 1}, r.Two)), 3e-5)
	})
}

func TestNeighboursAndMachinesAgreeWithScikitLearn(t *testing.T) {
	r := readReference(t)
	numbers, three := trainOf(r.X, r.Weights, nil, r.Y[0]), trainOf(r.X, r.Weights, threeClasses, r.Three)
	kernel.Each(func(level kernel.Level) {
		check := func(name string, model split.Model, within float64) {
			assert.InDeltaSlice(t, r.Want[name], fixture.Predict(model, fixture.Rows(r.New)), within, "%s at %v", name, level)
		}
		scores := func(config SVM) split.Model { // before they become probabilities
			s := fixture.Must(begin(t.Context(), three, "", anyTask))
			machine := fixture.Must(config.score(t.Context(), s, s.sides()))
			machine.Stamp = three.Stamp("scores")
			return machine
		}
		check("neighbours", fit(t, Neighbours{K: 7, Raw: true}, trainOf(r.X, nil, nil, r.Y...)), 1e-10)
		check("neighbours classes", fit(t, Neighbours{K: 7, Raw: true}, trainOf(r.X, nil, threeClasses, r.Three)), 1e-10)
		check("svr", fit(t, SVM{C: 2, Gamma: 0.05, Epsilon: 0.2, Raw: true}, numbers), 3e-3)
		check("svr scale", fit(t, SVM{Raw: true}, trainOf(r.X, nil, nil, r.Y[0])), 3e-3)
		check("svc", scores(SVM{C: 2, Gamma: 0.1, Raw: true}), 3e-3)
		check("linear svr", fit(t, SVM{Linear: true, C: 0.1, Epsilon: 0.2, Raw: true}, numbers), 1e-4)
		check("linear svc", scores(SVM{Linear: true, C: 0.1, Raw: true}), 1e-4)
	})
}

package main

import (
	"context"
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/nopeek-go/nopeek/baseline"
	"github.com/nopeek-go/nopeek/internal/fixture"
	"github.com/nopeek-go/nopeek/scale"
	"github.com/nopeek-go/nopeek/split"
)

// The workloads are named METHOD-SHAPE, and peers/linear.py has the same ones.

// A linearShape is the size of a generated table; test rows follow the training rows.
type linearShape struct{ train, test, columns int }

var linearShapes = map[string]linearShape{
	"small": {800, 400, 20}, "study": {3000, 600, 18}, "medium": {20_000, 2000, 20}, "narrow": {200_000, 20_000, 4},
	"broad": {4000, 1000, 500}, "wide": {20_000, 2000, 500}, "large": {1_000_000, 2000, 20},
}

func init() {
	add := func(method string, setUp func(linearShape) job, shapes ...string) {
		for _, shape := range shapes {
			workloads[method+"-"+shape] = func(inputs) job { return setUp(linearShapes[shape]) }
		}
	}
	usual := []string{"small", "wide", "large"}
	add("standard", scalerJob(scale.Standard{}), usual...)
	add("robust", scalerJob(scale.Robust{}), usual...)
	add("pca", scalerJob(scale.PCA{Components: 10}), usual...)
	add("ridge", learnerJob(baseline.Ridge{Penalty: 10, Raw: true}, false), usual...)
	add("logistic", learnerJob(baseline.Logistic{Penalty: 10, Raw: true}, true), append(usual, "study")...)
	add("neighbours", learnerJob(baseline.Neighbours{K: 25, Raw: true}, false), append(usual, "narrow")...)
	add("linearsvm", learnerJob(baseline.SVM{Linear: true, C: 0.05, Raw: true}, false), usual...)
	add("svr", learnerJob(baseline.SVM{Raw: true}, false), "small", "study", "medium", "broad")
	add("svc", learnerJob(baseline.SVM{Raw: true}, true), "small", "study", "medium", "broad")
}

// splitMix is uniform on [-1, 1), and easy to repeat in NumPy.
func splitMix(i int) float64 {
	z := uint64(i+1) * 0x9e3779b97f4a7c15
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return float64((z^z>>31)>>11)/(1<<52) - 1
}

// table has correlated columns and a noisy target, or that cut into the classes -1, 0 and 1.
func (s linearShape) table(classes bool) cutTable {
	x, y := make([][]float64, s.train+s.test), make([]float64, s.train+s.test)
	for i := range x {
		first := i * (s.columns + 4)
		x[i] = make([]float64, s.columns)
		for j := range x[i] {
			x[i][j] = 1.5*splitMix(first+4+j) + splitMix(first+j%3)
		}
		y[i] = 0.5*x[i][0] + math.Sin(2*x[i][1]) - 0.3*x[i][3] + 1.5*splitMix(first+3)
		if classes {
			y[i] = max(-1, min(1, math.Round(y[i])))
		}
	}
	table := fixture.Table(x[:s.train], y[:s.train])
	if classes {
		table.Classes = []float64{-1, 0, 1}
	}
	return cutTable{fixture.Train(table), fixture.Rows(x[s.train:]), y[s.train:]}
}

// scalerJob fits, and transforms the test rows. Its quality is the variance of the result.
func scalerJob[T split.Transform](scaler scale.Scaler[T]) func(linearShape) job {
	return func(shape linearShape) job {
		table := shape.table(false)
		var out []float64
		return job{
			run: func() {
				rows := fixture.Must(split.Apply(table.test, fixture.Must(scaler.Fit(context.Background(), table.train))))
				out = make([]float64, rows.Len()*rows.Layout().Width())
				rows.Read(out, 0, rows.Len())
			},
			quality: func() float64 { return stat.PopVariance(out, nil) },
		}
	}
}

// learnerJob fits, and predicts the test rows. Its quality is R², for classes that of
// the expected class.
func learnerJob[M split.Model](learner split.Learner[M], classes bool) func(linearShape) job {
	return func(shape linearShape) job {
		table := shape.table(classes)
		var out []float64
		return job{
			run: func() {
				out = fixture.Predict(fixture.Must(learner.Fit(context.Background(), table.train)), table.test)
			},
			quality: func() float64 {
				for i := 0; classes && i < len(table.actual); i++ {
					out[i] = out[3*i+2] - out[3*i]
				}
				return stat.RSquaredFrom(out[:len(table.actual)], table.actual, nil)
			},
		}
	}
}

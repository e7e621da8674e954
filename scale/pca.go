package scale

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/nopeek-go/nopeek/internal/kernel/linear"
	"github.com/nopeek-go/nopeek/internal/linalg"
	"github.com/nopeek-go/nopeek/internal/num"
	"github.com/nopeek-go/nopeek/internal/rowmap"
	"github.com/nopeek-go/nopeek/internal/scratch"
	"github.com/nopeek-go/nopeek/internal/setting"
	"github.com/nopeek-go/nopeek/internal/tabular"
	"github.com/nopeek-go/nopeek/split"
)

// PCA projects centred rows onto their directions of greatest variance. It does not
// scale the columns: when their units differ, [Chain] it after [Standard].
//
// Components whose variance is only rounding, as twin columns give, are always
// dropped. Each component's largest loading is positive. Variances have the
// denominator n-1, with weights rescaled to a mean of 1. NaN is an error, and so are
// more than 4,096 columns.
type PCA struct {
	// Components is the most components to keep. The default is all.
	Components int
	// Variance, if set instead, keeps the fewest that hold this share of the variance.
	Variance float64
	// Whiten gives each output a variance of 1 on the training rows.
	Whiten bool
}

// Fit finds the components.
func (p PCA) Fit(ctx context.Context, train split.Train) (*Projection, error) {
	table, err := tableOf(train, 2)
	err = cmp.Or(err, setting.Between("PCA.Components", p.Components, 0, table.Width), setting.Between("PCA.Variance", p.Variance, 0, 1))
	if err != nil {
		return nil, err
	}
	if p.Components > 0 && p.Variance > 0 {
		return nil, fmt.Errorf("%w: PCA takes Components or Variance, not both", split.ErrSetting)
	}
	summary, err := table.Summarise(ctx, tabular.NotFinite)
	if err != nil {
		return nil, err
	}
	varies := make([]float64, table.Width)
	for j, deviation := range summary.Deviation {
		if deviation > 0 {
			varies[j] = 1
		}
	}
	gram, err := table.Gram(ctx, summary.Mean, varies, linear.Matrix{})
	if err != nil {
		return nil, err
	}
	spectrum, err := linalg.Eigen(ctx, gram)
	if err != nil {
		return nil, err
	}
	variances := spectrum.Values
	floats.Scale(float64(table.Len)/float64(table.Len-1)/table.TotalWeight(), variances)

	fitted := &Projection{mean: summary.Mean, total: num.Sum(variances), whiten: p.Whiten}
	axes, err := spectrum.Vectors(ctx, table.Workers, cmp.Or(p.Components, table.Width))
	if err != nil {
		return nil, err
	}
	for k, held := 0, 0.0; k < len(axes) && (p.Variance == 0 || held < p.Variance*fitted.total); k++ {
		if variances[k] > roundingAlong(axes[k], summary.Mean, varies)+8*float64(table.Width)*num.Epsilon*variances[0] {
			held += variances[k]
			fitted.variances = append(fitted.variances, variances[k])
			fitted.axes = append(fitted.axes, orient(axes[k])...)
		}
	}
	if fitted.axes == nil {
		return nil, fmt.Errorf("%w: all %d columns are constant, so PCA has no component to keep", split.ErrData, table.Width)
	}
	fitted.derive()
	fitted.Stamp = train.Stamp("scale.PCA", fitted.mean, fitted.forward.Data)
	return fitted, nil
}

// roundingAlong bounds the variance that storing values of this size adds along an axis.
func roundingAlong(axis, mean, varies []float64) (variance float64) {
	for j, loading := range axis {
		gap := num.Epsilon * mean[j] * varies[j] * loading
		variance += gap * gap
	}
	return variance
}

// orient makes the largest loading positive: of several that tie but for rounding, the first.
func orient(axis []float64) []float64 {
	largest := floats.Norm(axis, math.Inf(1))
	if axis[slices.IndexFunc(axis, func(x float64) bool { return math.Abs(x) >= largest*(1-1e-9) })] < 0 {
		floats.Scale(-1, axis)
	}
	return axis
}

// A Projection is a fitted [PCA].
type Projection struct {
	split.Stamp
	mean, variances []float64
	axes            []float64 // a unit vector for each component
	total           float64
	whiten          bool
	forward         linear.Matrix // inputs x components, whitened
	ones            []float64     // one for each input
}

func (p *Projection) derive() {
	p.forward, p.ones = linear.New(len(p.mean), len(p.variances)), slices.Repeat([]float64{1}, len(p.mean))
	for k := range p.variances {
		unit := p.unit(k)
		for j, loading := range p.axis(k) {
			p.forward.Row(j)[k] = loading / unit
		}
	}
}

func (p *Projection) axis(k int) []float64 { return p.axes[k*len(p.mean):][:len(p.mean)] }

// unit is the distance along component k that maps to 1.
func (p *Projection) unit(k int) float64 {
	if p.whiten {
		return math.Sqrt(p.variances[k])
	}
	return 1
}

// Columns names the components pc1, pc2 and so on.
func (p *Projection) Columns() []string {
	names := make([]string, len(p.variances))
	for k := range names {
		names[k] = fmt.Sprint("pc", k+1)
	}
	return names
}

// Loadings returns the unit vector of component k, counting from 0.
func (p *Projection) Loadings(k int) []float64 { return slices.Clone(p.axis(k)) }

// Variances returns each component's variance on the training rows, before whitening.
func (p *Projection) Variances() []float64 { return slices.Clone(p.variances) }

// Kept is the share of the training variance that the components hold.
func (p *Projection) Kept() float64 { return min(1, num.Sum(p.variances)/p.total) }

// Map writes the row's components to dst.
func (p *Projection) Map(dst, row []float64) { p.mapRows(dst, row, 1) }

// MapBlock implements [split.BlockMapper].
func (p *Projection) MapBlock(r rowmap.Request) bool { return r.Serve(p, p.mapRows) }

func (p *Projection) mapRows(dst, rows []float64, count int) {
	n := len(p.mean)
	values, buffer := scratch.Borrow(count * n)
	defer buffer.Release()
	centred, out := linear.View(values, count, n), linear.View(dst, count, p.forward.Cols)
	linear.Affine(centred, linear.View(rows, count, n), p.mean, p.ones)
	clear(out.Data)
	linear.AddProduct(out, centred, p.forward)
}

// Inverse writes to dst the row nearest to the training mean that has these components.
func (p *Projection) Inverse(dst, components []float64) {
	dst = dst[:len(p.mean)]
	clear(dst)
	for k := range p.variances {
		linear.AddScaled(dst, components[k]*p.unit(k), p.axis(k))
	}
	linear.AddScaled(dst, 1, p.mean)
}

// Backward is as [Affine.Backward].
func (p *Projection) Backward(dst, row, grad []float64) {
	dst = dst[:len(p.mean)]
	clear(dst)
	linear.AddDots(dst, p.forward, grad[:len(p.variances)])
}

func init() {
	split.Register("scale.Projection", func(c *split.Codec, p *Projection) {
		c.Stamp(&p.Stamp)
		codeVector(c, &p.mean, inputs(p))
		split.CodeNumbers(c, &p.variances)
		n, kept := len(p.mean), len(p.variances)
		if !c.Require(kept > 0 && kept <= n && n <= tabular.MaxGramWidth, "a PCA has %d components of %d columns", kept, n) {
			return
		}
		codeVector(c, &p.axes, kept*n)
		c.Float(&p.total)
		c.Bool(&p.whiten)
		if c.Require(num.AllFinite(p.variances) && slices.Min(p.variances) > 0 && p.total > 0, "a PCA's variances are not positive") && c.Loading() {
			p.derive()
		}
	})
}

package split

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"math"
	"slices"

	"github.com/nopeek-go/nopeek/internal/wire"
)

// A Dataset is an immutable table of features and sealed labels. As [Rows] it
// shows its labelled rows, in the order of time and then of asset name.
type Dataset struct {
	view
	_ struct{ dataset struct{} } // no other role converts to this one
}

// New copies a table into a Dataset.
func New(t Table) (*Dataset, error) { return NewContext(context.Background(), t) }

// NewContext is New for a table so large that the copy may need cancelling.
func NewContext(ctx context.Context, t Table) (*Dataset, error) {
	if err := t.checkShape(); err != nil {
		return nil, err
	}
	if err := t.checkNames(); err != nil {
		return nil, err
	}
	s, source, err := newStore(ctx, &t)
	if err != nil {
		return nil, err
	}
	v := view{store: s, weights: gather(t.Weights, source), layout: NewLayout(numbered(t.Columns, "x", s.width)...).DefinedAs(t.Definitions), workers: t.Workers}
	v.ids = s.where(true)
	if len(v.ids) == 0 {
		return nil, fmt.Errorf("%w: none of the %d rows has a label", ErrTooFew, len(source))
	}
	return &Dataset{view: v}, nil
}

func (s *store) where(labelled bool) []int32 {
	var ids []int32
	if labelled {
		ids = make([]int32, 0, len(s.at))
	}
	for id := range int32(len(s.at)) {
		if s.labelled(id) == labelled {
			ids = append(ids, id)
		}
	}
	return ids
}

func (d *Dataset) check() error {
	if d == nil || d.store == nil {
		return errZero("Dataset", "split.New or features.Dataset")
	}
	return nil
}

// LookBack is how many earlier bars a row's features read, or [Unbounded].
func (d *Dataset) LookBack() int { return d.get().lookBack }

// Assets returns the names of the series, sorted.
func (d *Dataset) Assets() []string { return slices.Clone(d.get().assets) }

// HasTargetUntil says that the table gave the exact time at which each target becomes known.
func (d *Dataset) HasTargetUntil() bool { return d.get().targetUntil != nil }

// Findings returns the serious doubts about the data, from [Table.Findings], each once.
func (d *Dataset) Findings() []string { return slices.Clone(d.get().findings) }

// WithSeed returns the dataset with the seed that its folds give to learners.
func (d *Dataset) WithSeed(seed uint64) *Dataset {
	with := *d
	with.seed = seed
	return &with
}

// WithWorkers returns the dataset with a limit on the goroutines that work on
// its rows at once. The default, 0, uses every core.
func (d *Dataset) WithWorkers(workers int) *Dataset {
	with := *d
	with.workers = workers
	return &with
}

// TrainAll returns every labelled row as a Train, to fit a model for
// deployment. Its stamp covers everything, so no Test of these dates accepts
// what is fitted on it.
func (d *Dataset) TrainAll() Train {
	if d.check() != nil {
		return Train{}
	}
	return Train{labelled: labelled{d.view}}
}

// Unlabelled returns the rows that have no label, such as the latest ones, for
// a model to predict.
func (d *Dataset) Unlabelled() Rows {
	v := d.view
	v.ids = nil
	if v.store != nil && !v.inner {
		v.ids = v.store.where(false)
	}
	return v
}

// Fingerprint is a SHA-256 digest of everything in the dataset but its findings, in
// hexadecimal. It does not depend on the order of the table's rows.
func (d *Dataset) Fingerprint() string {
	hash := sha256.New()
	_ = wire.Write(hash, func(c *wire.Codec) { d.writeContents((*Codec)(c)) }) // a hash accepts every write
	return hex.EncodeToString(hash.Sum(nil))
}

func (d *Dataset) writeContents(c *Codec) {
	s := d.get()
	codeTask(c, new(s.task))
	c.Layout(new(d.layout))
	c.Strings(new(s.assets))
	c.Int(new(s.lookBack))
	for _, column := range [][]int32{d.ids, s.asset} {
		CodeNumbers(c, &column)
	}
	for _, column := range [][]int64{s.at, s.until} {
		CodeNumbers(c, &column)
	}
	if s.targetUntil != nil {
		CodeNumbers(c, new(s.targetUntil))
	}
	columns := [][]float64{s.features, s.targets, d.weights}
	if s.market != nil {
		for _, column := range s.market.columns() {
			columns = append(columns, *column)
		}
	}
	var plain []float64
	for _, column := range columns {
		c.Int(new(len(column) % math.MaxInt32))
		for chunk := range slices.Chunk(column, 1<<12) {
			plain = append(plain[:0], chunk...)
			for i, x := range plain {
				if math.IsNaN(x) { // its bits depend on the instructions that made it
					plain[i] = math.NaN()
				}
			}
			CodeNumbers(c, &plain)
		}
	}
}

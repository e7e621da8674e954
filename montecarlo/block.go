package montecarlo

import (
	"cmp"

	"github.com/nopeek-go/nopeek/internal/kernel/paths"
)

// chunkSteps is how many steps a block takes at a time, which keeps their returns
// in the first-level cache.
const chunkSteps = 64

// A chunkBuffer has one more row than a chunk, since normal draws come in pairs.
type chunkBuffer [chunkSteps + 1]paths.Row

// A block is paths.Lanes consecutive paths. The last block's spare lanes are
// simulated and ignored, so a path does not depend on how many there are.
type block struct {
	tally    paths.Tally
	streams  paths.Streams
	mean     paths.Row // each path's own, before any tilt
	drift    paths.Row
	variance paths.Row
	cursor   [paths.Lanes]uint64
	// spare is an unused normal draw, kept so that no path depends on where chunks end.
	spare    paths.Row
	hasSpare bool

	first, count int // of its paths
	step, point  int // steps taken, and fan points passed
}

func (b *block) start(p *Process, seed uint64, index, total int, rows *chunkBuffer) {
	*b = block{first: index * paths.Lanes}
	b.count = min(paths.Lanes, total-b.first)
	b.streams.Seed(seed, uint64(index))
	b.streams.Normal(rows[:2])
	volatility := cmp.Or(p.FirstVolatility, p.Volatility)
	for lane, z := range &rows[0] {
		b.mean[lane] = p.Mean + p.MeanError*z
		b.variance[lane] = volatility * volatility
	}
	b.drift = b.mean
	if len(p.Shocks) > 0 {
		b.streams.Resample(rows[:1], &b.cursor, p.Shocks, 1)
	}
}

// draw gives the simple returns of the next n steps, at most chunkSteps.
func (b *block) draw(p *Process, n int, buffer *chunkBuffer) []paths.Row {
	rows := buffer[:n]
	switch {
	case len(p.Shocks) > 0:
		b.streams.Resample(rows, &b.cursor, p.Shocks, 1/p.Block)
	case p.Freedom > 0:
		b.streams.Student(rows, p.Freedom)
	default:
		b.drawNormal(n, buffer)
	}
	if p.isGARCH() {
		omega := (1 - p.Alpha - p.Beta) * p.Volatility * p.Volatility
		paths.GARCH(rows, &b.drift, &b.variance, omega, p.Alpha, p.Beta)
	} else {
		paths.Scale(rows, &b.drift, p.Volatility)
	}
	if !p.Simple {
		paths.Expm1(rows)
	}
	return rows
}

func (b *block) drawNormal(n int, buffer *chunkBuffer) {
	from := 0
	if b.hasSpare {
		buffer[0] = b.spare
		from = 1
	}
	b.hasSpare = (n-from)%2 == 1
	b.streams.Normal(buffer[from : n+1])
	if b.hasSpare {
		b.spare = buffer[n]
	}
}

//go:build !purego

package paths

import "github.com/nopeek-go/nopeek/internal/kernel"

// Each function runs its kernel on at least one row, or reports that there is none at the active level.

func normalVector(rows []Row, s *Streams) bool {
	if kernel.Active != kernel.NEON {
		return false
	}
	normalNEON(&rows[0][0], len(rows), &s[0][0])
	return true
}

func studentVector(rows []Row, s *Streams, inverse, spread float64) bool {
	if kernel.Active != kernel.NEON {
		return false
	}
	studentNEON(&rows[0][0], len(rows), &s[0][0], inverse, spread)
	return true
}

func resampleVector(rows []Row, s *Streams, cursor *[Lanes]uint64, sample []float64, restart uint64) bool {
	if kernel.Active != kernel.NEON {
		return false
	}
	resampleNEON(&rows[0][0], len(rows), &s[0][0], &cursor[0], &sample[0], uint64(len(sample)), restart)
	return true
}

func scaleVector(rows []Row, drift *Row, volatility float64) bool {
	if kernel.Active != kernel.NEON {
		return false
	}
	scaleNEON(&rows[0][0], len(rows), &drift[0], volatility)
	return true
}

func garchVector(rows []Row, drift, variance *Row, omega, alpha, beta float64) bool {
	if kernel.Active != kernel.NEON {
		return false
	}
	garchNEON(&rows[0][0], len(rows), &drift[0], &variance[0], omega, alpha, beta)
	return true
}

func expm1Vector(rows []Row) bool {
	if kernel.Active != kernel.NEON {
		return false
	}
	expm1NEON(&rows[0][0], len(rows))
	return true
}

func walkVector(rows []Row, t *Tally, target float64) bool {
	if kernel.Active != kernel.NEON {
		return false
	}
	walkNEON(&rows[0][0], len(rows), &t.Level[0], target)
	return true
}

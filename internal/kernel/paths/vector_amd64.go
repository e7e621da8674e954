//go:build !purego

package paths

import "github.com/nopeek-go/nopeek/internal/kernel"

// Each function runs its kernel on at least one row, or reports that there is none at the active level.

func normalVector(rows []Row, s *Streams) bool {
	switch kernel.Active {
	case kernel.AVX512:
		normalAVX512(&rows[0][0], len(rows), &s[0][0])
	case kernel.AVX2:
		normalAVX2(&rows[0][0], len(rows), &s[0][0])
	default:
		return false
	}
	return true
}

func studentVector(rows []Row, s *Streams, inverse, spread float64) bool {
	switch kernel.Active {
	case kernel.AVX512:
		studentAVX512(&rows[0][0], len(rows), &s[0][0], inverse, spread)
	case kernel.AVX2:
		studentAVX2(&rows[0][0], len(rows), &s[0][0], inverse, spread)
	default:
		return false
	}
	return true
}

func resampleVector(rows []Row, s *Streams, cursor *[Lanes]uint64, sample []float64, restart uint64) bool {
	switch kernel.Active {
	case kernel.AVX512:
		resampleAVX512(&rows[0][0], len(rows), &s[0][0], &cursor[0], &sample[0], uint64(len(sample)), restart)
	case kernel.AVX2:
		resampleAVX2(&rows[0][0], len(rows), &s[0][0], &cursor[0], &sample[0], uint64(len(sample)), restart)
	default:
		return false
	}
	return true
}

func scaleVector(rows []Row, drift *Row, volatility float64) bool {
	switch kernel.Active {
	case kernel.AVX512:
		scaleAVX512(&rows[0][0], len(rows), &drift[0], volatility)
	case kernel.AVX2:
		scaleAVX2(&rows[0][0], len(rows), &drift[0], volatility)
	default:
		return false
	}
	return true
}

func garchVector(rows []Row, drift, variance *Row, omega, alpha, beta float64) bool {
	switch kernel.Active {
	case kernel.AVX512:
		garchAVX512(&rows[0][0], len(rows), &drift[0], &variance[0], omega, alpha, beta)
	case kernel.AVX2:
		garchAVX2(&rows[0][0], len(rows), &drift[0], &variance[0], omega, alpha, beta)
	default:
		return false
	}
	return true
}

func expm1Vector(rows []Row) bool {
	switch kernel.Active {
	case kernel.AVX512:
		expm1AVX512(&rows[0][0], len(rows))
	case kernel.AVX2:
		expm1AVX2(&rows[0][0], len(rows))
	default:
		return false
	}
	return true
}

func walkVector(rows []Row, t *Tally, target float64) bool {
	switch kernel.Active {
	case kernel.AVX512:
		walkAVX512(&rows[0][0], len(rows), &t.Level[0], target)
	case kernel.AVX2:
		walkAVX2(&rows[0][0], len(rows), &t.Level[0], target)
	default:
		return false
	}
	return true
}

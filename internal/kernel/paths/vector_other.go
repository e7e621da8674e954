//go:build purego || !(amd64 || arm64)

package paths

func normalVector(rows []Row, s *Streams) bool { return false }

func studentVector(rows []Row, s *Streams, inverse, spread float64) bool { return false }

func resampleVector(rows []Row, s *Streams, cursor *[Lanes]uint64, sample []float64, restart uint64) bool {
	return false
}

func scaleVector(rows []Row, drift *Row, volatility float64) bool { return false }

func garchVector(rows []Row, drift, variance *Row, omega, alpha, beta float64) bool { return false }

func expm1Vector(rows []Row) bool { return false }

func walkVector(rows []Row, t *Tally, target float64) bool { return false }

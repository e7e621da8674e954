//go:build !purego

package elementwise

import "github.com/nopeek-go/nopeek/internal/kernel"

var loops = table{
	kernel.NEON: {addNEON, subNEON, mulNEON, mulAddNEON, divOrNEON, minNEON,
		maxNEON, absNEON, sqrtNEON, aboveNEON, elseNEON, addGapNEON},
}

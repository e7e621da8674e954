//go:build !purego

package elementwise

import "github.com/nopeek-go/nopeek/internal/kernel"

var loops = table{
	kernel.AVX2: {addAVX2, subAVX2, mulAVX2, mulAddAVX2, divOrAVX2, minAVX2,
		maxAVX2, absAVX2, sqrtAVX2, aboveAVX2, elseAVX2, addGapAVX2},
	kernel.AVX512: {addAVX512, subAVX512, mulAVX512, mulAddAVX512, divOrAVX512, minAVX512,
		maxAVX512, absAVX512, sqrtAVX512, aboveAVX512, elseAVX512, addGapAVX512},
}

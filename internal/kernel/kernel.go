// Package kernel picks the vector instructions that the hot loops use.
//
// The loops themselves are in the packages below this one. Each is a plain Go
// loop plus assembly. The module in gen writes the assembly, all but that of
// treeshap for arm64, which is written by hand. The build tag purego leaves it out.
package kernel

// Level is a family of vector instructions.
type Level int

// The levels. A processor that has AVX512 also has AVX2.
const (
	Portable Level = iota
	NEON
	AVX2   // with FMA
	AVX512 // F, DQ, BW and VL
)

func (l Level) String() string {
	return [...]string{"portable", "neon", "avx2", "avx512"}[l]
}

// Active is the level in use: the best that the processor has.
var Active = supported[len(supported)-1]

// Each calls f once with each supported level active. It is for tests and
// benchmarks, and nothing else may run a kernel meanwhile.
func Each(f func(Level)) {
	defer func(before Level) { Active = before }(Active)
	for _, level := range supported {
		Active = level
		f(level)
	}
}

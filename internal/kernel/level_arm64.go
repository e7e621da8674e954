//go:build !purego

package kernel

// Every arm64 processor has NEON.
var supported = []Level{Portable, NEON}

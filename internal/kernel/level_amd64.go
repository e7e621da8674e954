//go:build !purego

package kernel

import "golang.org/x/sys/cpu"

var supported = func() []Level {
	switch x := &cpu.X86; {
	case !x.HasAVX2 || !x.HasFMA || !x.HasBMI2:
		return []Level{Portable}
	case x.HasAVX512F && x.HasAVX512DQ && x.HasAVX512BW && x.HasAVX512VL:
		return []Level{Portable, AVX2, AVX512}
	}
	return []Level{Portable, AVX2}
}()

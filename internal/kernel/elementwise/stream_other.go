//go:build !amd64 || purego

package elementwise

// CopyPastCache is copy(dst, src) for a dst that is at least as long, does not overlap
// src, and will not be read soon.
func CopyPastCache(dst, src []float64) { copy(dst[:len(src)], src) }

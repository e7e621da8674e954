//go:build purego || !(amd64 || arm64)

package nn

import "github.com/nopeek-go/nopeek/internal/kernel"

var levels [kernel.AVX512 + 1]*assembly

//go:build !(amd64 || arm64) || purego

package each

var loops table

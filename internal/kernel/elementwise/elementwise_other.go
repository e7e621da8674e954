//go:build !(amd64 || arm64) || purego

package elementwise

var loops table

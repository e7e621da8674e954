//go:build !purego && (amd64 || arm64)

package linear

// productDepth is how many rows of x a tile of c takes in at a time.
func productDepth(c, x *Matrix) int {
	if c.Rows <= 4 && x.Rows > 48 { // x is read once, probably from memory: keep close to its order
		return 16
	}
	return 160
}

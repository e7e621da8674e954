package nn

// A curve is the rational approximation x P(x²) / Q(x²) of x clamped to [low, high].
// P has a leading coefficient of 1, which is left out; the others come highest first.
type curve struct {
	low, high float32
	top       [4]float32
	bottom    [5]float32
}

// table holds the constants that the gates' assembly reads, at fixed offsets.
var table = struct {
	tanh, sigmoid    curve
	half, one, floor float32
}{halved(0), halved(1), 0.5, 1, gradientFloor}

// gradientFloor, added and taken away, rounds to zero what is below 2⁻⁶⁵.
// Gradients fade through time, and denormal numbers are slow on many processors.
const gradientFloor = 0x1p-40

// halved returns tanh(x) for 0, and for 1 tanh(x/2)/2, which is the logistic
// function less a half. The fit, by testdata/fit_tanh.py, is finer than float32.
func halved(times int) curve {
	c := curve{
		low: -8.5, high: 8.5,
		top:    [4]float32{1489.29305, 247668.051, 9400137.06, 70081001.2},
		bottom: [5]float32{57.0817636, 23469.1654, 1823700.14, 32760463.6, 70081002},
	}
	for range times {
		c.low, c.high = 2*c.low, 2*c.high
		for i := range c.top {
			c.top[i] *= float32(int(4) << (2 * i))
		}
		for i := range c.bottom {
			c.bottom[i] *= float32(int(4) << (2 * i))
		}
	}
	return c
}

// at passes a NaN on.
func (c *curve) at(x float32) float32 {
	if x < c.low {
		x = c.low
	} else if x > c.high {
		x = c.high
	}
	s := x * x
	p, q := &c.top, &c.bottom
	return x * ((((s+p[0])*s+p[1])*s+p[2])*s + p[3]) / ((((q[0]*s+q[1])*s+q[2])*s+q[3])*s + q[4])
}

func tanh(x float32) float32    { return table.tanh.at(x) }
func sigmoid(x float32) float32 { return table.sigmoid.at(x) + 0.5 }

func flush(x, floor float32) float32 { return float32(x+floor) - floor }

package ohlcv

import "time"

// Uncertainty is bars.Uncertainty, which documents it.
type Uncertainty struct {
	DateOnly, NoZone  bool
	Early, Late, Idle time.Duration
}

// widest covers both u and other, which must both be date-only or both not.
func (u Uncertainty) widest(other Uncertainty) Uncertainty {
	u.NoZone = u.NoZone || other.NoZone
	u.Early = max(u.Early, other.Early)
	u.Late = max(u.Late, other.Late)
	u.Idle = max(u.Idle, other.Idle)
	return u
}

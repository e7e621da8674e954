"""Prints the coefficients of the rational tanh in curve.go: x P(x^2) / Q(x^2), both of degree 4, P monic.

Linearised least squares on the relative error, reweighted by Lawson's rule toward the minimax fit.
"""

import numpy as np

LIMIT = 8.5
x = LIMIT * np.sin(np.linspace(1e-4, np.pi / 2, 4000))
powers = np.vander((x / LIMIT) ** 2, 5, increasing=True)
f = np.tanh(x) / x
weight, q = np.ones_like(x), np.ones_like(x)
for _ in range(300):
    scale = np.sqrt(weight) / (f * q)
    system = np.hstack([powers, -f[:, None] * powers[:, 1:]]) * scale[:, None]
    norms = np.linalg.norm(system, axis=0)
    c = np.linalg.lstsq(system / norms, f * scale, rcond=None)[0] / norms
    top, bottom = c[:5], np.append(1, c[5:])
    q = powers @ bottom
    error = np.abs(powers @ top / q / f - 1)
    weight *= error / error.mean() + 0.1
    weight /= weight.mean()
top, bottom = (v / LIMIT ** (2 * np.arange(5)) for v in (top, bottom))
print("error", error.max())
print("top", ", ".join(f"{v:.9g}" for v in top[3::-1] / top[4]))
print("bottom", ", ".join(f"{v:.9g}" for v in bottom[::-1] / top[4]))

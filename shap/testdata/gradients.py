"""Writes gradients.json: captum's Integrated Gradients for a small LSTM behind a standard scaler.

    python gradients.py > gradients.json

Weights are in the saved order of docs/lstm.md. PyTorch's second bias of each gate is held at zero.
"""

import json
import sys

import torch
from captum.attr import IntegratedGradients
from torch import nn

torch.set_default_dtype(torch.float64)
torch.manual_seed(1)
WINDOW, COLUMNS, POINTS = 6, 3, 20

lstms = [nn.LSTM(COLUMNS, 7, batch_first=True), nn.LSTM(7, 4, batch_first=True)]
head = nn.Sequential(nn.Linear(4, 5), nn.ReLU(), nn.Linear(5, 2))
weights = [w for l in lstms for w in (l.bias_ih_l0, l.weight_ih_l0, l.weight_hh_l0)]
weights += [w for l in head[::2] for w in (l.bias, l.weight)]
with torch.no_grad():
    for l in lstms:
        l.bias_hh_l0.zero_()
    for w in weights:
        w.copy_((w * 3).round(decimals=2))

rows = (torch.randn(9, COLUMNS) * torch.tensor([1, 10, 0.1]) + 5).round(decimals=3)
baseline = torch.tensor([4.0, 0.0, 5.1])


def forecast(x):
    x = (x - rows.mean(0)) / rows.std(0, correction=0)
    for l in lstms:
        x, _ = l(x)
    return head(x[:, -1])


windows = torch.stack([rows[i:i + WINDOW] for i in range(len(rows) - WINDOW + 1)])
values, excess = zip(*(
    IntegratedGradients(forecast).attribute(windows, baseline.expand_as(windows), target=k, n_steps=POINTS,
                                            method="gausslegendre", return_convergence_delta=True)
    for k in range(2)))


def numbers(tensor):
    return [float(f"{x:.8g}") for x in tensor.flatten().tolist()]


json.dump({
    "Window": WINDOW, "Layers": [7, 4], "Dense": [5], "Points": POINTS,
    "Weights": numbers(torch.cat([w.t().flatten() for w in weights])), "Rows": numbers(rows), "Baseline": numbers(baseline),
    "Values": numbers(torch.stack(values, 1)), "Gaps": numbers(-torch.stack(excess, 1)),
}, sys.stdout, separators=(",", ":"))
print()

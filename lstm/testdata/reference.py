"""Writes reference.json: PyTorch's outputs, gradients and AdamW steps for small networks.

    python reference.py

Weights are in the saved order of docs/lstm.md. PyTorch's second bias of each gate is held at zero.
"""

import json
from pathlib import Path

import torch
from torch import nn

torch.set_default_dtype(torch.float64)
torch.manual_seed(1)


def numbers(tensor):
    return [float(f"{x:.7g}") for x in tensor.flatten().tolist()]


def case(name, rows, window, inputs, layers, dense, outputs, classes, decay, clip):
    lstms = [nn.LSTM(a, b, batch_first=True) for a, b in zip([inputs, *layers], layers)]
    linears = [nn.Linear(a, b) for a, b in zip([layers[-1], *dense], [*dense, outputs])]
    weights = [w for l in lstms for w in (l.bias_ih_l0, l.weight_ih_l0, l.weight_hh_l0)]
    weights += [w for l in linears for w in (l.bias, l.weight)]
    with torch.no_grad():
        for l in lstms:
            l.bias_hh_l0.zero_()
        for w in weights:
            w.copy_((w * 2).round(decimals=2))

    def plain(tensors):
        return numbers(torch.cat([t.t().flatten() for t in tensors]))

    def scores(x):
        for l in lstms:
            x, _ = l(x)
        x = x[:, -1]
        for l in linears[:-1]:
            x = l(x).relu()
        return linears[-1](x)

    x = (torch.randn(rows, window, inputs) * 1.5).round(decimals=2).requires_grad_()
    y = torch.randint(outputs, (rows,)) if classes else torch.randn(rows, outputs).round(decimals=2)
    row_weights = (torch.rand(rows) + 0.5).round(decimals=2)

    def loss():
        each = nn.functional.cross_entropy(scores(x), y, reduction="none") if classes else ((scores(x) - y) ** 2).mean(1)
        return (each * row_weights).mean()

    forecast = scores(x).softmax(1) if classes else scores(x)
    result = {
        "Name": name, "Window": window, "Inputs": inputs, "Layers": layers, "Dense": dense, "Outputs": outputs,
        "Classes": classes, "Rate": 0.01, "Decay": decay, "Clip": clip,
        "X": numbers(x), "Y": numbers(y), "RowWeights": numbers(row_weights), "Start": plain(weights),
        "Forecast": numbers(forecast), "InputGradient": numbers(torch.autograd.grad(forecast[:, -1].sum(), x)[0]),
        "Gradient": plain(torch.autograd.grad(loss(), weights)), "Losses": [],
    }
    groups = [{"params": [w for w in weights if w.dim() == n], "weight_decay": d} for n, d in ((1, 0), (2, decay))]
    adam = torch.optim.AdamW(groups, lr=0.01)
    for _ in range(5):
        adam.zero_grad()
        value = loss()
        value.backward()
        if clip:
            assert nn.utils.clip_grad_norm_(weights, clip) > clip
        adam.step()
        result["Losses"] += numbers(value)
    return result | {"End": plain(weights)}


cases = [
    case("regression", 19, 14, 2, [17, 5], [7], 2, False, 0, 0),
    case("classes", 5, 4, 3, [6], [], 3, True, 0.5, 0.02),
]
Path(__file__).with_name("reference.json").write_text(json.dumps(cases, separators=(",", ":")) + "\n")

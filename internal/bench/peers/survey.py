"""Times the peers on the workloads of survey.txt and linear.py, on two threads.

    python survey.py RUNS SECONDS

reads one workload's name a line, and answers each with {"seconds", "quality"}: the best of up to RUNS runs, none of
which starts after SECONDS. A quality is defined beside the library's side of its workload, and shows that both
sides do the same work.
"""

import contextlib
import io
import json
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor

import linear
import numpy as np
from cases import CASES
from linear import split_mix
from peers import LIMITS, THREADS, best, booster, r2
from threadpoolctl import threadpool_limits

MOST_DAYS = 20_000  # a longer walk has a bar a minute


def tables(c):
    """The training rows, their targets and weights, and the other rows and their targets."""
    cut, rest = (c.train, c.rows) if c.train else (c.rows, c.test)
    x, y = linear.table(cut + rest, c.columns)
    if c.levels:
        x = np.floor(x * c.levels)
    if c.classes:
        y = np.floor((y / 4 + 0.5) * c.classes).clip(0, c.classes - 1).astype(int)
    return x[:cut], y[:cut], 1 + 0.9 * split_mix(cut) if c.weights else None, x[cut:], y[cut:]


def skill(c, actual, outputs):
    if c.quantile:
        return np.maximum(c.quantile * (actual - outputs), (c.quantile - 1) * (actual - outputs)).mean()
    return r2(actual, outputs @ np.arange(c.classes) if c.classes else outputs)


def lstm(c):
    import torch
    from torch import nn

    torch.set_num_threads(THREADS)
    torch.set_flush_denormal(True)
    torch.manual_seed(1)
    widths, first = np.atleast_1d(c.layers).tolist(), (c.window - 1) * c.assets
    x, y, weights, x_test, y_test = tables(c)
    x, x_test = (torch.tensor(t, dtype=torch.float32)[torch.arange(first, len(t))[:, None] + torch.arange(-first, 1, c.assets)]
                 for t in (x, x_test))
    target = torch.tensor(y[first:] if c.classes else ((y[first:] - y.mean()) / y.std()).astype("f4"))
    weights = torch.tensor(weights[first:], dtype=torch.float32) if c.weights else None
    loss = nn.functional.cross_entropy if c.classes else nn.functional.mse_loss

    class Network(nn.Module):
        def __init__(self):
            super().__init__()
            self.layers = nn.ModuleList(nn.LSTM(a, b, batch_first=True) for a, b in zip([c.columns, *widths], widths))
            self.drop, self.head = nn.Dropout(c.dropout), nn.Linear(widths[-1], c.classes or 1)

        def forward(self, x):
            for layer in self.layers[:-1]:
                x = self.drop(layer(x)[0])
            out = self.head(self.drop(self.layers[-1](x)[0][:, -1]))
            return out if c.classes else out[:, 0]

    def fit():
        model = Network()
        adam = torch.optim.Adam(model.parameters(), 0.01, fused=True)
        for rows in (rows for _ in range(c.epochs) for rows in torch.randperm(len(x)).split(c.batch)):
            adam.zero_grad()
            out = model(x[rows])
            ((loss(out, target[rows], reduction="none") * weights[rows]).mean() if c.weights else loss(out, target[rows])).backward()
            adam.step()
        return model.eval()

    def score(out):
        return skill(c, y_test[first:], torch.as_tensor(out).softmax(1).numpy() if c.classes else out * y.std() + y.mean())

    if c.do == "fit":
        return fit, lambda model: score(model(x_test).detach().numpy())
    import onnxruntime

    graph, options = io.BytesIO(), onnxruntime.SessionOptions()
    options.intra_op_num_threads = THREADS
    torch.onnx.export(fit(), (x[:1],), graph, input_names=["x"], dynamic_axes={"x": {0: "rows"}}, dynamo=False)
    runtime = onnxruntime.InferenceSession(graph.getvalue(), options)
    return lambda: np.concatenate([runtime.run(None, {"x": rows.numpy()})[0] for rows in x_test.split(256)]), score


def estimator(c):
    role = "Classifier" if c.classes else "Regressor"
    if c.kind == "boost":
        peer = "xgboost" if c.peer == "xgboost" else "lightgbm"
        options = booster(peer).get_params() | dict(
            n_estimators=c.rounds, max_depth=c.depth, subsample=c.share, colsample_bytree=c.share, objective=None)
        if peer == "xgboost":  # its curvature, which limits a leaf and divides a step, is about 2p(1-p) a row
            curvature = 2 * (c.classes - 1) / c.classes**2 if c.classes else 1
            options |= dict(min_child_weight=c.leaf * curvature, learning_rate=options["learning_rate"] * curvature * (c.classes or 1))
            return getattr(__import__(peer), "XGB" + role)(**options)
        options |= dict(num_leaves=2**c.depth, min_child_samples=c.leaf, subsample_freq=int(c.share < 1))
        return getattr(__import__(peer), "LGBM" + role)(**options | (dict(objective="quantile", alpha=c.quantile) if c.quantile else {}))
    options = dict(max_depth=c.depth or None, min_samples_leaf=c.leaf, random_state=1)
    if c.kind == "tree":
        from sklearn import tree

        return getattr(tree, "DecisionTree" + role)(**options)
    if c.peer == "onedal":
        from sklearnex import ensemble
    else:
        from sklearn import ensemble
    name = {"forest": "RandomForest", "extra": "ExtraTrees"}[c.kind]
    return getattr(ensemble, name + role)(n_estimators=c.trees, max_features=c.tries, n_jobs=THREADS, **options)


def trees(c):
    x, y, weights, x_test, y_test = tables(c)
    model = estimator(c)

    def predict(model):
        return model.predict_proba(x_test) if c.classes else model.predict(x_test)

    def score(model):
        return skill(c, y_test, predict(model))

    def mean_abs(values):
        return np.abs(values).mean(0).sum()

    if c.do == "fit":
        return lambda: model.fit(x, y, sample_weight=weights), score
    model.fit(x, y, sample_weight=weights)
    if c.do == "predict":
        return lambda: predict(model), lambda outputs: skill(c, y_test, outputs)
    if c.do == "save":
        return lambda: pickle.dumps(model, 5), lambda file: score(pickle.loads(file))
    if c.do == "load":
        file = pickle.dumps(model, 5)
        return lambda: pickle.loads(file), score
    if c.do == "permutation":
        from sklearn.inspection import permutation_importance

        model.set_params(n_jobs=1)  # threads by feature cost less than threads by tree
        return (lambda: permutation_importance(model, x_test, y_test, n_repeats=5, n_jobs=THREADS, random_state=1),
                lambda result: result.importances_mean.sum())
    if c.do == "shap":
        from xgboost import DMatrix

        return lambda: model.get_booster().predict(DMatrix(x_test), pred_contribs=True), lambda values: mean_abs(values[:, 0, :-1])
    import shap

    if c.do == "intervene":
        return lambda: shap.TreeExplainer(model, x[:100]).shap_values(x_test, check_additivity=False), mean_abs

    def sample(rows=x_test):
        return shap.PermutationExplainer(model.booster_.predict, x[:100])(rows, max_evals=2 * c.columns + 1, silent=True).values

    sample(x_test[:1])  # compiles
    return sample, mean_abs


def paths(c):
    import numba

    freedom, block, alpha, beta, steps = c.freedom, c.block, c.alpha, c.beta, 777
    shocks = np.outer(3**0.5 * split_mix(1000), [1, -1]).ravel()

    @numba.njit(nogil=True, fastmath=True)
    def draw(rng, count):
        out = np.empty((count, 4))
        for p in range(count):
            level, peak, worst, total, squares, downside, variance, at = 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0
            for step in range(steps):
                if block:
                    at = int(rng.random() * len(shocks)) if step == 0 or rng.random() * block < 1 else (at + 1) % len(shocks)
                    z = shocks[at]
                elif freedom:
                    z = rng.standard_t(freedom) * np.sqrt((freedom - 2) / freedom)
                else:
                    z = rng.standard_normal() * np.sqrt(variance)
                    variance = 1 - alpha - beta + alpha * z * z + beta * variance
                level += 0.0003 + 0.011 * z
                peak, r = max(peak, level), np.exp(0.0003 + 0.011 * z) - 1
                worst, total, squares, downside = min(worst, level - peak), total + r, squares + r * r, downside + min(r, 0.0) ** 2
            sd = np.sqrt((squares - total * total / steps) / (steps - 1))
            out[p] = np.exp(level * 252 / steps) - 1, total / steps / sd, total / np.sqrt(downside * steps), 1 - np.exp(worst)
        return out

    streams = [np.random.Generator(np.random.SFC64(seed)) for seed in range(THREADS)]
    draw(streams[0], 1)  # compiles

    def run():
        with ThreadPoolExecutor(THREADS) as pool:
            return np.vstack(list(pool.map(draw, streams, [c.rows // THREADS] * THREADS)))

    return run, lambda out: out[:, 3].mean()


def walks(assets, count):
    """Open, high, low, close and volume, each with a row for every asset."""
    u = split_mix(4 * assets * count).reshape(assets, count, 4)
    close = 100 * np.cumprod(1 + 0.001 * u[..., 0], axis=1)
    open_ = np.hstack([np.full((assets, 1), 100.0), close[:, :-1]])
    high, low = np.maximum(open_, close) * (1.0005 + 0.0004 * u[..., 1]), np.minimum(open_, close) / (1.0005 + 0.0004 * u[..., 2])
    return np.array([open_, high, low, close, np.floor(10_000 + 9000 * u[..., 3])])


def indicators(c):
    import talib as t

    _, high, low, close, volume = walks(1, c.rows)[:, 0]
    return {
        "trend": lambda: (t.ADX(high, low, close, 17), t.CCI(high, low, close, 23), t.WMA(close, 45), t.ROC(close, 9)),
        "range": lambda: (t.WILLR(high, low, close, 19), t.MFI(high, low, close, volume, 11), t.MAX(close, 250), t.MIN(close, 250)),
        "moments": lambda: (t.STDDEV(close, 63, (63 / 62) ** 0.5), t.CORREL(close, volume, 63), t.SUM(close, 7)),
    }[c.do], lambda columns: sum(values[-1] for values in columns)


def read(c):
    import pandas as pd

    times = (np.datetime64("2000-01-01") + np.arange(c.rows) * np.timedelta64(*((60, "s") if c.rows > MOST_DAYS else (1, "D")))).tolist()
    lines = ("%s,%.4f,%.4f,%.4f,%.4f,%.0f\n" % row for row in zip(times, *walks(1, c.rows)[:, 0].tolist()))
    file = ("Date,Open,High,Low,Close,Volume\n" + "".join(lines)).encode()
    return lambda: pd.read_csv(io.BytesIO(file), parse_dates=["Date"], date_format="ISO8601"), lambda frame: frame.Close.mean()


def panel(c):
    """The standard features and the next return, on frames with a column for every asset."""
    import pandas as pd

    days = pd.date_range("2000-01-01", periods=c.bars)
    _, high, low, close, volume = (pd.DataFrame(field.T, days) for field in walks(c.rows // c.bars, c.bars))

    def run():
        r, change = np.log(close).diff(), close.diff()
        short, medium, long = (np.sqrt((r * r).rolling(n).mean()) for n in (5, 20, 60))
        gain, move = (x.ewm(alpha=1 / 14, adjust=False).mean() for x in (change.clip(lower=0), change.abs()))
        spread = np.sqrt((np.log(high / low) ** 2).rolling(5).mean() / np.log(16))
        angles = [2 * np.pi * x.to_numpy()[:, None] for x in ((days.dayofweek + 1) / 7, days.dayofyear / 365.25)]
        columns = [
            *((r.shift(lag) / medium) for lag in range(3)), *(r.rolling(n).sum() / n**0.5 / long for n in (5, 20, 60)),
            100 * gain / move, (close - close.rolling(20).mean()) / close.rolling(20).std(), medium, short / medium, medium / long,
            close.diff(20).abs() / change.abs().rolling(20).sum(), close / close.rolling(60).max() - 1,
            *(f(angle) for angle in angles for f in (np.sin, np.cos)),
            spread / (spread + medium), np.log1p(volume / volume.rolling(20).mean()), close.shift(-1) / close - 1,
        ]
        return np.stack([np.broadcast_to(column, close.shape)[60:-1] for column in columns], -1).reshape(-1, len(columns))

    return run, lambda table: np.abs(table[:, :-1]).mean()


def score(c):
    from scipy.stats import spearmanr
    from sklearn import metrics

    p, noise = np.ascontiguousarray(split_mix(2 * c.rows).reshape(-1, 2).T)
    actual = 0.4 * p + noise
    classes, called = np.floor(actual + 0.5).astype(int), np.floor(p + 0.5).astype(int)
    probabilities = np.column_stack([0.25 - 0.2 * p, np.full(c.rows, 0.5), 0.25 + 0.2 * p])

    def width(resampled):
        """Of the interval from 1,000 resamples, each made from the starts of its blocks."""
        rng = np.random.default_rng(1)
        scores = [resampled(rng.integers(c.rows, size=c.rows // c.block)) for _ in range(1000)]
        return np.ptp(np.quantile(scores, [0.025, 0.975])) * c.rows**0.5

    def blocks(values):
        return np.lib.stride_tricks.sliding_window_view(np.concatenate([values, values[:c.block - 1]]), c.block)

    def block_mean():
        means = blocks(actual).mean(1)
        return width(lambda starts: means[starts].mean())

    def block_rmse():  # like the library's, it resamples both sides, as any score would need
        a, b = blocks(actual), blocks(p)
        return width(lambda starts: np.sqrt(np.mean((a[starts] - b[starts]) ** 2)))

    return {
        "mcc": lambda: metrics.matthews_corrcoef(classes, called),
        "auc": lambda: metrics.roc_auc_score(classes == 1, p),
        "logloss": lambda: metrics.log_loss(classes, probabilities),
        "rank": lambda: spearmanr(actual, p).statistic,
        "blockmean": block_mean,
        "blockrmse": block_rmse,
    }[c.do], float


def measure(name):
    if name not in CASES:
        return linear.run(*name.split("-"))
    case = CASES[name]
    run, quality = globals()["trees" if case.kind in ("forest", "extra", "tree", "boost") else case.kind](case)
    seconds, result = best(run)
    return seconds, float(quality(result))


if __name__ == "__main__":
    LIMITS.update(runs=int(sys.argv[1]), seconds=float(sys.argv[2]))
    for line in sys.stdin:
        with contextlib.redirect_stdout(sys.stderr), threadpool_limits(THREADS):
            seconds, quality = measure(line.strip())
        print(json.dumps({"seconds": seconds, "quality": quality}), flush=True)

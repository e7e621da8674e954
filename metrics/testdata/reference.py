"""Writes reference.json: inputs, and what scikit-learn, SciPy, statsmodels and NumPy make of them.

Run it in this folder: python reference.py
"""
import itertools
import json

import numpy as np
import scipy
import sklearn
import statsmodels
import statsmodels.api as sm
from scipy import stats
from sklearn import metrics as m
from statsmodels.stats.multitest import multipletests
from statsmodels.tsa.stattools import acovf

rng = np.random.default_rng(1)
n = 123
actual = (np.convolve(rng.standard_t(5, n + 2), np.ones(3), "valid") / 100 + 0.002).round(5)
predicted = (0.3 * actual + rng.normal(0, 0.01, n)).round(3)  # coarse, so that there are ties
predicted[predicted == 0] = 0.001
baseline = np.full(n, 0.002)
classes = np.digitize(actual, [-0.008, 0.012]) - 1.0
calls = np.digitize(predicted, [-0.004, 0.006]) - 1.0
p = rng.integers(1, 20, (n, 3)) + 6 * (classes[:, None] == [-1, 0, 1])
p = (p / p.sum(1, keepdims=True)).round(3)
p[:, 2] = (1 - p[:, 0] - p[:, 1]).round(3)
pvalues = np.array([0.04, 0.001, 0.3, 0.011, 0.04, 0.9])
strategies = rng.normal(0, 0.01, (5, 60)).round(4)
trials = np.array([0.3, -0.5, 1.1, 0.8, 0.1, 1.6])

hac = sm.OLS(actual, np.ones(n)).fit(cov_type="HAC", cov_kwds={"maxlags": 7, "use_correction": False}, use_t=True)
paired = stats.ttest_rel(actual, predicted)
equity = np.concatenate([[1], np.cumprod(1 + actual)])
drawdown = (1 - equity / np.maximum.accumulate(equity)).max()
cagr = equity[-1] ** (52 / n) - 1


def diebold_mariano(d, h):
    g = acovf(d, nlag=h - 1, fft=False)
    return d.mean() / np.sqrt((g[0] + 2 * g[1:].sum()) / n) * np.sqrt((n + 1 - 2 * h + h * (h - 1) / n) / n)


def pesaran_timmermann(y, x):
    py, px = (y > 0).mean(), (x > 0).mean()
    star = py * px + (1 - py) * (1 - px)
    v = ((2 * py - 1) ** 2 * px * (1 - px) + (2 * px - 1) ** 2 * py * (1 - py)) / n + 4 * py * px * (1 - py) * (1 - px) / n**2
    return ((y * x > 0).mean() - star) / np.sqrt(star * (1 - star) / n - v)


def deflated(r, trials, year):
    s, k = r.mean() / r.std(ddof=1), len(trials)
    z = (1 - np.euler_gamma) * stats.norm.ppf(1 - 1 / k) + np.euler_gamma * stats.norm.ppf(1 - 1 / (k * np.e))
    hurdle = trials.std(ddof=1) / np.sqrt(year) * z
    spread = np.sqrt(1 - stats.skew(r) * s + (stats.kurtosis(r, fisher=False) - 1) / 4 * s * s)
    return stats.norm.cdf((s - hurdle) * np.sqrt(len(r) - 1) / spread)


def overfit(r, blocks):
    block, logits = np.arange(r.shape[1]) * blocks // r.shape[1], []
    for chosen in itertools.combinations(range(blocks), blocks // 2):
        inside, outside = (x.mean(1) / x.std(1) for x in (r[:, np.isin(block, chosen)], r[:, ~np.isin(block, chosen)]))
        rank = stats.rankdata(outside)[inside.argmax()] / (len(r) + 1)
        logits.append(np.log(rank / (1 - rank)))
    return np.mean((1 - np.sign(logits)) / 2)


want = {
    "RMSE": m.root_mean_squared_error(actual, predicted),
    "MAE": m.mean_absolute_error(actual, predicted),
    "MAPE": m.mean_absolute_percentage_error(actual, predicted),
    "MASE": m.mean_absolute_error(actual, predicted) / m.mean_absolute_error(actual[5:], actual[:-5]),
    "R2": m.r2_score(actual, predicted),
    "OutOfSampleR2": 1 - m.mean_squared_error(actual, predicted) / m.mean_squared_error(actual, baseline),
    "Pinball": m.mean_pinball_loss(actual, predicted, alpha=0.1),
    "RankCorrelation": stats.spearmanr(actual, predicted).statistic,
    "HitRate": m.accuracy_score(actual > 0, predicted > 0),
    "Accuracy": m.accuracy_score(classes, calls),
    "Precision": m.precision_score(classes == 1, calls == 1),
    "Recall": m.recall_score(classes == -1, calls == -1),
    "F1": m.f1_score(classes == 0, calls == 0),
    "MacroPrecision": m.precision_score(classes, calls, average="macro"),
    "MacroPrecision, one class never called": m.precision_score(classes, np.abs(calls), average="macro", zero_division=np.nan),
    "MacroRecall": m.balanced_accuracy_score(classes, calls),
    "MCC": m.matthews_corrcoef(classes, calls),
    "LogLoss": m.log_loss(classes, p),
    "Brier": m.brier_score_loss(classes, p),
    "Brier, two classes": m.brier_score_loss(classes == 1, p[:, 2]),
    "AUC": m.roc_auc_score(classes == 1, predicted),
    "CAGR": cagr,
    "Volatility": actual.std(ddof=1) * np.sqrt(52),
    "Sharpe": (actual.mean() * 52 - 0.03) / (actual.std(ddof=1) * np.sqrt(52)),
    "Sortino": (actual.mean() * 52 - 0.03) / np.sqrt(52 * np.mean(np.minimum(actual - 0.03 / 52, 0) ** 2)),
    "MaxDrawdown": drawdown,
    "Calmar": cagr / drawdown,
    "ValueAtRisk": -np.quantile(actual, 0.05),
    "ExpectedShortfall": -np.sort(np.repeat(actual, 20))[:n].mean(),
    "NeweyWest.StdErr": hac.bse[0],
    "NeweyWest.PTwoSided": hac.pvalues[0],
    "PairedT.Statistic": paired.statistic,
    "PairedT.PTwoSided": paired.pvalue,
    "PairedT.PGreater": stats.ttest_rel(actual, predicted, alternative="greater").pvalue,
    "DieboldMariano": diebold_mariano((actual - baseline) ** 2 - (actual - predicted) ** 2, 2),
    "ClarkWest": diebold_mariano((actual - baseline) ** 2 - (actual - predicted) ** 2 + (baseline - predicted) ** 2, 2),
    "PesaranTimmermann": pesaran_timmermann(actual, predicted),
    "DeflatedSharpe": deflated(actual, trials, 52),
    "OverfitProbability": overfit(strategies, 6),
}
arrays = dict(actual=actual, predicted=predicted, baseline=baseline, classes=classes, calls=calls, probabilities=p.ravel(),
              p=pvalues, holm=multipletests(pvalues, method="holm")[1], strategies=strategies, trials=trials,
              confusion=m.confusion_matrix(classes, calls))
out = {"versions": {x.__name__: x.__version__ for x in (np, scipy, sklearn, statsmodels)}, "want": want}
out.update({name: a.tolist() for name, a in arrays.items()})
with open("reference.json", "w") as f:
    f.write("{\n" + ",\n".join(f"{json.dumps(k)}: {json.dumps(v, separators=(',', ':'))}" for k, v in out.items()) + "\n}\n")

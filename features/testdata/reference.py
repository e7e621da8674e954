"""Writes reference.csv: synthetic bars, and indicators from TA-Lib, pandas and numpy.

Run it in this folder with ta-lib and pandas installed.
"""
import numpy as np
import pandas as pd
import talib
from scipy.special import binom

rng = np.random.default_rng(7)
n = 90
c = np.round(100 * np.exp(np.cumsum(rng.standard_t(4, n) * 0.015)), 2)
c[40] = c[39]  # an unchanged close
o = np.round(np.concatenate([[100.0], c[:-1]]) * np.exp(rng.normal(0, 0.006, n)), 2)
h = np.round(np.maximum(o, c) * (1 + rng.uniform(0.001, 0.01, n)), 2)
l = np.round(np.minimum(o, c) * (1 - rng.uniform(0.001, 0.01, n)), 2)
v = np.round(rng.lognormal(10, 1, n))
close = pd.Series(c)

columns = {
    "open": o, "high": h, "low": l, "close": c, "volume": v,
    "sma": talib.SMA(c, 20), "ema": talib.EMA(c, 20), "wma": talib.WMA(c, 11), "sum": talib.SUM(c, 7),
    "rsi": talib.RSI(c, 14), "atr": talib.ATR(h, l, c, 14), "true_range": talib.TRANGE(h, l, c),
    "williams_r": talib.WILLR(h, l, c, 14), "adx": talib.ADX(h, l, c, 14), "adx_2": talib.ADX(h, l, c, 2),
    "cci": talib.CCI(h, l, c, 20), "mfi": talib.MFI(h, l, c, v, 14), "obv": talib.OBV(c, v),
    "roc": talib.ROC(c, 10), "returns": talib.ROCP(c, 3), "change": talib.MOM(c, 5),
    "lowest": talib.MIN(c, 13), "highest": talib.MAX(c, 30), "correlation": talib.CORREL(h, v, 15),
    "beta": talib.BETA(o, c, 12), "ema_of_rsi": talib.EMA(talib.RSI(c, 5), 4),
    "stddev": close.rolling(9).std(), "skew": close.pct_change().rolling(21).skew(),
    "zscore": (close - close.rolling(10).mean()) / close.rolling(10).std(),
    "simple_rsi": 100 * close.diff().clip(lower=0).rolling(14).mean() / close.diff().abs().rolling(14).mean(),
    "efficiency": close.diff(10).abs() / close.diff().abs().rolling(10).sum(),
    "drawdown": close / close.rolling(25).max() - 1, "peak_drawdown": close / close.cummax() - 1,
    "realised": np.sqrt((np.log(close).diff() ** 2).rolling(20).mean()),
    "parkinson": np.sqrt(pd.Series(np.log(h / l) ** 2).rolling(10).mean() / (4 * np.log(2))),
    "garman_klass": np.sqrt(pd.Series(np.log(h / l) ** 2 / 2 - (2 * np.log(2) - 1) * np.log(c / o) ** 2).rolling(10).mean()),
    "fracdiff": np.concatenate([np.full(11, np.nan), np.convolve(c, binom(0.4, np.arange(12)) * (-1) ** np.arange(12), "valid")]),
}
columns.update(zip(["macd", "macd_signal", "macd_histogram"], talib.MACD(c, 12, 26, 9)))
columns.update(zip(["upper", "middle", "lower"], talib.BBANDS(c, 20, 2, 2)))
columns.update(zip(["k", "d"], talib.STOCH(h, l, c, 14, 3, 0, 3, 0)))
columns["percent_b"] = (c - columns["lower"]) / (columns["upper"] - columns["lower"])
pd.DataFrame(columns).to_csv("reference.csv", index=False, na_rep="NaN", float_format="%.13g")

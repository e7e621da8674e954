"""Writes reference.json: what scikit-learn and LightGBM predict for their training rows.

    python reference.py
"""

import json
from pathlib import Path
from unittest.mock import patch

import numpy as np
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

rng = np.random.default_rng(1)
n = 240
x = rng.integers(0, 40, (n, 4)).astype(float)  # few enough values for each to have a bin
y = np.round(np.sin(x[:, 0] / 6) + x[:, 1] * x[:, 2] / 600 + rng.normal(0, 0.5, n), 4)
weights = np.round(rng.uniform(0.2, 3, n), 3)
weights /= weights.mean()
three, two = np.digitize(y, [0.2, 1.1]), np.digitize(y, [0.5])

boost = dict(n_estimators=12, max_depth=2, learning_rate=0.2, reg_lambda=2, min_child_samples=1,
             min_child_weight=0, min_data_in_bin=1, n_jobs=1, verbose=-1)
# With a penalty, LightGBM's deeper trees depart from an exhaustive search.
deep = boost | dict(max_depth=4, min_child_samples=8, reg_lambda=0)
tree = DecisionTreeRegressor(min_samples_leaf=6, random_state=0).fit(x, y, weights)
gini = DecisionTreeClassifier(min_samples_leaf=10, max_depth=4, random_state=0).fit(x, three, weights)

# scikit-learn moves Huber's turning point every round, so it is given the fixed one, and the start that goes with it.
robust = dict(n_estimators=12, max_depth=2, learning_rate=0.2, random_state=0)
median = np.quantile(y, 0.5, weights=weights, method="inverted_cdf")
delta = 2 * np.quantile(abs(y - median), 0.5, weights=weights, method="inverted_cdf")
start = DummyRegressor(strategy="constant", constant=median + np.average(np.clip(y - median, -delta, delta), weights=weights))
with patch("sklearn.ensemble._gb.set_huber_delta", lambda loss, **_: setattr(loss.closs, "delta", float(delta))):
    huber = GradientBoostingRegressor(loss="huber", init=start, **robust).fit(x, y, weights)
# Round 11 would give a light row a leaf of its own, which Boosted.MinLeaf counts as less than one row.
quantile = GradientBoostingRegressor(loss="quantile", alpha=0.7, **robust | dict(n_estimators=10)).fit(x, y, weights)
expected = {
    "huber": huber.predict(x),
    "quantile": quantile.predict(x),
    "tree": tree.predict(x),
    "importance": DecisionTreeRegressor(max_depth=3).fit(x, y, weights).feature_importances_,
    "gini": gini.predict_proba(x),
    "squared": LGBMRegressor(**deep).fit(x, y).predict(x),
    "l1": LGBMRegressor(**boost, reg_alpha=1.5 * y.std()).fit(x, y).predict(x),
    "weighted": LGBMRegressor(**boost).fit(x, y, weights).predict(x),
    "two": LGBMClassifier(**boost).fit(x, two).predict_proba(x),
    "three": LGBMClassifier(**boost).fit(x, three).predict_proba(x),
}
data = {"X": x.astype(int), "Y": y, "Weights": weights.round(9), "Two": two, "Three": three}
out = {k: v.tolist() for k, v in data.items()} | {"Expected": {k: v.round(8).ravel().tolist() for k, v in expected.items()}}
Path(__file__).with_name("reference.json").write_text(json.dumps(out, separators=(",", ":")) + "\n")

"""Writes reference.json: scikit-learn's outputs on a small seeded table.

    python reference.py > reference.json
"""

import json

import numpy as np
import sklearn
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR, LinearSVC, LinearSVR

rng = np.random.default_rng(7)
table = ((rng.normal(size=(232, 4)) @ rng.normal(size=(4, 4))) * [1, 3, 0.5, 1] + [0, 10, -2, 1]).round(3)
x, new = table[:220], table[220:]
signal = np.tanh(x[:, 0]) + 0.2 * x[:, 1] - 2
y = np.column_stack([signal + rng.normal(size=220) * 0.5, x[:, 2] + rng.normal(size=220)]).round(3)
three, two = np.digitize(y[:, 0], [-0.5, 0.7]), (y[:, 0] > 0.3).astype(int)
w = rng.uniform(0.2, 2, 220).round(2)
scaler = StandardScaler().fit(x, sample_weight=w)
z, new_z = scaler.transform(x), scaler.transform(new)


def logistic(c):
    return LogisticRegression(C=c, solver="newton-cg", tol=1e-12)


def each_against_rest(model):
    return np.column_stack([model.fit(x, three == k, w).decision_function(new) for k in range(3)])


# liblinear penalises the intercept, but hardly at all when its column is this large.
free = {"dual": False, "intercept_scaling": 1000, "tol": 1e-14, "max_iter": 100_000}
want = {
    "ridge": Ridge(30).fit(z, y, w).predict(new_z),
    "ridge raw": Ridge(30).fit(x, y, w).predict(new),
    "logistic": logistic(1 / (4 * w.mean())).fit(z, three, w).predict_proba(new_z),
    "logistic raw": logistic(2).fit(x, three, w).predict_proba(new),
    "logistic two": logistic(0.1).fit(x, two, w).predict_proba(new),
    "neighbours": KNeighborsRegressor(7).fit(x, y).predict(new),
    "neighbours classes": KNeighborsClassifier(7).fit(x, three).predict_proba(new),
    "svr": SVR(C=2, gamma=0.05, epsilon=0.2, tol=1e-9).fit(x, y[:, 0], w).predict(new),
    "svr scale": SVR(tol=1e-9).fit(x, y[:, 0]).predict(new),
    "svc": each_against_rest(SVC(C=2, gamma=0.1, tol=1e-9)),
    "linear svr": LinearSVR(C=0.1, epsilon=0.2, loss="squared_epsilon_insensitive", **free).fit(x, y[:, 0], w).predict(new),
    "linear svc": each_against_rest(LinearSVC(C=0.1, **free)),
}
print(json.dumps({
    "sklearn": sklearn.__version__, "x": x.tolist(), "new": new.tolist(), "y": y.T.tolist(), "three": three.tolist(),
    "two": two.tolist(), "weights": w.tolist(), "want": {k: v.ravel().round(11).tolist() for k, v in want.items()},
}, separators=(",", ":")))

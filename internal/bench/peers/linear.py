"""Times scikit-learn on one workload of ../linear.go, on two threads.

    python linear.py DIR WORKLOAD sklearn

prints the same line as peers.py. The tables are generated, so DIR is not read. A run fits, and then
transforms or predicts the test rows. Quality is the variance of a scaler's output, or the held-out R².
"""

import json
import sys

import numpy as np
from peers import THREADS, best, r2
from sklearn.calibration import CalibratedClassifierCV
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.preprocessing import RobustScaler, StandardScaler
from sklearn.svm import SVC, SVR, LinearSVR
from threadpoolctl import threadpool_limits

# Training rows, test rows, columns.
SHAPES = {
    "small": (800, 400, 20), "study": (3000, 600, 18), "medium": (20_000, 2000, 20), "narrow": (200_000, 20_000, 4),
    "broad": (4000, 1000, 500), "wide": (20_000, 2000, 500), "large": (1_000_000, 2000, 20),
}


def split_mix(count):
    z = np.arange(1, count + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ z >> 30) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ z >> 27) * np.uint64(0x94D049BB133111EB)
    return ((z ^ z >> 31) >> 11) / 2.0**52 - 1


def table(rows, columns):
    u = split_mix(rows * (columns + 4)).reshape(rows, -1)
    x = np.ascontiguousarray(1.5 * u[:, 4:] + u[:, np.arange(columns) % 3])
    return x, 0.5 * x[:, 0] + np.sin(2 * x[:, 1]) - 0.3 * x[:, 3] + 1.5 * u[:, 3]


def estimator(method, rows):
    # Like the library's, the classifier is fitted once and calibrated on the last fifth.
    held_out = [(np.arange(rows * 4 // 5), np.arange(rows * 4 // 5, rows))]
    return {
        "standard": StandardScaler(),
        "robust": RobustScaler(),
        "pca": PCA(10),
        "ridge": Ridge(10),
        "logistic": LogisticRegression(C=0.1),
        "neighbours": KNeighborsRegressor(25, n_jobs=THREADS),
        "linearsvm": LinearSVR(C=0.05, epsilon=0.1, loss="squared_epsilon_insensitive", dual=False),
        "svr": SVR(),
        "svc": CalibratedClassifierCV(SVC(), cv=held_out),
    }[method]


def run(method, shape):
    rows, test, columns = SHAPES[shape]
    x, y = table(rows + test, columns)
    model = estimator(method, rows)
    if method in ("standard", "robust", "pca"):
        seconds, out = best(lambda: model.fit(x[:rows]).transform(x[rows:]))
        return seconds, float(out.var())
    if method in ("logistic", "svc"):
        y = y.round().clip(-1, 1)
        seconds, out = best(lambda: model.fit(x[:rows], y[:rows]).predict_proba(x[rows:]))
        return seconds, r2(y[rows:], out[:, 2] - out[:, 0])
    seconds, out = best(lambda: model.fit(x[:rows], y[:rows]).predict(x[rows:]))
    return seconds, r2(y[rows:], out)


if __name__ == "__main__":
    _, workload, peer = sys.argv[1:]
    with threadpool_limits(THREADS):
        seconds, quality = run(*workload.split("-"))
    print(json.dumps({"workload": workload, "peer": peer, "seconds": seconds, "quality": quality}))

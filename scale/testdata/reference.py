"""Writes reference.json: scikit-learn's outputs on a small seeded table.

    python reference.py > reference.json
"""

import json

import numpy as np
import sklearn
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, RobustScaler, StandardScaler

rng = np.random.default_rng(3)
table = ((rng.standard_t(4, (66, 5)) @ rng.normal(size=(5, 5))) * [1, 4, 0.5, 1, 2] + [0, 100, -2, 1, 5]).round(3)
x, new = table[:60], table[60:]
w = rng.uniform(0.2, 2, 60).round(2)
gaps = table.copy()
gaps.ravel()[::7] = np.nan
holed, new_holed = gaps[:60], gaps[60:]

want = {
    "standard": StandardScaler().fit(x).transform(new),
    "standard weighted": StandardScaler().fit(x, sample_weight=w).transform(new),
    "standard gaps": StandardScaler().fit(holed).transform(new_holed),
    "minmax gaps": MinMaxScaler().fit(holed).transform(new_holed),
    "robust gaps": RobustScaler().fit(holed).transform(new_holed),
    "robust tail": RobustScaler(quantile_range=(10, 90)).fit(x).transform(new),
    "winsor gaps": new_holed.clip(*np.nanquantile(holed, [0.2, 0.8], axis=0)),
    "median gaps": SimpleImputer(strategy="median").fit(holed).transform(new_holed),
    "mean gaps": SimpleImputer().fit(holed).transform(new_holed),
    "pca": PCA(svd_solver="full").fit(x).transform(new),
    "pca whiten": PCA(3, whiten=True, svd_solver="full").fit(x).transform(new),
    "pca variance": make_pipeline(StandardScaler(), PCA(0.9, svd_solver="full")).fit(x).transform(new),
}
print(json.dumps({
    "sklearn": sklearn.__version__, "table": table.tolist(), "weights": w.tolist(),
    "want": {k: np.nan_to_num(v, nan=-999).ravel().round(12).tolist() for k, v in want.items()},
}, separators=(",", ":")))

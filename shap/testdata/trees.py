"""Writes trees.json: scikit-learn forests, and the shap package's values for them.

    python trees.py > trees.json

The inputs are multiples of 1/16, which float32 holds exactly, as it does every threshold.
"""

import json
import sys

import numpy as np
import shap
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

rng = np.random.default_rng(1)
x = np.round(rng.normal(size=(66, 6)) * 16) / 16
y = x[:, 0] * x[:, 1] + np.sin(2 * x[:, 2]) + rng.normal(size=66) * 0.3
rows, background = x[60:], x[:20]


def export(tree, count):
    """The tree with siblings side by side, and the averaging in its values."""
    order, nodes, values = [0], [], []
    for i in order:
        node = {"Cover": tree.weighted_n_node_samples[i]}
        if tree.children_left[i] < 0:
            node |= {"Feature": -1, "Child": len(values)}
            values += (tree.value[i, 0] / count).tolist()
        else:
            node |= {"Feature": int(tree.feature[i]), "Threshold": tree.threshold[i], "Child": len(order)}
            order += [tree.children_left[i], tree.children_right[i]]
        nodes.append(node)
    return {"Nodes": nodes, "Values": values, "Width": tree.value.shape[2]}


def explained(explainer):
    values = explainer.shap_values(rows).reshape(len(rows), x.shape[1], -1)
    return {"Base": np.ravel(explainer.expected_value).tolist(), "Values": values.transpose(0, 2, 1).ravel().tolist()}


cases = []
for model in (RandomForestRegressor(2, random_state=1).fit(x[:60], y[:60]),
              RandomForestClassifier(2, random_state=1).fit(x[:60], np.digitize(y[:60], [-0.5, 0.5]))):
    trees = [export(t.tree_, 2) for t in model.estimators_]
    cases.append({
        "Ensemble": {"Features": x.shape[1], "Base": [0] * trees[0]["Width"], "Trees": trees},
        "Rows": rows.ravel().tolist(),
        "Background": background.ravel().tolist(),
        "ByCover": explained(shap.TreeExplainer(model, feature_perturbation="tree_path_dependent")),
        "Interventional": explained(shap.TreeExplainer(model, background, feature_perturbation="interventional")),
    })
json.dump(cases, sys.stdout, separators=(",", ":"))
print()

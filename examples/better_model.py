"""From a raw table with real label errors to a better model.

Nurses in two emergency rooms gave 1,267 patients a level of urgency, and three experts later gave
their own (Moon, Shim, Park and Park, 2019). The model learns from the nurses alone, and is tested
against the experts. docs/data.md says where to get triage.csv.

    python examples/better_model.py triage.csv
"""

import sys

import pandas as pd
from matplotlib.figure import Figure
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import accuracy_score, roc_auc_score
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from hostile_filter import HostilityWeightedClassifier

X = pd.read_csv(sys.argv[1]).fillna({"Chief_complain": ""})
by_nurses, by_experts = X.pop("label"), X.pop("gold")

encoder = make_column_transformer(
    (CountVectorizer(min_df=10), "Chief_complain"),
    (OneHotEncoder(handle_unknown="ignore"), ["Arrival mode"]),
    remainder="passthrough",
    sparse_threshold=0,
)
booster = HistGradientBoostingClassifier(max_leaf_nodes=15, early_stopping=True, random_state=0)
pipeline = make_pipeline(encoder, booster)
# The wrapper is the only change.
models = {"labels as given": pipeline, "soft labels": HostilityWeightedClassifier(pipeline)}

results, folds = [], StratifiedKFold(4, shuffle=True, random_state=0)
for fold, (train, test) in enumerate(folds.split(X, by_nurses)):
    for name, model in models.items():
        model.fit(X.iloc[train], by_nurses[train])
        accuracy = accuracy_score(by_experts[test], model.predict(X.iloc[test]))
        auc = roc_auc_score(by_experts[test], model.predict_proba(X.iloc[test]), multi_class="ovr")
        results.append({"fold": fold, "model": name, "Accuracy": accuracy, "AUC": auc})
results = pd.DataFrame(results)
print(results.groupby("model")[["Accuracy", "AUC"]].mean().round(3))

figure = Figure(figsize=(7.2, 2.8), layout="constrained")
figure.suptitle(
    "Trained on nurses' labels, tested against experts. Each line is one fold.", size=10
)
for ax, metric in zip(figure.subplots(1, 2), ["Accuracy", "AUC"], strict=True):
    ax.plot(results.pivot_table(metric, "model", "fold"), "o-", color="#0072B2")
    ax.set(ylabel=metric, xlim=(-0.3, 1.3))
    ax.spines[["top", "right"]].set_visible(False)
figure.savefig("better_model.png", dpi=110)

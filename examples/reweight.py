"""Keep every row, and let the classifier learn from soft labels."""

import numpy as np
from sklearn.datasets import load_breast_cancer
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import log_loss
from sklearn.model_selection import train_test_split

from hostile_filter import HostilityWeightedClassifier

X, y = load_breast_cancer(return_X_y=True)
X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)
noisy = y_train ^ (np.random.default_rng(0).random(len(y_train)) < 0.2)

forest = RandomForestClassifier(min_samples_leaf=3, random_state=0)
for name, model in {"unweighted": forest, "weighted": HostilityWeightedClassifier(forest)}.items():
    loss = log_loss(y_test, model.fit(X_train, noisy).predict_proba(X_test))
    print(f"{name}: accuracy {model.score(X_test, y_test):.3f}, log loss {loss:.3f}")

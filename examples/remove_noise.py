"""Remove wrong labels before training, and compare on a test set that is never cleaned."""

import numpy as np
from imblearn.pipeline import make_pipeline
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier

from hostile_filter import HostilityFilter

X_train, X_test, y_train, y_test = train_test_split(*load_digits(return_X_y=True), random_state=0)
rng = np.random.default_rng(0)
noisy = np.where(rng.random(len(y_train)) < 0.3, rng.permutation(y_train), y_train)

cleaner, model = HostilityFilter(), KNeighborsClassifier(3)
print(f"as it is: {model.fit(X_train, noisy).score(X_test, y_test):.3f}")
print(f"cleaned:  {make_pipeline(cleaner, model).fit(X_train, noisy).score(X_test, y_test):.3f}")
print(f"wrong labels: {np.mean(noisy != y_train):.1%}, estimated {cleaner.noise_rate_:.1%}")

"""A labeller reads every thin 7 as a 1. Checking 100 rows is enough to find most of them."""

import numpy as np
from sklearn.datasets import load_digits

from hostile_filter import score_labels

X, truth = load_digits(return_X_y=True)
ink = X.sum(axis=1)
given = np.where((truth == 7) & (ink < np.quantile(ink[truth == 7], 0.7)), 1, truth)
wrong = given != truth

before = score_labels(X, given)
asked = before.to_check(100)
verified = np.full(len(X), np.nan)
verified[asked] = truth[asked]  # A person would look these up.
after = score_labels(X, given, verified=verified)

for name, scores in (("nothing checked", before), ("100 rows checked", after)):
    mended = (scores.rows["suggested_label"] == truth)[wrong].mean()
    print(f"{name}: noise rate {scores.noise_rate:.1%}, {mended:.0%} of the errors mended")
print(f"true noise rate: {wrong.mean():.1%}")

"""A labeller calls every rough tumour malignant. Those errors agree with their neighbours."""

import numpy as np
from sklearn.datasets import load_breast_cancer

from hostile_filter import score_labels

X, truth = load_breast_cancer(return_X_y=True, as_frame=True)
given = truth.mask(X["mean texture"] > 19, 0)

before = score_labels(X, given)
asked = before.to_check(100)
verified = np.full(len(X), np.nan)
verified[asked] = truth.iloc[asked]  # A person would look these up.
after = score_labels(X, given, verified=verified)

print(f"as given: {(given == truth).mean():.0%} of labels right")
for name, scores in (("nothing checked", before), ("100 rows checked", after)):
    right = (scores.rows["suggested_label"] == truth).mean()
    print(f"{name}: {right:.0%} right after relabelling; estimated noise {scores.noise_rate:.1%}")

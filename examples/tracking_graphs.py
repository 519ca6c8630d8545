"""The hostility paper's tracking graphs, for a dense class that lies inside a sparse one."""

import matplotlib.pyplot as plt
import numpy as np

from hostile_filter import hostility, plot

rng = np.random.default_rng(0)
X = np.vstack([rng.normal(0, 3, (3000, 2)), rng.normal(1, 0.8, (3000, 2))])
y = np.repeat(["sparse", "dense"], 3000)
result = hostility(X, y)
print(result.per_class.round(3).to_string())

figure, (left, right) = plt.subplots(1, 2, figsize=(10, 3.8), layout="constrained")
plot.hostility_tracking(result, ax=left)
plot.overlap_tracking(result, ax=right)
figure.savefig("tracking.png", dpi=100)

"""Let a grid search choose between noise removal and clearing the minority's region."""

from imblearn.pipeline import make_pipeline
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV

from hostile_filter import F5Selector, HostilityFilter

X, y = make_classification(1500, n_informative=4, weights=[0.93], flip_y=0, random_state=0)
pipeline = make_pipeline(F5Selector(6), HostilityFilter(), LogisticRegression())
grid = {"hostilityfilter__delta": ["auto", "minority", 0.3]}
search = GridSearchCV(pipeline, grid, scoring="balanced_accuracy", cv=3).fit(X, y)

for delta, score in zip(*grid.values(), search.cv_results_["mean_test_score"], strict=True):
    print(f"delta={delta}: balanced accuracy {score:.3f}")

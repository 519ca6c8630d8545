"""Clear the rare class's region, then oversample. Which choice wins depends on the table."""

from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline
from sklearn.datasets import make_classification
from sklearn.model_selection import cross_val_score
from sklearn.tree import DecisionTreeClassifier

from hostile_filter import HostilityFilter

X, y = make_classification(1500, 8, n_informative=5, weights=[0.95], flip_y=0, random_state=0)
clear, even_out = HostilityFilter(delta="minority"), SMOTE(random_state=0)
choices = {"nothing": [], "SMOTE": [even_out], "minority δ, then SMOTE": [clear, even_out]}

for name, steps in choices.items():
    model = make_pipeline(*steps, DecisionTreeClassifier(random_state=0))
    score = cross_val_score(model, X, y, scoring="balanced_accuracy", cv=3).mean()
    print(f"{name}: balanced accuracy {score:.3f}")

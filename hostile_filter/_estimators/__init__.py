"""The scikit-learn and imbalanced-learn faces of the package."""

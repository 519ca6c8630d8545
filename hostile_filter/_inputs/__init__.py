"""Join features, labels, groups and given probabilities into the one table that all code takes."""

"""The noise model: from evidence to the chance that each label is wrong."""

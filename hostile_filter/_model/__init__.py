"""Surroundings × record: probabilities, rates and intervals. No thresholds, no protections."""

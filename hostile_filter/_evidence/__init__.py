"""Sources of evidence: each says which classes the rows like a row have, without its own label."""

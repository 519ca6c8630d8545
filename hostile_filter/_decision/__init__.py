"""From scores and doubts to keep, drop, weigh or relabel. All the protections are here."""

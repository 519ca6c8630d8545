"""From scores to what to do: the rows to keep, their weights, and cautions."""

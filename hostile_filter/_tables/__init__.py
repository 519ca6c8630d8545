"""From the caller's table to columns, labels and a matrix, and back to the caller's rows."""

"""What was recorded about each row: one module for each kind of label, and people's checks."""

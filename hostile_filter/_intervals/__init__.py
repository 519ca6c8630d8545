"""Binned columns, the best interval for each class in them, and what chance would gain."""

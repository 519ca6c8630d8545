"""Benchmarks behind every figure in the docs. Run one with ``tox -e bench -- NAME``."""

"""Whole jobs, each written once for the library, the commands and Dask."""

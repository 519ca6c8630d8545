"""Complexity measures. Each lies in [0, 1], and higher means harder to classify."""

from hostile_filter.measures._f5.result import F5Result, f5, f5_classif
from hostile_filter.measures._f5.rounds import Interval
from hostile_filter.measures._hostility.result import HostilityResult, hostility
from hostile_filter.measures._neighbourhood import MeasureResult, kdn, lsc, n1, n2, n3, r_value
from hostile_filter.measures._overlap import f1, f1v, f2, f3, f4

__all__ = [
    "F5Result",
    "HostilityResult",
    "Interval",
    "MeasureResult",
    "f1",
    "f1v",
    "f2",
    "f3",
    "f4",
    "f5",
    "f5_classif",
    "hostility",
    "kdn",
    "lsc",
    "n1",
    "n2",
    "n3",
    "r_value",
]

"""Complexity measures. Higher means harder to classify."""

from hostile_filter._intervals.rules import Interval
from hostile_filter.measures._classics import hardness
from hostile_filter.measures._f5.result import F5Result, f5, f5_classif
from hostile_filter.measures._hostility.result import HostilityResult, hostility
from hostile_filter.measures._linearity import l1, l2, l3
from hostile_filter.measures._neighbourhood import (
    MeasureResult,
    kdn,
    lsc,
    n1,
    n2,
    n3,
    n4,
    r_value,
    t1,
)
from hostile_filter.measures._network import cls_coef, density, hubs
from hostile_filter.measures._overlap import f1, f1v, f2, f3, f4
from hostile_filter.measures._shape import c1, c2, t2, t3, t4

__all__ = [
    "F5Result",
    "HostilityResult",
    "Interval",
    "MeasureResult",
    "c1",
    "c2",
    "cls_coef",
    "density",
    "f1",
    "f1v",
    "f2",
    "f3",
    "f4",
    "f5",
    "f5_classif",
    "hardness",
    "hostility",
    "hubs",
    "kdn",
    "l1",
    "l2",
    "l3",
    "lsc",
    "n1",
    "n2",
    "n3",
    "n4",
    "r_value",
    "t1",
    "t2",
    "t3",
    "t4",
]

"""Make a Dask frame that lines up with another row by row, whatever their index.

Dask joins two frames by position only if it can see that one comes from the other. Otherwise it
goes by the index, which may start at 0 in every part. No public function says "these line up".
"""

from itertools import accumulate, pairwise
from typing import Any

import pandas as pd
from dask.dataframe.dask_expr import concat, new_collection
from dask.dataframe.dask_expr._expr import Blockwise, Expr
from dask.dataframe.dask_expr.io.io import FusedIO

from hostile_filter._messages import DataError


def aligned_with(frame: Any, results: Any) -> Any:
    """`results` has a row for each row of `frame`, in the same parts."""
    return new_collection(_Beside(frame.expr, _Unseen(results.expr)))


class _Unseen(Expr):
    """Dask does not ask where a scalar comes from. This passes for one until it is optimised."""

    _parameters = ["frame"]  # noqa: RUF012
    ndim = 0

    @property
    def _meta(self) -> pd.DataFrame:
        return self.frame._meta

    def _divisions(self) -> tuple[Any, ...]:
        return tuple(self.frame.divisions)

    def _simplify_down(self) -> Expr:
        return self.frame

    _lower = _simplify_down


def _under_index_of(rows: pd.DataFrame, results: pd.DataFrame) -> pd.DataFrame:
    if not results.index.equals(rows.index):
        raise DataError("The frame gave other rows when it was read again. Persist it first.")
    return results


class _Beside(Blockwise):
    _parameters = ["frame", "results"]  # noqa: RUF012
    operation = staticmethod(_under_index_of)

    @property
    def _meta(self) -> pd.DataFrame:
        return self.results._meta

    def _divisions(self) -> tuple[Any, ...]:
        return tuple(self.frame.divisions)

    @property
    def _projection_columns(self) -> list[Any]:
        """Were some columns read by themselves, Dask might merge their files in another way."""
        return list(self.frame.columns)

    def _lower(self) -> Expr | None:
        """Where Dask has merged small files, their results are merged too."""
        if self.frame.npartitions == self.results.npartitions:
            return None
        sizes = map(len, next(self.frame.find_operations(FusedIO))._fusion_buckets)
        bounds, results = accumulate(sizes, initial=0), new_collection(self.results)
        merged = [results.partitions[a:b].repartition(npartitions=1) for a, b in pairwise(bounds)]
        return _Beside(self.frame, concat(merged, ignore_unknown_divisions=True).expr)

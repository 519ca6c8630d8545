"""Run cases on all cores, and print the results as the Markdown tables that the docs show."""

from itertools import product

import pandas as pd
from joblib import Parallel, delayed


def gather(one_case, *choices, **options) -> pd.DataFrame:
    """Call `one_case` with every combination of the choices. It returns a list of records."""
    results = Parallel(n_jobs=-1)(delayed(one_case)(*c, **options) for c in product(*choices))
    return pd.DataFrame([record for records in results for record in records])


def show(title: str, table: pd.DataFrame, digits: int = 3) -> None:
    def text(cell: object) -> str:
        return (
            "" if pd.isna(cell) else f"{cell:.{digits}f}" if isinstance(cell, float) else str(cell)
        )

    rows = [[table.index.name or "", *table.columns], ["---", *["---:"] * table.shape[1]]]
    rows += [[name, *cells] for name, *cells in table.itertuples()]
    lines = ("| " + " | ".join(map(text, row)) + " |" for row in rows)
    print(f"\n{title}\n", *lines, sep="\n", flush=True)

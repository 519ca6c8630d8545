"""Results as the Markdown tables that the docs show."""

import pandas as pd


def show(title: str, table: pd.DataFrame, digits: int = 3) -> None:
    def text(cell: object) -> str:
        return (
            "" if pd.isna(cell) else f"{cell:.{digits}f}" if isinstance(cell, float) else str(cell)
        )

    rows = [[table.index.name or "", *table.columns], ["---", *["---:"] * table.shape[1]]]
    rows += [[name, *cells] for name, *cells in table.itertuples()]
    lines = ("| " + " | ".join(map(text, row)) + " |" for row in rows)
    print(f"\n{title}\n", *lines, sep="\n", flush=True)

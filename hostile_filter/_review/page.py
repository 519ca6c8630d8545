"""Put rows to check into one offline page."""

from __future__ import annotations

import hashlib
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from hostile_filter._data.containers import text_of
from hostile_filter._findings import Suspect, tallied
from hostile_filter._messages import DataError, counted
from hostile_filter._model.fit import ScoredTable
from hostile_filter._report import explanations
from hostile_filter._report.clues import Clues
from hostile_filter._review import answers as words
from hostile_filter._review import template as review_page
from hostile_filter._review.names import answers_name
from hostile_filter._review.sheets import OWN_COLUMNS, Reviews, as_text
from hostile_filter._review.shown_columns import N_SIMILAR, ShownColumns
from hostile_filter._saving import save

MAX_ROWS = 2_000
# Up to FEW_COLUMNS are all in view. A wider table shows only its FIRST_COLUMNS at first.
FEW_COLUMNS, FIRST_COLUMNS = 16, 8
# This many of the best-ranked columns lead. The rest keep the file's order, which groups them.
LEADING_COLUMNS = 4


def write_page(
    reviews: Reviews,
    scored: ScoredTable,
    clues: Clues,
    suspects: list[Suspect],
    path: str,
    places: Iterable[int] | None = None,
) -> None:
    """If the rows are a sample, `places` gives each one's place in the list of rows to check."""
    if not suspects or len(suspects) > MAX_ROWS:
        raise DataError(
            f"A review page holds 1 to {MAX_ROWS:,} rows, and there are {len(suspects):,} to list. "
            "Choose their number with --sample or --top."
        )
    dataset, labels = reviews.dataset, scored.table.labels
    briefing, choices = reviews.briefing, reviews.words.choices
    shown = ShownColumns.of(dataset, scored, clues)
    n_texts = len(shown.texts)
    in_view = len(shown.others) if len(shown.others) <= FEW_COLUMNS else FIRST_COLUMNS
    in_file = {str(column.name): at for at, column in enumerate(scored.table.columns)}
    for part in (slice(LEADING_COLUMNS, in_view), slice(in_view, None)):
        shown.others[part] = sorted(shown.others[part], key=in_file.__getitem__)
    names, n_first = [*shown.texts, *shown.others], n_texts + in_view
    # The saved file needs no cell of the table, since its keys find the rows.
    sheet = as_text(reviews.sheet(suspects, "review.csv", places)[list(OWN_COLUMNS)])
    rows = [
        _row(reviews, scored, suspect, shown) | {"key": key, "line": line}
        for suspect, key, line in zip(
            explanations.with_values(suspects, dataset.named_cells),
            sheet["row_key"],
            sheet.to_numpy().tolist(),
            strict=True,
        )
    ]
    for similar in (entry for row in rows for entry in row["similar"]):
        del similar["values"][n_first:]
    identity = repr((sheet["review_id"].iloc[0], sheet["row_key"].tolist(), briefing))
    said = {"right": words.RIGHT, "wrong": words.WRONG_CLASS_UNKNOWN, "unsure": words.UNSURE}
    data = {
        "id": "hostile-filter " + hashlib.sha256(identity.encode()).hexdigest(),
        "control": reviews.words.control,
        "lead": labels.terms.label_heading,
        "target": labels.name,
        "columns": names,
        "texts": list(range(n_texts)),
        "first": list(range(n_texts, n_first)),
        "rest": list(range(n_first, len(names))),
        "choices": [
            {"name": text_of(choice.name), "decision": choice.decision, "key": key}
            for choice, key in zip(
                choices, words.keys_for([choice.name for choice in choices]), strict=True
            )
        ],
        "words": {name: reviews.words.for_action(word) for name, word in said.items()},
        "number": reviews.words.number_format(),
        "header": list(sheet),
        "rows": rows,
        "reviewer": briefing.reviewer,
        "question": briefing.question,
        "isBlind": briefing.is_blind,
        "saveAs": answers_name(path, briefing.reviewer, int(scored.scores.checked.sum())),
        "holds": (
            f"This page holds only the {counted(len(rows), 'row')} to check and the similar rows "
            "that it shows. It sends nothing anywhere. Your answers stay in this browser."
        ),
    }
    save({path: review_page.render(data)})


def _row(reviews: Reviews, scored: ScoredTable, row: Any, shown: ShownColumns) -> dict[str, Any]:
    dataset, names = reviews.dataset, [*shown.texts, *shown.others]
    at = int(np.searchsorted(scored.table.rows, row.row - 1))
    has_label = at < len(scored.table.rows) and scored.table.rows[at] == row.row - 1
    cells = (dataset.reference or dataset).cells
    is_blind, spelt = reviews.briefing.is_blind, reviews.words.as_typed
    # The labels of similar rows would lead a blind reviewer nearly as the row's own would.
    similar = (
        explanations.similar_rows(scored, at, cells, N_SIMILAR)
        if has_label and not is_blind
        else []
    )
    most_votes = [count for _, count in Counter(vote.label for vote in row.votes).most_common(2)]
    suggestion = "no change" if row.shown_suggestion == row.label else text_of(row.shown_suggestion)
    ids = [f"{name} {row.values[name]}" for name in shown.ids]
    return {
        "name": " · ".join(ids or [f"row {row.row}" if row.item is None else f"item {row.item}"]),
        "hasLabel": bool(has_label),
        "isTied": len(most_votes) == 2 and most_votes[0] == most_votes[1],
        "label": spelt(text_of(row.label)),
        "tags": list(map(text_of, row.tags or ())),
        "votes": tallied(row.votes) if len(row.votes) > 1 and not is_blind else "",
        "hint": "" if is_blind else spelt(f"Suggested: {suggestion}. {row.reason}."),
        "values": _in_order(row.values, names),
        "similar": [
            {"label": spelt(text_of(neighbour.label)), "values": _in_order(neighbour.values, names)}
            for neighbour in similar
        ],
    }


def _in_order(values: dict[str, str], names: Sequence[str]) -> list[str]:
    return [values.get(name, "") for name in names]

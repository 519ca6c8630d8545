"""The words of a text that point to another class."""

from dataclasses import dataclass

import numpy as np

from hostile_filter import _tuning as tuning
from hostile_filter._evidence.linear import fit_ridge
from hostile_filter._inputs.table import Table
from hostile_filter._tables.encoding import text_matrix
from hostile_filter._tables.text import Vocabulary, words

MAX_WORDS = 3
# A word is quoted only if it pulls at least this share as hard as the first.
MIN_PULL = 0.3


@dataclass(frozen=True)
class TellingWords:
    vocabularies: list[Vocabulary]
    # For each text column: [feature, class].
    weights: list[np.ndarray]

    @classmethod
    def fit(cls, table: Table) -> "TellingWords":
        vocabularies = [Vocabulary.fit(column.levels) for column in table.texts]
        rows = np.random.default_rng(0).permutation(len(table.rows))[: tuning.MOST_ROWS]
        text = text_matrix(table.texts, vocabularies)[rows]
        weights = fit_ridge(text, table.labels.codes[rows], len(table.labels.classes))
        ends = np.cumsum([len(vocabulary.features) for vocabulary in vocabularies])
        return cls(vocabularies, np.split(weights, ends[:-1]))

    def pointing(self, table: Table, row: int, own: int, rival: int) -> list[str]:
        """Return the row's words that pull hardest from its own class to the rival."""
        pulls: dict[str, float] = {}
        for column, vocabulary, weights in zip(
            table.texts, self.vocabularies, self.weights, strict=True
        ):
            code = column.values[row]
            if found := words(column.levels[code] if code >= 0 else ""):
                pull = vocabulary.weights(found) @ (weights[:, rival] - weights[:, own])
                pulls |= zip((word.lower() for word in found), pull.tolist(), strict=True)
        best = sorted(pulls, key=pulls.__getitem__, reverse=True)[:MAX_WORDS]
        return [word for word in best if pulls[word] > max(MIN_PULL * pulls[best[0]], 0)]

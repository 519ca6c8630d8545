"""How many of a batch's labels can be wrong, given how many of them the features contradict.

Overlap contradicts some right labels, and the reference shows how many. Errors add to those.
"""

from bisect import bisect_left
from dataclasses import dataclass, replace

import numpy as np

from hostile_filter import _tuning as tuning
from hostile_filter._model.tag_table import TagTable
from hostile_filter._trust.surprise import beyond_chance

# A batch of more times its size than this is no longer a way to settle anything.
MOST_GROWTH = 100


@dataclass(frozen=True)
class Contradictions:
    # The share of the batch's rows that is contradicted, and the same for the reference's rows.
    share: float
    n_rows: int
    usual: float
    n_usual: float
    # How much likelier a row is to be contradicted once its label is wrong.
    power: float

    @classmethod
    def of_tags(cls, batch: TagTable, reference: TagTable) -> "Contradictions":
        """A tag that is too rare to judge counts too, by its share of the reference."""
        own, known = (_agreeing_shares(each) for each in (batch, reference))
        own = np.delete(own, batch.unfamiliar, axis=0)
        count, usual = ((each <= tuning.CONTRADICTED).any(axis=1).sum() for each in (own, known))
        n_rows, usual = max(len(own), 1), usual / len(known)
        power = (1 - usual) * np.mean(known >= 1 - tuning.CONTRADICTED)
        return cls(float(count / n_rows), n_rows, float(usual), len(known), max(float(power), 1e-9))

    def exceed(self, share: float) -> bool:
        """Say whether more than this share of labels is wrong, beyond those of the reference."""
        is_real = beyond_chance(self.share, self.n_rows, self.usual, self.n_usual)
        return bool(is_real) and self.share - self.usual > share * self.power

    @property
    def most_wrong(self) -> float:
        """The largest share of wrong labels that could have given so few contradictions."""
        counts = range(1, self.n_rows + 1)
        return bisect_left(counts, True, key=self._would_show) / self.n_rows

    def rows_needed(self, share: float) -> int | None:
        """Return how many honest rows would rule out this share, if any number would."""
        for times in np.geomspace(1.5, MOST_GROWTH, 15):
            n_rows = 10 * int(np.ceil(times * self.n_rows / 10))
            if replace(self, n_rows=n_rows, share=self.usual).most_wrong < share:
                return n_rows
        return None

    def _would_show(self, wrong: int) -> bool:
        usual, z = self.usual, tuning.SURE_ERRORS
        caught, right = min(usual + self.power, 1), self.n_rows - wrong
        # The reference's own share may be too high by chance, down to Wilson's lower bound.
        slack = z**2 / self.n_usual
        spread = np.sqrt(slack * usual * (1 - usual) + slack**2 / 4)
        least = (usual + slack / 2 - spread) / (1 + slack)
        variance = wrong * caught * (1 - caught) + right * usual * (1 - usual)
        margin = np.hypot(z * np.sqrt(variance), right * (usual - least))
        return bool(self.share * self.n_rows + 0.5 < wrong * caught + right * usual - margin)


def _agreeing_shares(scored: TagTable) -> np.ndarray:
    """Return, as [row, tag], the share of the row's surroundings that agrees with the cell."""
    values, shares = scored.unchecked.values, scored.unchecked.tag_shares
    return np.where(values, shares, 1 - shares)

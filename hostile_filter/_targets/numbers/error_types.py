"""How a number comes to be recorded: rightly, as another row's, or with a unit error.

All densities are on one scale, on which the values are about symmetric and have a spread near 1.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln

from hostile_filter import _tuning as tuning
from hostile_filter._runtime.arrays import bounded
from hostile_filter._targets.numbers import constants

# The true value was multiplied by one of these.
FACTORS = np.array([10, 100, 1_000, 0.1, 0.01, 0.001, -1])
FAR_FACTORS = np.flatnonzero(np.abs(np.log10(np.abs(FACTORS))) > 1.5)
PLACEHOLDERS = (0, -1, *(sign * (10**digits - 1) for sign in (1, -1) for digits in range(2, 10)))
# The components of the mixture, in the order of their densities. The factors come last.
# A value in the long upper tail is right too.
RIGHT, SWAPPED, WILD, PLACEHOLDER, TAIL, FIRST_FACTOR = range(6)
TENFOLD = FIRST_FACTOR
N_KINDS = FIRST_FACTOR + len(FACTORS)
# The errors that give a value which no row truly has.
SLIPS = np.setdiff1d(np.arange(N_KINDS), [RIGHT, SWAPPED, TAIL])


@dataclass(frozen=True)
class Scale:
    """z = (asinh(value / knee) − centre) / spread"""

    knee: float
    centre: float = 0
    spread: float = 1

    @classmethod
    def fit(cls, values: np.ndarray, step: float = 0) -> "Scale":
        """Only the middle of the values has a say, since unit errors lie at the ends."""
        low, middle, high = quantiles = np.quantile(values, [0.12, 0.5, 0.88])
        size = np.median(np.abs(values)) or np.abs(values).max() or 1
        if high + low - 2 * middle <= (constants.SKEWED + len(values) ** -0.5) * (high - low):
            knee = 1_000.0 * size
        elif low <= 0 or np.mean((-low < values) & (values < 0)) > 1 - tuning.NEARLY_ALL:
            knee = size
        else:  # A ratio means little below the usual small values, or among small counts.
            knee = max(low / 3, size / 100, 3 * step)
        low, middle, high = cls(knee).of(quantiles)
        return cls(knee, middle, (high - low) / 2.35 or cls(knee).of(values).std() or 1)

    def of(self, values: np.ndarray) -> np.ndarray:
        return (np.arcsinh(self._in_knees(values)) - self.centre) / self.spread

    def undone(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each value's place before each factor, and how that stretches a density."""
        given = self._in_knees(values)
        before = given / FACTORS[:, None]
        stretch = np.hypot(given, 1) / (np.abs(FACTORS[:, None]) * np.hypot(before, 1))
        return (np.arcsinh(before) - self.centre) / self.spread, stretch

    def _in_knees(self, values: np.ndarray) -> np.ndarray:
        with np.errstate(over="ignore"):
            return bounded(values / self.knee)

    def slope(self, values: np.ndarray) -> np.ndarray:
        return 1 / (np.hypot(values, self.knee) * self.spread)

    def back(self, places: np.ndarray) -> np.ndarray:
        return np.sinh((places * self.spread + self.centre).clip(-700, 700)) * self.knee


def student(offsets: np.ndarray, spreads: np.ndarray, degrees: np.ndarray | float) -> np.ndarray:
    """The density of Student's t."""
    height = np.exp(gammaln((degrees + 1) / 2) - gammaln(degrees / 2)) / np.sqrt(degrees * np.pi)
    logs = np.log1p((offsets / spreads) ** 2 / degrees) * -((degrees + 1) / 2)
    return np.exp(logs) * (height / spreads)


def error_in_words(kind: int, value: str) -> str | None:
    """
    >>> error_in_words(FIRST_FACTOR + 1, "5"), error_in_words(PLACEHOLDER, "0")
    ('100 times too large', 'a placeholder 0')
    """
    if kind < FIRST_FACTOR:
        return f"a placeholder {value}" if kind == PLACEHOLDER else None
    if (factor := FACTORS[kind - FIRST_FACTOR]) < 0:
        return "sign reversed"
    return f"{max(factor, 1 / factor):,.0f} times too {'large' if factor > 1 else 'small'}"

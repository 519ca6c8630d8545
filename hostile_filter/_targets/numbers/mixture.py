"""How often a number is right, another row's, wild, a placeholder, or off by a factor.

P(kind | value, features) ∝ share(kind) × P(value | kind, features)

A right value follows Student's t around its expected value, and another row's follows all right
values. Right values may also have a long upper tail. A wild one follows a wide Cauchy
distribution. The shares are fitted by expectation-maximisation. Checked rows calibrate the result
as they do for classes, with right and wrong as the two classes.
"""

from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np

from hostile_filter import _tuning as tuning
from hostile_filter._runtime.arrays import softmax
from hostile_filter._targets.numbers import constants, error_types
from hostile_filter._targets.numbers.error_types import RIGHT, SWAPPED, student
from hostile_filter._targets.numbers.expectation import Expectation

SWAP_RATES = np.array([0, 0.005, 0.01, 0.02, 0.035, 0.05, 0.07, 0.1, 0.14, 0.2, 0.28, 0.4, 0.55])
FIT_ROWS, MARGINAL_ROWS = 3_000, 500
GRID = np.linspace(-8, 8, 161)


class Recorded(NamedTuple):
    """Some rows' values, with their out-of-fold predictions."""

    values: np.ndarray
    expected: Expectation
    # A common value that may be true: which rows have it, how likely the features make it, and
    # its share of the table. Without one, all three are zero.
    is_common: np.ndarray
    common_chances: np.ndarray
    common_share: float

    def at(self, rows: np.ndarray | slice) -> "Recorded":
        return Recorded(
            self.values[rows],
            self.expected.at(rows),
            self.is_common[rows],
            self.common_chances[rows],
            self.common_share,
        )

    @property
    def residuals(self) -> np.ndarray:
        return self.expected.scale.of(self.values) - self.expected.centres

    def right(
        self, offsets: np.ndarray, width: np.ndarray | float, degrees: np.ndarray | float
    ) -> np.ndarray:
        density = student(offsets, width * self.expected.spreads, degrees)
        return np.where(self.is_common, self.common_chances, (1 - self.common_chances) * density)


@dataclass(frozen=True)
class Mixture:
    shares: np.ndarray
    # The density of all right values along `GRID`, which is that of a swapped one.
    marginal: np.ndarray
    # The factor on the rows' spreads, and the degrees of freedom of a right value's miss.
    width: float = 1
    # The fit starts with short tails, since long ones would hide the unit errors.
    degrees: float = max(constants.DEGREES)
    # The mean distance of a value in the long upper tail from its expected one. Most have no tail.
    tail: float = 0
    # Whether a value that is ten times too large would stand apart from that tail.
    has_tenfold: bool = True
    # For each kind: the probability that it is no error, but another mode of right values.
    mode_probabilities: np.ndarray = field(default_factory=lambda: np.zeros(error_types.N_KINDS))

    @classmethod
    def fit(cls, rows: Recorded, row_weight: float, like: "Mixture | None" = None) -> "Mixture":
        """A batch keeps the spread of the reference that it is `like`."""
        # Counts pile up on a few values. Without jitter, a narrow spike plus swaps would fit best.
        blur = np.random.default_rng(0).uniform(-0.5, 0.5, len(rows.values)) * rows.expected.step
        rows = rows._replace(
            values=rows.values + blur * ~np.isin(rows.values, rows.expected.placeholders)
        )
        start = np.append([0.85, 0.05], np.full(error_types.N_KINDS - 2, 0.01))
        mixture = replace(like, shares=start) if like else cls(start, 0 * GRID)
        for _ in range(2):
            if not like:
                mixture = mixture._with_marginal(rows.at(~rows.is_common))
                mixture = mixture._with_tail(rows, row_weight)
            densities = mixture.densities(rows)
            mixture = mixture._with_error_shares(densities)._with_swaps(
                rows, densities, row_weight, like
            )
        return mixture

    def densities(self, rows: Recorded) -> np.ndarray:
        """Return P(value | kind, features) as [kind, row]."""
        values, expected, scale = rows.values, rows.expected, rows.expected.scale
        places, spreads = scale.of(values), self.width * expected.spreads
        found = np.empty((error_types.N_KINDS, len(values)))
        found[RIGHT] = rows.right(places - expected.centres, self.width, self.degrees)
        anywhere = (1 - rows.common_share) * np.interp(places, GRID, self.marginal, 0, 0)
        found[SWAPPED] = np.where(rows.is_common, rows.common_share, anywhere)
        found[error_types.WILD] = student(places - expected.centres, np.hypot(1, 3 * spreads), 1)
        found[error_types.PLACEHOLDER] = (
            np.isin(values, expected.placeholders) * constants.PLACEHOLDER_HEIGHT
        )
        found[error_types.TAIL] = _tail_density(rows, self.tail)
        before, stretch = scale.undone(values)
        density = student(before - expected.centres, spreads, self.degrees)
        found[error_types.FIRST_FACTOR :] = density * stretch * (values != 0)
        found[error_types.TENFOLD] *= self.has_tenfold
        found[error_types.WILD :] *= ~rows.is_common
        found[RIGHT] += 1e-300
        return found

    def posterior(self, rows: Recorded) -> np.ndarray:
        joint = self.shares[:, None] * self.densities(rows)
        joint[RIGHT] += self.mode_probabilities @ joint
        joint *= 1 - self.mode_probabilities[:, None]
        return np.asarray(joint / joint.sum(axis=0))

    def beside_ranges(self, rate: float) -> Self:
        """Right values may lie in several modes, which fit no single t and so pass for errors.

        Ranges can take any shape. So common errors count only as far as the ranges' `rate` agrees.
        """
        # Overlapping modes look like errors of several types. A lone type must be commoner to be a
        # mode, and far more so if it is a factor by which modes seldom lie apart.
        alone = np.full(error_types.N_KINDS, constants.LONE_MODE)
        alone[error_types.FIRST_FACTOR + error_types.FAR_FACTORS] = constants.FAR_MODE
        others = 1 - self.shares[RIGHT] - self.shares[error_types.TAIL] - self.shares
        sizes = np.maximum(np.minimum(self.shares, others), alone * self.shares)
        is_common = np.interp(sizes, constants.MODE_SHARES, (0, 1))
        is_common[[RIGHT, SWAPPED, error_types.PLACEHOLDER]] = 0, 1, 0
        if_common = np.interp(
            rate / self.shares, constants.RANGES_AGREE, (constants.MODE_PROBABILITY, 0)
        )
        modes = is_common * if_common
        modes[error_types.TAIL] = 1
        return replace(self, mode_probabilities=modes)

    def _with_tail(self, rows: Recorded, row_weight: float) -> Self:
        """A heavy tail thins out smoothly, while unit errors lie in a mode of their own.

        A factor of ten would also fit any shoulder of a tail a little better. So it must gain
        something for each error that it claims.
        """
        shares = self.shares.clip(0.01)
        start = replace(self, shares=shares / shares.sum(), tail=0, has_tenfold=True)
        densities = start.densities(rows)
        tenfold = densities[error_types.TENFOLD].copy()

        def merit(tail: float, has_tenfold: bool) -> float:
            densities[error_types.TAIL] = _tail_density(rows, tail)
            densities[error_types.TENFOLD] = tenfold * has_tenfold
            shares = start._with_error_shares(densities).shares
            if tail and shares[error_types.TAIL] < constants.LEAST_TAIL:
                return -np.inf
            cost = constants.TENFOLD_COST * shares[error_types.TENFOLD] * len(rows.values)
            return float(row_weight * (np.log(shares @ densities).sum() - cost))

        merits = {(tail, False): merit(tail, False) for tail in constants.TAILS}
        best = max(merits, key=merits.__getitem__)[0]
        merits |= {(tail, True): merit(tail, True) for tail in (0, best)}
        tail, has_tenfold = max(merits, key=merits.__getitem__)
        return replace(start, tail=tail, has_tenfold=has_tenfold)

    def _with_marginal(self, rows: Recorded) -> Self:
        """Estimate the density of all right values from the predictions.

        Estimated from the values, it would have their odd shape, and swaps would be found wherever
        that shape fits better than Student's t does.
        """
        some = rows.expected.at(slice(MARGINAL_ROWS))
        spreads = np.hypot(self.width * some.spreads, GRID[1] - GRID[0])
        by_row = student(GRID[:, None] - some.centres, spreads, self.degrees)
        return replace(self, marginal=by_row.mean(axis=1))

    def _with_error_shares(self, densities: np.ndarray) -> Self:
        shares = self.shares
        for _ in range(25):
            counts = shares * (densities @ (1 / (shares @ densities)))
            # A few right values look like slips by chance. So each type of slip counts one row
            # less than it explains, and all of them together one more.
            slips = np.maximum(counts[error_types.SLIPS] - 1, 0)
            counts[error_types.SLIPS] = slips * (1 - 1 / max(slips.sum(), 1))
            shares = counts.clip(0.1) / counts.clip(0.1).sum()
        return replace(self, shares=shares)

    def _with_swaps(
        self, rows: Recorded, densities: np.ndarray, row_weight: float, like: "Mixture | None"
    ) -> Self:
        """Swapped values look much like the long tails of right ones, so weigh every pairing."""
        other_errors, rest = self.shares[2:] @ densities[2:], self.shares[:2].sum()
        grid = np.meshgrid(SWAP_RATES, [like.degrees] if like else constants.DEGREES)
        rates, degrees = (axis.reshape(-1, 1).astype(np.float32) for axis in grid)
        offsets = rows.residuals
        squares = ((offsets / rows.expected.spreads) ** 2).clip(max=1e12)
        others = rest * rates * densities[SWAPPED] + other_errors + 1e-300
        widths = self.width + 0 * rates
        for step in range(steps := 1 if like else 5):
            right = rest * (1 - rates) * rows.right(offsets, widths, degrees)
            if step + 1 < steps:
                is_right = right / (right + others) * ~rows.is_common
                pulls = is_right * (degrees + 1) / (degrees + squares / widths**2)
                totals = (pulls @ squares + self.width**2) / (pulls.sum(axis=1) + 1)
                widths = np.sqrt(totals)[:, None]
        fits = row_weight * np.log(right + others).sum(axis=1)
        rates, degrees, widths = rates.ravel(), degrees.ravel(), widths.ravel()
        # No number of rows fits a loose prediction's misses exactly, so swaps must pay for that.
        overlap = np.median(rows.expected.spreads) ** 2
        fits -= constants.SWAP_COST * np.sqrt(row_weight * len(offsets)) * overlap * rates
        posterior = softmax(fits - constants.SWAP_THRESHOLD * (rates > 0))
        # A sample with no swaps shows only that they are rare.
        rate = max(posterior @ rates, tuning.FLOOR)
        return replace(
            self,
            shares=np.append(rest * np.array([1 - rate, rate]), self.shares[2:]),
            width=float(posterior @ widths),
            degrees=float(1 / (posterior @ (1 / degrees))),
        )


def _tail_density(rows: Recorded, length: float) -> np.ndarray:
    """On the logarithmic scale of skewed values, a Pareto tail is exponential."""
    if not length:
        return np.zeros(len(rows.values))
    offsets = rows.residuals
    return np.exp(-np.abs(offsets) / length) / length * ((offsets > 0) & ~rows.is_common)

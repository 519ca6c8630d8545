"""Learn from checked rows how labels really go wrong.

A multinomial logit gives P(true class | given label, surroundings):

    logit(c) = w · terms(c) + b(c) + M(given, c) + place · W(c)

M and W find a systematic mistake, where a whole region carries the wrong label and nothing in it
looks hostile. The logit is fitted under two priors: that the noise model was right, and that the
labels are judgements, whose errors follow the features. The checked rows decide between them.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse

from hostile_filter._runtime.arrays import softmax
from hostile_filter._tables.checks import WRONG

# The directions that place a row, and the most that all classes may have together.
DIRECTIONS, MAX_PLACE_WEIGHTS = 32, 480
PLACING_ROWS, MAX_PLACING_INPUTS = 5_000, 512
# With more classes than this, only the pairs of classes that were seen get a weight in M.
MAX_CLASSES_WITH_ALL_PAIRS, MAX_PAIRS = 12, 400
# No probability of the noise model is believed beyond this.
FLOOR = 0.001


@dataclass(frozen=True)
class Prior:
    """The means of w, and the standard deviations of w, b, M and W."""

    # The terms: log posterior of the noise model, log share, log prior, and whether c is given.
    mean: tuple[float, float, float, float]
    spread: tuple[float, float, float, float]
    class_spread: float
    pair_spread: float
    place_spread: float


AS_MODELLED = Prior((1, 0, 0, 0), (0.1, 0.1, 0.1, 0.8), 0.15, 0.15, 0.15)
JUDGED = Prior((0.2, 0.7, -0.5, 0.1), (0.2, 0.3, 0.3, 0.7), 0.7, 0.7, 1.8)


@dataclass(frozen=True)
class Placer:
    """Gives a row's first principal directions, at unit variance in all."""

    columns: np.ndarray
    centre: np.ndarray
    projection: np.ndarray

    @classmethod
    def fit(cls, points: np.ndarray, relevance: np.ndarray, n_classes: int) -> "Placer":
        columns = np.argsort(-relevance, kind="stable")[:MAX_PLACING_INPUTS]
        rows = np.random.default_rng(0).permutation(len(points))[:PLACING_ROWS]
        # A labeller may be misled by a column that says little about the labels themselves.
        weights = relevance[columns] ** 0.25
        sample = points[np.ix_(rows, columns)].astype(float)
        variances, directions = linalg.eigh(np.atleast_2d(np.cov((sample * weights).T, bias=True)))
        count = int(np.clip(MAX_PLACE_WEIGHTS // n_classes, 1, DIRECTIONS))
        size = np.sqrt(variances[-count:].sum()) or 1
        return cls(columns, sample.mean(axis=0), weights[:, None] * directions[:, -count:] / size)

    def places(self, points: np.ndarray) -> np.ndarray:
        return np.asarray((points[:, self.columns] - self.centre) @ self.projection)


@dataclass(frozen=True)
class Cases:
    """Some rows, as the logit sees them."""

    codes: np.ndarray
    # [row, class, term]
    terms: np.ndarray
    places: np.ndarray

    @classmethod
    def of(
        cls,
        codes: np.ndarray,
        posterior: np.ndarray,
        shares: np.ndarray,
        prior: np.ndarray,
        places: np.ndarray,
    ) -> "Cases":
        terms = [
            np.log(posterior + FLOOR / (len(prior) - 1)),
            np.log(shares + FLOOR / (len(prior) - 1)),
            np.broadcast_to(np.log(prior), shares.shape),
            codes[:, None] == np.arange(len(prior)),
        ]
        return cls(codes, np.stack(terms, axis=2), places)


@dataclass(frozen=True)
class _Logit:
    """One fitted logit, with the Laplace approximation of its uncertainty."""

    # The cells of M that have a weight, as given × classes + c.
    pairs: np.ndarray
    weights: np.ndarray
    precision_root: np.ndarray
    log_evidence: float

    def proba(self, cases: Cases) -> np.ndarray:
        return _proba(cases, self.pairs, self.weights)


@dataclass(frozen=True)
class Lesson:
    """What the checked rows taught: the logits, and how far each is believed."""

    placer: Placer
    logits: list[_Logit]
    belief: np.ndarray

    @classmethod
    def learn(
        cls, placer: Placer, cases: Cases, answers: np.ndarray, priors: list[Prior]
    ) -> "Lesson":
        """`answers` holds each case's true class, or `WRONG` where only that much is known."""
        classes = np.arange(cases.terms.shape[1])
        possible = np.where(
            answers[:, None] == WRONG, classes != cases.codes[:, None], classes == answers[:, None]
        )
        logits = [_fit(cases, possible, prior) for prior in priors]
        return cls(placer, logits, softmax(np.array([logit.log_evidence for logit in logits])))

    def posterior(self, cases: Cases) -> np.ndarray:
        return np.tensordot(self.belief, [logit.proba(cases) for logit in self.logits], 1)

    def error_rate(self, cases: Cases) -> tuple[float, float, float]:
        """Return the cases' mean error probability, its variance as an estimate, and a row's."""
        own, rates, variances, noises = (np.arange(len(cases.codes)), cases.codes), [], [], []
        for logit in self.logits:
            proba = logit.proba(cases)
            by_logit = proba * proba[own][:, None]
            by_logit[own] -= proba[own]
            slope = _pull(cases, logit.pairs, by_logit / len(proba))
            variances.append(
                (linalg.solve_triangular(logit.precision_root, slope, lower=True) ** 2).sum()
            )
            rates.append(1 - proba[own].mean())
            noises.append((proba[own] * (1 - proba[own])).mean())
        rate = float(self.belief @ rates)
        return (
            rate,
            float(self.belief @ (variances + (np.array(rates) - rate) ** 2)),
            float(self.belief @ noises),
        )


def _proba(cases: Cases, pairs: np.ndarray, weights: np.ndarray) -> np.ndarray:
    _, n_classes, n_terms = cases.terms.shape
    by_term, by_class, by_pair, by_place = np.split(
        weights, np.cumsum([n_terms, n_classes, len(pairs)])
    )
    table = np.tile(by_class, n_classes)
    table[pairs] += by_pair
    logits = cases.terms @ by_term + table.reshape(n_classes, n_classes)[cases.codes]
    return softmax((logits + cases.places @ by_place.reshape(-1, n_classes)).T).T


def _pull(cases: Cases, pairs: np.ndarray, by_logit: np.ndarray) -> np.ndarray:
    """Turn a gradient by the logits into one by the weights."""
    by_pair = np.zeros((by_logit.shape[1],) * 2)
    np.add.at(by_pair, cases.codes, by_logit)
    by_term = np.einsum("rc,rct->t", by_logit, cases.terms)
    by_place = (cases.places.T @ by_logit).ravel()
    return np.concatenate([by_term, by_logit.sum(axis=0), by_pair.ravel()[pairs], by_place])


def _design(cases: Cases, pairs: np.ndarray) -> sparse.csr_array:
    """Return what each weight adds to each logit, with one row for each case and class."""
    n_rows, n_classes, n_terms = cases.terms.shape
    classes = sparse.eye_array(n_classes)
    cells = (cases.codes[:, None] * n_classes + np.arange(n_classes)).ravel()
    rows = np.flatnonzero(np.isin(cells, pairs))
    by_pair = (np.ones(len(rows)), (rows, np.searchsorted(pairs, cells[rows])))
    parts = [
        sparse.csr_array(cases.terms.reshape(-1, n_terms)),
        sparse.kron(np.ones((n_rows, 1)), classes, "csr"),
        sparse.csr_array(by_pair, shape=(len(cells), len(pairs))),
        sparse.kron(cases.places, classes, "csr"),
    ]
    return sparse.hstack(parts, format="csr")


def _fit(cases: Cases, possible: np.ndarray, prior: Prior) -> _Logit:
    """Find the likeliest weights by Newton's method."""
    n_rows, n_classes = possible.shape
    rows, answers = np.nonzero(possible & (possible.sum(axis=1, keepdims=True) == 1))
    seen = np.unique(cases.codes[rows] * n_classes + answers)[:MAX_PAIRS]
    pairs = np.arange(n_classes**2) if n_classes <= MAX_CLASSES_WITH_ALL_PAIRS else seen
    counts = [n_classes, len(pairs), cases.places.shape[1] * n_classes]
    spreads = np.repeat([prior.class_spread, prior.pair_spread, prior.place_spread], counts)
    precision = np.append(prior.spread, spreads) ** -2.0
    weights = mean = np.append(prior.mean, np.zeros(len(spreads)))
    if not n_rows:
        return _Logit(pairs, mean, np.diag(np.sqrt(precision)), 0)
    design = _design(cases, pairs)
    by_case = sparse.kron(sparse.eye_array(n_rows), np.ones((1, n_classes)), "csr")

    def loss(weights: np.ndarray) -> float:
        likelihood = (_proba(cases, pairs, weights) * possible).sum(axis=1)
        return float(precision @ (weights - mean) ** 2 / 2 - np.log(likelihood).sum())

    for _ in range(30):
        proba = _proba(cases, pairs, weights)
        answered = proba * possible / (proba * possible).sum(axis=1, keepdims=True)
        slope = _pull(cases, pairs, proba - answered) + precision * (weights - mean)
        weighted = design * proba.reshape(-1, 1)
        expected = (by_case @ weighted).toarray()
        curvature = (design.T @ weighted).toarray() - expected.T @ expected + np.diag(precision)
        root = linalg.cholesky(curvature, lower=True)
        step, before = linalg.cho_solve((root, True), slope), loss(weights)
        if slope @ step < 1e-3:
            break
        while loss(weights - step) > before:
            step /= 2
        weights = weights - step
    log_evidence = np.log(precision).sum() / 2 - np.log(root.diagonal()).sum() - loss(weights)
    return _Logit(pairs, weights, root, float(log_evidence))

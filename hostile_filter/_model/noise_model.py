"""The fitted noise model, which scores the rows that it was fitted on and any others."""

from dataclasses import dataclass

import numpy as np

from hostile_filter._evidence.clusters import ClusterEvidence
from hostile_filter._evidence.folds import deal_folds
from hostile_filter._evidence.interface import Context, Evidence, Rows
from hostile_filter._evidence.sources import CLUSTERS, SOURCES, TEXT
from hostile_filter._model.checking import Cases, Lesson, Placer
from hostile_filter._model.limits import (
    MIN_LOG_LIKELIHOOD_GAIN,
    core_labels,
    impurity,
    overlapped_classes,
    separable_classes,
)
from hostile_filter._model.pool import MIN_ROWS_FOR_EVIDENCE, Pool, fit_pool, sharpened
from hostile_filter._model.scores import UNFLAGGED, Scores, bayes_scores
from hostile_filter._model.settings import Settings
from hostile_filter._runtime.arrays import slices, softmax
from hostile_filter._runtime.progress import report
from hostile_filter._runtime.threads import run_all, serial_blas
from hostile_filter._tables.duplicates import Twins, average_within

# Coarser layers than this added nothing to the pool.
MAX_LAYERS = 3
# Rows that are enough to fit the pool on.
POOL_ROWS = 10_000
BLOCK_CELLS = 50_000
# On a smaller table each job is so short that threads mostly wait for Python's lock.
MIN_CELLS_FOR_THREADS = 10_000


@dataclass(frozen=True)
class Gathered:
    """Each source's evidence about some rows, by the source's name."""

    rows: Rows
    by_source: dict[str, Evidence]
    n_jobs: int | None

    @classmethod
    def of(
        cls,
        rows: Rows,
        settings: Settings,
        n_layers: int,
        pool_rows: np.ndarray,
        rng: np.random.Generator,
        favoured: str | None = None,
    ) -> "Gathered":
        n_jobs = settings.n_jobs if rows.points.size >= MIN_CELLS_FOR_THREADS else 1
        deals = deal_folds(rows, pool_rows, rng, n_jobs)
        context = Context(settings.sigma, n_layers, n_jobs, rng, deals, favoured)
        found = {name: source(rows, context) for name, source in SOURCES.items()}
        return cls(rows, {name: each for name, each in found.items() if each}, n_jobs)

    @property
    def clusters(self) -> ClusterEvidence:
        clusters = self.by_source[CLUSTERS]
        assert isinstance(clusters, ClusterEvidence)
        return clusters

    def shares(self, positions: np.ndarray) -> list[np.ndarray]:
        return [evidence.shares(positions) for evidence in self.by_source.values()]

    def true_class_proba(self, pool: Pool, positions: np.ndarray) -> np.ndarray:
        """Return P(true class) from every label but the row's own."""
        proba = np.empty((len(positions), len(pool.prior)), np.float32)

        def fill(block: slice) -> None:
            proba[block] = pool.true_class_proba(self.shares(positions[block]))

        # Blocks keep channels × rows × classes from ever being held at once.
        blocks = slices(len(positions), max(BLOCK_CELLS // len(pool.prior), 500))
        run_all(fill, blocks, self.n_jobs, "Scoring")
        return proba


@dataclass(frozen=True)
class Scored:
    scores: Scores
    # P(given label) in each row's surroundings.
    shares: np.ndarray


@dataclass(frozen=True)
class NoiseModel:
    """All that was learnt from a table. Nothing in it grows with the number of rows."""

    pool: Pool
    separable: np.ndarray
    overlapped: np.ndarray
    # The weight of each coordinate in a squared distance.
    relevance: np.ndarray
    sigma: float
    n_layers: int
    favoured_view: str
    # Whether free text says anything about the labels.
    text_tells: bool
    # What checked rows taught, and whether they are enough to judge even the spared classes.
    lesson: Lesson | None = None
    lesson_overrules: bool = False

    def true_class_proba(self, rows: Rows, seed: int) -> np.ndarray:
        """Let other rows of the same table judge one another."""
        rng, settings = np.random.default_rng(seed), Settings(sigma=self.sigma)
        gathered = Gathered.of(
            rows, settings, self.n_layers, pool_sample(rows, rng), rng, self.favoured_view
        )
        return gathered.true_class_proba(self.pool, np.arange(rows.n_voters))

    def cases(
        self, placer: Placer, points: np.ndarray, true_class_proba: np.ndarray, codes: np.ndarray
    ) -> Cases:
        posterior = _by_bayes_rule(true_class_proba, self.pool.noise.T[codes])
        shares = true_class_proba @ self.pool.noise
        return Cases.of(codes, posterior, shares, self.pool.prior, placer.places(points))

    def posterior(
        self, points: np.ndarray, true_class_proba: np.ndarray, codes: np.ndarray
    ) -> np.ndarray:
        """Return P(true class | given label, surroundings)."""
        same = np.eye(len(self.separable))
        if self.lesson:
            cases = self.cases(self.lesson.placer, points, true_class_proba, codes)
            posterior = self.lesson.posterior(cases)
        else:
            # A class that cannot be told apart neither loses rows nor is offered as a true class.
            to_label = np.where(np.outer(self.separable, self.separable), self.pool.noise.T, same)
            posterior = _by_bayes_rule(true_class_proba, to_label[codes])
        if not self.lesson_overrules:
            # These classes' rows keep their order of suspicion, but stay below a flag.
            spared = np.flatnonzero((self.overlapped | ~self.separable)[codes])
            posterior[spared] *= UNFLAGGED
            posterior[spared, codes[spared]] += 1 - UNFLAGGED
        return posterior

    def score(
        self, points: np.ndarray, true_class_proba: np.ndarray, codes: np.ndarray, twins: Twins
    ) -> Scored:
        """Weigh each row's label against its surroundings."""
        # Identical rows share their shares. For the true class that holds only within a label:
        # a twin's shares count the row's own label, which would then vouch for itself.
        rows, sets = twins
        average_within(true_class_proba, rows, sets * len(self.separable) + codes[rows])
        with serial_blas():
            shares = true_class_proba @ self.pool.noise.astype(np.float32)
            average_within(shares, rows, sets)
            scores = bayes_scores(
                lambda block: self.posterior(points[block], true_class_proba[block], codes[block]),
                shares, codes, self.separable[codes] | bool(self.lesson), twins,
            )  # fmt: skip
        return Scored(scores, shares)


@dataclass(frozen=True)
class Fit:
    """A model, and what fitting it showed about the rows."""

    model: NoiseModel
    gathered: Gathered
    # For the voters.
    true_class_proba: np.ndarray
    # The rows that the pool was fitted on, and their probabilities by the broad channels alone.
    pool_rows: np.ndarray
    broad_proba: np.ndarray
    core_impurity: float


def fit_model(rows: Rows, settings: Settings) -> Fit:
    rng = settings.generator()
    available = _most_layers(rows.n_voters / rows.redundancy, settings.sigma, settings.k_min or 2)
    n_layers, pool_rows = settings.layers(available, available), pool_sample(rows, rng)
    with serial_blas():
        gathered = Gathered.of(rows, settings, n_layers, pool_rows, rng)
        report("Pooling")
        shares = gathered.shares(pool_rows)
        # A sample seldom holds two rows of one group, so its rows are worth more each.
        row_weight = 1 / (1 + (rows.redundancy - 1) * len(pool_rows) / rows.n_voters)
        pool = fit_pool(shares, rows.codes[pool_rows], np.bincount(rows.codes), row_weight)
        # A small class has too few rows for the likelihood to show that it overlaps.
        overlapped = overlapped_classes(pool.true_class_proba(shares), pool)
        if not overlapped[pool.sizes >= MIN_ROWS_FOR_EVIDENCE].any():
            pool = sharpened(pool, shares, rows.codes[pool_rows], row_weight)
        proba = gathered.true_class_proba(pool, np.arange(rows.n_voters))
    separable = separable_classes(proba, rows.codes, pool)
    model = NoiseModel(
        pool,
        separable,
        overlapped_classes(proba, pool),
        gathered.clusters.relevance,
        settings.sigma,
        n_layers,
        gathered.clusters.favoured,
        _text_tells(gathered, pool_rows),
    )
    each = zip(shares, gathered.by_source.values(), strict=True)
    broad = np.log(np.concatenate([own[evidence.broad] for own, evidence in each])).mean(axis=0)
    core_impurity = impurity(core_labels(proba[pool_rows], rows.codes[pool_rows]), rows.prior)
    return Fit(model, gathered, proba, pool_rows, softmax(broad.T).T, core_impurity)


def _text_tells(gathered: Gathered, pool_rows: np.ndarray) -> bool:
    if TEXT not in gathered.by_source:
        return False
    codes = gathered.rows.codes[pool_rows]
    own = gathered.by_source[TEXT].shares(pool_rows)[:, np.arange(len(codes)), codes]
    gains = np.log(own / gathered.rows.prior[codes]).sum(axis=1)
    return bool(gains.max() >= MIN_LOG_LIKELIHOOD_GAIN)


def _by_bayes_rule(true_class_proba: np.ndarray, to_label: np.ndarray) -> np.ndarray:
    posterior = true_class_proba * to_label
    return posterior / (posterior @ np.ones(posterior.shape[1]))[:, None]


def pool_sample(rows: Rows, rng: np.random.Generator, among: int | None = None) -> np.ndarray:
    """Draw the positions to fit a pool on: of the voters, or of that many other rows."""
    n_rows = rows.n_voters if among is None else among
    count = min(n_rows, POOL_ROWS, 100 * POOL_ROWS // len(rows.prior))
    return np.sort(rng.choice(n_rows, count, replace=False))


def _most_layers(n_rows: float, sigma: float, fewest_clusters: int) -> int:
    """Count the layers that still have enough clusters; there is always one."""
    enough = [n_rows / sigma**layer >= fewest_clusters for layer in range(2, MAX_LAYERS + 1)]
    return 1 + sum(enough)

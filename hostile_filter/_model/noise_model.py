"""The fitted noise model, which scores the rows that it was fitted on and any others."""

from dataclasses import dataclass

import numpy as np

from hostile_filter._evidence.clusters import ClusterEvidence
from hostile_filter._evidence.interface import Context, Evidence, Rows, Source
from hostile_filter._evidence.sources import CLUSTERS, SOURCES
from hostile_filter._evidence.views import RELEVANT
from hostile_filter._model.limits import separable_classes
from hostile_filter._model.pool import Pool, fit_pool
from hostile_filter._model.scores import Scores, bayes_scores
from hostile_filter._model.settings import Settings
from hostile_filter._runtime import report, run_all, serial_blas, slices
from hostile_filter._tables.duplicates import Twins, average_within

# Coarser layers than this added nothing to the pool.
MAX_LAYERS = 3
# Rows that are enough to fit the pool on.
POOL_ROWS = 10_000
BLOCK_CELLS = 50_000


@dataclass(frozen=True)
class Gathered:
    """Each source's evidence about some rows, by the source's name."""

    rows: Rows
    by_source: dict[str, Evidence]
    n_jobs: int | None

    @classmethod
    def of(cls, sources: dict[str, Source], rows: Rows, context: Context) -> "Gathered":
        found = {name: source(rows, context) for name, source in sources.items()}
        return cls(rows, {name: each for name, each in found.items() if each}, context.n_jobs)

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
    true_class_proba: np.ndarray
    # P(given label) in each row's surroundings.
    shares: np.ndarray


@dataclass(frozen=True)
class NoiseModel:
    """All that was learnt from a table. Nothing in it grows with the number of rows."""

    sources: dict[str, Source]
    pool: Pool
    separable: np.ndarray
    # The weight of each coordinate in a squared distance.
    relevance: np.ndarray
    sigma: float
    n_layers: int

    @classmethod
    def fit(cls, rows: Rows, settings: Settings) -> tuple["NoiseModel", Gathered, np.ndarray]:
        """Also return the evidence about the rows, and P(true class) for the voters."""
        rng, n_voters = settings.generator(), rows.n_voters
        available = _most_layers(n_voters, settings.sigma, settings.k_min or 2)
        n_layers = settings.layers(available, available)
        pool_rows = pool_sample(n_voters, len(rows.prior), rng)
        context = Context(settings.sigma, n_layers, settings.n_jobs, rng, pool_rows)
        with serial_blas():
            gathered = Gathered.of(SOURCES, rows, context)
            report("Pooling")
            sizes = np.bincount(rows.codes)
            pool = fit_pool(gathered.shares(pool_rows), rows.codes[pool_rows], sizes)
            proba = gathered.true_class_proba(pool, np.arange(n_voters))
        model = cls(
            sources={name: each.for_other_rows() for name, each in gathered.by_source.items()},
            pool=pool,
            separable=separable_classes(proba, rows.codes, pool.log_likelihood_gain),
            relevance=gathered.clusters.views[RELEVANT].metrics[0],
            sigma=settings.sigma,
            n_layers=n_layers,
        )
        return model, gathered, proba

    def true_class_proba(self, rows: Rows, seed: int) -> np.ndarray:
        """Let other rows of the same table judge one another."""
        no_rows = np.empty(0, int)
        context = Context(self.sigma, self.n_layers, None, np.random.default_rng(seed), no_rows)
        gathered = Gathered.of(self.sources, rows, context)
        return gathered.true_class_proba(self.pool, np.arange(rows.n_voters))

    def score(self, true_class_proba: np.ndarray, codes: np.ndarray, twins: Twins) -> Scored:
        """Weigh each row's label against its surroundings."""
        # Identical rows share their shares. For the true class that holds only within a label:
        # a twin's shares count the row's own label, which would then vouch for itself.
        rows, sets = twins
        average_within(true_class_proba, rows, sets * len(self.separable) + codes[rows])
        with serial_blas():
            shares = true_class_proba @ self.pool.noise.astype(np.float32)
            average_within(shares, rows, sets)
            scores = bayes_scores(
                true_class_proba, shares, codes, self.pool.noise, self.separable, twins
            )
        return Scored(scores, true_class_proba, shares)


def pool_sample(n_rows: int, n_classes: int, rng: np.random.Generator) -> np.ndarray:
    count = min(n_rows, POOL_ROWS, 100 * POOL_ROWS // n_classes)
    return np.sort(rng.choice(n_rows, count, replace=False))


def _most_layers(n_rows: int, sigma: float, fewest_clusters: int) -> int:
    """Count the layers that still have enough clusters; there is always one."""
    enough = [n_rows / sigma**layer >= fewest_clusters for layer in range(2, MAX_LAYERS + 1)]
    return 1 + sum(enough)

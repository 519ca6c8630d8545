"""Generated tables whose target is a number, or a grade."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from benchmarks import generator

SHAPES = ("even", "skewed", "whole", "counts", "many zeros", "growing spread", "two lumps")
# The share of the target's variance that the features can explain.
EXPLAINED = {"apart": (0.92, 0.99), "distinct": (0.995, 0.999), "overlapping": (0.2, 0.7)}


def shape_of(seed: int) -> str:
    return str(generator.recipe_of(seed).generator("shape").choice(SHAPES))


def draw(seed: int, kind: str = "continuous", shape: str | None = None, **fixed) -> generator.Case:
    """`fixed` overrides parts of the table's recipe. Its classes "apart" mean a close fit."""
    recipe = replace(generator.recipe_of(seed), **fixed)
    recipe, rng = replace(recipe, n_classes=2), recipe.generator("rows")
    source = generator.sources(recipe, rng)
    points = rng.normal(size=(source.max() + 1, recipe.n_columns))
    signal, misses = _signal(recipe, points, rng)
    if kind == "ordered":
        count = int(
            np.clip(recipe.generator("grades").integers(3, 11), 3, max(len(signal) // 15, 3))
        )
        truth = (rankdata(signal + misses, "ordinal") - 1) * count // len(signal)
        if _closeness(recipe) == "distinct":
            points[:, 0] = (points[:, 0] + recipe.generator("gap").uniform(5, 8) * truth) / 3
    else:
        truth = _shaped(shape or shape_of(seed), signal, misses, rng)
    rare = None
    if kind == "continuous" and recipe.rarity == "of the kind":
        truth, rare = _with_rare_values(signal, misses, recipe.generator("rare values"))
    annotator, time = rng.integers(generator.N_ANNOTATORS, size=len(truth)), rng.random(len(truth))
    given = _given(recipe, kind, truth, points, annotator, time)
    extra = pd.DataFrame({"in other units": 2.54 * given})
    if recipe.giveaway != "one":
        known = replace(
            recipe, giveaway=recipe.giveaway if recipe.giveaway in ("annotator", "time") else "none"
        )
        extra = generator.giveaways(known, np.zeros(len(truth), int), annotator, time)
    # Wider points keep more of the signal once they are written as categories or words. A word
    # has no minus sign, so they are made positive.
    case = generator.laid_out(recipe, source, 3 * points + 20, given, truth, extra, rng)
    case = replace(case, target_type=kind, rare=None if rare is None else rare[source])
    factor = recipe.generator("exception").choice([-1, 10, 0.01])
    return generator.with_oddities(
        case, lambda values: truth.max() - values if kind == "ordered" else factor * values
    )


def _closeness(recipe: generator.Recipe) -> str:
    return "distinct" if recipe.classes == "apart" and recipe.distinct else recipe.classes


def _with_rare_values(
    signal: np.ndarray, misses: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray | None]:
    """Return amounts with a Pareto tail, or with a few true zeros, which are then marked."""
    if rng.integers(3):
        tail = 1 + rng.pareto(rng.uniform(1.2, 3), len(signal))
        return (500 * np.exp(signal / 2) * tail).round(2), None
    is_zero = rng.random(len(signal)) < rng.uniform(0.005, 0.05)
    return np.where(is_zero, 0, 300 * np.exp((signal + misses) / 2)).round(2), is_zero


def _signal(recipe: generator.Recipe, points: np.ndarray, rng: np.random.Generator) -> tuple:
    """Return what the features decide and what they do not. The variances add up to 1."""
    world = recipe.generator("signal")
    telling = points[:, : world.integers(1, 7)]
    weights = world.normal(size=telling.shape[1])
    terms = {"curved": np.sin(1.5 * telling) + telling**2 / 3, "rule-like": telling > 0}
    signal, share = (
        terms.get(recipe.geometry, telling) @ weights,
        world.uniform(*EXPLAINED[_closeness(recipe)]),
    )
    is_heavy = recipe.geometry == "heavy-tailed"
    misses = rng.standard_t(3, len(signal)) / 3**0.5 if is_heavy else rng.normal(size=len(signal))
    return (signal - signal.mean()) / (signal.std() or 1) * share**0.5, misses * (1 - share) ** 0.5


def _shaped(
    shape: str, signal: np.ndarray, misses: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    both = (signal + misses).clip(-6, 6)
    return {
        "even": (20 + 15 * both).round(2),
        "skewed": (300 * np.exp(both)).round(2),
        "whole": (2e5 * np.exp(both / 2)).round(-3),
        "counts": rng.poisson(3 * np.exp(0.8 * both)).astype(float),
        "many zeros": np.where(both > 0.2, (80 * np.exp(both)).round(2), 0),
        "growing spread": (100 + 30 * (signal + misses * (signal - signal.min()) / 2)).round(1),
        "two lumps": (rng.choice([300, 1_000, -100]) * (both > 0.3) + 100 * (both <= 0.3))
        * rng.lognormal(0, 0.1, len(both)).round(3),
    }[shape]


def _given(
    recipe: generator.Recipe,
    kind: str,
    truth: np.ndarray,
    points: np.ndarray,
    annotator: np.ndarray,
    time: np.ndarray,
) -> np.ndarray:
    rng, rate, is_graded = recipe.generator("errors"), recipe.rate, kind == "ordered"
    chance, swapped, side = rng.random(len(truth)), rng.permutation(truth), points[:, -1]
    slipped = truth.max() - truth if is_graded else truth * _factors(recipe, len(truth), rng)
    if is_graded and recipe.steps:
        step = rng.choice([-1, 1], len(truth))
        step = np.where((truth + step < 0) | (truth + step > truth.max()), -step, step)
        swapped = slipped = truth + step
    spoilt, instead = {
        "none": (False, truth),
        "uniform": (chance < rate, swapped),
        "pair": (chance < rate, slipped),
        "region": (side > np.quantile(side, 1 - rate), swapped),
        "annotator": ((annotator == 0) & (chance < generator.N_ANNOTATORS * rate), slipped),
        "period": ((time > 1 - 2 * rate) & (chance < 0.5), swapped),
        "default": (time > 1 - rate, 0 if is_graded else rng.choice([0, -999])),
    }[recipe.errors]
    return np.where(spoilt, instead, truth)


def _factors(recipe: generator.Recipe, count: int, rng: np.random.Generator) -> np.ndarray:
    """Slips of the point or the sign. In one table of four, one odd factor, as of a currency."""
    slips, world = rng.choice([10, 100, 0.01, -1], count), recipe.generator("odd factor")
    return np.full(count, world.choice([5, 7, 20])) if world.random() < 0.25 else slips

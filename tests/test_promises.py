"""Every promise, for every kind of target, on a fixed sample of generated tables.

The bounds are the promises' own. One that the sample does not keep is a strict expected failure.
"""

from functools import cache
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from amounts import houses

from benchmarks import generator, number_generator, promises, tag_generator
from hostile_filter import _pipeline, score_labels
from hostile_filter import _tuning as tuning
from hostile_filter._diagnostics import run as checks
from hostile_filter._diagnostics.sample_bias import FairSample
from hostile_filter._targets.numbers import constants as number_constants
from hostile_filter._targets.tags import constants as tag_constants

RECIPES = map(generator.recipe_of, range(2_000, 3_000))
SEEDS = [each.seed for each in RECIPES if each.n_rows <= 400 and each.n_columns <= 12]
# Each check's number of tables, and the parts of their recipes that make them count for it.
SAMPLES = {
    promises.unaided: (48, {}),
    promises.rare_things: (40, {}),
    promises.separated: (64, {}),
    promises.trained: (6, {"n_columns": 4, "cells": "numbers"}),
    promises.reviewed: (20, {"n_rows": 200}),
    promises.sampled: (120, {"n_rows": 200, "n_checked": 60}),
    promises.gated: (8, {"n_rows": 300, "batch_rows": 100}),
    promises.rearranged: (8, {}),
    promises.with_options: (10, {}),
    promises.consensus: (30, {}),
}
# The figures of the promises that are not yet kept on this sample.
NOT_KEPT = {
    ("classes", "rare things lost"): 0.025,
    ("classes", "clear errors go"): 0.805,
    ("classes", "calibration, checked"): 0.139,
    ("grades", "clear errors go"): 0.625,
    ("grades", "harm added"): 0.062,
    ("grades", "interval holds"): 0.867,
    ("numbers", "calibration"): 0.115,
    ("numbers", "rare things lost"): 0.025,
    ("numbers", "range narrow"): 0.636,
    ("numbers", "clear errors go"): 0.818,
    ("numbers", "harm added"): 0.062,
    ("tags", "range narrow"): 0.45,
    ("tags", "clear errors go"): 0.625,
    ("tags", "harm added"): 0.062,
    ("votes", "clear errors go"): 0.71,
    ("votes", "moved beyond a seed"): 0.008,
    ("votes", "worse than the majority"): 0.111,
}


def sample(check, kind, count, **fixed):
    return pd.DataFrame([promises.measured(check, kind, seed, **fixed) for seed in SEEDS[:count]])


@cache
def results(check, kind):
    count, fixed = SAMPLES[check]
    return sample(check, kind, count, **fixed)


def cases():
    for kind in promises.DRAWS:
        for name in promises.promises_of(kind):
            figure = NOT_KEPT.get((kind, name))
            # An empty sample raises another error, which no mark excuses.
            mark = pytest.mark.xfail(
                reason=f"measured {figure}", raises=AssertionError, strict=True
            )
            yield pytest.param(kind, name, marks=() if figure is None else mark)


@pytest.mark.parametrize(("kind", "name"), list(cases()))
def test_a_promise(kind, name):
    promise = promises.PROMISES[name]
    figure, n_tables = promises.figure(name, results(promise.check, kind))
    if not n_tables:
        pytest.fail("no table of the sample bears on this promise")
    assert promises.is_kept(name, figure), f"{figure:.3f}, promised {promise.bounds}"


@pytest.mark.parametrize(("kind", "name"), list(NOT_KEPT))
def test_a_broken_promise_stays_at_its_figure(kind, name):
    # An expected failure alone would hide a promise that gets worse.
    figure, _ = promises.figure(name, results(promises.PROMISES[name].check, kind))
    assert figure == pytest.approx(NOT_KEPT[kind, name], rel=0.1)


def is_kept(name, kind, count, **fixed):
    found = sample(promises.PROMISES[name].check, kind, count, **fixed)
    figure, n_tables = promises.figure(name, found)
    assert n_tables >= count / 3
    return promises.is_kept(name, figure)


def test_raters_give_false_all_clears_without_the_tests_for_leakage():
    fixed = {"errors": "uniform", "rate": 0.15, "giveaway": "raters", "n_rows": 300}
    assert is_kept("false all-clear", "classes", 12, **fixed)
    with patch.object(checks, "_leakage", lambda *_: []):
        assert not is_kept("false all-clear", "classes", 12, **fixed)


def test_reviews_do_harm_if_every_sample_teaches():
    fixed = {"review": "corrections", "errors": "uniform", "rate": 0.3, "n_checked": 100}

    def all_are_fair(scored, answers, _):
        return FairSample((answers != -1).nonzero()[0])

    assert is_kept("harm added", "classes", 8, **fixed)
    with patch.object(_pipeline, "fair_sample", all_are_fair):
        assert not is_kept("harm added", "classes", 8, **fixed)


def test_rare_things_are_lost_if_nothing_is_withheld():
    fixed = generator.WELL_SEPARATED | {"n_rows": 1_000, "n_columns": 3, "cells": "numbers"}
    assert is_kept("rare things lost", "classes", 6, **fixed)
    with patch.object(checks, "exceptions", lambda *_: []):
        assert not is_kept("rare things lost", "classes", 6, **fixed)


def test_long_tails_pass_for_wrong_tags_if_overlap_is_overlooked():
    fixed = generator.WELL_SEPARATED | {"classes": "overlapping", "geometry": "heavy-tailed"}
    fixed |= {"errors": "none", "n_rows": 600, "cells": "numbers", "layout": "independent"}
    assert is_kept("lost, overlapping", "tags", 4, **fixed)
    with patch.object(tag_constants, "TAG_OVERLAP", (1, 2)):
        assert not is_kept("lost, overlapping", "tags", 4, **fixed)


@pytest.mark.parametrize("seed", [2019, 2106, 2682])
def test_clean_tables_of_tags_lose_a_row_without_a_threshold_for_noise(seed):
    case = tag_generator.draw(seed, **generator.WELL_SEPARATED | {"errors": "none", "n_rows": 300})
    assert not promises.score(case).flagged.any()
    with patch.object(tag_constants, "TAG_NOISE_THRESHOLD", 0):
        assert promises.score(case).flagged.any()


@pytest.mark.parametrize("factor", [5, 7, 20])
def test_errors_by_an_odd_factor_pass_for_a_mode_if_a_lone_kind_counts_fully(factor):
    X, prices = houses(200)
    is_wrong = np.arange(200) % 20 == 0
    y = np.where(is_wrong, factor * prices, prices)
    assert score_labels(X, y, target_type="continuous").flagged[is_wrong].all()
    with patch.object(number_constants, "LONE_MODE", 1):
        assert not score_labels(X, y, target_type="continuous").flagged.any()


def test_broken_batches_pass_if_half_of_the_rows_are_overlooked():
    fixed = generator.WELL_SEPARATED | {"n_rows": 300, "n_columns": 8, "cells": "numbers"}
    recipe = generator.draw(1, **fixed, batch="one column's units").recipe
    known, batch = generator.batch(recipe)
    assert not promises.score(batch, reference=(known.X, known.given)).gate(0.05)
    with patch.object(tuning, "FEW_ROWS", 0.5):
        assert promises.score(batch, reference=(known.X, known.given)).gate(0.05)


@pytest.mark.parametrize("seed", [125, 184, 279, 416])
def test_two_lumps_are_no_errors_though_their_ranges_look_a_little_noisy(seed):
    case = number_generator.draw(seed, shape="two lumps", errors="none", rarity="none")
    assert promises.score(case).flagged.mean() <= 0.02


@pytest.mark.parametrize("seed", [264, 430, 442, 455])
def test_the_few_highest_values_of_a_pareto_tail_are_no_slips(seed):
    case = number_generator.draw(seed, errors="none", rarity="of the kind")
    assert promises.score(case).flagged.sum() <= 1

"""A quick sample of the promises, and proof that they can fail."""

from dataclasses import replace
from unittest.mock import patch

import pandas as pd
import pytest
from scipy.stats import binom

from benchmarks import gate, generator, number_generator, promises, tag_generator, vote_generator
from hostile_filter import _tuning as tuning
from hostile_filter._trust import doubts
from hostile_filter._trust.unfair_review import FairSample

SMALL = [seed for seed in range(2_000, 2_200) if generator.recipe_of(seed).n_rows <= 400]


def measured(check, count, **fixed):
    return pd.DataFrame([check(generator.draw(seed, **fixed)) for seed in SMALL[:count]])


@pytest.mark.parametrize(("classes", "most"), [("apart", 0.02), ("overlapping", 0.04)])
def test_no_harm_to_a_clean_table(classes, most):
    found = measured(promises.unaided, 20, errors="none", classes=classes)
    assert found[f"lost, {classes}"].mean() <= most and not found["class halved"].any()


def test_options_do_not_cost_a_class_half():
    found = measured(promises.with_options, 20, errors="none", classes="overlapping")
    assert not found["class halved by options"].any()


def breaks(failures, allowed):
    """Say whether there are more failures than the allowed share gives in 95% of such samples."""
    return failures.sum() > binom.ppf(0.95, failures.count(), allowed)


def test_no_false_all_clear_unless_the_doubts_are_switched_off():
    def failures():
        fixed = {"errors": "uniform", "rate": 0.15, "giveaway": "raters"}
        return measured(promises.unaided, 20, **fixed)["false all-clear"]

    assert not breaks(failures(), 0.05)
    with patch.object(doubts, "OF_THE_TRAINING_ROWS", []):
        assert breaks(failures(), 0.05)


def test_no_review_makes_things_worse_unless_every_sample_teaches():
    def failures():
        fixed = {"review": "corrections", "errors": "uniform", "rate": 0.3, "n_checked": 100}
        return measured(promises.reviewed, 8, **fixed)["harm added"]

    def all_are_fair(scored, answers, _):
        return FairSample((answers != -1).nonzero()[0])

    assert not breaks(failures(), 0.02)
    with patch.object(doubts, "fair_sample", all_are_fair):
        assert breaks(failures(), 0.02)


def test_intervals_hold_unless_they_are_halved():
    cases = [generator.draw(seed, review="asked", n_rows=200, n_checked=40) for seed in SMALL[:24]]
    reviews = [(case, generator.review(case, promises.score)) for case in cases]

    def failures():
        found = [promises.interval(e, promises.cleaned(e, answers)[0]) for e, answers in reviews]
        return 1 - pd.DataFrame(found)["interval holds"]

    assert not breaks(failures(), 0.13)
    with patch.object(tuning, "WIDENING", tuning.WIDENING / 2):
        assert breaks(failures(), 0.13)


def test_votes_keep_the_promises():
    cases = [vote_generator.draw(seed) for seed in SMALL[:30]]
    found = pd.DataFrame([promises.unaided(case) | promises.consensus(case) for case in cases])
    assert found["lost, apart"].mean() <= 0.02 and found["lost, overlapping"].mean() <= 0.04
    assert not found["class halved"].any() and not breaks(found["false all-clear"], 0.05)
    assert not breaks(found["worse than the majority"], 0.02)
    assert found["gain on the majority"].mean() > 0.01


@pytest.mark.parametrize("kind", ["continuous", "ordered"])
def test_numbers_and_grades_keep_the_promises(kind):
    def found(**fixed):
        return pd.DataFrame(
            promises.unaided(number_generator.draw(s, kind, **fixed)) for s in SMALL[:12]
        )

    clean = found(errors="none", classes="apart")
    assert clean["lost, apart"].mean() <= 0.02 and not clean["class halved"].any()
    assert not breaks(found(errors="uniform", rate=0.2)["false all-clear"], 0.05)


@pytest.mark.parametrize("seed", [125, 184, 279, 416])
def test_two_lumps_are_no_errors_though_their_ranges_look_a_little_noisy(seed):
    case = number_generator.draw(seed, shape="two lumps", errors="none")
    assert promises.score(case).flagged.mean() <= 0.02


def test_tags_keep_the_promises():
    def found(**fixed):
        return pd.DataFrame(promises.unaided(tag_generator.draw(s, **fixed)) for s in SMALL[:12])

    clean = found(errors="none", classes="apart")
    assert clean["lost, apart"].mean() <= 0.02 and not clean["class halved"].any()
    assert not breaks(found(errors="uniform", rate=0.2)["false all-clear"], 0.05)


def test_long_tails_do_not_pass_for_wrong_tags_unless_overlap_is_overlooked():
    fixed = {"errors": "none", "classes": "overlapping", "geometry": "heavy-tailed", "n_rows": 600}
    plain = {"dependence": "none", "giveaway": "none", "cells": "numbers", "missing": 0}

    def lost():
        cases = [tag_generator.draw(s, "independent", **fixed, **plain) for s in SMALL[:4]]
        return pd.DataFrame(map(promises.unaided, cases))["lost, overlapping"].mean()

    assert lost() <= 0.04
    with patch.object(tuning, "TAG_OVERLAP", (1, 2)):
        assert lost() > 0.04


def test_the_gate_fails_closed_unless_it_overlooks_half_the_rows():
    found = pd.DataFrame([e for seed in SMALL[:12] for e in gate.generated_batches(seed, False)])
    groups = found[found["apart"]][gate.OURS].groupby(found["batch"].isin(generator.HONEST))
    assert not breaks(groups.get_group(True), 0.02) and groups.get_group(False).all()
    recipe = generator.draw(1, n_rows=300, n_columns=8, cells="numbers", missing=0).recipe
    known, batch = generator.batch(replace(recipe, classes="apart", batch="one column's units"))
    case = (known.X, known.given), batch.X, batch.given, False
    assert gate.verdicts(*case)[gate.OURS]
    with patch.object(tuning, "FEW_ROWS", 0.5):
        assert not gate.verdicts(*case)[gate.OURS]

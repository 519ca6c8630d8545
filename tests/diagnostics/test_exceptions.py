"""What is rare but true is withheld and reported, until checked rows settle it."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from benchmarks import generator, number_generator, promises, tag_generator
from hostile_filter import DataWarning, HostilityFilter, score_labels

NUMBERS = {"target_type": "continuous"}


def sales(n_rows=600, share=0.03, factor=-1, seed=0):
    """The first rows are refunds, which three of the columns describe."""
    rng = np.random.default_rng(seed)
    is_refund = np.arange(n_rows) < share * n_rows
    X = pd.DataFrame(rng.normal(size=(n_rows, 3)), columns=["a", "b", "c"])
    amounts = 100 * np.exp(X["a"] / 2 + rng.normal(size=n_rows) / 20)
    marks = {
        "kind": np.where(is_refund, "refund", rng.choice(["shop", "web"], n_rows)),
        "closed": is_refund.astype(int),
        "age": np.where(
            is_refund,
            rng.uniform(40, 41, n_rows),
            rng.choice([20, 42], n_rows) + 19 * rng.random(n_rows),
        ),
    }
    return X, marks, (amounts * np.where(is_refund, factor, 1)).round(2), is_refund


def sites(n_rows=1_000, noise=0.03):
    """Site Z gives each class the next one's name."""
    rng = np.random.default_rng(0)
    truth, is_z = rng.integers(3, size=n_rows), np.arange(n_rows) % 50 == 0
    X = pd.DataFrame(rng.normal(size=(n_rows, 3)) + 6 * np.eye(3)[truth]).add_prefix("x")
    X["site"] = np.where(is_z, "Z", rng.choice(list("ABC"), n_rows))
    return X, (truth + (is_z | (rng.random(n_rows) < noise))) % 3, truth, is_z


def codes(scores):
    return [notice.code for notice in scores.notices]


@pytest.mark.parametrize("factor", [-1, 10, 0])
@pytest.mark.parametrize("share", [0.01, 0.03, 0.1])
@pytest.mark.parametrize("column", ["kind", "closed", "age"])
def test_a_subgroup_with_other_amounts_is_never_removed_or_rewritten(column, share, factor):
    X, marks, y, is_refund = sales(share=share, factor=factor)
    cleaner = HostilityFilter(action="relabel", **NUMBERS)
    kept = cleaner.fit_resample(X.assign(**{column: marks[column]}), y)[1]
    assert (kept.reindex(y.index) == y)[is_refund].mean() >= 0.9


def test_the_rule_is_reported_with_what_stands_out():
    X, marks, y, _ = sales()
    scores = score_labels(X.assign(kind=marks["kind"]), y, **NUMBERS)
    assert scores.patterns.to_dict("records") == [
        {"rule": "kind = refund", "rows": 18, "suspects": 18}
    ]
    notice = scores.notices[codes(scores).index("pattern")]
    assert notice.startswith(
        "All 18 rows with kind = refund are negative. That is a true exception"
    )
    assert not scores.flagged.any() and scores.noise_range[0] == 0 < 0.03 <= scores.noise_range[1]


def test_a_reference_with_the_same_subgroup_shows_it_to_be_true():
    (X, marks, y, _), (new_X, new_marks, new_y, _) = sales(share=0.02), sales(100, 0.01, seed=1)
    reference = X.assign(kind=marks["kind"]), y
    scores = score_labels(
        new_X.assign(kind=new_marks["kind"]), new_y, reference=reference, **NUMBERS
    )
    assert not scores.flagged.any() and scores.gate(0.05)


@pytest.mark.parametrize("kind", ["classes", "ordered", "tags", "votes"])
def test_a_systematic_mistake_is_named_while_scattered_errors_go(kind):
    X, given, truth, is_z = sites()
    y = {"tags": np.eye(3, dtype=bool)[given], "votes": given[:, None].repeat(2, 1)}.get(
        kind, given
    )
    scores = score_labels(X, y, target_type=kind)
    assert scores.patterns["rule"].tolist() == ["site = Z"] and not scores.flagged[is_z].any()
    if kind != "votes":  # Those votes are unanimous.
        assert scores.flagged[(given != truth) & ~is_z].mean() > 0.9
    assert scores.noise_range[0] <= np.mean((given != truth) & ~is_z)
    assert scores.noise_range[1] >= np.mean(given != truth)


@pytest.mark.parametrize(
    ("n_checked", "is_mistake", "goes"), [(3, True, True), (3, False, False), (2, True, False)]
)
def test_a_few_checked_rows_settle_the_rest_of_a_subgroup(n_checked, is_mistake, goes):
    X, given, truth, is_z = sites()
    checked, others = np.split(np.flatnonzero(is_z), [n_checked])
    verified = pd.Series((truth if is_mistake else given)[checked], checked)
    cleaner = HostilityFilter(action="relabel")
    labels = cleaner.fit_resample(X, pd.Series(given), verified=verified)[1]
    assert (labels[others] == (truth if goes else given)[others]).all()
    if not is_mistake:
        assert cleaner.error_probability_[others].max() < 0.2


@pytest.mark.parametrize("noise", [0.05, 0.3])
def test_scattered_errors_form_no_pattern_even_if_one_class_has_them_all(noise):
    rng = np.random.default_rng(0)
    truth = rng.integers(5, size=2_000)
    X = pd.DataFrame(rng.normal(size=(2_000, 5)) + 7 * np.eye(5)[truth]).assign(
        shop=rng.integers(100, size=2_000).astype(str)
    )
    is_wrong = (truth == 0) & (rng.random(2_000) < noise)
    scores = score_labels(X.rename(columns=str), truth + is_wrong)
    assert scores.patterns.empty and scores.flagged[is_wrong].mean() > 0.9


def test_the_commands_and_the_page_show_a_pattern(cli):
    X, given, *_ = sites()
    X.assign(y=given).to_csv("in.csv", index=False)
    for words in (["score"], ["clean", "-o", "out.csv"], ["report", "--model", "tree"]):
        assert cli.json(*words, "in.csv", "-t", "y")["patterns"][0]["rule"] == "site = Z"
        assert "20 rows with site = Z" in cli(*words, "in.csv", "-t", "y").stderr
    assert "<td>site = Z</td>" in Path("report.html").read_text("utf-8")
    assert (pd.read_csv("out.csv")["site"] == "Z").sum() == 20
    assert "site = Z" not in cli("report", "in.csv", "-t", "y", "--hide-values", "--json").stdout


@pytest.mark.parametrize("n_rows", [300, 2_000])
@pytest.mark.parametrize("alpha", [1.2, 2])
def test_a_heavy_tail_stays_and_a_unit_error_beyond_it_does_not(alpha, n_rows):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, 3))
    claims = 500 * np.exp(X[:, 0] / 2) * (1 + rng.pareto(alpha, n_rows))
    assert not score_labels(X, claims, **NUMBERS).flagged.any()
    is_spoilt = np.arange(n_rows) % 50 == 0
    flagged = score_labels(X, np.where(is_spoilt, claims / 100, claims), **NUMBERS).flagged
    assert (
        flagged[is_spoilt].mean() >= 0.6
        and not flagged[(claims >= np.quantile(claims, 0.99)) & ~is_spoilt].any()
    )


def test_a_few_zeros_are_withheld_unless_other_errors_bear_them_out():
    X, _, y, is_zero = sales(factor=0)
    scores = score_labels(X, y, **NUMBERS)
    assert not scores.flagged.any() and scores.withheld[is_zero].all()
    assert "--unlabelled 0" in scores.notices[codes(scores).index("common-value")]
    beside_errors = score_labels(X, y.mask(y.index % 10 == 9, y * 100), **NUMBERS)
    assert not beside_errors.withheld.any() and beside_errors.flagged[is_zero].mean() > 0.7


def frauds(n_lookalikes):
    y = (np.arange(5_000) < 100).astype(int)
    X = np.random.default_rng(0).normal(size=(5_000, 4))
    X[n_lookalikes:100] += 4
    return X, y


def test_frauds_that_look_normal_are_withheld_and_listed():
    X, y = frauds(30)
    scores = score_labels(X, y)
    assert (
        not scores.flagged.any()
        and scores.withheld[:30].sum() >= 24
        and "rare-class" in codes(scores)
    )
    assert sorted(scores.suspects(30).index) == list(range(30))
    assert (HostilityFilter().fit(X, y).sample_weight_[:100] == 1).all()
    assert score_labels(X, y, judged=True).flagged[:30].sum() >= 24
    assert score_labels(X, y, verified=pd.Series(0, range(3))).flagged[:30].sum() >= 24


@pytest.mark.parametrize("seed", [0, 59])
def test_frauds_are_found_where_the_first_fit_ends_without_noise(seed):
    assert score_labels(*frauds(30), random_state=seed).withheld[:30].sum() >= 24


def test_a_rare_class_is_kept_among_many_classes_of_a_few_times_its_size():
    y = np.repeat(np.arange(13), [60] * 12 + [21])
    X = np.random.default_rng(0).normal(size=(len(y), 13)) + 8 * np.eye(13)[y]
    X[-7:] += 8 * (np.eye(13)[0] - np.eye(13)[12])
    scores = score_labels(X, y)
    assert not scores.flagged.any() and scores.withheld[-7:].sum() >= 5


@pytest.mark.parametrize("seed", [373, 517, 521, 628])
def test_suspects_at_the_borders_of_other_classes_do_not_bear_out_a_rare_class(seed):
    case = generator.draw(seed, errors="none", rarity="of the kind")
    scores, is_rare = promises.score(case), case.given == case.given.max()
    assert not scores.flagged[is_rare].any() and scores.withheld[is_rare].sum() >= 10


@pytest.mark.parametrize("gap", [3, 5])
@pytest.mark.parametrize("n_classes", [2, 3, 6])
def test_errors_in_a_rare_class_go_where_the_other_classes_have_errors_too(n_classes, gap):
    rng, rare = np.random.default_rng(0), n_classes - 1
    truth = np.append(rng.integers(rare, size=3_000), [rare] * 80)
    X = rng.normal(size=(len(truth), 6)) + gap * np.eye(6)[truth]
    is_wrong = rng.random(len(truth)) < 0.1
    y = (truth + is_wrong * rng.integers(1, n_classes, len(truth))) % n_classes
    assert score_labels(X, y).flagged[is_wrong & (y == rare)].mean() > 0.9


def test_one_lookalike_with_many_copies_is_withheld_from_a_rare_class():
    case = generator.draw(264, errors="none", rarity="of the kind")
    scores = promises.score(case)
    assert not scores.flagged.any() and "rare-class" in codes(scores)


def test_a_true_subgroup_does_not_make_overlap_elsewhere_look_like_noise():
    fixed = {"errors": "none", "rarity": "subgroup", "n_columns": 3, "cells": "numbers"}
    case = generator.draw(2390, **generator.WELL_SEPARATED | fixed, n_rows=1_000)
    scores = promises.score(case)
    assert not scores.flagged.any() and scores.withheld[~case.rare].sum() > 50
    assert any("without that subgroup" in notice for notice in scores.notices)
    assert promises.score(case, judged=True).flagged[~case.rare].sum() > 50


def test_a_rare_class_is_cleaned_at_a_noise_rate_that_the_other_labels_show():
    X, y = frauds(0)
    is_wrong = np.random.default_rng(1).random(5_000) < 0.1
    assert (score_labels(X, y ^ is_wrong).flagged == is_wrong).mean() > 0.995


@pytest.mark.parametrize("n_lookalikes", [0, 30])
def test_a_reference_shows_whether_a_rare_class_has_rows_that_look_normal(n_lookalikes):
    X, y = frauds(30)
    known_X, known_y = frauds(n_lookalikes)
    known_X = known_X + np.random.default_rng(1).normal(size=X.shape) / 2
    flagged = score_labels(X[:1_000], y[:1_000], reference=(known_X, known_y)).flagged
    assert flagged[:30].sum() >= 24 if n_lookalikes == 0 else not flagged[:30].any()


def votes_with_exceptions(n_voters):
    """The first 20 items look like another class, and all their votes are right."""
    rng = np.random.default_rng(0)
    looks, is_exception = rng.integers(3, size=900), np.arange(900) < 20
    X, truth = rng.normal(size=(900, 3)) + 8 * np.eye(3)[looks], (looks + is_exception) % 3
    errs = (rng.random((900, n_voters)) < 0.2) & ~is_exception[:, None]
    return X, (truth[:, None] + errs * rng.integers(1, 3, errs.shape)) % 3, truth


@pytest.mark.parametrize("options", [{"judged": True}, {"threshold": 0.2}])
def test_no_option_overturns_unanimous_labels(options):
    X, votes, truth = votes_with_exceptions(3)
    cleaner = HostilityFilter(target_type="votes", **options)
    with pytest.warns(DataWarning) as notices:
        labels = cleaner.fit_resample(X, votes)[1]
    assert any("They are kept" in str(notice.message) for notice in notices)
    assert cleaner.sample_indices_[:20].tolist() == list(range(20))
    assert (labels[:20] == truth[:20]).all() and (cleaner.sample_weight_[:20] == 1).all()


@pytest.mark.parametrize("n_voters", [2, 3])
def test_unanimous_labels_stay_and_are_listed(n_voters):
    X, votes, truth = votes_with_exceptions(n_voters)
    scores = score_labels(X, votes, target_type="votes")
    assert (scores.items["label"] == truth)[:20].all() and "unanimous" in codes(scores)
    assert scores.suspects(900)["kind"][range(20)].eq("contradicted").all()
    assert (scores.items["label"] == truth)[np.ptp(votes, axis=1) > 0].mean() > 0.95


@pytest.mark.parametrize("shares", [(0.5, 0.5), (0.75, 0.25), (0.5, 0.3, 0.2)])
@pytest.mark.parametrize("coverage", [0.2, 0.5])
def test_rules_that_name_one_class_or_abstain_do_no_worse_than_their_majority(shares, coverage):
    rng = np.random.default_rng(0)
    truth, named = rng.choice(len(shares), 1_000, p=shares), np.arange(6) % len(shares)
    fires = rng.random((1_000, 6)) < np.where(truth[:, None] == named, coverage, coverage / 10)
    truth, fires = truth[fires.any(axis=1)], fires[fires.any(axis=1)]
    items = score_labels(None, np.where(fires, named, np.nan), target_type="votes").items
    counts = fires @ np.eye(len(shares))[named]
    leads = counts == counts.max(axis=1, keepdims=True)
    by_majority = (leads[np.arange(len(truth)), truth] / leads.sum(axis=1)).mean()
    assert (items["label"] == truth).mean() >= by_majority - 0.005


def with_gaps(target_type, n_rows=3_000):
    """One column settles the label. A tenth of the labels are swapped, and a fifth of cells go."""
    rng = np.random.default_rng(0)
    X, truth = rng.normal(size=(n_rows, 30)), rng.integers(7, size=n_rows)
    X[:, 0] += 6 * truth
    truth = 50 + 3 * X[:, 0] + rng.normal(size=n_rows) if target_type == "continuous" else truth
    y = np.where(rng.random(n_rows) < 0.1, rng.permutation(truth), truth)
    X[rng.random(X.shape) < 0.2] = np.nan
    return pd.DataFrame(X).add_prefix("x"), y, y != truth


@pytest.mark.parametrize("target_type", ["classes", "ordered", "continuous"])
def test_a_missing_cell_does_not_make_a_right_label_wrong(target_type):
    X, y, wrong = with_gaps(target_type)
    scores = score_labels(X, y, target_type=target_type)
    assert scores.flagged[~wrong].mean() < 0.005
    assert scores.flagged[wrong & X["x0"].notna()].mean() > 0.6


def test_suspects_that_gather_among_missing_cells_are_withheld():
    fixed = {"n_rows": 2_000, "n_columns": 6, "cells": "numbers", "missing": 0.03}
    fixed |= {"errors": "none", "classes": "apart", "dependence": "none", "rarity": "none"}
    case = tag_generator.draw(2003, "independent", **fixed)
    scores = promises.score(case)
    assert "have a missing cell in 'x" in scores.notices[codes(scores).index("missing-cells")]
    is_incomplete = case.X.isna().any(axis=1)
    assert scores.withheld[is_incomplete].sum() >= 10 and scores.flagged.mean() < 0.002


def test_a_clean_table_of_grades_keeps_its_rows_with_a_missing_cell():
    case = number_generator.draw(2002, "ordered", errors="none", rarity="subgroup")
    scores = promises.score(case)
    assert scores.flagged.mean() < 0.005 and scores.noise_range[0] == 0

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn import metrics
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from hostile_filter import audit
from hostile_filter._evaluation import cross_validation as evaluation
from hostile_filter._report.metrics import METRICS
from hostile_filter._targets.classes.evaluator import ClassEvaluator


def table(gap, noise, n=300):
    rng = np.random.default_rng(0)
    y = np.arange(n) % 2
    X = rng.normal(size=(n, 3)) + gap * y[:, None]
    pd.DataFrame(X).add_prefix("x").assign(y=y ^ (rng.random(n) < noise)).to_csv(
        "in.csv", index=False
    )
    return "evaluate", "in.csv", "-t", "y"


def test_cleaning_helps_a_tree_on_noisy_labels(cli):
    result = cli.json(*table(gap=3, noise=0.2, n=500), "--model", "tree")
    assert result["verdict"] in ("remove", "reweight", "soften")
    assert result["results"][1]["balanced_accuracy"]["low"] > 0


def test_a_rule_that_wipes_out_the_minority_is_advised_against(cli):
    y = np.arange(1500) % 6 == 0
    X = np.random.default_rng(0).normal(size=(1500, 2)) + 0.7 * y[:, None]
    pd.DataFrame(X).add_prefix("x").assign(y=y).to_csv("in.csv", index=False)
    words = "evaluate", "in.csv", "-t", "y", "--model", "tree", "--delta", "0.3"
    result = cli.json(*words, "--method", "paper")
    assert result["verdict"] == "do not clean", result["results"]


@pytest.mark.parametrize(
    "rule", [("--model", "boosting"), ("--model", "tree", "--method", "paper")]
)
def test_random_labels_stay_at_chance(cli, rule):
    result = cli.json(*table(gap=0, noise=0.5), *rule)
    assert result["verdict"] == "no clear difference"
    assert all(abs(each["balanced_accuracy"]["mean"] - 0.5) < 0.07 for each in result["results"])


def test_only_training_rows_are_cleaned_and_the_caveat_is_shown(cli, monkeypatch):
    sizes, diagnose = [], evaluation.diagnose
    monkeypatch.setattr(
        evaluation, "diagnose", lambda t, *a, **k: sizes.append(len(t.rows)) or diagnose(t, *a, **k)
    )
    said = cli(*table(gap=3, noise=0, n=100), "--model", "logistic").stdout
    assert sizes == [80] * 10
    assert "Verdict: no clear difference" in said and "test labels are as noisy" in said


def test_too_few_rows(cli):
    assert "5 or more rows" in cli.error(*table(gap=3, noise=0, n=8))


@pytest.fixture
def churn():
    return outcomes(500)


def outcomes(n):
    """True outcomes: a rare class whose rate climbs with one column."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"tenure": rng.normal(size=n), "plan": rng.choice(["a", "b"], n)})
    return frame.assign(
        left=np.where(rng.random(n) < 0.5 * expit(-3 * frame["tenure"] - 1), "yes", "no")
    )


def test_the_verdict_follows_the_metric_and_names_what_gets_worse(cli):
    outcomes(2000).to_csv("in.csv", index=False)
    words = "evaluate", "in.csv", "-t", "left", "--model", "logistic", "--delta", "0.6"
    result = cli.json(*words, "--metric", "brier")
    assert (result["verdict"], result["metric"]) == ("do not clean", "brier")
    assert "raises the logistic model's Brier score" in result["summary"]
    assert "lowers the predicted rate of 'yes'" in result["summary"]
    result = cli.json(*words, "--metric", "auc")
    assert result["verdict"] == "no clear difference" and "brier" in result["worse"]
    removed, keys = result["results"][1], [each.replace("-", "_") for each in result["worse"]]
    harms = [f"{METRICS[key].title} ({removed[key]['change']:+.3f})" for key in keys]
    assert f"clearly worse: {', '.join(harms)}." in result["summary"]
    assert removed["brier"]["low"] > 0


def test_the_metrics_match_scikit_learns():
    rng = np.random.default_rng(0)
    y, p = (rng.random(90) < 0.3).astype(int), rng.uniform(0.01, 0.99, 90)
    theirs = {
        "balanced_accuracy": metrics.balanced_accuracy_score(y, p > 0.5),
        "accuracy": metrics.accuracy_score(y, p > 0.5),
        "auc": metrics.roc_auc_score(y, p),
        "average_precision": metrics.average_precision_score(y, p),
        "brier": metrics.brier_score_loss(y, p),
        "log_loss": metrics.log_loss(y, p),
    }
    measured = ClassEvaluator("tree", "auc").measure(np.column_stack([1 - p, p]), y)
    ours = dict(zip(ClassEvaluator.metrics, measured, strict=True))
    assert ours == pytest.approx(theirs)


@pytest.mark.parametrize(
    "model",
    [
        make_pipeline(
            make_column_transformer((OneHotEncoder(), ["plan"]), remainder="passthrough"),
            LogisticRegression(class_weight={"yes": 3, "no": 1}),
        ),
        KNeighborsClassifier(15),
        RidgeClassifier(class_weight="balanced"),
    ],
)
def test_audit_takes_the_callers_estimator(churn, model, monkeypatch):
    monkeypatch.setattr(evaluation, "MANY_ROWS", 0)
    result = audit(churn, "left", model=model).to_dict()["evaluation"]
    assert result["model"] == type(model).__name__
    assert all(each["balanced_accuracy"]["mean"] > 0.52 for each in result["results"])
    assert not hasattr(model, "classes_")


def test_values_in_place_of_a_column_name_are_refused_with_the_fix(churn):
    with pytest.raises(ValueError, match="target takes the name of a column, not its values"):
        audit(churn.drop(columns="left"), churn["left"])
    with pytest.raises(ValueError, match="group takes the name of a column"):
        audit(churn, "left", group=churn.index.to_numpy())


def test_an_unusable_model_or_metric_is_named(churn):
    for options in (
        {"model": "svm"},
        {"metric": "f1"},
        {"metric": "auc", "model": RidgeClassifier()},
    ):
        with pytest.raises(ValueError, match=next(iter(options))):
            audit(churn, "left", **options)


@pytest.mark.parametrize(("jitter", "words"), [(0, ()), (0.01, ("--group", "person"))])
def test_no_fold_is_tested_on_copies_or_group_mates(cli, jitter, words, monkeypatch):
    monkeypatch.setattr(evaluation, "MANY_ROWS", 0)
    rng, person = np.random.default_rng(0), np.repeat(np.arange(150), 3)
    X = rng.normal(size=(150, 4))[person] + jitter * rng.normal(size=(450, 4))
    pd.DataFrame(X).assign(person=person, y=rng.integers(2, size=150)[person]).to_csv(
        "in.csv", index=False
    )
    result = cli.json("evaluate", "in.csv", "-t", "y", "--model", "tree", *words)
    assert result["results"][0]["balanced_accuracy"]["mean"] < 0.62


def test_the_action_that_was_asked_for_is_tested_on_the_checked_rows(cli):
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=600)
    X = rng.normal(size=(600, 3)) + [4, 0, 0] * truth[:, None]
    # Against these labels, a model that has learnt the mistake would look best.
    table = pd.DataFrame(X).assign(y=np.where(X[:, 1] > 0.2, 1, truth), gold=pd.Series(truth[:120]))
    table.to_csv("in.csv", index=False)
    words = "in.csv", "-t", "y", "--verified-column", "gold", "--model", "tree"
    result = cli.json("evaluate", *words, "--action", "relabel")
    assert result["verdict"] == result["results"][-1]["action"] == "relabel"
    assert (
        "going by the 120 checked ones" in result["caveat"]
        and result["mended"] > 5 * result["broken"]
    )
    assert "Weighting the rows" in cli.json("evaluate", *words, "--action", "reweight")["summary"]
    report = audit(table, "y", verified_column="gold", model="tree", action="relabel")
    assert "What should I do?</h3>\n  <p>Relabel the flagged rows" in report.to_html()


def test_checked_labels_of_one_class_get_a_message(cli, mixed):
    mixed.assign(gold="cat").to_csv("in.csv", index=False)
    words = "in.csv", "-t", "kind", "--verified-column", "gold", "--model", "logistic"
    assert "every row is of class 'cat'" in cli.error("evaluate", *words)

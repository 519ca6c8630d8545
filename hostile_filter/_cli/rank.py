"""The `rank` command."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from hostile_filter._cli import options
from hostile_filter._messages import counted, require

if TYPE_CHECKING:
    from hostile_filter._cli.terminal import Terminal
    from hostile_filter._findings import Curve, FeatureRanking, RankedFeature

MAX_RULES, MAX_UNSELECTED = 3, 20
BAR_WIDTH = 40


def _picture(_: click.Context, __: click.Parameter, path: str | None) -> str | None:
    if path and not path.lower().endswith((".png", ".svg")):
        raise click.BadParameter("a picture's name ends in .png or .svg.")
    return path


@click.command()
@options.table
@click.option(
    "-k",
    "count",
    type=click.IntRange(min=1),
    metavar="N",
    help="Select this many features; by default, as many as help.",
)
@click.option(
    "--keep", multiple=True, metavar="COL", help="Always select this column. Can be repeated."
)
@click.option(
    "-o", "--output", type=options.OUTPUT, help="Write the selected columns and the target here."
)
@click.option(
    "--curve",
    is_flag=True,
    help="Show cross-validated accuracy by number of features, and how often each is chosen.",
)
@click.option(
    "--plot", type=options.OUTPUT, callback=_picture, help="Draw that curve in a PNG or SVG file."
)
@click.option("--details", is_flag=True, help="Show each feature's gain and all its rules too.")
@options.method(
    "tolerant",
    "paper",
    text="The version of the F5 measure, which finds an interval of each feature for each class. "
    "tolerant lets an interval hold some rows of other classes, and paper does not.",
)
@click.option(
    "--no-refine",
    is_flag=True,
    help="Rank by the F5 complexity measure alone. That is faster, but misses features that help "
    "only together.",
)
@options.group
@options.running
@options.reading
def rank(
    count: int | None,
    keep: tuple[str, ...],
    output: str | None,
    curve: bool,
    plot: str | None,
    details: bool,
    method: Any,
    no_refine: bool,
    **shared: Any,
) -> None:
    """Rank the features by what each one adds to those before it.

    \b
    Examples:
      hostile-filter rank data.csv -t label --curve
      hostile-filter rank data.csv -t label -k 5 --keep id -o narrow.csv
    """
    from hostile_filter._cli.invocation import Invocation
    from hostile_filter._workflows.features import Request, rank_features
    from hostile_filter.measures._f5.ranking import Ranker

    run = Invocation.of(outputs=(output, plot), **shared)
    run.check_table_outputs(output)
    if plot:
        require("matplotlib", "plot")
    ranker = Ranker(
        method, not no_refine, run.settings.n_jobs, run.seed, takes_text=True, explains=True
    )
    request = Request(count or "auto", keep, curve or bool(plot), plot)
    with run.dataset() as dataset:
        findings = rank_features(dataset, ranker, request, output)
    run.finish(findings, partial(_show, details=details))


def _show(terminal: "Terminal", result: "FeatureRanking", details: bool) -> None:
    from hostile_filter._data.roles import Role

    features, selected, curve = result.features, result.selected, result.curve
    shown = features[: selected + MAX_UNSELECTED]
    columns: dict[str, Callable[[RankedFeature], object]] = {
        "Rank": lambda feature: feature.rank,
        "Feature": lambda feature: feature.name,
        "Score": lambda feature: _figure(feature.cv_score),
    }
    if curve:
        folds = {chosen.name: chosen.folds for chosen in curve.chosen}
        columns["Folds"] = lambda feature: folds.get(feature.name, 0)
    if details:
        columns["Gain"] = lambda feature: _figure(feature.gain)
        columns["Alone"] = lambda feature: _figure(feature.score)
        columns["New rows"] = lambda feature: (
            "" if feature.gain is None else f"{feature.discriminated:,}"
        )
    figures = (0, *range(2, len(columns)))
    if details:
        columns["Why"] = lambda feature: feature.why
    columns["Rule"] = partial(_rules, details=details)
    rows = [[cell(feature) for cell in columns.values()] for feature in shown]
    terminal.table(list(columns), rows, figures, cut=selected)
    terminal.say()
    if len(shown) < len(features):
        terminal.say(f"{len(features) - len(shown):,} more follow; --json lists them all.")
    terminal.say(
        f"Selected {selected:,} of {counted(len(features), 'feature')}"
        f"{', above the line' if selected < len(features) else ''}. "
        f"The automatic cut falls after rank {result.automatic:,}, where more would not clearly "
        "help."
    )
    terminal.say(
        "Score: how well the features down to this one predict the label together, "
        "cross-validated. 0 is guessing, and 1 is perfect."
    )
    if any(feature.role in (Role.TEXT, Role.VECTOR) for feature in features[:selected]):
        terminal.say(
            "In Python, F5Selector ranks text and vectors last, since a pipeline's next "
            "step may not take them."
        )
    if details:
        terminal.say(
            "Gain: what its rules add to the features above. Alone: its gain without them."
        )
        terminal.say("New rows: rows that this rule classifies rightly, and no rule above it did.")
    if curve:
        terminal.say(f"Folds: how many of {curve.folds} training folds select it too.")
        terminal.say()
        _show_curve(terminal, curve, selected)
    if result.output not in (None, "-"):
        terminal.say(f"Wrote those columns and the target to {result.output}.")


def _figure(value: float | None) -> str:
    return "" if value is None else f"{max(value, 0):.3f}"


def _rules(feature: "RankedFeature", details: bool) -> object:
    if not feature.used:
        return f"Left out: {feature.role}"
    if not details:
        return feature.rule
    rules = [f"{rule.rule} → {rule.class_}" for rule in feature.rules]
    if len(rules) > MAX_RULES:
        rules[MAX_RULES - 1 :] = [f"and {len(rules) - MAX_RULES + 1} more classes"]
    return rules


def _show_curve(terminal: "Terminal", curve: "Curve", selected: int) -> None:
    rows = [
        (
            point.features,
            f"{point.balanced_accuracy:.3f} ± {point.standard_error:.3f}",
            "█" * round(BAR_WIDTH * (point.balanced_accuracy - curve.chance) / (1 - curve.chance))
            + (" selected" if point.features == selected else ""),
        )
        for point in curve.points
    ]
    terminal.table(["Features", "Balanced accuracy", "Lead over chance"], rows, right=(0, 1))
    terminal.say()
    terminal.say(
        f"Cross-validated on {counted(curve.rows, 'row')} with extremely randomised trees. "
        "Each fold ranks the features anew."
    )

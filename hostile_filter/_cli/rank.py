"""The `rank` command."""

from typing import TYPE_CHECKING, Any

import click

from hostile_filter._cli import options
from hostile_filter._messages import counted

if TYPE_CHECKING:
    from hostile_filter._cli.terminal import Terminal
    from hostile_filter._report.findings import Feature, FeatureRanking

MAX_RULES, MAX_UNSELECTED = 3, 20


@click.command()
@options.table
@click.option(
    "-k",
    "count",
    type=click.IntRange(min=1),
    metavar="N",
    help="Select this many features; by default, those that beat chance.",
)
@click.option(
    "--keep", multiple=True, metavar="COL", help="Always select this column. Can be repeated."
)
@click.option(
    "-o", "--output", type=options.OUTPUT, help="Write the selected columns and the target here."
)
@options.method("tolerant", "paper", text="Which F5 to rank by.")
@options.group
@options.reading
def rank(
    count: int | None, keep: tuple[str, ...], output: str | None, method: Any, **shared: Any
) -> None:
    """Rank the features by the rows that each one adds.

    \b
    Examples:
      hostile-filter rank data.csv -t label
      hostile-filter rank data.csv -t label -k 5 --keep id -o narrow.csv
    """
    from hostile_filter._cli.invocation import Invocation
    from hostile_filter._workflows.features import rank_features

    run = Invocation(outputs=(output,), **shared)
    run.check_table_outputs()
    with run.dataset() as dataset:
        findings = rank_features(dataset, method, count or "auto", keep, output)
    run.finish(findings, _show)


def _show(terminal: "Terminal", result: "FeatureRanking") -> None:
    features, selected = result.features, result.selected
    shown = features[: selected + MAX_UNSELECTED]
    headers = ["Rank", "Feature", "New rows", "So far", "Alone", "Rule"]
    terminal.table(headers, map(_row, shown), right=(0, 2, 3, 4), cut=selected)
    terminal.say()
    if len(shown) < len(features):
        terminal.say(f"{len(features) - len(shown):,} more follow; --json lists them all.")
    terminal.say(
        f"Selected {selected:,} of {counted(len(features), 'feature')}"
        f"{', above the line' if selected < len(features) else ''}. "
        f"The automatic cut falls after rank {result.automatic:,}."
    )
    terminal.say(
        "New rows: first discriminated by this feature. Alone: its score without the others."
    )
    if result.output not in (None, "-"):
        terminal.say(f"Wrote those columns and the target to {result.output}.")


def _row(feature: "Feature") -> list[object]:
    rules = [f"{rule.rule} → {rule.class_}" for rule in feature.rules]
    if len(rules) > MAX_RULES:
        rules[MAX_RULES - 1 :] = [f"and {len(rules) - MAX_RULES + 1} more classes"]
    had_a_round = feature.discriminated is not None
    return [
        feature.rank,
        feature.name,
        f"{feature.discriminated:,}" if had_a_round else "",
        f"{feature.running_share:.0%}" if had_a_round else "",
        f"{feature.score:.3f}",
        rules if feature.used else f"left out: {feature.role}",
    ]

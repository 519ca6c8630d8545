"""The `measure` command."""

from typing import TYPE_CHECKING, Any

import click

from hostile_filter._cli import options

if TYPE_CHECKING:
    from hostile_filter._cli.terminal import Terminal


@click.command()
@options.table
@click.option(
    "--method",
    type=click.Choice(["paper", "ensemble"], case_sensitive=False),
    help="How to estimate hostility: as the paper does, unless the table is past its limit.",
)
@options.tuning
@options.reading
def measure(method: Any, **shared: Any) -> None:
    """Measure how hard the classes are to tell apart.

    \b
    Example:
      hostile-filter measure data.csv -t label
    """
    from hostile_filter._audit.summaries import hostility_record, measure_records
    from hostile_filter._cli.invocation import Invocation
    from hostile_filter.measures._hostility import paper
    from hostile_filter.measures._hostility.estimate import estimate
    from hostile_filter.measures._hostility.result import summarise

    run = Invocation(method=method or "paper", **shared)
    with run.dataset() as dataset:
        table = dataset.table
        if method is None and len(table.rows) > paper.MAX_ROWS:
            run.method = "ensemble"
            run.notices.append(f"Past {paper.MAX_ROWS:,} rows, hostility comes from the ensemble.")
        hostility = hostility_record(table, summarise(estimate(table, run.settings), 0.5))
        measures, skipped = measure_records(table)
    run.notices += skipped
    run.finish({"method": run.method, "hostility": hostility, "measures": measures}, _show)


def _show(terminal: "Terminal", result: dict[str, Any]) -> None:
    hostility = result["hostility"]
    terminal.table(
        ["Class", "Rows", "Hostility", "Mostly from"],
        [
            (
                c["class"],
                f"{c['rows']:,}",
                f"{c['hostility']:.3f}",
                "" if c["mostly_from"] is None else c["mostly_from"],
            )
            for c in hostility["classes"]
        ],
        right=(1, 2),
    )
    terminal.say()
    meaning = f"rows where other classes dominate ({result['method']})"
    first = {"name": "Hostility", "value": hostility["dataset"], "meaning": meaning}
    terminal.table(
        ["Measure", "Value", "What it counts"],
        [
            (m["name"], "skipped" if m["value"] is None else f"{m['value']:.3f}", m["meaning"])
            for m in [first, *result["measures"]]
        ],
        right=(1,),
    )
    terminal.say()
    terminal.say("Every measure runs from 0 to 1, and higher is harder.")

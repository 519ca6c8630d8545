"""The `report` command."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hostile_filter._cli import options, wording

if TYPE_CHECKING:
    from hostile_filter._cli.terminal import Terminal
    from hostile_filter._report.findings import Report


@click.command()
@options.table
@click.option(
    "-o",
    "--output",
    type=options.OUTPUT,
    help="Where the page goes; report.html unless --json is given.",
)
@options.top(50, "List this many suspects.")
@options.tested_action
@options.model
@options.metric
@options.delta
@options.threshold
@options.scoring
@options.reading
def report(
    output: str | None,
    top: int,
    action: str | None,
    model: str,
    metric: str,
    delta: float | str,
    threshold: float,
    **shared: Any,
) -> None:
    """Write the verdict, suspects, classes and features as one page.

    \b
    Example:
      hostile-filter report data.csv -t label -o report.html
    """
    from hostile_filter._cli.invocation import Invocation
    from hostile_filter._decision.settings import DecisionSettings
    from hostile_filter._report import page
    from hostile_filter._report.findings import Report
    from hostile_filter._report.trial import Trial
    from hostile_filter._saving import save
    from hostile_filter._workflows.audit import Subject, examine

    output = output or (None if shared["as_json"] else "report.html")
    run = Invocation(outputs=(output,), **shared)
    if output:
        page.check_installed()
    with run.dataset() as dataset:
        subject = Subject(
            dataset.table,
            dataset.source.cells,
            len(dataset.source.frame),
            dataset.notices,
            name=None if run.data == "-" else Path(run.data).name,
            command=_command(click.get_current_context()),
            review_command=wording.review_command(folders=False),
        )
        asked = DecisionSettings(action=action or "remove", delta=delta, threshold=threshold)
        trial = Trial(model, metric, action=action)
        findings, pictured = examine(subject, run.settings, asked, trial, top)
        if output:
            save({output: page.render(findings, pictured).encode()})
    run.finish(Report(**vars(findings), output=output), _show)


def _command(context: click.Context) -> str:
    """Rebuild the call without its folders, which a reader of the page has no use for."""
    names = context.params.keys() - {"output", "as_json", "quiet", "jobs"}
    return shlex.join(["hostile-filter", "report", *wording.given_options(names, folders=False)])


def _show(terminal: "Terminal", result: "Report") -> None:
    terminal.say(f"{result.headline} Verdict: {result.verdict}.")
    if result.output != "-":
        terminal.say(f"Wrote {result.output}.")

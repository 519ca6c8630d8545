"""The `score` command."""

from functools import partial
from typing import TYPE_CHECKING, Any

import click

from hostile_filter._cli import options, wording
from hostile_filter._messages import counted, listed

if TYPE_CHECKING:
    from hostile_filter._cli.terminal import Terminal
    from hostile_filter._report.findings import Scoring

SHOWN = 20
CHECK_FAILED = 3


@click.command()
@options.table
@options.top(
    None, f"List this many rows. By default {SHOWN} suspects are shown; a file or --json has all."
)
@click.option(
    "--sample",
    type=click.IntRange(min=1),
    metavar="N",
    help="List the N rows to check next instead: a fair sample, which the model can learn from.",
)
@click.option(
    "-o",
    "--output",
    type=options.OUTPUT,
    callback=options.review_file,
    metavar="REVIEW",
    help="Write a review file (.csv, .tsv or .xlsx) for clean --verified or --decisions.",
)
@click.option(
    "--fail-above",
    "limit",
    callback=options.share,
    metavar="RATE",
    help="Exit with 3 if the noise rate is above this, such as 5%, or cannot be told.",
)
@options.reference
@options.scheduler
@options.scoring
@options.reading
def score(
    top: int | None,
    sample: int | None,
    output: str | None,
    limit: float | None,
    scheduler: str | None,
    **shared: Any,
) -> None:
    """List the suspect rows, the likeliest to be wrong first.

    \b
    Examples:
      hostile-filter score data.csv -t label --top 10
      hostile-filter score data.csv -t label --sample 100 -o review.xlsx
      hostile-filter score batch.csv -t label --reference trusted.csv
    """
    if sample and (top or scheduler):
        raise click.UsageError(
            f"--sample and {'--top' if top else '--scheduler'} cannot be combined."
        )
    if output and scheduler:
        raise click.UsageError(
            "A review file needs the table in memory. Leave out -o or --scheduler."
        )

    from hostile_filter._cli.invocation import Invocation
    from hostile_filter._workflows import scoring

    run = Invocation(outputs=(output,), **shared)
    if scheduler:
        from hostile_filter._workflows import folders

        with run.terminal.progress():
            findings = folders.score(run.job(scheduler), scoring.Listing(top or SHOWN, bool(top)))
    else:
        with run.dataset() as dataset:
            count = sample or (top if top or output or run.as_json else SHOWN)
            findings = scoring.score(
                dataset, run.settings, scoring.Listing(count, bool(top), bool(sample)), output
            )
    run.finish(findings, partial(_show, most=top or (None if output else sample) or SHOWN))
    if limit is not None and (not findings.can_tell or findings.noise_rate > limit):
        rate = f"is {findings.noise_rate:.2%}" if findings.can_tell else "cannot be told"
        click.echo(f"Failed: the noise rate {rate}, and the limit is {limit:.2%}.", err=True)
        raise click.exceptions.Exit(CHECK_FAILED)


def _show(terminal: "Terminal", result: "Scoring", most: int) -> None:
    from hostile_filter._cli.terminal import probability

    if result.can_tell is False:
        wording.say_cannot_tell(terminal)
    if suspects := result.suspects[:most]:
        rows = [
            (
                s.row,
                s.label,
                "" if s.suggestion == s.label else s.suggestion,
                probability(s.error_probability),
                s.kind,
                s.reason,
            )
            for s in suspects
        ]
        terminal.table(["Row", "Label", "Suggested", "Wrong", "Kind", "Reason"], rows, right=(0, 3))
        terminal.say()
    for group in result.conflicts[:5]:
        pairs = [f"{row} ('{label}')" for row, label in zip(group.rows, group.labels, strict=True)]
        terminal.say(f"Identical but for the label: rows {listed(pairs, 5)}.")
    terminal.say(
        f"Of {counted(result.rows, 'row')}: {result.mislabelled:,} likely mislabelled, "
        f"{result.ambiguous:,} ambiguous (hard, but not shown to be wrong)."
    )
    wording.say_noise_rate(terminal, result, "remain among the unchecked rows")
    if result.output not in (None, "-"):
        terminal.say(
            f"Wrote {counted(len(result.suspects), 'row')} to {result.output}. "
            "Fill in the decision column of every row, with 'label is right' or the true class. "
            "Then run clean with --verified."
        )

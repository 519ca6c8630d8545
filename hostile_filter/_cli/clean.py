"""The `clean` command."""

from typing import TYPE_CHECKING, Any

import click

from hostile_filter._cli import labelling, options, wording
from hostile_filter._messages import counted

if TYPE_CHECKING:
    from hostile_filter._cli.terminal import Terminal
    from hostile_filter._findings import Cleaning


def _amount(_: click.Context, __: click.Parameter, text: str | None) -> float | None:
    if text is None:
        return None
    try:
        amount = float(text.removesuffix("%")) / 100 if text.endswith("%") else int(text)
        if amount >= 0 and (isinstance(amount, int) or amount < 1):
            return amount
    except ValueError:
        pass
    raise click.BadParameter("give a number of rows, such as 20, or a share, such as 5%.")


@click.command()
@options.table
@click.option(
    "-o",
    "--output",
    required=True,
    type=click.Path(allow_dash=True),
    help="Where the kept rows go; the extension sets the format.",
)
@click.option(
    "--removed",
    type=click.Path(allow_dash=True),
    help="Where the removed and the relabelled rows go, as they were.",
)
@click.option(
    "--changes",
    type=options.OUTPUT,
    help="Where a record goes of each change: the row, its label before and after, why, and who "
    "decided.",
)
@click.option(
    "--action",
    type=click.Choice(["remove", "reweight", "relabel", "soften"], case_sensitive=False),
    default="remove",
    show_default=True,
    help="reweight keeps every row and adds a sample_weight column. relabel gives a row the "
    "suggested label where that is at least 60% sure. If the given label is as surely wrong but no "
    "other is that sure, it removes the row. It adds and removes single tags, and changes "
    "a number only to undo a unit error or to follow a check. soften keeps every row and adds a "
    "column soft_CLASS with each class's probability, to train on.",
)
@options.delta
@options.threshold
@click.option(
    "--remove",
    "amount",
    callback=_amount,
    metavar="N|P%",
    help="Flag this number or share of the rows, the likeliest errors first.",
)
@click.option(
    "--decisions",
    multiple=True,
    type=options.INPUT,
    metavar="REVIEW",
    help="Apply the decisions in a review file, and nothing else. Can be repeated.",
)
@options.reference
@options.scheduler
@options.scoring
@options.reading
def clean(
    output: str,
    removed: str | None,
    changes: str | None,
    action: str,
    delta: float | str,
    threshold: float,
    amount: float | None,
    decisions: tuple[str, ...],
    scheduler: str | None,
    **shared: Any,
) -> None:
    """Remove, weigh down, correct or soften labels that look wrong.

    \b
    Examples:
      hostile-filter clean data.csv -t label -o clean.csv --removed removed.csv
      hostile-filter clean data.csv -t label -o weighted.parquet --action reweight
      hostile-filter clean data.csv -t label -o clean.csv --verified review.csv --action relabel
      hostile-filter clean votes.csv -t label --item id --annotator worker -o labels.csv
    """
    rules = {
        "--delta": delta != "auto",
        "--remove": amount is not None,
        "--decisions": decisions,
        "--scheduler": scheduler,
    }
    if len(given := [name for name, is_given in rules.items() if is_given]) > 1:
        raise click.UsageError(f"{' and '.join(given)} cannot be combined. Choose one.")
    if threshold != 0.5 and given and not scheduler:
        raise click.UsageError(f"--threshold and {given[0]} cannot be combined. Choose one.")
    if scheduler and (changes or action == "soften"):
        option = "--changes" if changes else "--action soften"
        raise click.UsageError(f"--scheduler does not offer {option}. Leave one of them out.")
    if action in ("reweight", "soften") and removed:
        raise click.UsageError(f"--action {action} removes nothing, so it takes no --removed.")
    scoring = {f"--action {action}": action != "remove"} | {
        f"--{name}": shared[name] for name in ("reference", "verified", "judged")
    }
    if decisions and (refused := [name for name, is_given in scoring.items() if is_given]):
        raise click.UsageError(f"--decisions scores nothing, so it takes no {refused[0]}.")

    from hostile_filter._cli.invocation import Invocation
    from hostile_filter._decision.settings import DecisionSettings
    from hostile_filter._review.decisions import Decisions
    from hostile_filter._workflows import cleaning

    run = Invocation.of(outputs=(output, removed, changes), other_inputs=decisions, **shared)
    asked = DecisionSettings(action=action, delta=delta, threshold=threshold, n_remove=amount)
    outputs = cleaning.Outputs(output, removed, changes)
    if scheduler:
        from hostile_filter._dask import folders

        with run.terminal.progress():
            findings = folders.clean(run.job(scheduler), asked, outputs)
    else:
        run.check_table_outputs(output, removed, changes)
        with run.dataset() as dataset:
            if decisions:
                findings = cleaning.by_decisions(
                    dataset, Decisions.read(run.reviews, decisions), outputs
                )
            else:
                findings = cleaning.by_scores(dataset, run.settings, asked, outputs, run.decisions)
    run.finish(findings, _show)


def _show(terminal: "Terminal", result: "Cleaning") -> None:
    verb = "Weighed down" if result.action == "reweight" else "Removed"
    wording.say_range(terminal, result)
    shown = result.classes
    if result.tags:
        shown = sorted(shown, key=lambda tag: (-tag.flagged, -tag.rows))[: labelling.MAX_TAGS]
    rows = [
        (
            entry.class_,
            f"{entry.rows:,}",
            f"{entry.flagged:,}",
            f"{entry.flagged / max(entry.rows, 1):.1%}",
            f"{entry.share_before:.1%} → {entry.share_after:.1%}",
        )
        for entry in shown
    ]
    terminal.table(
        [
            result.terms.counts_heading,
            f"{result.terms.row.title()}s",
            "Flagged" if result.action in ("relabel", "soften") else verb,
            "Share",
            "Part of the table",
        ],
        rows,
        right=range(1, 5),
    )
    labelling.say_more(terminal, len(result.classes) - len(shown), "tag")
    terminal.say()
    count = result.flagged if result.action == "reweight" else result.removed
    changed = f" and relabelled {result.relabelled:,}" if result.relabelled else ""
    where = "standard output" if result.output == "-" else result.output
    if result.votes:
        terminal.say(
            f"Weighed {counted(result.votes, 'vote')} on {counted(result.rows, 'item')}. For "
            f"{result.relabelled:,}, the likeliest label is not the commonest vote."
        )
        terminal.say(f"Wrote {counted(result.kept, 'item')} to {where}, one row each.")
        if not result.removed and result.action not in ("reweight", "soften"):
            terminal.say("To leave out those that are less than 80% sure, add --threshold 0.2.")
    elif result.action == "soften":
        terminal.say(f"Wrote all {counted(result.kept, 'row')} to {where}{changed}.")
    else:
        terminal.say(
            f"{verb} {count:,} of {counted(result.rows, 'row')}{changed}. "
            f"Wrote {counted(result.kept, 'row')} to {where}."
        )
    if result.action == "soften":
        terminal.say(result.terms.soften_hint)
    if result.terms.relabel_hint and result.action == "remove" and result.flagged:
        terminal.say(result.terms.relabel_hint)
    wording.say_judged(terminal, result, result.flagged)
    if result.remaining_errors is not None:
        terminal.say(f"About {result.remaining_errors:,.0f} wrong labels remain in the output.")

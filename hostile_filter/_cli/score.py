"""The `score` command."""

from functools import partial
from typing import TYPE_CHECKING, Any

import click

from hostile_filter._cli import labelling, options, wording
from hostile_filter._messages import NothingToScoreError, counted, listed, printable, probability

if TYPE_CHECKING:
    from hostile_filter._cli.terminal import Terminal
    from hostile_filter._findings import Scoring, Suspect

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
    "--to-label",
    type=click.IntRange(min=1),
    metavar="N",
    help="List the N unlabelled rows, or items, where one more label helps most instead.",
)
@click.option(
    "-o",
    "--output",
    type=options.OUTPUT,
    callback=options.review_file,
    metavar="REVIEW",
    help="Write a review file (.csv, .tsv or .xlsx) for clean --verified or --decisions, or a page "
    "(.html) that saves one.",
)
@click.option(
    "--fail-above",
    "limit",
    callback=options.share,
    metavar="RATE",
    help="Exit with 3 unless the labels are shown to be good enough, with at most this share "
    "wrong, such as 5%. With --reference, a batch also passes if its labels agree with the "
    "features about as well as the reference's do.",
)
@click.option(
    "--fail-on",
    multiple=True,
    callback=options.notice_codes,
    metavar="CODE",
    help="Exit with 3 on the notice with this code too. Can be repeated.",
)
@options.briefing
@options.prediction
@options.reference
@options.scheduler
@options.scoring
@options.reading
def score(
    top: int | None,
    sample: int | None,
    to_label: int | None,
    output: str | None,
    question: str,
    blind: bool,
    limit: float | None,
    fail_on: tuple[str, ...],
    scheduler: str | None,
    **shared: Any,
) -> None:
    """List the suspect rows, the likeliest to be wrong first.

    \b
    Examples:
      hostile-filter score data.csv -t label --top 10
      hostile-filter score data.csv -t label --sample 100 -o review.xlsx
      hostile-filter score votes.csv -t label --item id --annotator worker --to-label 50
      hostile-filter score batch.csv -t label --reference trusted.csv --fail-above 5%
    """
    lists = {"--sample": sample, "--to-label": to_label, "--top": top, "--scheduler": scheduler}
    given = [name for name, is_given in lists.items() if is_given]
    if (sample or to_label) and len(given) > 1:
        raise click.UsageError(f"{given[0]} and {given[1]} cannot be combined.")
    if (question or blind) and not output:
        raise click.UsageError("--question and --blind are for a review file. Name one with -o.")
    if output and scheduler:
        raise click.UsageError(
            "A review file needs the table in memory. Leave out -o or --scheduler."
        )

    from hostile_filter._cli.invocation import Invocation
    from hostile_filter._decision.gate import Demands
    from hostile_filter._review.answers import Briefing
    from hostile_filter._workflows import scoring

    run, demands = Invocation.of(outputs=(output,), **shared), Demands(limit, fail_on)
    try:
        if scheduler:
            from hostile_filter._dask import folders

            with run.terminal.progress():
                listing = scoring.Listing(top or SHOWN, bool(top))
                findings = folders.score(run.job(scheduler), listing, demands)
        else:
            count = sample or to_label or (top if top or output or run.as_json else SHOWN)
            with run.dataset(suggests=bool(to_label)) as dataset:
                briefing = Briefing(question=question, is_blind=blind)
                listing = scoring.Listing(count, bool(top), bool(sample), bool(to_label), briefing)
                findings = scoring.score(dataset, run.settings, listing, demands, output)
        show = partial(_show, most=top or (None if output else sample) or SHOWN, limit=limit)
    except NothingToScoreError as why:
        if limit is None:
            raise
        findings, show = scoring.nothing_scored(why), partial(lambda *_: None)
    gate = findings.gate
    reasons = gate.reasons if gate is not None else []
    run.finish(findings, show, said_later=reasons)
    for reason in reasons:
        click.echo(f"Failed: {printable(reason)}", err=True)
    if reasons:
        raise click.exceptions.Exit(CHECK_FAILED)


def _show(terminal: "Terminal", result: "Scoring", most: int, limit: float | None) -> None:
    if len(result.suggestions) < result.rows:
        wording.say_range(terminal, result, bool(click.get_current_context().params["sample"]))
    wording.say_models(terminal, result.models)
    if result.to_label is not None:
        labelling.say_wanted(terminal, result)
    elif suggestions := result.suggestions[:most]:
        lines = [
            (entry.row, entry.suggestion, labelling.confidence(entry)) for entry in suggestions
        ]
        terminal.table(["Row", "Suggested", "Confidence"], lines, right=(0, 2))
        count = counted(len(result.suggestions), "row")
        more = " --json lists them all." if len(suggestions) < len(result.suggestions) else ""
        terminal.say(
            f"Suggested {result.terms.a_suggestion} for {count} without a known label.{more}"
        )
        terminal.say()
    if result.to_label is None and len(result.suggestions) < result.rows:
        _show_suspects(terminal, result, most)
    if result.output not in (None, "-"):
        n_lines = result.rows if len(result.suggestions) == result.rows else len(result.suspects)
        n_lines = n_lines if result.to_label is None else len(result.to_label)
        wording.say_review_written(terminal, n_lines, result)
    if result.gate and limit is not None and result.noise_range and result.noise_range[1] > limit:
        terminal.say("Passed: the labels agree with the features about as well as the reference's.")
    elif result.gate:
        terminal.say("Passed.")


def _suggested(suspect: "Suspect") -> object:
    if suspect.shown_suggestion == suspect.label:
        return ""
    if suspect.changes:
        changes = [change for change in suspect.changes if change.suggested] or suspect.changes[:1]
        return [f"{change.action} {change.tag}" for change in changes]
    return suspect.shown_suggestion


def _show_suspects(terminal: "Terminal", result: "Scoring", most: int) -> None:
    if suspects := result.suspects[:most]:
        columns: dict[str, list[Any]] = {"Row": [suspect.row for suspect in suspects]}
        if suspects[0].item is not None:
            columns["Item"] = [suspect.item for suspect in suspects]
        columns[result.terms.label_heading] = [suspect.label for suspect in suspects]
        columns["Suggested"] = [_suggested(suspect) for suspect in suspects]
        if all(suspect.calibrated for suspect in suspects):
            columns["Wrong"] = [probability(suspect.error_probability) for suspect in suspects]
        columns["Kind"] = [suspect.kind for suspect in suspects]
        columns["Reason"] = [suspect.reason for suspect in suspects]
        right = [at for at, name in enumerate(columns) if name in ("Row", "Wrong")]
        terminal.table(list(columns), zip(*columns.values(), strict=True), right)
        terminal.say()
    for group in result.conflicts[:5]:
        pairs = [f"{row} ('{label}')" for row, label in zip(group.rows, group.labels, strict=True)]
        terminal.say(f"Identical but for the label: rows {listed(pairs, 5)}.")
    labelling.say_annotators(terminal, result.annotators)
    labelling.say_tags(terminal, result.tags if result.can_tell else [])
    noun, wrong = result.terms.row, result.terms.wrong_rows
    terminal.say(
        f"Of {counted(result.rows, noun)}: {result.mislabelled:,} {wrong}, and "
        f"{result.ambiguous:,} more suspect, but not shown to be wrong."
    )
    if result.top_suspects:
        terminal.say("Going by the checked rows, the list of suspects is this good:")
    for cut in result.top_suspects:
        terminal.say(f"  {cut}")
    wording.say_judged(terminal, result, result.mislabelled)
    if (remaining := result.remaining_errors) is not None:
        terminal.say(f"About {remaining:,.0f} wrong labels remain among the unchecked {noun}s.")

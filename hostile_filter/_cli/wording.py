"""Sentences, and next commands, that several commands print."""

import shlex
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from hostile_filter._files.review_names import is_page
from hostile_filter._messages import counted, short

if TYPE_CHECKING:
    from hostile_filter._cli.terminal import Terminal
    from hostile_filter._report.findings import Cleaning, Scoring, ShownSuspect, SimilarRow

# The options that say how to read and to score a table, which a next command must repeat.
TABLE_OPTIONS = frozenset(
    "target ignore id categorical numeric text group proba judged verified_column sep encoding "
    "sheet no_header exact reference target_type order tag_separator unlabelled annotator item "
    "time".split()
)


def given_options(names: Collection[str], folders: bool = True) -> list[str]:
    """Spell out those of the named options that the running command was given."""
    context, words = click.get_current_context(), []
    for option in context.command.params:
        name = str(option.name)
        given = context.get_parameter_source(name) is click.core.ParameterSource.COMMANDLINE
        if given and name in names:
            for value in context.params[name] if option.multiple else [context.params[name]]:
                is_path = isinstance(option.type, click.Path) and not folders
                shown = Path(value).name if is_path else str(value)
                flag = [option.opts[0]] if isinstance(option, click.Option) else []
                words += flag if value is True else [*flag, shown]
    return words


def review_command(folders: bool = True, output: str = "review.csv") -> str:
    words = given_options({"data", *TABLE_OPTIONS}, folders)
    return shlex.join(["hostile-filter", "review", *words, "-o", output])


def clean_command(reviews: Sequence[str]) -> str:
    words = given_options({"data", *TABLE_OPTIONS})
    words += [word for path in reviews for word in ("--verified", path)]
    suffix = "".join(Path(click.get_current_context().params["data"]).suffixes[-1:])
    return shlex.join(
        ["hostile-filter", "clean", *words, "--action", "relabel", "-o", f"clean{suffix}"]
    )


def say_review_written(terminal: "Terminal", count: int, path: str) -> None:
    from hostile_filter._workflows.review_page import answers_name

    start = f"Wrote {counted(count, 'row')} to {path}."
    if not is_page(path):
        return terminal.say(
            f"{start} Fill in the decision column of every row, with 'label is right' or the true "
            "label. Then run clean with --verified."
        )
    terminal.say(f"{start} Open it in a browser, or send it to someone who knows the labels.")
    terminal.say("It saves the answers as a file. To apply them and mend the other rows:")
    earlier = click.get_current_context().params["verified"]
    return terminal.say(f"  {clean_command([*earlier, answers_name(path)])}")


def probability(value: float) -> str:
    """Never round a probability up to certainty."""
    return ">99%" if value > 0.99 else "<1%" if value < 0.01 else f"{value:.0%}"


def rate(share: float, interval: tuple[float, float] | None) -> str:
    return f"{share:.1%}" + (
        f" (90% interval {interval[0]:.1%} to {interval[1]:.1%})" if interval else ""
    )


def say_cannot_tell(terminal: "Terminal") -> None:
    """Lead with this, so that a count of zero is never read as a clean table."""
    terminal.say("Cannot tell how many labels are wrong. There may be many more than are flagged.")
    terminal.say()


def say_noise_rate(terminal: "Terminal", result: "Cleaning | Scoring", where: str) -> None:
    """`where` ends the sentence on how many wrong labels remain."""
    if result.noise_rate is None or result.remaining_errors is None:
        return
    if result.can_tell:
        what = (
            "rows with a wrong tag"
            if result.tags
            else "wrong votes"
            if result.votes
            else "wrong labels"
        )
        terminal.say(
            f"Estimated share of {what}: "
            f"{rate(result.noise_rate, result.noise_interval)}. "
            f"About {result.remaining_errors:,.0f} {'wrong labels ' * bool(result.votes)}{where}."
        )
    given = click.get_current_context().params
    if result.checked or given.get("sample"):
        return
    if result.can_tell:
        terminal.say(_left_out(result, given["judged"]))
    terminal.say("To find out, check a sample:")
    if given["scheduler"]:
        terminal.say(
            "  put the true class of 100 random rows in a column, and add --verified-column"
        )
    else:
        terminal.say(f"  {review_command()}")


def _left_out(result: "Cleaning | Scoring", is_judged: bool) -> str:
    """Say which errors an estimate without checked rows cannot see."""
    unseen = "errors that follow the features"
    if result.target_type == "continuous":
        return f"That leaves out values that are only a little off, and {unseen}."
    if result.target_type == "ordered":
        return f"That leaves out most steps to a near grade, and {unseen}."
    if result.votes:
        return "That leaves out errors that all annotators share."
    if is_judged:
        return "That is a rough guess for judged labels."
    return f"That leaves out {unseen}, as people's often do."


def say_side_by_side(
    terminal: "Terminal", row: "ShownSuspect", similar: Sequence["SimilarRow"],
    names: Sequence[str], cell_width: int,
) -> None:  # fmt: skip
    rows: list[ShownSuspect | SimilarRow] = [row, *similar]
    values = [each.values for each in rows]
    labels = ["label", *(short(str(each.label), cell_width) for each in rows)]
    lines = [[short(n, 22), *(short(own.get(n, ""), cell_width) for own in values)] for n in names]
    terminal.table(["", *(f"Row {each.row}" for each in rows)], [labels, *lines], cut=1)

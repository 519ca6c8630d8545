"""Options that several commands share."""

from __future__ import annotations

import codecs
from collections.abc import Callable
from typing import Any

import click

from hostile_filter._messages import check_codes, printable
from hostile_filter._review.names import is_review
from hostile_filter._targets.registry import target_types

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]
INPUT = click.Path(exists=True, allow_dash=True)
OUTPUT = click.Path(dir_okay=False, allow_dash=True)


def _together(*decorators: Decorator) -> Decorator:
    def apply(function: Callable[..., Any]) -> Callable[..., Any]:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


def _separator(_: click.Context, __: click.Parameter, text: str | None) -> str | None:
    text = {"tab": "\t", "\\t": "\t", "space": " ", ", ": ","}.get(text or "", text)
    if text is not None and (len(text) != 1 or text in '"\r\n' or not text.isascii()):
        raise click.BadParameter("give one character, such as ';', or 'tab' or 'space'.")
    return text


def _encoding(_: click.Context, __: click.Parameter, name: str) -> str:
    try:
        "a".encode(name)
    except LookupError:
        raise click.BadParameter(f"'{name}' is unknown. Try utf-8, cp1252 or utf-16.") from None
    return codecs.lookup(name).name


def _delta(_: click.Context, __: click.Parameter, text: str) -> float | str:
    if text.lower() in ("auto", "minority"):
        return text.lower()
    try:
        if 0 < float(text) <= 1:
            return float(text)
    except ValueError:
        pass
    raise click.BadParameter("give auto, minority, or a number above 0 and up to 1.")


def share(_: click.Context, __: click.Parameter, text: str | None) -> float | None:
    if text is None:
        return None
    try:
        value = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
        if 0 <= value <= 1:
            return value
    except ValueError:
        pass
    raise click.BadParameter("give a share from 0 to 1, such as 0.05, or a percentage, such as 5%.")


def _threshold(context: click.Context, option: click.Parameter, text: str) -> float:
    if not (value := share(context, option, text)):
        raise click.BadParameter("give a probability above 0, such as 0.9.")
    return value


def notice_codes(_: click.Context, __: click.Parameter, texts: tuple[str, ...]) -> tuple[str, ...]:
    codes = tuple(code.strip().lower() for text in texts for code in text.split(","))
    try:
        check_codes(codes)
    except ValueError as error:
        raise click.BadParameter(printable(str(error))) from None
    return codes


def review_file(_: click.Context, __: click.Parameter, path: str | None) -> str | None:
    if path and not (is_review(path) or path.endswith("-")):
        raise click.BadParameter(
            "a review file's name ends in .csv, .tsv or .xlsx, and a page's in .html."
        )
    return path


def _columns(name: str, text: str) -> Decorator:
    return click.option(name, multiple=True, metavar="COL", help=f"{text} Can be repeated.")


table = _together(
    click.argument("data", type=INPUT),
    click.option(
        "-t",
        "--target",
        required=True,
        multiple=True,
        metavar="COL",
        help="The column of labels. For votes or tags, repeat it for each column, or give the "
        "start of their names, as in 'tag_*'. Then also give --target-type votes or tags.",
    ),
    click.option(
        "--target-type",
        type=click.Choice(target_types(), case_sensitive=False),
        default="auto",
        show_default=True,
        help="What the labels are. ordered is for grades, and continuous for numbers. tags is for "
        "a list of tags in each row, or one 0/1 column for each tag. With votes, each row is "
        "an item, and each target an "
        "annotator.",
    ),
    click.option("--order", metavar="A,B,C", help="The grades, from lowest to highest."),
    click.option(
        "--tag-separator",
        metavar="TEXT",
        callback=lambda _, __, text: "\n" if text == "\\n" else text,
        help="Split the target's text into tags at this. \\n stands for a line break.",
    ),
    click.option(
        "--unlabelled",
        multiple=True,
        metavar="VALUE",
        help="A label, such as -1, that marks a row as unlabelled. Can be repeated.",
    ),
    click.option("--annotator", metavar="COL", help="The column that says who gave each label."),
    click.option(
        "--item", metavar="COL", help="Rows with the same value here are votes on one true label."
    ),
    click.option("--time", metavar="COL", help="The column that says when each label was given."),
)
reading = _together(
    _columns("--ignore", "Leave a column out."),
    _columns("--id", "Leave a column out as an identifier."),
    _columns("--categorical", "Use a column as categories."),
    _columns("--numeric", "Use a column as numbers."),
    _columns("--text", "Use a column as free text."),
    click.option(
        "--exact",
        is_flag=True,
        help="Take labels and categories as typed: case matters; only empty cells are missing.",
    ),
    click.option(
        "--sep",
        callback=_separator,
        metavar="CHAR",
        help="The field separator. By default it is detected.",
    ),
    click.option(
        "--encoding",
        default="utf-8",
        show_default=True,
        callback=_encoding,
        metavar="NAME",
        help="The text encoding.",
    ),
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook, by name or number."),
    click.option(
        "--no-header", is_flag=True, help="The first row is data; columns are 1, 2, ... or last."
    ),
    click.option("--json", "as_json", is_flag=True, help="Print one JSON object."),
    click.option("-q", "--quiet", is_flag=True, help="Print no notices and no progress."),
)
delta = click.option(
    "--delta",
    default="auto",
    show_default=True,
    callback=_delta,
    metavar="auto|minority|0.7",
    help="Flag labels that are probably wrong (auto), or give a number to flag rows with at least "
    "that hostility: the share of a row's neighbourhood that other classes hold. minority "
    "undersamples the larger classes where they mix with others, even if their labels are right.",
)
threshold = click.option(
    "--threshold",
    default="0.5",
    show_default=True,
    callback=_threshold,
    metavar="P",
    help="Flag rows from this error probability up. A higher one flags fewer.",
)
tested_action = click.option(
    "--action",
    type=click.Choice(["remove", "reweight", "relabel", "soften"], case_sensitive=False),
    help="The action to test. By default, the best of remove, reweight and soften.",
)
group = click.option(
    "--group",
    metavar="COL",
    help="Rows with the same value here, such as a patient's, do not score each other.",
)
metric = click.option(
    "--metric",
    type=click.Choice(
        [
            "balanced-accuracy",
            "accuracy",
            "auc",
            "average-precision",
            "brier",
            "mean-error",
            "median-error",
            "rms-error",
        ],
        case_sensitive=False,
    ),
    default="balanced-accuracy",
    show_default=True,
    help="What the verdict rests on. The error metrics are for a numeric target, where mean-error "
    "is the default.",
)
model = click.option(
    "--model",
    type=click.Choice(["forest", "boosting", "logistic", "linear", "tree"], case_sensitive=False),
    default="forest",
    show_default=True,
    help="The model to cross-validate. logistic is for classes, and linear for numbers.",
)
reference = click.option(
    "--reference",
    type=click.Path(exists=True),
    metavar="FILE",
    help="Score the rows by this trusted table, not by each other.",
)
prediction = _columns(
    "--prediction",
    "A column of a model's predicted classes, which is not used as a feature. With checked rows, "
    "each such model's true accuracy is estimated.",
)
briefing = _together(
    click.option(
        "--question", default="", metavar="TEXT", help="The question that the reviewer is asked."
    ),
    click.option(
        "--blind",
        is_flag=True,
        help="Hide the given labels from the reviewer, so that they cannot lead the answers.",
    ),
)
scheduler = click.option(
    "--scheduler", metavar="ADDRESS", help="Score a Parquet folder on this Dask scheduler."
)


def top(default: int | None, text: str) -> Decorator:
    return click.option(
        "--top",
        type=click.IntRange(min=1),
        default=default,
        show_default=True,
        metavar="N",
        help=text,
    )


def method(*choices: str, text: str) -> Decorator:
    kinds = click.Choice(choices, case_sensitive=False)
    return click.option("--method", type=kinds, default=choices[0], show_default=True, help=text)


running = _together(
    click.option(
        "--seed",
        type=click.IntRange(min=0),
        default=0,
        show_default=True,
        metavar="N",
        help="The random seed.",
    ),
    click.option(
        "--jobs",
        type=click.IntRange(min=-1),
        default=-1,
        metavar="N",
        help="Threads; all cores by default.",
    ),
)
tuning = _together(
    click.option(
        "--sigma",
        type=click.IntRange(2, 1000),
        default=5,
        show_default=True,
        metavar="N",
        help="The size of the smallest neighbourhood, in rows. Hostility is measured in layers of "
        "ever larger clusters, and the first layer has about this many rows in each.",
    ),
    running,
)
learning = _together(
    group,
    click.option(
        "--verified",
        multiple=True,
        type=click.Path(exists=True, dir_okay=False),
        metavar="REVIEW",
        help="Learn from the decisions in a review file. Can be repeated.",
    ),
    click.option(
        "--verified-column",
        metavar="COL",
        help="Learn from a column with the true label of the rows that were checked.",
    ),
    click.option(
        "--judged",
        is_flag=True,
        help="People or rules gave the labels; they are judgements, and not measured outcomes. "
        "Rows that disagree with similar rows are then flagged even at a border between classes.",
    ),
    click.option(
        "--proba",
        metavar="PREFIX",
        help="The columns PREFIX + class hold your model's out-of-sample probabilities.",
    ),
)
scoring = _together(
    learning,
    method(
        "ensemble",
        "paper",
        text="ensemble is the tool's own method, which estimates error probabilities. paper is the "
        "published method, which flags rows by their hostility alone.",
    ),
    tuning,
)

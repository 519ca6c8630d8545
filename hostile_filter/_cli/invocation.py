"""What every command does with the shared options."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, TypeVar

import click

from hostile_filter._cli.terminal import Terminal
from hostile_filter._files import formats
from hostile_filter._files.dataset import Dataset, load, load_with_reference
from hostile_filter._files.review import Reviews, refuse_review_files
from hostile_filter._files.source import ReadOptions
from hostile_filter._inputs.frames import Layout
from hostile_filter._model.settings import Method, Settings
from hostile_filter._report.findings import Findings, as_json
from hostile_filter._saving import check_outputs
from hostile_filter._workflows.decisions import Decisions

if TYPE_CHECKING:
    from hostile_filter._workflows.folders import Job

Found = TypeVar("Found", bound=Findings)
# Their output is a review file. They go on from the answers in it, or copy it first.
REVIEW_WRITERS = ("review", "score")


@dataclass(kw_only=True)
class Invocation:
    data: str
    target: tuple[str, ...]
    target_type: str
    order: str | None
    tag_separator: str | None
    unlabelled: tuple[str, ...]
    annotator: str | None
    item: str | None
    time: str | None
    ignore: tuple[str, ...]
    id: tuple[str, ...]
    categorical: tuple[str, ...]
    numeric: tuple[str, ...]
    text: tuple[str, ...]
    exact: bool
    sep: str | None
    encoding: str
    sheet: str | None
    no_header: bool
    as_json: bool
    quiet: bool
    method: Method = "ensemble"
    sigma: int = 5
    seed: int = 0
    jobs: int = -1
    reference: str | None = None
    group: str | None = None
    verified: tuple[str, ...] = ()
    verified_column: str | None = None
    judged: bool = False
    proba: str | None = None
    outputs: tuple[str | None, ...] = ()
    other_inputs: tuple[str | None, ...] = ()

    def __post_init__(self) -> None:
        if self.as_json and "-" in self.outputs:
            raise click.UsageError("--json and '-' both want standard output. Write to a file.")
        check_outputs(self.outputs, (self.data, self.reference, *self.verified, *self.other_inputs))
        if click.get_current_context().command.name not in REVIEW_WRITERS:
            refuse_review_files(self.outputs)
        self.terminal = Terminal(quiet=self.quiet, stdout_is_data="-" in self.outputs)

    @property
    def settings(self) -> Settings:
        return Settings(
            method=self.method,
            judged=self.judged,
            sigma=self.sigma,
            n_jobs=self.jobs or -1,
            random_state=self.seed,
        )

    @property
    def layout(self) -> Layout:
        return Layout(
            target=self.target[-1],
            other_targets=self.target[:-1],
            target_type=self.target_type,
            order=[grade.strip() for grade in self.order.split(",")] if self.order else (),
            tag_separator=self.tag_separator,
            unlabelled=self.unlabelled,
            annotator=self.annotator,
            item=self.item,
            time=self.time,
            ignore=self.ignore,
            id=self.id,
            categorical=self.categorical,
            numeric=self.numeric,
            text=self.text,
            group=self.group,
            verified_column=self.verified_column,
            proba=self.proba,
            exact=self.exact,
        )

    def job(self, scheduler: str) -> "Job":
        from hostile_filter._workflows.folders import Job

        refused = {
            "--method paper": self.method != "ensemble",
            "--reference": self.reference,
            "--verified": self.verified,
            "--annotator": self.annotator,
            "--order": self.order,
            "--tag-separator": self.tag_separator,
            "--item": self.item,
            "--time": self.time,
            f"--target-type {self.target_type}": self.target_type not in ("auto", "classes"),
        }
        for option in (option for option, given in refused.items() if given):
            raise click.UsageError(f"--scheduler does not offer {option}. Leave one of them out.")
        return Job(self.data, scheduler, self.layout, self.settings)

    def screen(self) -> Terminal:
        """Return where to hold a dialogue: on standard error, if standard output has the JSON."""
        return Terminal(quiet=False, stdout_is_data=self.as_json)

    def check_table_outputs(self, *paths: str | None) -> None:
        for path in filter(None, paths):
            formats.check_format(path, like=self.data)

    @contextmanager
    def dataset(self, suggests: bool = False) -> Iterator[Dataset]:
        """Read the table, and show progress for as long as the block works on it."""
        options = ReadOptions(
            target=self.target[-1],
            other_targets=self.layout.label_columns[:-1],
            sep=self.sep,
            encoding=self.encoding,
            sheet=self.sheet,
            header=not self.no_header,
            exact=self.exact,
            n_jobs=self.settings.n_jobs,
            annotator=self.annotator or "",
            named=[*self.ignore, *self.id, *self.categorical, *self.text],
            listing="" if self.tag_separator else self.target_type,
        )
        with self.terminal.progress():
            if self.reference:
                dataset = load_with_reference(self.data, self.reference, options, self.layout)
            else:
                dataset = load(self.data, options, self.layout, suggests)
            self.reviews = Reviews(dataset, self.encoding)
            self.decisions = Decisions.read(self.reviews, self.verified)
            yield self.decisions.given_to(dataset)

    def finish(
        self,
        findings: Found,
        show: Callable[[Terminal, Found], None],
        said_later: Sequence[str] = (),
    ) -> None:
        findings = replace(findings, notices=self.layout.notices + findings.notices)
        self.terminal.notices(n for n in findings.notices if not any(n in s for s in said_later))
        if self.as_json:
            self.terminal.json(as_json(findings))
        else:
            show(self.terminal, findings)

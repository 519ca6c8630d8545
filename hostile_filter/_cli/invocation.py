"""What every command does with the shared options."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import click

from hostile_filter._cli.terminal import Terminal
from hostile_filter._files import formats
from hostile_filter._files.dataset import Dataset, load
from hostile_filter._files.source import ReadOptions
from hostile_filter._saving import check_outputs
from hostile_filter._tables.table import role_overrides
from hostile_filter.measures._hostility.estimate import Method, Settings

Record = dict[str, Any]


@dataclass(kw_only=True)
class Invocation:
    data: str
    target: str
    ignore: tuple[str, ...]
    id: tuple[str, ...]
    categorical: tuple[str, ...]
    numeric: tuple[str, ...]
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
    outputs: tuple[str | None, ...] = ()
    other_inputs: tuple[str | None, ...] = ()
    notices: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        if self.as_json and "-" in self.outputs:
            raise click.UsageError("--json and '-' both want standard output. Write to a file.")
        check_outputs(self.outputs, (self.data, *self.other_inputs))
        self.terminal = Terminal(quiet=self.quiet, stdout_is_data="-" in self.outputs)

    @property
    def settings(self) -> Settings:
        return Settings(
            method=self.method, sigma=self.sigma, n_jobs=self.jobs or -1, random_state=self.seed
        )

    def check_table_outputs(self) -> None:
        for path in filter(None, self.outputs):
            formats.check_format(path, like=self.data)

    @contextmanager
    def dataset(self) -> Iterator[Dataset]:
        """Read the table, and show progress for as long as the block works on it."""
        options = ReadOptions(
            target=self.target,
            sep=self.sep,
            encoding=self.encoding,
            sheet=self.sheet,
            header=not self.no_header,
        )
        with self.terminal.progress():
            dataset = load(
                self.data,
                options,
                role_overrides(self.ignore, self.id, self.categorical, self.numeric),
            )
            self.notices += dataset.notices
            yield dataset

    def finish(self, result: Record, show: Callable[[Terminal, Record], None]) -> None:
        result = {"notices": self.notices} | result
        self.terminal.notices(result["notices"])
        if self.as_json:
            self.terminal.json(result)
        else:
            show(self.terminal, result)

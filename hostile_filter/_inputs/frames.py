"""Read a frame that holds its own target, as files, `audit` and Dask frames do."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import pandas as pd

from hostile_filter._inputs.table import Table, read_table, read_unlabelled
from hostile_filter._messages import DataError, Notice, listed, quoted
from hostile_filter._tables import parsing
from hostile_filter._tables.columns import Style
from hostile_filter._tables.containers import is_declared, text_of, texts_of
from hostile_filter._tables.levels import merged_spellings
from hostile_filter._tables.names import expanded, find_column, is_pattern, refuse_duplicate_names
from hostile_filter._tables.roles import Role
from hostile_filter._targets.kinds import as_asked, check_target_type, declared_order
from hostile_filter._targets.labelling import Labelling, holds_lists, stacked
from hostile_filter._targets.labels import Labels
from hostile_filter._targets.number_spellings import NumberSpellings, are_continuous
from hostile_filter._targets.spellings import Spellings, count_cells
from hostile_filter._targets.tag_shapes import are_tags
from hostile_filter._targets.tag_spellings import TagSpellings
from hostile_filter._targets.tags import Tags

SEVERAL_COLUMNS = ("votes", "tags")
# How programs write a gap. In another case, such as nA, these may be generated ids.
NO_NAME = (*parsing.BLANKS, *map(str.upper, parsing.BLANKS), "NaN")
AnySpellings = Spellings | NumberSpellings | TagSpellings


@dataclass(frozen=True, kw_only=True)
class Layout:
    """What the user says about the columns, under the names of the command line's options."""

    target: Hashable
    # The targets that were named before it.
    other_targets: Sequence[Hashable] = ()
    target_type: str = "auto"
    order: Sequence[object] = ()
    tag_separator: str | None = None
    unlabelled: Sequence[object] = ()
    annotator: Hashable | None = None
    item: Hashable | None = None
    time: Hashable | None = None
    ignore: Sequence[Hashable] = ()
    id: Sequence[Hashable] = ()
    categorical: Sequence[Hashable] = ()
    numeric: Sequence[Hashable] = ()
    text: Sequence[Hashable] = ()
    group: Hashable | None = None
    verified_column: Hashable | None = None
    # The start of the names of the columns that hold class probabilities, and those columns.
    proba: str | None = None
    proba_columns: Sequence[Hashable] = ()
    exact: bool = False

    @property
    def label_columns(self) -> list[Hashable]:
        several = self.other_targets if self.target_type in SEVERAL_COLUMNS else ()
        return [*dict.fromkeys(name for name in several if name != self.target), self.target]

    def label_cells(self, frame: pd.DataFrame) -> pd.Series | pd.DataFrame:
        return frame[self.label_columns if len(self.label_columns) > 1 else self.target]

    def has_lists_of_votes(self, frame: pd.DataFrame) -> bool:
        """Say whether each cell of the target lists the votes on its row."""
        if len(self.label_columns) > 1 or not holds_lists(frame[self.target]):
            return False
        has_names = self.annotator is not None and holds_lists(frame[self.annotator])
        return has_names or self.target_type == "votes"

    def with_target(self, found: Hashable) -> "Layout":
        """Take the column that a file's reader found. A pattern still names all of its columns."""
        patterns = [self.target] * is_pattern(self.target)
        return replace(self, target=found, other_targets=[*self.other_targets, *patterns])

    @property
    def notices(self) -> list[Notice]:
        unused = [name for name in self.other_targets if name not in self.label_columns]
        which = f"target, '{self.target}', counts, and not {quoted(unused)}"
        if is_pattern(self.target) and self.target_type not in SEVERAL_COLUMNS:
            which, unused = f"of the columns '{self.target}' counts", [self.target]
        text = (
            f"Only the last {which}. If each is an annotator's votes, add --target-type votes; "
            "if each is a tag, --target-type tags."
        )
        return [Notice("unused-option", text)] * bool(unused)

    @property
    def labelling_columns(self) -> dict[str, Hashable]:
        named = {"annotator": self.annotator, "item": self.item, "time": self.time}
        return {option: name for option, name in named.items() if name is not None}

    @property
    def name_columns(self) -> list[Hashable]:
        """The columns that tie rows together. Their cells are compared as they are written."""
        named = dict.fromkeys([self.item, self.annotator, self.group])
        return [name for name in named if name is not None]

    @property
    def of_one_vote(self) -> list[Hashable]:
        """The columns that differ among the rows of an item."""
        named = [self.target, self.annotator, self.time] * (self.item is not None)
        return [name for name in named if name is not None]

    def of_labels(self) -> "Layout":
        """Keep only what says how to read the labels."""
        return Layout(
            target=self.target, other_targets=self.other_targets, target_type=self.target_type,
            annotator=self.annotator, item=self.item, time=self.time, exact=self.exact,
            tag_separator=self.tag_separator,
        )  # fmt: skip

    def among(self, names: Sequence[Hashable]) -> "Layout":
        """Check the names, and spell them as the frame does."""
        check_target_type(self.target_type)
        if len(self.order) and self.target_type in ("classes", "continuous", "tags"):
            raise DataError(
                f"An order is for grades, not for the target type '{self.target_type}'."
            )
        if self.tag_separator is not None and (
            self.target_type not in ("auto", "tags") or len(self.order) or not self.tag_separator
        ):
            raise DataError("A tag separator is a text such as '#', and only tags can have one.")
        refuse_duplicate_names(names)

        def found(wanted: Sequence[Hashable]) -> list[Hashable]:
            each = [wanted] if isinstance(wanted, str) else wanted
            return [find_column(name, names) for name in each]

        def found_one(name: Hashable | None) -> Hashable | None:
            return None if name is None else find_column(name, names)

        targets = found(expanded(self.label_columns, names))
        layout = replace(
            self,
            target=targets[-1],
            other_targets=targets[:-1],
            target_type="tags" if self.tag_separator else self.target_type,
            annotator=found_one(self.annotator),
            item=found_one(self.item),
            time=found_one(self.time),
            ignore=found(self.ignore),
            id=found(self.id),
            categorical=found(self.categorical),
            numeric=found(self.numeric),
            text=found(self.text),
            group=found_one(self.group),
            verified_column=found_one(self.verified_column),
        )
        layout = layout.with_proba_columns(names, layout.target)
        layout.roles()
        return layout

    def columns_with_prefix(self, names: Sequence[Hashable], target: Hashable) -> list[Hashable]:
        prefix = (self.proba or "").lower()
        return [n for n in names if prefix and str(n).lower().startswith(prefix) and n != target]

    def with_proba_columns(self, names: Sequence[Hashable], target: Hashable) -> "Layout":
        if not (found := self.columns_with_prefix(names, target)) and self.proba is not None:
            raise DataError(
                f"No column's name starts with '{self.proba}'. The probabilities must be in one "
                "column for each class, named by a prefix and the class, such as p_cat."
            )
        return replace(self, proba_columns=found)

    def probabilities(self, frame: pd.DataFrame) -> pd.DataFrame | None:
        """Return the columns of probabilities, under the names of their classes."""
        if self.proba is None:
            return None
        classes = [str(name)[len(self.proba) :] for name in self.proba_columns]
        return frame[list(self.proba_columns)].set_axis(classes, axis=1)

    def roles(self) -> dict[Hashable, Role]:
        wanted = {
            Role.IGNORED: self.ignore,
            Role.IDENTIFIER: self.id,
            Role.CATEGORY: self.categorical,
            Role.NUMBER: self.numeric,
            Role.TEXT: self.text,
            Role.PROBABILITY: self.proba_columns,
            Role.VERIFIED: [] if self.verified_column is None else [self.verified_column],
            Role.GROUP: [] if self.group is None else [self.group],
            Role.ANNOTATOR: [] if self.annotator is None else [self.annotator],
            Role.ITEM: [] if self.item is None else [self.item],
            Role.TIME: [] if self.time is None else [self.time],
        }
        roles = dict[Hashable, Role]()
        for role, names in wanted.items():
            for name in names:
                if name in self.label_columns and role is not Role.CATEGORY:
                    raise DataError(f"'{name}' is the target, so it cannot be given another role.")
                # A group's or an item's column may well be called an identifier too.
                if name in (self.group, self.item) and role in (Role.IGNORED, Role.IDENTIFIER):
                    continue
                if roles.setdefault(name, role) is not role:
                    raise DataError(f"Column '{name}' was given two roles. Choose one.")
        return roles


def fit_spellings(
    counts: Counter[Any],
    cells: pd.Series,
    style: Style,
    has_nulls: bool = False,
    unlabelled: Sequence[object] = (),
) -> Spellings:
    """Of the target's `cells`, only the name and the type matter."""
    exact = style.exact or cells.name in style.declared or is_declared(cells)
    return Spellings.fit(counts, style.decimal_comma, exact, has_nulls, unlabelled)


def spellings_of(
    frame: pd.DataFrame, layout: Layout, style: Style, file_format: str | None = None
) -> AnySpellings:
    """A caller's own frame has no `file_format`."""
    are_listed = layout.has_lists_of_votes(frame)
    is_open = layout.target_type == "auto" and not _states_classes(frame, layout, style)
    if layout.target_type == "tags" or (
        is_open and not are_listed and are_tags(frame[layout.target])
    ):
        # A caller who builds lists means tags. An export has lists whatever the task was.
        is_guessed = is_open and file_format is not None
        return TagSpellings.fit(
            layout.label_cells(frame),
            layout.tag_separator,
            style.exact,
            layout.unlabelled,
            is_guessed,
        )
    is_votes = layout.target_type == "votes"
    cells = stacked(frame[layout.label_columns]) if is_votes else frame[layout.target]
    cells = frame[layout.target].explode().dropna() if are_listed else cells
    if layout.target_type == "continuous" or (
        is_open and are_continuous(cells, style.decimal_comma)
    ):
        return NumberSpellings.fit(cells, style, layout.unlabelled)
    has_nulls = file_format == "parquet"
    return fit_spellings(count_cells(cells), cells, style, has_nulls, layout.unlabelled)


def _states_classes(frame: pd.DataFrame, layout: Layout, style: Style) -> bool:
    """Say whether an option other than the target type, or the column's type, asks for classes."""
    is_named = layout.target in (*layout.categorical, *style.declared)
    return is_named or len(layout.order) > 0 or is_declared(frame[layout.target])


def read_target(frame: pd.DataFrame, layout: Layout, read: Callable[[pd.Series], Labels]) -> Labels:
    """Read the labels with who gave them, and when. `read` turns cells into classes."""
    time = None if layout.time is None else frame[layout.time]
    if layout.has_lists_of_votes(frame):
        names = None if layout.annotator is None else frame[layout.annotator]
        spelt = partial(_names, exact=layout.exact)
        labels = Labelling(names, layout.item, time).of_lists(frame[layout.target], read, spelt)
        return _noting_similar_names(labels)
    annotators, items = (
        None if name is None else _names(frame[name], layout.exact)
        for name in (layout.annotator, layout.item)
    )
    labelling = Labelling(annotators, items, time)
    if layout.target_type == "votes":
        return labelling.of_columns(frame[layout.label_columns], read)
    return _noting_similar_names(labelling.of_rows(read(layout.label_cells(frame))))


def _noting_similar_names(labels: Labels) -> Labels:
    """People type their names in several ways, which splits their votes."""
    if not labels.votes or labels.votes.names is None:
        return labels
    names = texts_of(labels.votes.names)
    if not (similar := merged_spellings(names, parsing.folded(names))):
        return labels
    text = (
        "These annotators differ only in case or spacing, and count as different people: "
        f"{listed([f'({quoted(group)})' for group in similar], 5)}. Give each person one spelling."
    )
    return replace(labels, notices=(*labels.notices, Notice("similar-names", text)))


def read_frame(
    frame: pd.DataFrame,
    layout: Layout,
    spellings: AnySpellings,
    style: Style,
    suggests: bool = False,
) -> Table:
    """If it `suggests` labels, the table also holds the rows that have none."""
    X, labels = frame.drop(columns=layout.label_columns), read_target(frame, layout, spellings.read)
    order = layout.order if len(layout.order) else declared_order(frame[layout.label_columns])
    are_stated_tags = isinstance(labels, Tags) and not labels.is_guessed
    is_stated = are_stated_tags or _states_classes(frame, layout, style)
    labels = as_asked(labels, layout.target_type, order, is_stated)
    proba = layout.probabilities(frame)
    table = read_table(
        X,
        labels,
        layout.roles(),
        groups=None if layout.group is None else group_keys(frame[layout.group], layout.exact),
        verified=None if layout.verified_column is None else frame[layout.verified_column],
        pred_proba=proba,
        style=style,
    )
    return (
        replace(table, unlabelled=read_unlabelled(table, X, labels, proba)) if suggests else table
    )


def _names(cells: pd.Series, exact: bool) -> pd.Series:
    """Return the names of items or annotators. Whole numbers stay numbers."""
    if cells.dtype.kind in "iu":
        return cells
    return pd.Series(group_keys(cells, exact).to_numpy(object, na_value=None), name=cells.name)


def group_keys(cells: pd.Series, exact: bool) -> pd.Series:
    """Return each name as it is written, without spaces around it. Blank cells are missing."""
    try:
        codes, distinct = pd.factorize(cells)
    except TypeError:
        raise DataError(f"Column '{cells.name}' holds lists. Give each row one name.") from None
    exact = exact or is_declared(cells)
    keys = pd.Series([*(text_of(name).strip() for name in distinct), ""], dtype=object)
    return keys.mask(keys.isin([""] if exact else NO_NAME)).iloc[codes]

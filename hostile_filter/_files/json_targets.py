"""Find the label among the fields of nested records, or say which fields could be meant."""

import re
from dataclasses import replace
from itertools import takewhile
from operator import eq
from typing import Any

from hostile_filter._files.conventions import CONTENT
from hostile_filter._files.headers import name_columns
from hostile_filter._files.json_text import found_at
from hostile_filter._files.nesting import Field, Path
from hostile_filter._files.source import ReadOptions, key, mixed_labels
from hostile_filter._messages import DataError, NoSuchColumnError, quoted
from hostile_filter._targets.protocol import Feature

# This many records are read to see what a field holds.
HEAD_RECORDS = 2_000
LONGEST_LABEL = 60
_LABEL_WORDS = re.compile("label|class|categor|choice|tag|answer|respon|annot|value|rating|target")
_PERSON_WORDS = re.compile("annotator|user|worker|rater|author|email|by$")


def named_fields(fields: list[Field], options: ReadOptions) -> tuple[dict[str, Field], str]:
    """Return the fields by their columns' names, and the target among those."""
    try:
        names, target = name_columns(
            [field.name for field in fields], replace(options, header=True)
        )
    except DataError as error:
        is_nested = any(len(field.path) > 1 for field in fields)
        if (
            isinstance(error, NoSuchColumnError)
            and is_nested
            and (like := _labels(fields, options))
        ):
            raise DataError(
                f"There is no label '{options.target}'. A nested field has a dotted name, and "
                f"these look like labels: {quoted(like)}."
            ) from None
        raise
    by_name = dict(zip(names, fields, strict=True))
    if target in by_name and any(field.path[:-1] == by_name[target].path for field in fields):
        raise mixed_labels(target)
    crowded = by_name[target].crowded if target in by_name else None
    if crowded is not None and Feature.SEVERAL_COLUMNS not in options.supports:
        beside = about_the_label(by_name, target)
        people = [name for name in beside if _PERSON_WORDS.search(key(by_name[name].path[-1]))]
        example = f", such as {quoted(people, 3)}" if people else ""
        votes = (
            f"If they are votes, name the field that says who gave each with --annotator{example}."
        )
        raise DataError(
            f"Record {crowded + 1} has several values for '{target}'. "
            + ("They are one annotator's." if options.annotator in beside else votes)
            + " If they are tags, add --target-type tags. If they answer different questions, "
            "export each question under its own name."
        )
    return by_name, target


def about_the_label(fields: dict[str, Field], target: str) -> list[str]:
    """Return the fields that describe the annotation, or repeat it, and do not describe the row."""
    if target not in fields:
        return []
    label = fields[target]
    content, tops = CONTENT.get(label.path[0], ()), {field.path[0] for field in fields.values()}
    starts: list[Path] = (
        [(top,) for top in tops if top not in content] if tops.intersection(content[:1]) else []
    )
    starts += [label.path[:at] for at in label.lists[:1]]
    starts += filter(None, (_start_of_twin(field, label) for field in fields.values()))
    inside = [
        name
        for name, field in fields.items()
        if any(field.path[: len(start)] == start for start in starts)
    ]
    inside = inside if len(inside) < len(fields) else []
    return [
        name for name in dict.fromkeys([*inside, *companions(fields, target)]) if name != target
    ]


def _start_of_twin(field: Field, label: Field) -> Path | None:
    """A field of the label's shape and values is a prediction or a draft. Return where that is."""
    n_shared = sum(takewhile(bool, map(eq, reversed(field.path), reversed(label.path))))
    if field is label or not n_shared:
        return None
    values, known = _plain(field.cells[:HEAD_RECORDS]), set(_plain(label.cells))
    if 2 * sum(value in known for value in values) <= len(values):
        return None
    return field.path[:-n_shared] if n_shared > 1 else field.path


def companions(fields: dict[str, Field], target: str) -> dict[str, dict[Any, Any]]:
    """Return each field of the label's object that is another name for it, by the label's cell."""
    if target not in fields or len((label := fields[target]).path) < 2:
        return {}
    found = {}
    for name, field in fields.items():
        if field.path[:-1] == label.path[:-1] and name != target:
            pairs = zip(label.cells, field.cells, strict=True)
            filled = [pair for pair in pairs if pair[0] is not None]
            if _are_synonyms(filled):
                found[name] = dict(filled)
    return found


def _are_synonyms(pairs: list[tuple[Any, Any]]) -> bool:
    """Say whether two fields' values repeat, and match one to one."""
    if any(type(cell) in (list, dict) for pair in pairs for cell in pair):
        return False
    labels, others = {label for label, _ in pairs}, {other for _, other in pairs}
    is_one_to_one = len(set(pairs)) == len(labels) == len(others)
    # Two tags that exclude each other share their values, and are not one label.
    are_opposites = labels == others and any(label != other for label, other in pairs)
    return is_one_to_one and 1 < len(labels) <= len(pairs) / 2 and not are_opposites


def blank_element(records: list[dict[str, Any]], label: Field) -> dict[str, str]:
    """Return what the list elements that hold a label all say, such as the question's name."""
    depth = max((at for at in label.lists if at < len(label.path)), default=0)
    elements = found_at(records[:HEAD_RECORDS], label.path[:depth]) if depth else []
    labelled = [element for element in elements if found_at(element, label.path[depth:])]
    return {
        name: value
        for name, value in (labelled[0] if labelled else {}).items()
        if type(value) is str
        and not _PERSON_WORDS.search(key(name))
        and all(element.get(name) == value for element in labelled)
    }


def _labels(fields: list[Field], options: ReadOptions) -> list[str]:
    """Labels are short, and they repeat. Those whose names say so come first."""
    found = []
    for field in fields:
        cells = _plain(field.cells[:HEAD_RECORDS])
        distinct = set(cells)
        is_short = all(len(str(value)) <= LONGEST_LABEL for value in distinct)
        is_meant = key(options.target) in map(key, field.path[-1:])
        if is_meant or (is_short and 2 <= len(distinct) <= max(len(cells) / 2, 2)):
            is_person = bool(_PERSON_WORDS.search(key(field.path[-1])))
            words = len(_LABEL_WORDS.findall(key(field.name)))
            found.append((not is_meant, is_person, -words, field.name))
    return [name for *_, name in sorted(found)]


def _plain(cells: list[Any]) -> list[Any]:
    while any(type(cell) is list for cell in cells):
        cells = [value for cell in cells for value in (cell if type(cell) is list else [cell])]
    return [cell for cell in cells if cell is not None and type(cell) is not dict]

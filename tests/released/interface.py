"""Describe what programs can rely on: names, signatures, flags, and the shape of the JSON."""

import dataclasses
import hashlib
import inspect
from importlib import import_module

from hostile_filter._cli.main import main

MODULES = ["hostile_filter", *(f"hostile_filter.{m}" for m in ("measures", "plot", "distributed"))]
TABLE = "pets.csv", "-t", "kind"
CHECKED = "--verified", "sample.csv"
CALLS = {
    "clean": ("clean", *TABLE, "-o", "out.csv"),
    "clean, reweight": ("clean", *TABLE, "-o", "out.csv", "--action", "reweight"),
    "clean, decisions": ("clean", *TABLE, "-o", "out.csv", "--decisions", "review.csv"),
    "rank": ("rank", *TABLE),
    "score": ("score", *TABLE),
    "measure": ("measure", *TABLE),
    "explain": ("explain", *TABLE, "--row", "8"),
    "evaluate": ("evaluate", *TABLE, "--model", "tree"),
    "report": ("report", *TABLE, "--model", "tree"),
    "clean, relabel": ("clean", *TABLE, "-o", "out.csv", *CHECKED, "--action", "relabel"),
    "clean, reference": ("clean", *TABLE, "-o", "out.csv", "--reference", "pets.csv"),
    "rank, curve": ("rank", *TABLE, "--curve"),
    "score, checked": ("score", *TABLE, *CHECKED),
    "score, sample": ("score", *TABLE, "--sample", "5", "--judged"),
    "score, reference": ("score", *TABLE, "--reference", "pets.csv"),
    "explain, reference": ("explain", *TABLE, "--row", "8", "--reference", "pets.csv"),
}
METHODS = (
    *("fit", "fit_resample", "transform", "predict", "predict_proba"),
    *("to_check", "to_dict", "to_html"),
    *("to_label", "suspects", "review", "gate"),
)


def library():
    """Map each public name, field and parameter to how it is passed and its default."""
    found = {}
    for module in map(import_module, MODULES):
        for name in module.__all__:
            member, path = getattr(module, name), f"{module.__name__}.{name}"
            found[path] = "class" if inspect.isclass(member) else type(member).__name__
            if dataclasses.is_dataclass(member):
                names = (field.name for field in dataclasses.fields(member))
                found |= {f"{path}.{name}": "field" for name in names if name[0] != "_"}
            elif inspect.isfunction(member) or hasattr(member, "fit"):
                found |= _parameters(path, member)
            for method in (method for method in METHODS if hasattr(member, method)):
                found |= _parameters(f"{path}.{method}", getattr(member, method))
    return found


def _parameters(path, function):
    found = {}
    for at, each in enumerate(inspect.signature(function).parameters.values()):
        place = f"position {at}" if each.kind is each.POSITIONAL_OR_KEYWORD else each.kind.name
        default = "required" if each.default is each.empty else repr(each.default)
        found[f"{path}({each.name})"] = f"{place}, {default}"
    return found


def flags():
    """Map each command's flags to their defaults, and list their choices."""
    found = {}
    for name, command in main.commands.items():
        for option in command.params:
            plain = isinstance(option.default, str | int) and not isinstance(option.default, bool)
            for flag in option.opts:
                found[f"{name} {flag}"] = {
                    "required": option.required,
                    "takes a value": not getattr(option, "is_flag", False),
                    "default": option.default if plain else None,
                }
                for choice in getattr(option.type, "choices", ()):
                    found[f"{name} {flag} {choice}"] = "choice"
    return found


def shape(value, path=""):
    """Return the set of 'path: type' in some JSON."""
    found = {f"{path}: {type(value).__name__}"}
    if isinstance(value, dict):
        found = found.union(*(shape(each, f"{path}.{key}") for key, each in value.items()))
    if isinstance(value, list):
        found = found.union(*(shape(each, f"{path}[]") for each in value))
    return found


def contents(scores):
    """Describe what a `LabelScores` holds, and what it can still do after pickling."""

    def digest(table):
        if table is None:
            return None
        # A set's order changes from one process to the next.
        cells = table.map(lambda cell: sorted(cell) if isinstance(cell, frozenset) else cell)
        return hashlib.sha256(cells.to_csv(float_format="%.5f").encode()).hexdigest()[:16]

    tables = "rows", "flagged", "withheld", "items", "annotators", "tags", "tag_rates"
    return {name: digest(getattr(scores, name)) for name in tables} | {
        "noise_rate": scores.noise_rate,
        "noise_interval": scores.noise_interval and list(scores.noise_interval),
        "can_tell": scores.can_tell,
        "stretch": scores.stretch and scores.stretch.labels,
        "notices": [[notice.code, str(notice)] for notice in scores.notices],
        "repeated": scores.repeated.tolist(),
        "unfamiliar": scores.unfamiliar.tolist(),
        "to_check": scores.to_check(5).tolist(),
        "to_label": scores.to_label(5).tolist(),
    }

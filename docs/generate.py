"""Write the reference pages from the code. Run it after changing an option or a docstring."""

import dataclasses
import inspect
import re
import runpy
from pathlib import Path

import click

import hostile_filter
from hostile_filter import distributed, measures, plot
from hostile_filter._cli.main import main
from hostile_filter._notice_codes import NOTICE_CODES

CLI_INTRODUCTION = """# Command line

Results go to standard output; notices and progress go to standard error. `-` as a file is standard
input or output. Rows are numbered from 1, without the header. `--json` prints one object and
nothing else; every object has `notices` and their [`notice_codes`](notices.md). Every command but `rank` and `measure`
also gives `noise_range`, `noise_rate`, `can_tell`, `noise_interval`, `patterns`, and the numbers of rows `contradicted`
and `checked`. The count `contradicted` includes the likely mislabelled rows, and the count `ambiguous` covers the suspects of the kinds
`ambiguous` and `contradicted`. `remaining_errors` is null until a [fair sample](glossary.md) of rows has been checked.
A suspect's `suggestion` is its own label unless that is probably wrong, and `alternative` is always the likeliest other class. A suspect's `error_probability` only orders the rows,
unless it is `calibrated`.

The exit status is 0 on
success, 1 for bad data, 2 for a wrong call and 3 for a failed [gate](batches.md#the-gate).
With status 1 or 2, the error goes to standard error and no JSON is printed.
Every command takes the table's path as its argument. It also takes `-h`, and `hostile-filter --version` prints the version.

| Command | Main JSON fields |
| --- | --- |
| `clean` | `rows`, `kept`, `removed`, `flagged`, `relabelled`, `remaining_errors`, `classes`, `columns`, `reference`, `flagged_rows` (null past a million with `--scheduler`) |
| `rank` | `selected`, `automatic`, `features` (best first: `name`, `rank`, `selected`, `why`, `cv_score`, `rule`, `gain`, `score`, `discriminated`, `running_share`, `rules`), `curve` (`points`, `chosen`) |
| `score` | `mislabelled`, `ambiguous`, `remaining_errors`, `conflicts`, `reference`, `gate` (`passed`, `reasons`, `reason_codes`; null unless asked for), `suggestions` (`row`, `suggestion`, `confidence`), `suspects` (`row`, `label`, `suggestion`, `alternative`, `error_probability`, `hostility`, `kind`, `reason`) |
| `review` | `checked`, `wrong` |
| `measure` | `hostility` (`dataset`, `classes`, `pairwise`), `measures` (`name`, `value`; null if skipped) |
| `explain` | a suspect's fields, and `confidence`, `values`, `surroundings`, `pooled`, `similar` |
| `evaluate` | `verdict`, `summary`, `metric`, `worse`, `results` (`action`, each metric, `predicted`) |
| `report` | `verdict`, `evaluation`, `suspects`, `classes`, `features`, `columns`, `settings`, `versions`; with `--reference`, those of `score` and `headline`, `faults`, `classes`, `columns` |

With [annotators or votes](labels.md#votes), `clean`, `score` and `report` also have `votes` (their number), `annotators`
(`name`, `labels`, `noise_rate`, `low`, `high`, `confuses`) and `stretch`. A suspect has its `item` and its `votes`
(`row`, `annotator`, `label`). `score --to-label` fills `to_label` (`row`, `item`, `votes`, `suggestion`, `confidence`).

`clean`, `score` and `report` also give the `target_type`. With [numbers](labels.md#numbers), a suspect has `expected`, `expected_range` and `slip` (the unit error that explains its value, if any),
a suggestion has `expected_range`, and the `results` of `evaluate` have `mean_error`, `median_error` and `rms_error`.
"""  # noqa: E501
API_INTRODUCTION = """# Python API

Start with `score_labels` to list suspect labels, `HostilityFilter` to remove them, or
`HostilityWeightedClassifier` to train despite them. The [glossary](glossary.md) explains the terms,
and δ stands for the parameter `delta`.

Everything that is not on this page is private. Bad data raises `ValueError`, and notices are
warnings of the class `DataWarning`.
"""
NOTICES_INTRODUCTION = """# Notices

In Python these are warnings of the class `DataWarning`, each with a `code`. In JSON,
`notice_codes` runs parallel to `notices`. A code keeps its meaning between releases, but a
notice's wording may change. The [changelog](changelog.md) names any code that is withdrawn. The
gate has [further reason codes](batches.md#the-gate), which `--fail-on` does not take.

| Code | Meaning |
| --- | --- |
"""


def option_table(options: list[click.Option]) -> str:
    rows = ["| Option | Meaning |", "| --- | --- |"]
    for option in options:
        choices = "|".join(getattr(option.type, "choices", ()))
        value = "" if option.is_flag else f" {option.metavar or choices or 'PATH'}"
        shows_default = option.show_default and option.default is not None
        note = (
            " Required."
            if option.required
            else f" Default: {option.default}." * bool(shows_default)
        )
        usage = (", ".join(option.opts) + value).replace("|", "\\|")
        rows.append(f"| `{usage}` | {option.help}{note} |")
    return "\n".join(rows) + "\n"


def cli_page() -> str:
    options = {
        name: [each for each in command.params if isinstance(each, click.Option)]
        for name, command in main.commands.items()
    }
    common = set.intersection(*({option.help for option in own} for own in options.values()))
    shared = [option for option in options["clean"] if option.help in common]
    parts = [CLI_INTRODUCTION, "## Options of every command\n", option_table(shared)]
    for name, command in main.commands.items():
        summary, examples = inspect.cleandoc(command.help).split("\n\n\b\n")
        calls = "\n".join(line.strip() for line in examples.splitlines()[1:])
        own = [option for option in options[name] if option.help not in common]
        parts += [f"## {name}\n", f"{summary}\n", f"```sh\n{calls}\n```\n", option_table(own)]
    return "\n".join(parts)


def markdown(docstring: str) -> str:
    text = inspect.cleandoc(docstring).replace("``", "`")
    text = re.sub(r"^(\w+)\n-+\n", r"**\1**\n\n", text, flags=re.MULTILINE)
    text = re.sub(r"^(\w[\w, ]*?)(?: : (.+))?\n(?=    \S)", _entry, text, flags=re.MULTILINE)
    return re.sub(r"^>>> .*(?:\n.+)*", r"```pycon\n\g<0>\n```", text, flags=re.MULTILINE)


def _entry(match: re.Match) -> str:
    return f"- `{match[1]}`" + (f" ({match[2]}):\n" if match[2] else ":\n")


def signature(function: object) -> str:
    whole = inspect.signature(function)
    bare = [each.replace(annotation=each.empty) for each in whole.parameters.values()]
    bare = [each for each in bare if each.name != "self"]
    return str(whole.replace(parameters=bare, return_annotation=whole.empty))


def api_page() -> str:
    parts, seen = [API_INTRODUCTION], set()
    for module in (hostile_filter, measures, plot, distributed):
        parts.append(f"## `{module.__name__}`\n")
        for name in module.__all__:
            member = getattr(module, name)
            if inspect.ismodule(member) or member in seen:
                continue
            seen.add(member)
            parts.append(f"### {name}\n")
            is_result = dataclasses.is_dataclass(member) or name in ("Audit", "DataWarning")
            if not is_result:
                parts.append(f"```text\n{name}{signature(member)}\n```\n")
            parts.append(markdown(member.__doc__) + "\n")
            methods = [
                f"- `{key}{signature(method)}`: {' '.join(method.__doc__.split())}"
                for key, method in (vars(member) if inspect.isclass(member) else {}).items()
                if inspect.isfunction(method) and method.__doc__ and not key.startswith("_")
            ]
            if methods:
                parts += ["**Methods**\n", "\n".join(methods) + "\n"]
    return "\n".join(parts)


def notices_page() -> str:
    rows = (f"| `{code}` | {meaning} |\n" for code, meaning in NOTICE_CODES.items())
    return NOTICES_INTRODUCTION + "".join(rows)


def options_page() -> str:
    return runpy.run_path(str(Path(__file__).with_name("combinations.py")))["page"]()


PAGES = {
    "cli.md": cli_page,
    "api.md": api_page,
    "notices.md": notices_page,
    "options.md": options_page,
}

if __name__ == "__main__":
    for name, page in PAGES.items():
        Path(__file__).with_name(name).write_text(page(), "utf-8")

"""The `evaluate` command."""

from typing import TYPE_CHECKING, Any

import click

from hostile_filter._cli import options

if TYPE_CHECKING:
    from hostile_filter._cli.terminal import Terminal


@click.command()
@options.table
@options.model
@options.delta
@options.scoring
@options.reading
def evaluate(model: str, delta: float | str, **shared: Any) -> None:
    """Test whether cleaning helps a model, by cross-validation.

    \b
    Example:
      hostile-filter evaluate data.csv -t label --model logistic
    """
    from hostile_filter._audit import evaluation
    from hostile_filter._cli.invocation import Invocation
    from hostile_filter._decision.plan import Policy

    run = Invocation(**shared)
    with run.dataset() as dataset:
        result = evaluation.evaluate(dataset.table, run.settings, Policy(delta=delta), model)
    run.notices += result.pop("notices")
    run.finish(result, _show)


def _show(terminal: "Terminal", result: dict[str, Any]) -> None:
    rows = []
    for entry in result["results"]:
        row = [entry["action"]]
        for scores in (entry["balanced_accuracy"], entry["log_loss"]):
            change = f"{scores['change']:+.3f} ± {scores['high'] - scores['change']:.3f}"
            row += [f"{scores['mean']:.3f}", "" if entry["action"] == "none" else change]
        rows.append(row)
    terminal.table(
        ["Cleaning", "Balanced accuracy", "Change", "Log loss", "Change"], rows, right=range(1, 5)
    )
    terminal.say()
    terminal.say(f"Verdict: {result['verdict']}. {result['summary']}")
    terminal.say()
    terminal.say(
        f"{result['repeats']} × {result['folds']} folds, cleaned inside the training folds only; "
        f"± is the paired 95% interval. Chance is {result['chance']:.3f}."
    )
    terminal.say(result["caveat"])

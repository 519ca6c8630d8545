"""The `evaluate` command."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import click

from hostile_filter._cli import options

if TYPE_CHECKING:
    from hostile_filter._cli.terminal import Terminal
    from hostile_filter._report.findings import Evaluation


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
    from hostile_filter._cli.invocation import Invocation
    from hostile_filter._decision.plan import Policy
    from hostile_filter._report import evaluation

    run = Invocation(**shared)
    with run.dataset() as dataset:
        result = evaluation.evaluate(dataset.table, run.settings, Policy(delta=delta), model)
    run.finish(replace(result, notices=dataset.notices + result.notices), _show)


def _show(terminal: "Terminal", result: "Evaluation") -> None:
    rows = []
    for entry in result.results:
        row = [entry.action]
        for scores in (entry.balanced_accuracy, entry.log_loss):
            change = f"{scores.change:+.3f} ± {scores.high - scores.change:.3f}"
            row += [f"{scores.mean:.3f}", "" if entry.action == "none" else change]
        rows.append(row)
    terminal.table(
        ["Cleaning", "Balanced accuracy", "Change", "Log loss", "Change"], rows, right=range(1, 5)
    )
    terminal.say()
    terminal.say(f"Verdict: {result.verdict}. {result.summary}")
    terminal.say()
    terminal.say(
        f"{result.repeats} × {result.folds} folds, cleaned inside the training folds only; "
        f"± is the paired 95% interval. Chance is {result.chance:.3f}."
    )
    terminal.say(result.caveat)

"""The `evaluate` command."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import click

from hostile_filter._cli import options, wording

if TYPE_CHECKING:
    from hostile_filter._cli.terminal import Terminal
    from hostile_filter._report.findings import Evaluation


@click.command()
@options.table
@options.tested_action
@options.model
@options.metric
@options.delta
@options.threshold
@options.scoring
@options.reading
def evaluate(
    action: str | None, model: str, metric: str, delta: float | str, threshold: float, **shared: Any
) -> None:
    """Test whether cleaning helps a model, by cross-validation.

    \b
    Example:
      hostile-filter evaluate data.csv -t label --model logistic
    """
    from hostile_filter._cli.invocation import Invocation
    from hostile_filter._decision.settings import DecisionSettings
    from hostile_filter._report import evaluation
    from hostile_filter._report.trial import Trial

    run = Invocation(**shared)
    with run.dataset() as dataset:
        asked = DecisionSettings(action=action or "remove", delta=delta, threshold=threshold)
        trial = Trial(model, metric, action=action)
        result = evaluation.evaluate(dataset.table, run.settings, asked, trial)
    run.finish(replace(result, notices=dataset.notices + result.notices), _show)


def _show(terminal: "Terminal", result: "Evaluation") -> None:
    from hostile_filter._messages import can_tell
    from hostile_filter._report.metrics import METRICS

    if not can_tell(result.notices):
        wording.say_cannot_tell(terminal)
    key, rows = result.metric.replace("-", "_"), []
    for entry in result.results:
        row = [entry.action]
        for scores in (getattr(entry, key), entry.log_loss):
            change = f"{scores.change:+.3f} ± {scores.high - scores.change:.3f}"
            row += [f"{scores.mean:.3f}", "" if entry.action == "none" else change]
        rows.append(row)
    terminal.table(
        ["Cleaning", METRICS[key].heading, "Change", "Log loss", "Change"], rows, right=range(1, 5)
    )
    terminal.say()
    terminal.say(f"Verdict: {result.verdict}. {result.summary}")
    terminal.say()
    terminal.say(
        f"{result.repeats} × {result.folds} folds, cleaned inside the training folds only; "
        f"± is the paired 95% interval. Balanced accuracy by chance is {result.chance:.3f}."
    )
    terminal.say(result.caveat)

"""Sentences that several commands print."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hostile_filter._cli.terminal import Terminal
    from hostile_filter._report.findings import Cleaning, Scoring


def say_doubt(terminal: "Terminal", result: "Cleaning | Scoring") -> None:
    """Lead with the doubt, so that a count of zero is never read as a clean table."""
    if result.can_tell is False:
        terminal.say(
            "Cannot tell how many labels are wrong. There may be many more than are flagged."
        )
        terminal.say()


def say_noise_rate(terminal: "Terminal", result: "Cleaning | Scoring") -> None:
    if result.can_tell:
        terminal.say(f"Estimated share of wrong labels: {result.noise_rate:.1%}.")

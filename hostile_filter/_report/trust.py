"""Can the labels be trusted, and what should be done next? One answer to each."""

from hostile_filter._report.findings import Answer

# Under this share, an estimate reads as "none".
FEW = 0.005
CHECK = "Have someone who knows the right labels check 100 rows."
STEPS = {
    "remove": "Remove the flagged rows.",
    "reweight": "Train with the rows weighted.",
    "relabel": "Relabel the flagged rows.",
    "do not clean": "Keep the rows as they are, since cleaning harms the model that was tried.",
}
OTHERWISE = "Correct the suspects below. Cleaning was not shown to change a model's results."


def answer_on(
    rate: float, interval: tuple[float, float] | None, can_tell: bool, unit: str, checked: int,
    verdict: str = "",
) -> Answer:  # fmt: skip
    """`unit` is what can be wrong, such as "labels". `verdict` is an evaluation's."""
    share, are_wrong = f"{rate:.1%}", "have a wrong tag" if unit == "rows" else "are wrong"
    if interval:
        low, high = (f"{each:.1%}" for each in interval)
        return Answer(
            f"About {share} of the {unit} {are_wrong}, going by {checked:,} checked rows.",
            share, f"90% interval: {low} to {high}", STEPS.get(verdict, OTHERWISE), False,
        )  # fmt: skip
    if not can_tell:
        return Answer(
            f"Cannot tell how many {unit} {are_wrong}.", "Unknown",
            "The table alone does not show it. The notes say why.", CHECK, True,
        )  # fmt: skip
    blind = (
        "A rough estimate, with no interval: no fair sample has been checked, and errors that "
        "follow the features cannot be seen."
    )
    verdict = f"About {share} of the {unit} {are_wrong}, and more may be unseen."
    if rate < FEW:
        verdict = f"Nothing stands out, but that does not show that the {unit} are right."
    return Answer(verdict, share, blind, CHECK, True)

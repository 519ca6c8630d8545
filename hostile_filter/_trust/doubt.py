"""What every doubt returns."""

from collections.abc import Sequence
from dataclasses import dataclass

from hostile_filter._messages import CANNOT_TELL, Notice


@dataclass(frozen=True)
class Doubt:
    """A reason not to take the scores at their word, and the rows of which it holds."""

    notices: list[Notice]
    # The classes, the single rows and the tags that the scores cannot speak for.
    classes: Sequence[int] = ()
    rows: Sequence[int] = ()
    tags: Sequence[int] = ()


def rate_unknown(why: str) -> Notice:
    return Notice(CANNOT_TELL, f"Cannot tell how many labels are wrong: {why}")

"""Review one row's tags in the terminal: keys switch tags on and off."""

from typing import TYPE_CHECKING, Any

import click

from hostile_filter._messages import listed, short

if TYPE_CHECKING:
    from hostile_filter._cli.terminal import Terminal
    from hostile_filter._workflows.reviewing import Question

NUMBERED_TAGS = 9


class Toggles:
    """The tags that the row has, as the reviewer has set them so far."""

    def __init__(self, question: "Question") -> None:
        self._given, self._all = set(question.row.tags or ()), [e for _, e in question.others]
        self.tags = set(self._given)
        # With few tags, each keeps its key from row to row.
        few = sorted(question.others) if len(self._all) <= NUMBERED_TAGS else question.others
        self._keys = {str(at): tag for at, (_, tag) in enumerate(few[:NUMBERED_TAGS], 1)}

    @property
    def is_changed(self) -> bool:
        return self.tags != self._given

    def show(self, screen: "Terminal") -> None:
        boxes = [
            f"{key} [{'x' if tag in self.tags else ' '}] {short(str(tag), 20)}"
            for key, tag in self._keys.items()
        ]
        screen.say("   ".join(boxes + ["c another"] * (len(self._all) > len(self._keys))))
        if self.is_changed:
            tags = listed(sorted(map(str, self.tags)), 20) or "no tags"
            screen.say(f"Enter  save as: {tags}", bold=True)

    def press(self, screen: "Terminal", key: str) -> None:
        if key == "c":
            self.tags ^= self._typed(screen)
        elif key in self._keys:
            self.tags ^= {self._keys[key]}

    def _typed(self, screen: "Terminal") -> set[Any]:
        ask = "Tag to add or remove, or Enter to go back"
        while typed := click.prompt(ask, "", show_default=False, err=True).strip():
            if len(found := matching(typed, self._all)) == 1:
                return {self._all[found[0]]}
            screen.say(f"That fits {listed([self._all[at] for at in found], 10) or 'no tag'}.")
        return set()


def matching(typed: str, names: list[Any]) -> list[int]:
    """Return the places of the names that are this text or, failing that, hold it."""
    texts, typed = [str(name).lower() for name in names], typed.lower()
    same = [at for at, text in enumerate(texts) if text == typed]
    return same or [at for at, text in enumerate(texts) if typed in text]

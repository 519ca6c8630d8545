"""What a reviewer may write about a row's tags."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from hostile_filter._files.review_words import (
    ACTIONS,
    RIGHT,
    UNSURE,
    WRONG_CLASS_UNKNOWN,
    Answer,
    Words,
)
from hostile_filter._messages import DataError, quoted
from hostile_filter._targets.tag_sets import NO_TAGS, TagSet, listed_items, unquoted
from hostile_filter._targets.tags import Tags

PREFIX = "tags:"


class Edit(NamedTuple):
    added: TagSet
    removed: TagSet


@dataclass(frozen=True)
class TagWords(Words):
    """An answer's `code` is the row's true tags, or an `Edit` until it is applied."""

    tags: Tags

    @property
    def how_to_answer(self) -> str:
        return (
            f"Answer every row in the decision column. Write '{RIGHT}' if its tags are. If not, "
            f"write 'add X, remove Y', or all the true tags, or '{NO_TAGS}'. Write "
            f"'{WRONG_CLASS_UNKNOWN}' to remove the row, and '{UNSURE}' if you cannot tell."
        )

    def for_class(self, label: object) -> str:
        return f"{PREFIX} {label}"

    def named_class(self, text: str) -> Answer | None:
        items = self._items(text)
        if [item.lower() for item in items] in ([NO_TAGS], ["[]"]) and self._tag(items[0]) is None:
            items = []
        tags = list(map(self._tag, items))
        return None if None in tags else Answer("label", None, TagSet(tags))

    def applied(self, answer: Answer, given: Any) -> Answer:
        if not isinstance(edit := answer.code, Edit):
            return answer
        tags = given if isinstance(given, TagSet) else TagSet()
        return answer._replace(code=TagSet(tags - edit.removed | edit.added))

    def read(self, text: str, suggested: str, where: str) -> Answer:
        if (word := self._word(text)) in ACTIONS:
            return Answer(ACTIONS[word])
        if answer := self.named_class(suggested if word == "accept" else text) or self._edit(text):
            return answer
        raise DataError(
            f"{where} has the decision '{text}'. Write '{RIGHT}', 'add X, remove Y', all the true "
            f"tags, '{NO_TAGS}', '{WRONG_CLASS_UNKNOWN}' or '{UNSURE}'. The tags are "
            f"{quoted(self.tags.tags)}."
        )

    def _edit(self, text: str) -> Answer | None:
        """A verb holds for the tags after it too, as in 'add X, Y'."""
        verb, found = "", {"add": list[Any](), "remove": list[Any]()}
        for item in self._items(text):
            first, _, rest = item.partition(" ")
            if first.lower() in found and self._tag(rest) is not None:
                verb, item = first.lower(), rest
            if not verb or (tag := self._tag(item)) is None:
                return None
            found[verb].append(tag)
        return Answer("label", None, Edit(TagSet(found["add"]), TagSet(found["remove"])))

    def _items(self, text: str) -> list[str]:
        text = text.removeprefix("'")
        items = listed_items(text[len(PREFIX) :] if text.lower().startswith(PREFIX) else text)
        if not (separator := self.tags.separator) or not separator.strip():
            return items
        parts = ([e] if self._tag(e) is not None else e.split(separator) for e in items)
        return [part.strip() for own in parts for part in own if part.strip()]

    def _tag(self, item: str) -> Any:
        return self.tags.named(unquoted(item.strip()))

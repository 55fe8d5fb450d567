"""Sense-annotated text, whatever format it came in."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from datasets import Dataset

UNIVERSAL_POS = {"NOUN": "n", "PROPN": "n", "VERB": "v", "ADJ": "a", "ADV": "r"}
_POS_NAMES = {
    **{tag.lower(): letter for tag, letter in UNIVERSAL_POS.items()},
    **dict(zip("nvarjs", "nvaraa", strict=True)),
    "adjective": "a",
    "adverb": "r",
}
_PENN = {"nn": "n", "vb": "v", "jj": "a", "rb": "r"}


def pos_letter(tag: str | None) -> str | None:
    """WordNet's letter for a letter, a name, a universal tag or a Penn tag, in either case."""
    name = (tag or "").strip().lower()
    return _POS_NAMES.get(name) or _PENN.get(name[:2])


@dataclass(frozen=True)
class Instance:
    """One target, `text[start:end]`, and the senses that are right for it."""

    id: str
    word: str
    text: str = field(repr=False)
    start: int
    end: int
    senses: tuple[str, ...] = ()
    pos: str | None = None
    """WordNet's letter: n, v, a or r."""
    doc: str = ""
    lexelt: str | None = None
    """The item's name in a Senseval key, such as "art.n"."""
    sentence: tuple[int, int] | None = None
    """Where the target's sentence lies, when `text` is a whole document that many share."""

    def row(self) -> dict[str, Any]:
        low, high = self.sentence or (0, len(self.text))
        return {
            "id": self.id,
            "doc": self.doc,
            "word": self.word,
            "pos": self.pos,
            "text": self.text[low:high],
            "start": self.start - low,
            "end": self.end - low,
            "senses": list(self.senses),
        }


@dataclass(frozen=True)
class Gold:
    """A data set: its instances in file order, under a name for messages and signatures."""

    name: str
    instances: list[Instance] = field(repr=False)

    def __iter__(self) -> Iterator[Instance]:
        return iter(self.instances)

    def __len__(self) -> int:
        return len(self.instances)

    def to_dataset(self) -> "Dataset":
        """A row for each instance: id, doc, word, pos, text, start, end and senses."""
        from datasets import Dataset

        return Dataset.from_list([instance.row() for instance in self])

"""One answer, as every interface gives it."""

from typing import Any, NamedTuple


class Record(dict[str, Any]):
    """A plain dict whose keys can also be read as attributes: `record.sense`.

    The keys are doc, start, end, text, word, sense, confidence and evidence. A WordNet sense adds
    synset, offset, pos, supersense and definition.
    """

    __slots__ = ()

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(name) from None


class Answer(NamedTuple):
    sense: str
    confidence: float
    evidence: list[str]
    engine: str = "rules"

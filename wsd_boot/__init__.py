"""Word-sense disambiguation from two seed words a sense."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.2.0"

if TYPE_CHECKING:
    from wsd_boot.api import Model, count, load, stream, tag, tag_dataset, train
    from wsd_boot.corpus.sources import open_corpus
    from wsd_boot.errors import WsdError
    from wsd_boot.evaluation.evaluating import evaluate
    from wsd_boot.evaluation.experiments.running import reproduce
    from wsd_boot.evaluation.scoring import score
    from wsd_boot.gold.reader import read_gold
    from wsd_boot.tagging.tagger import Tagger
    from wsd_boot.wordnet.lesk import lesk
    from wsd_boot.workbench.checking import check_seeds
    from wsd_boot.workbench.report import report
    from wsd_boot.workbench.suggesting import suggest_seeds

# Each name is imported when it is first used, so that `import wsd_boot` costs nothing.
_HOMES = {
    **dict.fromkeys(["Model", "count", "train", "load", "tag", "stream", "tag_dataset"], "api"),
    "open_corpus": "corpus.sources",
    "read_gold": "gold.reader",
    "evaluate": "evaluation.evaluating",
    "score": "evaluation.scoring",
    "reproduce": "evaluation.experiments.running",
    "suggest_seeds": "workbench.suggesting",
    "check_seeds": "workbench.checking",
    "report": "workbench.report",
    "lesk": "wordnet.lesk",
    "Tagger": "tagging.tagger",
    "WsdError": "errors",
}
__all__ = [
    "Model", "Tagger", "WsdError", "check_seeds", "count", "evaluate", "lesk", "load", "open_corpus",
    "read_gold", "report", "reproduce", "score", "stream", "suggest_seeds", "tag", "tag_dataset",
    "train",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'wsd_boot' has no attribute {name!r}")
    return getattr(import_module(f"wsd_boot.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]

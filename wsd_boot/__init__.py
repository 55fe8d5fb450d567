"""Word-sense disambiguation from two seed words a sense.

You name the senses of a word, and give a few seeds for each: words that tend to occur near that
sense. `train` learns the senses from raw text, and the model then tags new text. With no model,
`tag` gives English words their WordNet senses.

Example:
    >>> import wsd_boot
    >>> seeds = {"arms": {"weapons": ["nuclear"], "limbs": ["neck"]}}
    >>> model = wsd_boot.train("sample:prose", seeds, learner="cautious")
    >>> [(record.text, record.sense) for record in model.tag("They banned nuclear arms.")]
    [('arms', 'weapons')]

In tagging, the data passes through these types, in this order:

1. `Document` (`corpus.documents`) is a text with its id, or a piece of a long text.
2. `Occurrence` (`text.occurrences`) is one use of a target word in a document.
   `OccurrenceBatch` holds many of them as arrays.
3. `Contexts` (`text.contexts`) holds the tokens round a batch's occurrences.
   `FeatureTable` lists their features, such as "the word to the left is 'power'".
4. The measures (`model.measures`) are named numbers that speak for or against each sense.
5. The chances are the probability of each sense, in an array of shape (occurrences, senses).
   The scorer (`model.scorer`) computes them from the measures.
6. `Answer` (`records`) is the chosen sense, with its confidence and the evidence for it.
7. `Record` (`records`) is an answer with its place in the text. This is what users get.

In training, each word passes through these:

1. `Target` (`seeds.targets`) is the word as the user declared it, with its senses and seeds.
2. `Examples` (`training.examples`) is its occurrences as a feature matrix, with the seeds' labels.
3. `WordTraining` (`training.sample`) is its training in progress.
4. `WordModel` (`model.words`) is what was learned. A `Model` has one for each trained word.

Read two files first: `model/answers.py` shows how an answer is made, and `training/trainer.py`
shows how a model is trained.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.3.0"

if TYPE_CHECKING:
    from wsd_boot.api import Model, audit, count, load, stream, tag, tag_dataset, train
    from wsd_boot.corpus.sources import open_corpus
    from wsd_boot.errors import WsdError
    from wsd_boot.evaluation.experiments.runner import reproduce
    from wsd_boot.evaluation.gold_evaluation import evaluate
    from wsd_boot.evaluation.key_scorer import score
    from wsd_boot.gold.reader import read_gold
    from wsd_boot.tagging.tagger import Tagger
    from wsd_boot.wordnet.ranking import lesk
    from wsd_boot.workbench.check import check_seeds
    from wsd_boot.workbench.report import report
    from wsd_boot.workbench.suggest import suggest_seeds

_MODULE_OF_NAME = {
    **dict.fromkeys(
        ["Model", "audit", "count", "train", "load", "tag", "stream", "tag_dataset"], "api"
    ),
    "open_corpus": "corpus.sources",
    "read_gold": "gold.reader",
    "evaluate": "evaluation.gold_evaluation",
    "score": "evaluation.key_scorer",
    "reproduce": "evaluation.experiments.runner",
    "suggest_seeds": "workbench.suggest",
    "check_seeds": "workbench.check",
    "report": "workbench.report",
    "lesk": "wordnet.ranking",
    "Tagger": "tagging.tagger",
    "WsdError": "errors",
}
"""The module that defines each public name."""

__all__ = [
    "Model", "Tagger", "WsdError", "audit", "check_seeds", "count", "evaluate", "lesk", "load",
    "open_corpus", "read_gold", "report", "reproduce", "score", "stream", "suggest_seeds",
    "tag", "tag_dataset", "train",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    """Import a public name when it is used, so that `import wsd_boot` itself is instant."""
    if name not in _MODULE_OF_NAME:
        raise AttributeError(f"module 'wsd_boot' has no attribute {name!r}")
    return getattr(import_module(f"wsd_boot.{_MODULE_OF_NAME[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]

"""Train, load and tag from Python."""

import logging
import os
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any

from wsd_boot.corpus.sources import documents
from wsd_boot.errors import InputError, checks_keywords
from wsd_boot.execution.running import run
from wsd_boot.model.model import ModelSource, TrainedModel
from wsd_boot.records import Record
from wsd_boot.settings import (
    Combine,
    Compute,
    Discourse,
    Engine,
    InputFormat,
    LearnerSettings,
    Reading,
    Settings,
)  # fmt: skip
from wsd_boot.tagging.datasets import with_senses
from wsd_boot.tagging.highlight import TaggedText
from wsd_boot.tagging.tagger import Tagger

if TYPE_CHECKING:
    from datasets import Dataset

    from wsd_boot.learners.base import Learner
    from wsd_boot.seeds.files import SeedSource

log = logging.getLogger(__name__)


class Model(TrainedModel):
    """The senses of some words, as `train` learned them. It cannot be changed.

    Attributes:
        settings: What it was trained with.
        problems: What training reported about the seeds.
    """

    @checks_keywords
    def tag(
        self, text: Any, *,
        engine: Engine = "cascade", min_confidence: float = 0.0, words: Sequence[str] = (),
        wordnet: bool = False, alternatives: int = 0, pipeline: str | None = None, closed: bool = False,
        encoding: str = "utf-8", text_column: str = "text", id_column: str | None = None,
        input_format: InputFormat | None = None, split: str | None = None,
        workers: int = 1, ray: str | None = None,
    ) -> list[Record]:  # fmt: skip
        """Tag a text or a corpus with this model. `wsd_boot.tag` describes the arguments.

        Example:
            >>> model = train("sample:prose", "sample:prose")
            >>> model.tag("They built a power plant.")[0].sense
            'factory'
        """
        return tag(
            text, self, engine=engine, min_confidence=min_confidence, words=words, wordnet=wordnet,
            alternatives=alternatives, pipeline=pipeline, encoding=encoding, text_column=text_column,
            id_column=id_column, input_format=input_format, split=split, workers=workers, ray=ray,
            closed=closed,
        )  # fmt: skip


@checks_keywords
def train(
    texts: Any = (), seeds: "SeedSource | None" = None, *,
    learner: "str | Learner" = "guided", labelled: Any = (), per_sense: int | None = None,
    language: str = "en", pipeline: str | None = None, window: int = 10, width: int = 24,
    encoder: str | os.PathLike[str] | None = None, revision: str | None = None,
    max_encoded: int = 2000, keep_text: bool = True, closed: bool = False,
    epsilon: float | None = None, zeta: float | None = None, eta: float | None = None,
    combine: Combine | None = None, max_rounds: int | None = None,
    discourse: Discourse | None = None, retrain: bool | None = None,
    encoding: str = "utf-8", text_column: str = "text", id_column: str | None = None,
    input_format: InputFormat | None = None, split: str | None = None,
    workers: int = 1, ray: str | None = None,
) -> Model:  # fmt: skip
    """Learn senses from raw text and seeds.

    Args:
        texts: A path, a `datasets.Dataset`, a DataFrame, or an iterable of strings or of `Path`s.
        seeds: A seed file, or a mapping like `{"plant": {"living": ["life"], "factory": ["steel"]}}`.
        learner: A name in `wsd_boot.learners.LEARNERS`, or an unfitted learner.
        labelled: Gold data whose labels are used, or a list of such.
        per_sense: Use only this many of each sense's labels, and the rest as raw text.
        language: Any language that spaCy tokenises.
        pipeline: A trained spaCy pipeline, for lemmas, parts of speech and dependencies.
        window: A seed fires within this many tokens of the target.
        width: Features come from this many tokens on each side.
        encoder: A Hugging Face encoder or its folder. None is BERT-base, English or multilingual.
        revision: The encoder's commit on the hub.
        max_encoded: The encoder sees at most this many occurrences of a word.
        keep_text: Whether the model keeps lines of the corpus, for evidence and for the report.
        closed: Every use is a listed sense, so the model never answers `other`.
        epsilon, zeta, eta, combine, max_rounds, discourse, retrain: The learner's settings, as
            `wsd_boot.learners.base.Learner` describes them. None leaves the learner's own.
        encoding, text_column, id_column, input_format, split: As for `open_corpus`.
        workers: How many processes scan the corpus.
        ray: "local" or a cluster's address, to scan on Ray.

    Returns:
        The model. A mistake in one target's seeds is in its `problems`, and is logged.

    Example:
        >>> seeds = {"arms": {"weapons": ["nuclear"], "limbs": ["neck"]}}
        >>> train("sample:prose", seeds, learner="cautious")
        <wsd_boot cautious model of arms>
    """
    from wsd_boot.gold.reader import as_gold
    from wsd_boot.seeds.files import read_seeds
    from wsd_boot.training.gathering import Gatherer
    from wsd_boot.training.setup import settled
    from wsd_boot.training.trainer import fit_model

    if per_sense is not None and (per_sense < 1 or not labelled):
        raise InputError("per-sense must be 1 or more, and goes with labelled data.")
    options = LearnerSettings.given(
        epsilon=epsilon, zeta=zeta, eta=eta, combine=combine, max_rounds=max_rounds,
        discourse=discourse, retrain=retrain,
    )  # fmt: skip
    name, given = (learner, None) if isinstance(learner, str) else ("", learner)
    settings = Settings.given(
        learner=name, options=options,
        language=language, pipeline=pipeline, window=window, width=width, encoder=encoder,
        revision=revision, max_encoded=max_encoded, keep_text=keep_text, closed=closed,
    )  # fmt: skip
    corpus = documents(texts, _reading(encoding, text_column, id_column, input_format, split))
    compute = Compute(workers=workers, ray=ray)
    declared = read_seeds({} if seeds is None else seeds, encoding)
    sources = labelled if isinstance(labelled, list | tuple) else [labelled]
    golds = [as_gold(source, split="train", encoding=encoding) for source in sources]
    gatherer = Gatherer(settled(settings, given))
    prepared = gatherer.examples(corpus, declared, golds, per_sense, compute)
    model = Model(*fit_model(prepared, gatherer.settings, gatherer.problems, given).contents)
    for problem in model.problems:
        log.warning("%s", problem)
    return model


def _reading(*values: str | None) -> Reading:
    return Reading.given(**dict(zip(Reading.model_fields, values, strict=True)))


def load(path: str | os.PathLike[str]) -> Model:
    """Open a saved model.

    Args:
        path: The folder that `Model.save` or `wsd-boot train` wrote, in this release or an earlier.

    Returns:
        The model. Its encoder is loaded, and checked, when it is first needed.

    Example:
        >>> train("sample:prose", "sample:prose", learner="cautious").save("model")
        >>> load("model")
        <wsd_boot cautious model of plant, bank, arms>
    """
    return Model.load(path)


@checks_keywords
def stream(
    corpus: Any, model: ModelSource = None, *,
    engine: Engine = "cascade", min_confidence: float = 0.0, words: Sequence[str] = (),
    wordnet: bool = False, alternatives: int = 0, pipeline: str | None = None, closed: bool = False,
    encoding: str = "utf-8", text_column: str = "text", id_column: str | None = None,
    input_format: InputFormat | None = None, split: str | None = None,
    workers: int = 1, ray: str | None = None,
) -> Iterator[Record]:  # fmt: skip
    """Tag a corpus of any size, in flat memory.

    Args:
        corpus: Anything that `train` reads. A lone string is a path.
        model, engine, min_confidence, closed, words, wordnet, alternatives, pipeline: As for `Tagger`.
        encoding, text_column, id_column, input_format, split: As for `open_corpus`.
        workers: How many processes to work in.
        ray: "local" or a cluster's address, to work on Ray.

    Returns:
        The records one by one, in the corpus's order.

    Example:
        >>> next(stream(["The geese flew south."])).synset
        'goose.n.01'
    """
    source = documents(corpus, _reading(encoding, text_column, id_column, input_format, split))
    tagger = Tagger(
        model, engine=engine, min_confidence=min_confidence, words=words, wordnet=wordnet,
        alternatives=alternatives, pipeline=pipeline, closed=closed,
    )  # fmt: skip
    compute = Compute(workers=workers, ray=ray)
    return chain.from_iterable(run(tagger.records, source, tagger.batch_size, compute, "Tagging"))


@checks_keywords
def tag(
    text: Any, model: ModelSource = None, *,
    engine: Engine = "cascade", min_confidence: float = 0.0, words: Sequence[str] = (),
    wordnet: bool = False, alternatives: int = 0, pipeline: str | None = None, closed: bool = False,
    encoding: str = "utf-8", text_column: str = "text", id_column: str | None = None,
    input_format: InputFormat | None = None, split: str | None = None,
    workers: int = 1, ray: str | None = None,
) -> list[Record]:  # fmt: skip
    """Give each target in a text its sense.

    Args:
        text: A string is the text itself. Anything else is a corpus, as `train` reads.
        model: A `Model` or its folder. With None, every content word gets a WordNet sense.
        engine, min_confidence, closed, words, wordnet, alternatives, pipeline: As for `Tagger`.
        encoding, text_column, id_column, input_format, split: As for `open_corpus`.
        workers, ray: As for `stream`.

    Returns:
        A record for each occurrence, in order. A notebook shows one text's as highlights.

    Example:
        >>> [record.synset for record in tag("She sat on the river bank.", words=["sit"])]
        ['sit.v.01']
    """
    opened = TrainedModel.open(model)
    records = stream(
        [text] if isinstance(text, str) else text, opened, engine=engine, words=words,
        min_confidence=min_confidence, wordnet=wordnet, alternatives=alternatives, pipeline=pipeline,
        encoding=encoding, text_column=text_column, id_column=id_column, input_format=input_format,
        split=split, workers=workers, ray=ray, closed=closed,
    )  # fmt: skip
    return TaggedText(records, text, opened) if isinstance(text, str) else list(records)


@checks_keywords
def tag_dataset(
    dataset: "Dataset", model: ModelSource = None, *,
    text_column: str = "text", num_proc: int | None = None,
    engine: Engine = "cascade", min_confidence: float = 0.0, words: Sequence[str] = (),
    wordnet: bool = False, alternatives: int = 0, pipeline: str | None = None, closed: bool = False,
) -> "Dataset":  # fmt: skip
    """Tag each row of a Hugging Face data set.

    Args:
        dataset: The rows.
        text_column: The column that holds the text.
        num_proc: How many processes `Dataset.map` works in.
        model, engine, min_confidence, closed, words, wordnet, alternatives, pipeline: As for `Tagger`.

    Returns:
        The data set, with a column `senses` that holds each row's records.

    Example:
        >>> from datasets import Dataset
        >>> tag_dataset(Dataset.from_dict({"text": ["Geese fly."]}))[0]["senses"][0]["synset"]
        'goose.n.01'
    """
    tagger = Tagger(
        model, engine=engine, min_confidence=min_confidence, words=words, wordnet=wordnet,
        alternatives=alternatives, pipeline=pipeline, closed=closed,
    )  # fmt: skip
    return with_senses(dataset, tagger, text_column, num_proc)

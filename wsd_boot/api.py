"""Train, load and tag from Python."""

import hashlib
import logging
import os
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from wsd_boot.corpus.formats import Reading
from wsd_boot.corpus.sources import documents
from wsd_boot.errors import InputError, did_you_mean
from wsd_boot.execution.running import Compute, run
from wsd_boot.gold.instances import Gold
from wsd_boot.model.model import Model
from wsd_boot.output.formats import arrow_schema
from wsd_boot.output.highlight import TaggedText
from wsd_boot.records import Record
from wsd_boot.settings import Settings
from wsd_boot.tagging import Tagger

if TYPE_CHECKING:
    from datasets import Dataset

    from wsd_boot.learners.base import Learner
    from wsd_boot.seeds.files import SeedSource

log = logging.getLogger(__name__)

ModelSource = Model | str | os.PathLike[str] | None


def _take(options: dict[str, Any], kind: Any) -> dict[str, Any]:
    """Remove and return the options that are fields of a dataclass."""
    return {name: options.pop(name) for name in options.keys() & kind.__dataclass_fields__}


def train(
    texts: Any = (),
    seeds: "SeedSource | None" = None,
    *,
    learner: "str | Learner" = "guided",
    labelled: Any = (),
    per_sense: int | None = None,
    **options: Any,
) -> Model:
    """Learn senses from raw text and seeds.

    `texts` is a path, a `datasets.Dataset`, or an iterable of strings or of `Path`s. `seeds` is a
    file, or a mapping like `{"plant": {"living": ["life"], "factory": ["manufacturing"]}}`.
    `labelled` is gold data (or a list of it) whose labels are used, at most `per_sense` of each.
    The options are the fields of `Settings`, `Reading` and `Compute`, and the learner's settings.
    """
    from wsd_boot.gold.reader import read_gold
    from wsd_boot.seeds.files import read_seeds
    from wsd_boot.training.trainer import Trainer, learner_for, resolve

    if per_sense is not None and (per_sense < 1 or not labelled):
        raise InputError("per-sense must be 1 or more, and goes with labelled data.")
    reading, compute = Reading(**_take(options, Reading)), Compute(**_take(options, Compute))
    name = learner if isinstance(learner, str) else type(learner).__name__.lower()
    chosen = _take(options, Settings)
    settings = Settings(learner=name, **{"options": options, **chosen})
    estimator = learner_for(settings) if isinstance(learner, str) else learner.set_params(**options)
    declared = read_seeds({} if seeds is None else seeds, reading.encoding)
    golds = [
        gold
        if isinstance(gold, Gold)
        else read_gold(gold, split="train", encoding=reading.encoding)
        for gold in (labelled if isinstance(labelled, list | tuple) else [labelled])
    ]
    trainer = Trainer(resolve(settings))
    model = trainer.fit(
        trainer.examples(documents(texts, reading), declared, golds, per_sense, compute), estimator
    )
    for problem in model.problems:
        log.warning("%s", problem)
    return model


def load(path: str | os.PathLike[str]) -> Model:
    """Open a folder that `Model.save` or `wsd-boot train` wrote."""
    return Model.load(path)


def as_model(model: ModelSource) -> Model | None:
    return model if model is None or isinstance(model, Model) else load(model)


def _tagger(model: ModelSource, options: dict[str, Any]) -> Tagger:
    known = Tagger.__dataclass_fields__
    for name in options.keys() - known:
        raise InputError(f"Unknown option {name!r}. {did_you_mean(name, known)}")
    return Tagger(as_model(model), **options)


def stream(corpus: Any, model: ModelSource = None, **options: Any) -> Iterator[Record]:
    """The records of anything that `train` reads, in order and in flat memory.

    The options are the fields of `Tagger`, `Reading` and `Compute`.
    """
    source = documents(corpus, Reading(**_take(options, Reading)))
    compute = Compute(**_take(options, Compute))
    tagger = _tagger(model, options)
    return (
        r
        for some in run(tagger.records, source, tagger.batch_size, compute, "Tagging")
        for r in some
    )


def tag(text: Any, model: ModelSource = None, **options: Any) -> list[Record]:
    """`stream` as a list, where a string is the text itself. With no model, WordNet's senses."""
    if not isinstance(text, str):
        return list(stream(text, model, **options))
    model = as_model(model)
    return TaggedText(stream([text], model, **options), text, model)


def tag_dataset(
    dataset: "Dataset",
    model: ModelSource = None,
    *,
    text_column: str = "text",
    num_proc: int | None = None,
    **options: Any,
) -> "Dataset":
    """The data set with a column `senses` that holds each row's records, through `Dataset.map`."""
    from datasets import Features

    if text_column not in dataset.column_names:
        raise InputError(
            f"No column {text_column!r}. {did_you_mean(text_column, dataset.column_names)}"
        )
    tagger = _tagger(model, options)
    record = dict(Features.from_arrow_schema(arrow_schema(tagger).remove(0)))
    name = f"{dataset._fingerprint}{text_column}{tagger.fingerprint}"
    return dataset.map(
        _senses_column,
        fn_kwargs={"tagger": tagger, "names": list(record)},
        input_columns=text_column,
        batched=True,
        num_proc=num_proc,
        features=Features({**dataset.features, "senses": [record]}),
        new_fingerprint=hashlib.sha256(name.encode()).hexdigest()[:16],
    )


def _senses_column(texts: list[str], tagger: Tagger, names: list[str]) -> dict[str, Any]:
    return {
        "senses": [[{name: r.get(name) for name in names} for r in some] for some in tagger(texts)]
    }

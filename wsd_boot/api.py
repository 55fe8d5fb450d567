"""The public functions that train a model, load one, tag text and count senses."""

import os
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from wsd_boot.corpus.sources import read_documents, refuse_repeated_ids
from wsd_boot.errors import InputError, checks_keywords
from wsd_boot.execution.jobs import run_job
from wsd_boot.model.model import ModelSource, TrainedModel
from wsd_boot.records import Record
from wsd_boot.settings import (
    AuditOptions,
    Combine,
    ComputeOptions,
    Discourse,
    Engine,
    Grain,
    InputFormat,
    LearnerSettings,
    ReadingOptions,
    RecordOptions,
    Settings,
    TaggingOptions,
)
from wsd_boot.tagging.datasets import with_senses
from wsd_boot.tagging.highlight import TaggedText
from wsd_boot.tagging.layout import open_for_tagging, tag_and_lay_out
from wsd_boot.tagging.tagger import Models, Tagger

if TYPE_CHECKING:
    from wsd_boot.learners.base import Learner
    from wsd_boot.seeds.reader import SeedSource

Rows = TypeVar("Rows")

# The public signatures here, and that of `Tagger`, spell out every option and take no **kwargs,
# because help() and editors must show each option and its default. tests/test_api.py keeps them in
# step with the settings. The bodies do not list the options: see `Options.from_arguments`.


class Model(TrainedModel):
    """The senses of some words, as `train` learned them. It cannot be changed.

    Attributes:
        settings: The `Settings` that it was trained with.
        problems: The warnings that training gave about the seeds.

    Example:
        >>> model = train("sample:prose", "sample:prose", learner="cautious", window=8)
        >>> model.settings.window
        8
    """

    @checks_keywords
    def tag(
        self, text: Any, *,
        engine: Engine = "cascade", min_confidence: float = 0.0, words: Sequence[str] = (),
        encoder: str | None = None, lexicon: str | None = None, grain: Grain = "fine",
        wordnet: bool = False, alternatives: int = 0, pipeline: str | None = None, closed: bool = False,
        encoding: str | None = None, text_column: str | None = None, id_column: str | None = None,
        input_format: InputFormat | None = None, split: str | None = None,
        workers: int = 1, ray: str | None = None,
        keep: Sequence[str] = (), context: int = 0, rows: bool = False,
    ) -> list[Record]:  # fmt: skip
        """Tag a text or a corpus with this model. `wsd_boot.tag` describes the arguments.

        Returns:
            A record for each occurrence of one of the model's words, in order.

        Example:
            >>> model = train("sample:prose", "sample:prose", learner="cautious")
            >>> model.tag("They banned nuclear arms.")[0].sense
            'weapons'
        """
        arguments = dict(locals())
        del arguments["self"]
        return tag(model=self, **arguments)


@checks_keywords
def train(
    texts: Any = (), seeds: "SeedSource | None" = None, *,
    learner: "str | Learner" = "guided", labelled: Any = (), per_sense: int | None = None,
    update: ModelSource = None, compare: ModelSource = None,
    language: str = "en", pipeline: str | None = None, window: int = 10, width: int = 24,
    encoder: str | os.PathLike[str] | None = None, revision: str | None = None,
    max_encoded: int = 2000, keep_text: bool = False, closed: bool = False,
    epsilon: float | None = None, zeta: float | None = None, eta: float | None = None,
    combine: Combine | None = None, max_rounds: int | None = None,
    discourse: Discourse | None = None, retrain: bool | None = None,
    encoding: str | None = None, text_column: str | None = None, id_column: str | None = None,
    input_format: InputFormat | None = None, split: str | None = None,
    workers: int = 1, ray: str | None = None,
) -> Model:  # fmt: skip
    """Learn senses from raw text and seeds.

    Args:
        texts: A path, a `datasets.Dataset`, a DataFrame, or an iterable of strings or of `Path`s.
        seeds: A seed file, or a mapping like `{"plant": {"living": ["life"], "factory": ["steel"]}}`.
        learner: A name in `wsd_boot.learners.LEARNERS`, or an unfitted learner. "file.py:Class"
            or "package.module:Class" runs that code to get one.
        labelled: Gold data whose labels are used, or a list of such.
        per_sense: Use only this many of each sense's labels, and the rest as raw text.
        update: A model to add to. The result keeps its other words, and uses its settings.
        compare: A model to compare with: the log says which occurrences changed sense. By
            default this is the model to update.
        language: Any language that spaCy tokenises.
        pipeline: A trained spaCy pipeline, for lemmas, parts of speech and dependencies.
        window: A seed counts within this many tokens of the target.
        width: Features come from this many tokens on each side.
        encoder: "small", which is faster, or a Hugging Face encoder or its folder. None is
            BERT-base, English or multilingual.
        revision: The encoder's commit on the hub.
        max_encoded: The encoder sees at most this many occurrences of a word.
        keep_text: Let the model keep lines of the corpus to quote, and rules for its rare words.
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
    arguments = dict(locals())
    # Training needs scikit-learn, which a program that only tags should not wait for.
    from wsd_boot.gold.reader import as_gold
    from wsd_boot.learners.custom import resolve_learner
    from wsd_boot.seeds.reader import read_seeds
    from wsd_boot.training.provenance import sources_of
    from wsd_boot.training.scan import scan_corpus
    from wsd_boot.training.trainer import complete_settings, train_model
    from wsd_boot.training.update import inherit_settings

    if per_sense is not None and (per_sense < 1 or not labelled):
        raise InputError("per-sense must be 1 or more, and goes with labelled data.")
    learner = resolve_learner(learner)
    # The settings hold only a learner's name. `complete_settings` finds that of a learner object.
    learner_name = learner if isinstance(learner, str) else ""
    learner_object = None if isinstance(learner, str) else learner
    settings = Settings.from_arguments(
        arguments, learner=learner_name, options=LearnerSettings.from_arguments(arguments)
    )
    reading = ReadingOptions.from_arguments(arguments).replace(with_gold=bool(labelled))
    corpus = read_documents(texts, reading)
    compute = ComputeOptions.from_arguments(arguments)
    declared_seeds = read_seeds({} if seeds is None else seeds, encoding)
    gold_sources = labelled if isinstance(labelled, list | tuple) else [labelled]
    golds = [as_gold(source, split="train", encoding=encoding) for source in gold_sources]

    old_model = TrainedModel.open(update)
    if old_model:
        settings = inherit_settings(settings, old_model)
    settings = complete_settings(settings, learner_object, has_labels=bool(golds))
    scan = scan_corpus(corpus, declared_seeds, settings, golds, per_sense, compute)
    trained = train_model(
        scan,
        settings,
        given=learner_object,
        update=old_model,
        compare=TrainedModel.open(compare) or old_model,
        sources=sources_of(corpus),
    )
    return Model(*trained.contents)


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
    corpus: Any, model: Models = None, *,
    glossary: "SeedSource | None" = None, language: str | None = None,
    engine: Engine = "cascade", min_confidence: float = 0.0, words: Sequence[str] = (),
    encoder: str | None = None, lexicon: str | None = None, grain: Grain = "fine",
    wordnet: bool = False, alternatives: int = 0, pipeline: str | None = None, closed: bool = False,
    encoding: str | None = None, text_column: str | None = None, id_column: str | None = None,
    input_format: InputFormat | None = None, split: str | None = None,
    workers: int = 1, ray: str | None = None,
    keep: Sequence[str] = (), context: int = 0, rows: bool = False,
) -> Iterator[Record]:  # fmt: skip
    """Tag a corpus of any size, one batch at a time, so that memory use does not grow.

    Args:
        corpus: Anything that `train` reads. A lone string is a path.
        model, glossary, language, lexicon, encoder, engine, min_confidence, closed, words, wordnet, grain,
            alternatives, pipeline: As for `Tagger`.
        encoding, text_column, id_column, input_format, split: As for `open_corpus`.
        workers: How many processes to work in.
        ray: "local" or a cluster's address, to work on Ray.
        keep: Columns of the input to copy into each record.
        context: Add `left` and `right`: this many words of the text on each side.
        rows: Give each row of the input instead, with its records in a list `senses`.

    Returns:
        The records one by one, in the corpus's order.

    Example:
        >>> next(stream(["The geese flew south."])).synset
        'goose.n.01'
    """
    arguments = dict(locals())
    return _stream_records(corpus, _make_tagger(arguments), arguments)


@checks_keywords
def tag(
    text: Any, model: Models = None, *,
    glossary: "SeedSource | None" = None, language: str | None = None,
    engine: Engine = "cascade", min_confidence: float = 0.0, words: Sequence[str] = (),
    encoder: str | None = None, lexicon: str | None = None, grain: Grain = "fine",
    wordnet: bool = False, alternatives: int = 0, pipeline: str | None = None, closed: bool = False,
    encoding: str | None = None, text_column: str | None = None, id_column: str | None = None,
    input_format: InputFormat | None = None, split: str | None = None,
    workers: int = 1, ray: str | None = None,
    keep: Sequence[str] = (), context: int = 0, rows: bool = False,
) -> list[Record]:  # fmt: skip
    """Find the words to disambiguate in a text or a corpus, and give each its sense.

    Args:
        text: A string is the text itself. Anything else is a corpus, as `train` reads.
        model: A `Model`, its folder, or a list of such. With none, words get WordNet's senses.
        glossary, language, lexicon, encoder, engine, min_confidence, closed, words, wordnet, grain,
            alternatives, pipeline: As for `Tagger`.
        encoding, text_column, id_column, input_format, split: As for `open_corpus`.
        workers, ray, keep, context, rows: As for `stream`.

    Returns:
        A record for each occurrence, in order. A notebook shows one text's as highlights.

    Example:
        >>> [record.synset for record in tag("She sat on the river bank.", words=["sit"])]
        ['sit.v.01']
    """
    arguments = dict(locals())
    tagger = _make_tagger(arguments)
    records = _stream_records([text] if isinstance(text, str) else text, tagger, arguments)
    if isinstance(text, str) and not rows:
        return TaggedText(records, text, tagger)
    return list(records)


@checks_keywords
def count(
    corpus: Any, model: Models = None, *, by: str | None = None, pattern: str | None = None,
    audit: str | os.PathLike[str] | None = None, plot: str | os.PathLike[str] | None = None,
    force: bool = False,
    glossary: "SeedSource | None" = None, language: str | None = None,
    engine: Engine = "cascade", min_confidence: float = 0.0, words: Sequence[str] = (),
    encoder: str | None = None, lexicon: str | None = None, grain: Grain = "fine",
    wordnet: bool = False, closed: bool = False,
    encoding: str | None = None, text_column: str | None = None, id_column: str | None = None,
    input_format: InputFormat | None = None, split: str | None = None,
    workers: int = 1, ray: str | None = None,
) -> list[Record]:  # fmt: skip
    """Count each word's senses in a corpus of any size.

    Args:
        corpus: Anything that `train` reads. A lone string is a path.
        by: A column to group the counts by. Unless a column has that name, "doc" groups by
            document, and "year" or "decade" by the year in each document's name.
        pattern: A regular expression. Its first group, or its match, is taken from `by`'s value.
        audit: A sheet from `audit` on this corpus, with labels. They correct the shares.
        plot: A PNG, SVG or PDF file to draw the shares in.
        force: Let the plot replace a file that this function did not write.
        model, glossary, language, lexicon, encoder, engine, min_confidence, closed, words, wordnet,
            grain: As for `Tagger`.
        encoding, text_column, id_column, input_format, split: As for `open_corpus`.
        workers, ray: As for `stream`.

    Returns:
        Rows of `by`'s value, `word`, `sense`, `count`, the sense's `share` of the word, and that
        share's 95% interval, `share_low` and `share_high`. With `audit` these three are the
        corrected ones, `tagged_share` is the tagger's own, and `labels` counts the group's labels.

    Example:
        >>> [(row.sense, row["count"]) for row in count(["A goose.", "Two geese."], words=["goose"])]
        [('goose%1:05:00::', 2)]
    """
    arguments = dict(locals())
    from wsd_boot.corpus.inputs import describe_inputs
    from wsd_boot.counting.counts import count_senses
    from wsd_boot.counting.plot import plot_counts, plot_output
    from wsd_boot.gold.reader import read_gold

    sheet = read_gold(Path(audit), encoding=encoding) if audit else None
    reading = ReadingOptions.from_arguments(arguments)
    # Texts in memory have no name to compare, and a notebook's cell must be able to run again.
    inputs = describe_inputs(corpus, reading=reading) or ""
    output = plot_output(Path(plot), force, inputs) if plot else None
    tagger = _make_tagger(arguments)
    compute = ComputeOptions.from_arguments(arguments)
    counts = count_senses(corpus, reading, tagger, by, pattern, compute, sheet)
    if output:
        plot_counts(counts, by, output)
    return counts


@checks_keywords
def audit(
    corpus: Any, model: Models = None, output: str | os.PathLike[str] | None = None, *,
    size: int = 50, draw: int = 0, show_answers: bool = False,
    by: str | None = None, pattern: str | None = None, force: bool = False,
    glossary: "SeedSource | None" = None, language: str | None = None, words: Sequence[str] = (),
    encoder: str | None = None,
    encoding: str | None = None, text_column: str | None = None, id_column: str | None = None,
    input_format: InputFormat | None = None, split: str | None = None,
    workers: int = 1, ray: str | None = None,
) -> list[Record]:  # fmt: skip
    """Draw a random sample of a corpus's occurrences, for a person to label.

    Give the labelled sheet to `count` to correct its shares, or to `evaluate` for the accuracy.

    Args:
        corpus: Anything that `train` reads. A lone string is a path.
        output: The sheet to write: CSV, TSV, Excel or JSON Lines, by its suffix.
        size: How many occurrences of each word to draw.
        draw: Another number gives another random sample.
        show_answers: Add the model's `answer` and `confidence`, which may sway the person labelling.
        by, pattern: Groups, as for `count`. Each word's sample is spread evenly over them.
        force: Replace a file that was edited, or that this function did not write.
        model, glossary, language, encoder, words: As for `Tagger`.
        encoding, text_column, id_column, input_format, split: As for `open_corpus`.
        workers, ray: As for `stream`.

    Returns:
        The sheet's rows: `doc`, `start`, `end`, `word`, `left`, `text`, `right`, an empty `label`,
        and `drawn_from`, the number of the word's occurrences in the corpus.

    Example:
        >>> model = train("sample:prose", "sample:prose", learner="cautious")
        >>> rows = audit("sample:prose", model, "audit.csv", words=["arms"], size=20)
        >>> len(rows), rows[0].label, rows[0].drawn_from
        (20, '', 227)
    """
    arguments = dict(locals())
    from wsd_boot.counting.audit import draw_sample
    from wsd_boot.counting.sheets import sheet_format, write_sheet
    from wsd_boot.files.outputs import OutputFile

    output_file = OutputFile(Path(output), "audit", force) if output else None
    if output_file:
        sheet_format(output_file.path)
    tagger = _make_tagger(arguments)
    rows = draw_sample(
        corpus, ReadingOptions.from_arguments(arguments), tagger, by, pattern,
        AuditOptions.from_arguments(arguments), ComputeOptions.from_arguments(arguments),
    )  # fmt: skip
    if output_file:
        write_sheet(output_file, rows, tagger.targets)
    return rows


@checks_keywords
def tag_dataset(
    dataset: Rows, model: Models = None, *,
    glossary: "SeedSource | None" = None, language: str | None = None,
    text_column: str | None = None, num_proc: int | None = None, context: int = 0,
    engine: Engine = "cascade", min_confidence: float = 0.0, words: Sequence[str] = (),
    encoder: str | None = None, lexicon: str | None = None, grain: Grain = "fine",
    wordnet: bool = False, alternatives: int = 0, pipeline: str | None = None, closed: bool = False,
) -> Rows:  # fmt: skip
    """Tag the text in each row of a table, and return the table with a column of the results.

    Args:
        dataset: A pandas DataFrame, a `Dataset`, a `DatasetDict` or an `IterableDataset`.
        text_column: The column that holds the text. None is "text".
        num_proc: How many processes to work in. A streamed data set is tagged as it is read.
        context: As for `stream`.
        model, glossary, language, lexicon, encoder, engine, min_confidence, closed, words, wordnet, grain,
            alternatives, pipeline: As for `Tagger`.

    Returns:
        A copy of the same type, with a column `senses` that holds each row's records.

    Example:
        >>> from datasets import Dataset
        >>> tag_dataset(Dataset.from_dict({"text": ["Geese fly."]}))[0]["senses"][0]["synset"]
        'goose.n.01'
    """
    arguments = dict(locals())
    return with_senses(dataset, _make_tagger(arguments), text_column or "text", context, num_proc)


def _make_tagger(arguments: Mapping[str, Any]) -> Tagger:
    """Build a `Tagger` from a public function's arguments: model, glossary and tagging options."""
    options = TaggingOptions.from_arguments(arguments)
    return Tagger(arguments["model"], glossary=arguments["glossary"], **dict(options))


def _stream_records(corpus: Any, tagger: Tagger, arguments: Mapping[str, Any]) -> Iterator[Record]:
    """Return an iterator that tags the corpus as its records are asked for.

    This is not a generator, so that a bad option is reported at the call and not at the first record.

    Args:
        arguments: Those of `tag` or `stream`, for the reading, record and compute options.
    """
    reading = ReadingOptions.from_arguments(arguments)
    layout = RecordOptions.from_arguments(arguments)
    compute = ComputeOptions.from_arguments(arguments)
    refuse_repeated_ids(corpus, reading.replace(whole_rows=layout.rows))
    documents, layout = open_for_tagging(corpus, reading, tagger, layout)
    job = partial(tag_and_lay_out, tagger, layout)
    return chain.from_iterable(run_job(job, documents, tagger.batch_size, compute, "Tagging"))

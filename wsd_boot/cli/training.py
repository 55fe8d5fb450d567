"""The commands `train` and `demo`."""

import sys
import textwrap
from contextlib import nullcontext, suppress
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from wsd_boot.cli import options as o
from wsd_boot.cli.console import print_table, progress_bars, say
from wsd_boot.errors import InputError, ModelError
from wsd_boot.learners import LEARNERS
from wsd_boot.settings import ComputeOptions, LearnerSettings, ReadingOptions, Settings

if TYPE_CHECKING:
    from wsd_boot.model.model import TrainedModel
    from wsd_boot.model.words import WordModel

DEMO_TEXTS = [
    "The company will close its plant and lay off 300 workers.",
    "She watered the plants on the sill until they flowered.",
    "The bank would not lend us the money.",
    "We fished from the bank until dark.",
    "He folded his arms and said that the arms race must end.",
    "She planted a kiss on his cheek.",
]


@o.with_settings
def train(
    *,
    output: Annotated[
        Path, Option("--output", "-o", metavar="FOLDER", help="Where to save the model.")
    ],
    sources: o.Sources = None,
    seeds: Annotated[str | None, o.SEEDS] = None,
    learner: Annotated[
        str, Option(metavar="NAME", help=f"{', '.join(LEARNERS)}, or file.py:Class.")
    ] = "guided",
    settings: Settings,
    labelled: Annotated[
        list[str] | None, Option(metavar="GOLD", help="Annotated data whose labels are used.")
    ] = None,
    key: Annotated[
        Path | None,
        Option(metavar="FILE", help="The file of correct senses for the --labelled data."),
    ] = None,
    columns: o.GoldColumns = None,
    per_sense: Annotated[
        int | None, Option(metavar="N", help="Use only this many labels a sense.")
    ] = None,
    options: LearnerSettings,
    reading: ReadingOptions,
    compute: ComputeOptions,
    update: Annotated[
        bool, Option("--update", help="Add or replace these words, and keep the model's others.")
    ] = False,
    force: o.Force = False,
) -> None:
    """Learn senses from raw text and seed words.

    \b
    Examples:
      wsd-boot train news/ --seeds plant.toml --output plant-model
      wsd-boot train news.csv --text-column body --seeds seeds.csv --learner cautious -o model
      wsd-boot train --labelled EnglishLS.train --per-sense 5 -o model
    """
    o.start(settings.pipeline)
    from wsd_boot import api
    from wsd_boot.files.atomic import refuse_overlap, write_lock
    from wsd_boot.gold.reader import read_gold

    if not (seeds or labelled):
        raise InputError("Nothing says what the senses are. Give --seeds FILE, or --labelled GOLD.")
    if key and len(labelled or ()) != 1:
        raise InputError("--key goes with exactly one --labelled file.")
    if columns and not labelled:
        raise InputError("--columns is for --labelled data. For the corpus, give --text-column.")
    reading = reading.replace(with_gold=bool(labelled))
    corpus = o.corpus_from(sources, reading) if sources or not labelled else None
    refuse_overlap(output, o.input_paths(corpus, *(labelled or ()), seeds))
    # An update reads the model and then replaces it. Without the lock, two at once would lose one.
    with write_lock(output) if update else nullcontext():
        old_model = api.load(output) if update else _model_to_replace(output, force)
        keywords = settings.model_dump(exclude_unset=True) | dict(options) | dict(compute)
        split = reading.split or "train"
        with progress_bars():
            golds = [
                read_gold(gold, key, split=split, encoding=reading.encoding, columns=columns)
                for gold in labelled or ()
            ]
            model = api.train(
                corpus or (),
                seeds,
                learner=learner,
                labelled=golds,
                per_sense=per_sense,
                encoding=reading.encoding,
                update=old_model if update else None,
                compare=old_model,
                **keywords,
            )
        model.save(output, force=force or update)
    _print_summary(model)
    say(f"Saved the model in {output}")


def demo(
    learner: Annotated[
        str, Option(metavar="NAME", help="The learner. cautious needs no download.")
    ] = "guided",
) -> None:
    """Train on the bundled sample, and tag a few sentences."""
    o.start()
    from wsd_boot import api
    from wsd_boot.corpus.sources import read_documents
    from wsd_boot.seeds.reader import seed_path
    from wsd_boot.tagging.formats import BatchFormatter
    from wsd_boot.tagging.tagger import Tagger

    say(seed_path("sample:prose").read_text(encoding="utf-8"))
    with progress_bars():
        model = api.train("sample:prose", "sample:prose", learner=learner)
        formatter = BatchFormatter(Tagger(model), "table")
        table = formatter(list(read_documents(DEMO_TEXTS)))
    _print_summary(model)
    print(f"\n{table.decode()}", flush=True)
    say("To keep this model: wsd-boot train sample:prose --seeds sample:prose --output prose-model")


def _model_to_replace(folder: Path, force: bool) -> "TrainedModel | None":
    """Check that a new model may be saved in `folder`, and return the model that is there, if any.

    Training compares its answers with that model's. A damaged model may be replaced, and gives None.
    """
    from wsd_boot import api
    from wsd_boot.model.storage import check_destination

    if check_destination(folder, force):
        with suppress(ModelError):
            return api.load(folder)
    return None


def _print_summary(model: "TrainedModel") -> None:
    """Print on standard error a row for each sense, and then training's verdict on each word."""
    rows = [
        (row.word, row.sense, row.seeded, row.occurrences, ", ".join(row.top_rules))
        for row in model.summary()
    ]
    print_table(["word", "sense", "seeded", "occurrences", "top rules"], rows, sys.stderr)
    for name, word in model.words.items():
        _print_verdict(name, word)
    cut_short = [
        name for name, word in model.words.items() if word.training.stopped == "max_rounds"
    ]
    if cut_short and model.settings.learner != "guided":
        say(f"Stopped at the round limit: {', '.join(cut_short)}. --max-rounds raises it.")


def _print_verdict(name: str, word: "WordModel") -> None:
    """Print a word's expected accuracy, what its senses seem to mean, and what to do next.

    Nothing is printed if training gave the word no verdict.
    """
    verdict = word.training.verdict
    if not verdict:
        return
    say(f"\n{name}: expect about {verdict.expected_accuracy:.0%} of the answers to be right.")
    for sense, synsets in zip(word.senses, verdict.wordnet, strict=True):
        for synset in synsets:
            say(f"  {sense} means {textwrap.shorten(synset, 90, placeholder='...')}")
    for contradiction in chain.from_iterable(verdict.contradictions):
        say(f"  {contradiction}")
    say(f"  Next: {verdict.advice}")

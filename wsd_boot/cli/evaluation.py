"""The commands `evaluate`, `score`, `reproduce` and `download`."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import wsd_boot
from wsd_boot.cli import options as o
from wsd_boot.cli.console import print_json, print_table, progress_bars, say
from wsd_boot.files.text import escape_controls
from wsd_boot.settings import ReadingOptions, TaggingOptions, split_commas

Data = Annotated[
    Path | None, Option(metavar="DIR", help="The folder of data sets.  [default: in the cache]")
]
Induced = Annotated[
    bool, Option("--induced", help="The senses are clusters: score them by V-measure and the like.")
]
SENSE_RATES = ("precision", "recall", "f1")
"""The rates that are shown for each sense."""
RATES = (*SENSE_RATES, "coverage")
"""The rates that are shown for each word, and for all words together."""
MAX_WORDS_SHOWN = 100
"""With more words than this, `evaluate` prints only the total unless --details is given."""


@o.with_settings
def evaluate(
    *,
    gold: Annotated[str, Argument(metavar="GOLD", help="Annotated data, in any supported format.")],
    key: Annotated[
        Path | None,
        Option(metavar="FILE", help="The file of correct senses.  [default: the one beside GOLD]"),
    ] = None,
    models: o.ModelFolder = None,
    options: Annotated[
        TaggingOptions,
        "encoder",
        "engine",
        "min_confidence",
        "closed",
        "grain",
        "words",
        "language",
        "lexicon",
    ],
    answers: Annotated[
        Path | None, Option(metavar="FILE", help="Write the official answer file.")
    ] = None,
    compare: Annotated[
        list[Path] | None,
        Option(
            metavar="PATH",
            help="Compare with this model or answer file, by a paired test. May be repeated.",
        ),
    ] = None,
    induced: Induced = False,
    baselines: Annotated[bool, Option("--baselines", help="Run the baselines too.")] = False,
    train: Annotated[
        str | None, Option(metavar="GOLD", help="Annotated data to train the baselines on.")
    ] = None,
    details: Annotated[
        bool, Option("--details", help="Show each sense, and the confusion matrices.")
    ] = False,
    reading: Annotated[ReadingOptions, "split", "encoding"],
    columns: o.GoldColumns = None,
    json: o.Json = False,
    force: o.Force = False,
) -> None:
    """Score a model on gold data, or without --model the WordNet tagger.

    \b
    Examples:
      wsd-boot evaluate coarsewsd20/ --model model --train coarsewsd20/
      wsd-boot evaluate ALL.data.xml --key ALL.gold.key.txt --answers ours.key --json
    """
    from wsd_boot.files.atomic import refuse_overlap
    from wsd_boot.gold.reader import key_beside
    from wsd_boot.model.model import TrainedModel

    folder = o.one_model(models)
    if answers:
        key_path = key or key_beside(Path(gold))
        refuse_overlap(
            answers,
            o.input_paths(None, gold, key_path, folder, *(compare or ()), train, options.lexicon),
        )
    model = TrainedModel.open(folder)
    o.start(model.settings.pipeline if model else None)
    with progress_bars():
        result = wsd_boot.evaluate(
            gold, model, key=key, **options.model_dump(exclude_unset=True),
            answers=answers, compare=compare, induced=induced, baselines=baselines, train=train,
            split=reading.split or "test", encoding=reading.encoding, columns=columns, force=force,
        )  # fmt: skip
    if json:
        print_json(result)
    elif induced:
        _print_induced(result)
        print(escape_controls(f"Signature: {result['signature']}"))
    else:
        _print_evaluation(result, details)


def _print_evaluation(result: dict[str, Any], details: bool) -> None:
    """Print the result of `wsd_boot.evaluate` for people to read.

    With `details`, or if there is only one word, each word's senses get a table too.
    """
    words = result["words"]
    shown_words = list(words.items()) if details or len(words) <= MAX_WORDS_SHOWN else []
    _print_scores("word", [*shown_words, ("all", result)], (*RATES, "macro_f1", "total"))
    if details or len(words) == 1:
        for word, scores in shown_words:
            _print_senses(word, scores)
    if "accuracy_interval" in result:
        low, high = result["accuracy_interval"]
        print(
            f"\nAccuracy: {100 * result['accuracy']:.1f}, with a 95% interval of {100 * low:.1f} to "
            f"{100 * high:.1f}. About {result['labels_to_halve']:,} more labels would halve it."
        )
    else:
        low, high = result["f1_interval"]
        print(f"\nF1's 95% interval: {100 * low:.1f} to {100 * high:.1f}")
    print(f"Mean accuracy over words: {100 * result['mean_accuracy']:.1f}")
    unseeded = result.get("unseeded")
    if unseeded and unseeded["total"]:
        print(
            f"Accuracy on the {unseeded['total']:,} that no seed matches: {100 * unseeded['accuracy']:.1f}"
        )
    _print_comparisons(result)
    if baselines := result.get("baselines"):
        print()
        _print_scores("baseline", baselines.items(), ("f1", "mean_accuracy", "macro_f1"))
    print(escape_controls(f"Signature: {result['signature']}"))


def _print_comparisons(result: dict[str, Any]) -> None:
    """Print a line for each system that was compared with."""
    comparisons = result.get("comparisons", ())
    for each in comparisons:
        correction = (
            f", {each['corrected_p_value']:.2g} by Holm's correction" if comparisons[1:] else ""
        )
        print(
            f"{escape_controls(each['name'])}: F1 {100 * each['f1']:.1f}. This system does better on "
            f"{each['only_first']:,} instances and that one on {each['only_second']:,}; "
            f"p = {each['p_value']:.2g}{correction}."
        )


def _print_induced(result: dict[str, Any]) -> None:
    """Print the scores of induced senses, beside those of the trivial clusterings."""
    _print_scores("clusters", result["induced"].items(), list(result["induced"]["system"]))


def _print_scores(
    heading: str, named_scores: Iterable[tuple[str, dict[str, Any]]], metrics: Sequence[str]
) -> None:
    """Print a table with a row for each (name, scores) pair, and a column for each metric."""
    rows = ([name, *(scores[metric] for metric in metrics)] for name, scores in named_scores)
    print_table([heading, *metrics], rows)


def _print_senses(word: str, scores: dict[str, Any]) -> None:
    """Print a row for each gold sense of a word: its rates, and its row of the confusion matrix."""
    confusion = scores["confusion"]
    answers_given = [answer for counts in confusion.values() for answer in counts]
    # The gold senses come first, and then any answer that is not one of them.
    answers = list(dict.fromkeys([*scores["senses"], *answers_given]))
    rows = (
        [
            sense,
            *(rates[name] for name in SENSE_RATES),
            *(confusion[sense].get(answer, 0) for answer in answers),
        ]
        for sense, rates in scores["senses"].items()
    )
    print()
    print_table(
        [f"{word}: gold sense", *SENSE_RATES, *(f"as {answer}" for answer in answers)], rows
    )


@o.with_settings
def score(
    *,
    key: Annotated[
        Path,
        Argument(metavar="KEY", help="The correct senses, in Senseval's or Raganato's format."),
    ],
    answers: Annotated[
        Path, Argument(metavar="ANSWERS", help="A system's answers, in the key's format.")
    ],
    sensemap: Annotated[
        Path | None, Option(metavar="FILE", help="The task's sense hierarchy.")
    ] = None,
    grain: Annotated[str, Option(metavar="NAME", help="fine, coarse or mixed.")] = "fine",
    compare: Annotated[
        list[Path] | None,
        Option(
            metavar="FILE", help="Compare with these answers, by a paired test. May be repeated."
        ),
    ] = None,
    induced: Induced = False,
    reading: Annotated[ReadingOptions, "encoding"],
    json: o.Json = False,
) -> None:
    """Score an answer file as the official scorers do.

    \b
    Example:
      wsd-boot score EnglishLS.test.key ours.key --sensemap EnglishLS.sensemap --grain coarse
    """
    result = wsd_boot.score(
        key, answers, sensemap, grain, reading.encoding, compare=compare or (), induced=induced
    )
    if result["unmatched"]:
        say(f"Warning: {result['unmatched']:,} answers match no gold id, and were ignored.")
    if json:
        print_json(result)
        return
    if induced:
        _print_induced(result)
    else:
        print("  ".join(f"{name} {100 * result[name]:.2f}" for name in RATES))
        print(
            f"{result['correct']:.2f} correct of {result['attempted']:.2f} attempted, of {result['total']}"
        )
        _print_comparisons(result)
    print(f"Signature: {result['signature']}")


def reproduce(
    experiment: Annotated[
        str | None,
        Argument(
            metavar="EXPERIMENT", help="A name, or your own TOML file. Leave it out to list them."
        ),
    ] = None,
    data: Data = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="DIR", help="[default: results/EXPERIMENT]")
    ] = None,
    corpus: Annotated[
        str | None, Option(metavar="PATH", help="For pseudowords: your own raw text.")
    ] = None,
    words: Annotated[
        str | None,
        Option(metavar="A,B", help="Only these words; for pseudowords, the two to merge."),
    ] = None,
    baseline: Annotated[
        str | None, Option(metavar="NAME", help="The system to test the others against.")
    ] = None,
    json: o.Json = False,
    force: o.Force = False,
) -> None:
    """Run an experiment, and write its table (Markdown, JSON, LaTeX) and plots.

    \b
    Examples:
      wsd-boot reproduce pseudowords
      wsd-boot reproduce pseudowords --corpus news/ --words oil,wheat
      wsd-boot reproduce abney --data data/
    """
    o.start()
    from wsd_boot.evaluation.experiments.declarations import bundled_experiments
    from wsd_boot.evaluation.experiments.results import results_markdown

    if not experiment:
        rows = ((bundled.name, bundled.title) for bundled in bundled_experiments())
        print_table(["experiment", "title"], rows)
        return
    output = output or Path("results", Path(experiment).stem)
    with progress_bars():
        result = wsd_boot.reproduce(
            experiment,
            data,
            output,
            corpus=corpus,
            words=list(split_commas(words)),
            baseline=baseline,
            force=force,
        )
    if json:
        print_json(result)
    else:
        print(escape_controls(results_markdown(result)))
    say(f"Wrote the results in {output}")


def download(
    names: Annotated[
        list[str] | None,
        Argument(
            metavar="[SET]...",
            help="The data sets, or a language's code for its wordnet. Leave them out to list them.",
        ),
    ] = None,
    data: Data = None,
) -> None:
    """Download public data sets or a language's wordnet, and show their licences and citations.

    \b
    Examples:
      wsd-boot download coarsewsd20 senseval
      wsd-boot download es
    """
    from wsd_boot.gold import downloads

    if not names:
        rows = (
            (name, data_set.licence, data_set.citation)
            for name, data_set in downloads.DATA_SETS.items()
        )
        print_table(["set", "licence", "cite"], rows)
        return
    for name in names:
        if name not in downloads.DATA_SETS and re.fullmatch(r"[A-Za-z]{2,3}(-\w+)?", name):
            _download_wordnet(name, data)
            continue
        with progress_bars():
            path = downloads.download(name, data)
        data_set = downloads.DATA_SETS[name]
        print(f"{path}\n  Licence: {data_set.licence}\n  Cite: {data_set.citation}")


def _download_wordnet(language: str, folder: Path | None) -> None:
    """Download the open wordnets unless NLTK has them, and show the licences of one language's."""
    from wsd_boot.gold import downloads
    from wsd_boot.wordnet.open_wordnets import installed_packages, language_code, wordnets_in

    code = language_code(language)
    if code == "en":
        print("English needs no download: its WordNet comes with wsd_boot.")
        return
    packages = installed_packages()
    if folder or len(packages) < len(downloads.WORDNET_PACKAGES):
        with progress_bars():
            corpora = downloads.download("wordnets", folder) / "corpora"
        packages = [corpora / f"{name}.zip" for name in downloads.WORDNET_PACKAGES]
    for wordnet in wordnets_in(packages, code):
        print(escape_controls(f"{wordnet.name}\n  Licence: {wordnet.licence}"))
    print(f"Cite: {downloads.DATA_SETS['wordnets'].citation}")

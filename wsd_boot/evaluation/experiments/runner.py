"""Run every system of an experiment on every data set, and score the predictions."""

import inspect
import logging
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any, Literal, get_args, get_origin

import nltk.data
import numpy as np
import orjson

from wsd_boot import progress
from wsd_boot.errors import InputError, checks_keywords, did_you_mean
from wsd_boot.evaluation import baselines
from wsd_boot.evaluation.baselines import Inapplicable, Outcome, Trial
from wsd_boot.evaluation.experiments import (
    audits,
    defined_abbreviations,
    robustness,
    trained_systems,
    untrained_systems,
)
from wsd_boot.evaluation.experiments.data import MissingData, find_data, load_trial
from wsd_boot.evaluation.experiments.declarations import Data, Experiment, read_experiment
from wsd_boot.evaluation.experiments.results import (
    PLOTS,
    draw_plot,
    results_latex,
    results_markdown,
)
from wsd_boot.evaluation.gold_evaluation import data_digest
from wsd_boot.evaluation.key_scorer import tag_credit
from wsd_boot.evaluation.metrics import Predictions, compute_metrics, is_right
from wsd_boot.evaluation.signature import digest, signature
from wsd_boot.files.locations import cache_folder
from wsd_boot.files.outputs import OutputFile
from wsd_boot.gold.instances import Instance
from wsd_boot.gold.keys import SenseMap, read_sensemap

log = logging.getLogger(__name__)

METHODS: dict[str, Callable[..., Outcome]] = {
    "bootstrap": trained_systems.bootstrap,
    "ablation": robustness.ablation,
    "glossary": untrained_systems.glossary,
    "zero-shot": untrained_systems.zero_shot,
    "mentions": defined_abbreviations.tagged_mentions,
    "find-definitions": defined_abbreviations.found_definitions,
    "hide-senses": robustness.hide_senses,
    "most-frequent": baselines.most_frequent,
    "seeds-alone": baselines.seeds_alone,
    "self-training": baselines.self_training,
    "supervised": baselines.supervised,
    "lesk": baselines.lesk,
    "first-sense": untrained_systems.wordnet_first_sense,
    "commonest-synset": untrained_systems.commonest_synset,
    "best-candidate": untrained_systems.best_candidate,
    "wordnet": untrained_systems.wordnet_given_targets,
    "wordnet-raw": untrained_systems.wordnet_raw_text,
    "wordnet-loss": untrained_systems.wordnet_raw_loss,
    "suggest": trained_systems.suggested_seeds,
    "k-means": trained_systems.k_means_labels,
    "audit": audits.audit,
    "review": trained_systems.reviewed_examples,
}
"""The function for each `method` of a system. It takes a `Trial`, then the system's `options`."""
POS_METRICS = {"f1_noun": "n", "f1_verb": "v", "f1_adjective": "a", "f1_adverb": "r"}
"""The metrics that are F1 on one part of speech, each with WordNet's letter for it."""
FAR_BELOW = 0.05
"""A word counts in `words_below` if its accuracy is this far below the most frequent sense's."""
CONFIDENCE_BINS = (0, 0.2, 0.35, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99, 1.01)
"""The edges of the reliability plot's bins. The last is above 1, so that its bin includes 1."""
MOST_WORDS_LISTED = 20
"""The results give each word's accuracy only for a data set with at most this many words."""


@checks_keywords
def reproduce(
    experiment: str | Path,
    data: str | Path | None = None,
    output: str | Path | None = None,
    *,
    corpus: str | None = None,
    words: Sequence[str] = (),
    force: bool = False,
) -> dict[str, Any]:
    """Run every system of an experiment on each of its data sets, and return the scores.

    A data set that is not on disk is left out with a warning, unless all of them are missing.

    Args:
        experiment: The name of a bundled experiment, or a TOML file of your own.
        data: The folder of data sets. None is where `wsd-boot download` puts them.
        output: A folder to write the tables and plots in. None writes nothing.
        corpus: Your own raw text, for an experiment on pseudowords (real words merged into one).
        words: Score only these words. For pseudowords, these are the words to merge.
        force: Replace files in `output` that this function did not write.

    Returns:
        What `results.json` holds: the experiment's `name`, `title`, `about`, `systems` and
        `separate_tables`, and under `data` each data set's `metrics`, number of `instances`,
        `signature`, and the scores of its `systems`.

    Example:
        >>> _ = Path("mine.toml").write_text('''
        ... title = "Which of two words was it?"
        ... systems = [{ name = "cautious", options = { learner = "cautious" } }]
        ... data = [{ name = "prose", corpus = "sample:prose", words = ["bank", "arms"] }]
        ... ''')
        >>> reproduce("mine.toml")["data"]["prose"]["systems"]["cautious"]["f1"] > 0.5
        True
    """
    declared = read_experiment(experiment)
    _check_experiment(declared)
    if corpus or words:
        declared = _with_users_data(declared, corpus, words)
    # Made first, so that a file that may not be replaced is refused before the long run.
    outputs = _output_files(declared, output, force) if output else {}
    data_folder = Path(data or cache_folder("data")).absolute()
    _add_to_nltk_path(data_folder)
    result: dict[str, Any] = {
        "name": declared.name,
        "title": declared.title,
        "about": declared.about.strip(),
        "systems": [system.name for system in declared.systems],
        "separate_tables": declared.separate_tables,
        "data": _run_all_data_sets(declared, [data_folder, declared.folder]),
    }
    _drop_unplotted_curves(result, declared.plots)
    if output:
        _write_results(result, declared, outputs)
    return result


def _check_experiment(experiment: Experiment) -> None:
    """Raise an error for an unknown plot, method or option, before any time is spent on running."""
    for name in experiment.plots:
        if name not in PLOTS:
            raise InputError(f"Unknown plot {name!r}. {did_you_mean(name, PLOTS)}")
    for system in experiment.systems:
        if system.method not in METHODS:
            raise InputError(
                f"Unknown method {system.method!r}. {did_you_mean(system.method, METHODS)}"
            )
        method = inspect.signature(METHODS[system.method])
        try:
            # None stands for the trial.
            method.bind(None, **system.options)
        except TypeError as error:
            raise InputError(
                f"The system {system.name!r} {error}. Remove it from its options."
            ) from error
        for name in system.options.keys() & method.parameters.keys():
            kind, value = method.parameters[name].annotation, system.options[name]
            if get_origin(kind) is Literal and value not in get_args(kind):
                raise InputError(
                    f"In the system {system.name!r}, {name} cannot be {value!r}. "
                    f"{did_you_mean(str(value), get_args(kind))}"
                )


def _with_users_data(
    experiment: Experiment, corpus: str | None, words: Sequence[str]
) -> Experiment:
    """Return the experiment, changed to use the corpus or the words that the user gave.

    On gold data, the words select instances. An experiment on pseudowords instead gets a single
    data set, in which these words are merged into one.
    """
    is_on_pseudowords = all(data.corpus for data in experiment.data)
    if not is_on_pseudowords:
        if corpus:
            raise InputError(f"{experiment.name} needs gold data. --corpus is for pseudowords.")
        return experiment.replace(data=[data.replace(words=words) for data in experiment.data])
    if len(set(words)) < 2:
        raise InputError("Name the words to merge, as in --words oil,wheat.")
    first = experiment.data[0]
    merged = first.replace(
        name=" + ".join(words), corpus=corpus or first.corpus, seeds=None, words=list(words)
    )
    about = (
        "The seeds are each real word's five most distinctive collocations, found with the labels."
    )
    return experiment.replace(data=[merged], about=about, folder=Path())


def _output_files(experiment: Experiment, folder: str | Path, force: bool) -> dict[str, OutputFile]:
    """Return the files that the experiment's plots and tables will be written to, by name."""
    names = [f"{plot}.png" for plot in ("scores", *experiment.plots)]
    names += ["results.md", "results.tex", "results.json"]
    return {name: OutputFile(Path(folder, name), "reproduce", force) for name in names}


def _add_to_nltk_path(data_folder: Path) -> None:
    """Let NLTK find the corpora that are in the data folder, or in its `nltk_data`."""
    for folder in (str(data_folder / "nltk_data"), str(data_folder)):
        if Path(folder, "corpora").is_dir() and folder not in nltk.data.path:
            nltk.data.path.insert(0, folder)


def _run_all_data_sets(experiment: Experiment, folders: Sequence[Path]) -> dict[str, Any]:
    """Return the results on each data set that the folders have, by the set's name.

    A missing data set gives a warning. It is an error if all of them are missing.
    """
    results = {}
    missing = []
    for data in experiment.data:
        try:
            results[data.name] = _run_data_set(experiment, data, folders)
        except MissingData as error:
            missing.append(f"{data.name} was left out: {error}")
    if not results:
        raise InputError("\n".join(missing))
    for message in missing:
        log.warning("%s", message)
    return results


def _run_data_set(experiment: Experiment, data: Data, folders: Sequence[Path]) -> dict[str, Any]:
    """Run the experiment's systems on one data set, and return their scores with a signature.

    A system that cannot run on this data is skipped with a warning.
    """
    trial = load_trial(data, folders)
    metrics = data.metrics or experiment.metrics
    sensemap = read_sensemap(Path(find_data(data.sensemap, folders))) if data.sensemap else {}
    scores_by_system = {}
    with progress.task(data.name, len(experiment.systems)) as advance:
        for system in experiment.systems:
            try:
                if not system.only or data.name in system.only:
                    outcome = METHODS[system.method](trial, **system.options)
                    scores_by_system[system.name] = _score(trial, outcome, metrics, sensemap)
            except Inapplicable as error:
                log.warning(
                    "%s was not run on %s: %s.", system.name, data.name, str(error).rstrip(".")
                )
            advance(1)
    return {
        "metrics": metrics,
        "instances": len(trial.test),
        "systems": scores_by_system,
        "signature": signature(
            "spacy",
            "scikit-learn",
            "onnxruntime",
            data=data_digest(trial.test.instances),
            seeds=digest((trial.seeds, trial.definitions, *trial.more_seeds)),
            settings=digest((trial.settings, experiment.systems)),
        ),
    }


def _score(
    trial: Trial, outcome: Outcome, metrics: Sequence[str], sensemap: SenseMap
) -> dict[str, Any]:
    """Score one system's outcome by the usual metrics, and by any special ones in `metrics`."""
    instances = trial.test.instances
    predictions = outcome.predictions
    scores = compute_metrics(instances, predictions) | outcome.extra
    by_word = scores.pop("words")
    if len(by_word) <= MOST_WORDS_LISTED:
        scores["accuracy_by_word"] = {
            word: round(word_scores["recall"], 4) for word, word_scores in by_word.items()
        }
    for metric in filter(POS_METRICS.__contains__, metrics):
        has_pos = [instance.pos == POS_METRICS[metric] for instance in instances]
        scores[metric] = _f1_of_subset(instances, predictions, has_pos)
    if "f1_not_first" in metrics:
        first_senses = baselines.first_sense(trial).predictions
        is_not_first = [not right for right in map(is_right, instances, first_senses)]
        scores["f1_not_first"] = _f1_of_subset(instances, predictions, is_not_first)
    if "words_below" in metrics:
        majority = compute_metrics(instances, baselines.most_frequent(trial).predictions)["words"]
        scores["words_below"] = sum(
            word_scores["recall"] < majority[word]["recall"] - FAR_BELOW
            for word, word_scores in by_word.items()
        )
    if "coarse_f1" in metrics:
        scores["coarse_f1"] = _coarse_f1(instances, predictions, sensemap)
    if outcome.confidences:
        scores |= _confidence_scores(instances, outcome, metrics)
    return scores


def _f1_of_subset(
    instances: Sequence[Instance], predictions: Predictions, is_included: Sequence[bool]
) -> float | None:
    """Return F1 on the instances that `is_included` marks, or None if it marks none."""
    rows = np.flatnonzero(is_included).tolist()
    if not rows:
        return None
    subset = [instances[row] for row in rows]
    return compute_metrics(subset, [predictions[row] for row in rows])["f1"]


def _coarse_f1(
    instances: Sequence[Instance], predictions: Predictions, sensemap: SenseMap
) -> float:
    """Return F1 when an answer is right if it has the same top-level sense as a gold sense."""
    credits = [
        tag_credit(sense, instance.senses, sensemap, "coarse")
        for instance, sense in zip(instances, predictions, strict=True)
        if sense
    ]
    return 2 * sum(credits) / (len(credits) + len(instances))


def _confidence_scores(
    instances: Sequence[Instance], outcome: Outcome, metrics: Sequence[str]
) -> dict[str, Any]:
    """Measure how well a system's confidence agrees with its accuracy (its calibration).

    Returns:
        `reliability`, the mean confidence and accuracy in each bin of confidence; and
        `right_at_0.9`, the accuracy of the answers with a confidence of 0.9 or more. If `metrics`
        names them, also `share_at_0.9`, the share of such answers; and `confidence_gap`, the
        distance between a word's mean confidence and its accuracy, as a mean over words.
    """
    correct = np.array(list(map(is_right, instances, outcome.predictions)))
    confidences = np.array(outcome.confidences)
    scores: dict[str, Any] = {}
    if "confidence_gap" in metrics:
        words = [instance.word for instance in instances]
        word_of_row = np.array(words)
        excess = confidences - correct
        scores["confidence_gap"] = fmean(
            abs(excess[word_of_row == word].mean()) for word in sorted(set(words))
        )
    if "share_at_0.9" in metrics:
        scores["share_at_0.9"] = float((confidences >= 0.9).mean())
    has_confidence = ~np.isnan(confidences)
    correct = correct[has_confidence]
    confidences = confidences[has_confidence]
    bins = np.digitize(confidences, CONFIDENCE_BINS)
    scores["reliability"] = [
        {
            "confidence": float(confidences[bins == number].mean()),
            "right": float(correct[bins == number].mean()),
            "answers": int((bins == number).sum()),
        }
        for number in np.unique(bins)
    ]
    is_confident = confidences >= 0.9
    scores["right_at_0.9"] = float(correct[is_confident].mean()) if is_confident.any() else None
    return scores


def _drop_unplotted_curves(result: dict[str, Any], plots: Sequence[str]) -> None:
    """Remove from each system's scores the long lists that only an undrawn plot would use."""
    unplotted = {"rounds", "reliability"} - set(plots)
    for data_result in result["data"].values():
        for scores in data_result["systems"].values():
            for name in unplotted:
                scores.pop(name, None)


def _write_results(
    result: dict[str, Any], experiment: Experiment, outputs: dict[str, OutputFile]
) -> None:
    """Write the plots, and the results as Markdown, LaTeX and JSON, to the files in `outputs`."""
    plots = ["scores", *experiment.plots]
    for name in plots:
        draw_plot(name, result, outputs[f"{name}.png"])
    images = "".join(f"\n![{name}]({name}.png)\n" for name in plots)
    outputs["results.md"].write_text(results_markdown(result) + images)
    outputs["results.tex"].write_text(results_latex(result))
    outputs["results.json"].write_text(orjson.dumps(result).decode() + "\n")

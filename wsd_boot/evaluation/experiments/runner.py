"""Run every system of an experiment on every data set, and score the predictions."""

import inspect
import logging
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import nltk.data
import orjson

from wsd_boot import progress
from wsd_boot.errors import InputError, checks_keywords, did_you_mean
from wsd_boot.evaluation import baselines
from wsd_boot.evaluation.answer_files import answers_for
from wsd_boot.evaluation.baselines import Inapplicable, Outcome, Trial
from wsd_boot.evaluation.experiments import (
    audits,
    defined_abbreviations,
    robustness,
    trained_systems,
    untrained_systems,
)
from wsd_boot.evaluation.experiments.data import MissingData, find_data, load_trial
from wsd_boot.evaluation.experiments.declarations import Data, Experiment, System, read_experiment
from wsd_boot.evaluation.experiments.results import (
    PLOTS,
    draw_plot,
    results_latex,
    results_markdown,
)
from wsd_boot.evaluation.experiments.scores import add_p_values, score_outcome
from wsd_boot.evaluation.gold_evaluation import data_digest
from wsd_boot.evaluation.induction import CLUSTER_EACH, CLUSTER_METRICS, ONE_CLUSTER
from wsd_boot.evaluation.key_scorer import check_same_inventory, heaviest_tag
from wsd_boot.evaluation.signature import digest, signature
from wsd_boot.files.locations import cache_folder
from wsd_boot.files.outputs import OutputFile
from wsd_boot.gold.keys import SenseMap, read_sensemap
from wsd_boot.learners.custom import resolve_learner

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
    "one-cluster": baselines.one_cluster,
    "cluster-each": baselines.cluster_each,
    "audit": audits.audit,
    "review": trained_systems.reviewed_examples,
}
"""The function for each `method` of a system. It takes a `Trial`, then the system's `options`."""
TRIVIAL_CLUSTERINGS = [
    System(name=ONE_CLUSTER, method="one-cluster"),
    System(name=CLUSTER_EACH, method="cluster-each"),
]
"""The systems that join any experiment that scores induced senses."""


@checks_keywords
def reproduce(
    experiment: str | Path | Mapping[str, Any],
    data: str | Path | None = None,
    output: str | Path | None = None,
    *,
    corpus: str | None = None,
    words: Sequence[str] = (),
    baseline: str | None = None,
    force: bool = False,
) -> dict[str, Any]:
    """Run every system of an experiment on each of its data sets, and return the scores.

    A data set that is not on disk is left out with a warning, unless all of them are missing.

    Args:
        experiment: The name of a bundled experiment, a TOML file of your own, or a mapping with
            such a file's content. Naming a learner of your own in it runs that learner's code.
        data: The folder of data sets. None is where `wsd-boot download` puts them.
        output: A folder to write the tables and plots in. None writes nothing.
        corpus: Your own raw text, for an experiment on pseudowords (real words merged into one).
        words: Score only these words. For pseudowords, these are the words to merge.
        baseline: The name of the system to test the others against. None is the experiment's own.
        force: Replace files in `output` that this function did not write.

    Returns:
        What `results.json` holds: the experiment's `name`, `title`, `about`, `systems`, `baseline`
        and `separate_tables`, and under `data` each data set's `metrics`, number of `instances`,
        `signature`, and the scores of its `systems`, with their `intervals` and `p_values`.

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
    data_folder = Path(data or cache_folder("data")).absolute()
    declared = _with_all_systems(declared, [data_folder, declared.folder], baseline)
    _check_experiment(declared)
    if corpus or words:
        declared = _with_users_data(declared, corpus, words)
    # Made first, so that a file that may not be replaced is refused before the long run.
    outputs = _output_files(declared, output, force) if output else {}
    _add_to_nltk_path(data_folder)
    result: dict[str, Any] = {
        "name": declared.name,
        "title": declared.title,
        "about": declared.about.strip(),
        "systems": [system.name for system in declared.systems],
        "baseline": declared.baseline,
        "separate_tables": declared.separate_tables,
        "data": _run_all_data_sets(declared, [data_folder, declared.folder]),
    }
    _drop_unplotted_curves(result, declared.plots)
    if output:
        _write_results(result, declared, outputs)
    return result


def _with_all_systems(
    experiment: Experiment, folders: Sequence[Path], baseline: str | None
) -> Experiment:
    """Return the experiment with its learners loaded, its answer files found and its baseline named."""
    systems = []
    for system in experiment.systems:
        if system.answers:
            systems += _systems_of_files(system, folders)
        elif "learner" in system.options:
            learner = resolve_learner(system.options["learner"], [experiment.folder])
            systems.append(system.replace(options=system.options | {"learner": learner}))
        else:
            systems.append(system)
    if not systems:
        raise InputError(f"{experiment.name}: none of its answer files is there. Check --data.")
    metrics = {metric for data in experiment.data for metric in data.metrics or experiment.metrics}
    if not metrics.isdisjoint(CLUSTER_METRICS):
        taken = {value for system in systems for value in (system.name, system.method)}
        systems += [
            each for each in TRIVIAL_CLUSTERINGS if taken.isdisjoint((each.name, each.method))
        ]
    names = [system.name for system in systems]
    baseline = baseline or experiment.baseline or names[0]
    if baseline not in names:
        raise InputError(
            f"The baseline {baseline!r} is not a system. {did_you_mean(baseline, names)}"
        )
    return experiment.replace(systems=systems, baseline=baseline)


def _systems_of_files(system: System, folders: Sequence[Path]) -> list[System]:
    """Return the system with the full path of its answer file, or for a pattern one for each file."""
    assert system.answers
    if system.options or "method" in system.model_dump(exclude_defaults=True):
        raise InputError(
            f"The system {system.name!r} has answers, so remove its method and options."
        )
    pattern = Path(system.answers)
    is_pattern = "*" in pattern.name
    try:
        found = Path(find_data(str(pattern.parent if is_pattern else pattern), folders[::-1]))
    except MissingData:
        if system.optional:
            return []
        raise
    if not is_pattern:
        return [system.replace(answers=str(found))]
    paths = sorted(found.glob(pattern.name))
    if not (paths or system.optional):
        raise InputError(f"No file matches {system.answers}. Check the pattern.")
    return [system.replace(name=f"{system.name}: {path.stem}", answers=str(path)) for path in paths]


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
    scored = {}
    with progress.task(data.name, len(experiment.systems)) as advance:
        for system in experiment.systems:
            try:
                if not system.only or data.name in system.only:
                    outcome = _run_system(system, trial, metrics, sensemap)
                    scored[system.name] = score_outcome(trial, outcome, metrics, sensemap)
            except Inapplicable as error:
                log.warning(
                    "%s was not run on %s: %s.", system.name, data.name, str(error).rstrip(".")
                )
            advance(1)
    add_p_values(scored, experiment.baseline or "")
    return {
        "metrics": metrics,
        "instances": len(trial.test),
        "systems": {name: each.scores for name, each in scored.items()},
        "signature": signature(
            "spacy",
            "scikit-learn",
            "onnxruntime",
            data=data_digest(trial.test.instances),
            seeds=digest((trial.seeds, trial.definitions, *trial.more_seeds)),
            settings=digest((trial.settings, [_portable(each) for each in experiment.systems])),
        ),
    }


def _portable(system: System) -> System:
    """Return the system without the folder of its answer file, which differs between machines."""
    return system.replace(answers=Path(system.answers).name) if system.answers else system


def _run_system(
    system: System, trial: Trial, metrics: Sequence[str], sensemap: SenseMap
) -> Outcome:
    """Run a system on a trial, or read its answers from their file."""
    if not system.answers:
        return METHODS[system.method](trial, **system.options)
    path, instances = Path(system.answers), trial.test.instances
    answers = answers_for(instances, path)
    if set(metrics).isdisjoint(CLUSTER_METRICS):
        check_same_inventory([instance.senses for instance in instances], answers, sensemap, path)
    return Outcome(list(map(heaviest_tag, answers)), weighted=answers)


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

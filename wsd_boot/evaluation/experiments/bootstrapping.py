"""Our learners as the systems of an experiment."""

from collections import Counter, defaultdict
from dataclasses import replace
from typing import Any

import numpy as np

from wsd_boot.encoding.vectors import passage
from wsd_boot.errors import InputError, did_you_mean
from wsd_boot.evaluation.predicting import located, model_answers
from wsd_boot.evaluation.trials import Inapplicable, Outcome, Trial
from wsd_boot.learners.base import Learner
from wsd_boot.learners.prediction import Labels
from wsd_boot.model.model import TrainedModel
from wsd_boot.seeds.targets import Seeds, Sense, Target
from wsd_boot.settings import Engine, Settings
from wsd_boot.text.language import Language, fold, get_language
from wsd_boot.training.collocations import distinctive_collocations
from wsd_boot.training.examples import Examples
from wsd_boot.training.fitting import final_senses, word_model
from wsd_boot.training.gathering import senses_of
from wsd_boot.training.setup import learner_for
from wsd_boot.training.tasks import make_task

ROUNDS = np.unique(np.geomspace(1, 200_000, 160).astype(int))
"""The rounds that the curves record. A sequential learner has one for each feature."""
_RECORDED = frozenset(ROUNDS.tolist())


def gold_labels(trial: Trial, examples: Examples) -> Labels:
    """The right column for each row, or -1. For measuring, and for standing in for a user."""
    if "senses" not in trial.memo:
        trial.memo["senses"] = {
            (i.doc, i.start): senses_of(i)[0] for i in trial.labelled if i.senses
        }
    columns = {name: number for number, name in enumerate(examples.senses)}
    return np.array(
        [columns.get(trial.memo["senses"].get(o[:2]), -1) for o in examples.occurrences]
    )


def content_words(target: Target, language: Language) -> list[list[str]]:
    """For each sense, the lemmas of its definition that no other sense's has."""
    tokens = (language.split(sense.definition or "") for sense in target.senses)
    lemmas = [dict.fromkeys(language.lemmas[t] for t in some if t.isalpha()) for some in tokens]
    owners = Counter(lemma for some in lemmas for lemma in some)
    return [
        [w for w in some if len(w) > 2 and owners[w] == 1 and w != fold(target.word)]
        for some in lemmas
    ]


def dictionary_seeds(trial: Trial) -> Seeds:
    """Yarowsky's second kind of seed: the words of a sense's definition that no other's has."""
    if not trial.definitions:
        raise Inapplicable("it needs definitions")
    language, targets = get_language(trial.settings.language), {}
    for word, target in trial.definitions.targets.items():
        words = content_words(target, language)
        targets[word] = replace(
            target,
            senses=tuple(
                Sense(s.name, tuple(w)) for s, w in zip(target.senses, words, strict=True)
            ),
        )
    return Seeds(targets)


def collocation_seeds(trial: Trial) -> Seeds:
    """His third kind: the most distinctive collocations, sorted into senses by the gold labels."""
    senses: dict[str, set[str]] = defaultdict(set)
    for instance in trial.labelled:
        senses[instance.word].update(instance.senses)
    empty = Seeds(
        {
            word: Target(word, tuple(Sense(s) for s in sorted(names)))
            for word, names in senses.items()
        }
    )
    targets = {}
    for examples in trial.unseeded(empty):
        target, found = (
            examples.compiled.target,
            distinctive_collocations(examples, gold_labels(trial, examples), trial.settings, 5),
        )
        targets[target.word] = replace(
            target,
            senses=tuple(
                Sense(s.name, tuple(w)) for s, w in zip(target.senses, found, strict=True)
            ),
        )
    return Seeds(targets)


def seeds_and_definitions(trial: Trial) -> Seeds:
    """Each sense with both its seed words and its definition."""
    if not (trial.seeds and trial.definitions):
        raise Inapplicable("it needs seeds and definitions")
    targets = {}
    for word, target in trial.seeds.targets.items():
        texts = {sense.name: sense.definition for sense in trial.definitions.targets[word].senses}
        senses = tuple(replace(sense, definition=texts.get(sense.name)) for sense in target.senses)
        targets[word] = replace(target, senses=senses)
    return Seeds(targets)


SEED_KINDS = {
    "words": lambda trial: trial.seeds,
    "definitions": lambda trial: trial.definitions,
    "both": seeds_and_definitions,
    "dictionary": dictionary_seeds,
    "collocations": collocation_seeds,
}


def fit(
    trial: Trial, prepared: list[Examples], settings: Settings
) -> tuple[TrainedModel, dict[Any, str], Any]:
    """The model, the learner's own labels by context, and its curves by round."""
    words, curves, shared = {}, [], None
    labels: dict[Any, str] = {}
    for examples in prepared:
        task, learner = make_task(examples, settings, shared), learner_for(settings)
        shared = task.shared
        rounds = {}
        snapshots: dict[int, Labels] = {}

        def record(now: Labels, learner: Learner = learner, kept: Any = snapshots) -> None:
            if len(learner.history_) in _RECORDED:
                kept[len(learner.history_)] = now.copy()

        task.fit(learner, record)
        truth = gold_labels(trial, examples)[task.rows]
        for number, now in snapshots.items():
            H, K, labelled, _ = learner.history_[number - 1]
            right = (learner.classes_[now] == truth)[now >= 0].mean()
            rounds[number] = H / len(now), K / task.examples.X.nnz, labelled / len(now), right
        curves.append(list(rounds.values()))
        words[examples.word] = word_model(task, learner, settings)
        final = final_senses(task, learner, words[examples.word])
        labels |= {
            passage(o): examples.senses[j] for o, j in zip(examples.occurrences, final, strict=True)
        }
    curves = [curve for curve in curves if curve]
    longest = max(map(len, curves), default=0)
    mean = (
        np.mean([curve + curve[-1:] * (longest - len(curve)) for curve in curves], axis=0).T
        if curves
        else ()
    )
    by_round = dict(
        zip(("H", "K", "coverage", "accuracy"), np.round(mean, 4).tolist(), strict=False)
    )
    return (
        TrainedModel(settings, words, shared=shared),
        labels,
        {"round": ROUNDS[:longest].tolist(), **by_round},
    )


def model_outcome(trial: Trial, model: TrainedModel, engine: Engine) -> Outcome:
    answers = model_answers(model, trial.test.instances, engine, cached=True)
    engines = Counter(answer.engine for answer in answers if answer)
    return Outcome(
        [answer.sense if answer else None for answer in answers],
        [answer.confidence if answer else 0 for answer in answers],
        {"encoded": engines["encoder"] / len(answers)},
    )


def bootstrap(
    trial: Trial,
    learner: str = "guided",
    engine: Engine = "cascade",
    seeds: str = "words",
    transductive: bool = False,
    **options: Any,
) -> Outcome:
    """Train from seeds. `transductive` scores the learner's own labels, on the training text."""
    if seeds not in SEED_KINDS:
        raise InputError(f"Unknown kind of seeds {seeds!r}. {did_you_mean(seeds, SEED_KINDS)}")
    changes = {name: options.pop(name) for name in options.keys() & Settings.model_fields}
    settings = trial.settings_for(learner, options=options, **changes)
    if (key := f"bootstrap {settings} {seeds}") not in trial.memo:
        trial.memo[key] = fit(trial, trial.examples(SEED_KINDS[seeds](trial), settings), settings)
    model, labels, curves = trial.memo[key]
    if transductive and not trial.train:
        found = located(trial.test.instances, model.finder)
        own = [
            labels.get(passage(found[n])) if n in found else None for n in range(len(trial.test))
        ]
        return Outcome(own, extra={"rounds": curves})
    outcome = model_outcome(trial, model, engine)
    outcome.extra["rounds"] = curves
    return outcome

"""What each part of the guided learner is worth, over several seed sets and with a wrong seed."""

from dataclasses import replace
from statistics import fmean
from typing import Any

from wsd_boot.corpus.formats import marked
from wsd_boot.errors import InputError
from wsd_boot.evaluation.experiments.open_world import Word, sampled_words
from wsd_boot.evaluation.predicting import model_answers
from wsd_boot.evaluation.trials import Outcome, Trial
from wsd_boot.gold.instances import Gold
from wsd_boot.learners.guided import Guided
from wsd_boot.seeds.targets import Seeds, Target
from wsd_boot.training.gathering import Gatherer
from wsd_boot.training.trainer import fit_model


def _with_wrong_seed(target: Target, words: list[Word]) -> Target:
    """The second sense also gets a seed that another set gives to the first."""
    own = {seed for sense in target.senses for seed in sense.seeds}
    rivals = (word.target.senses[0].seeds for word in words if word.target.word == target.word)
    wrong = [seed for seeds in rivals for seed in seeds if seed not in own][:1]
    first, second, *rest = target.senses
    return replace(target, senses=(first, replace(second, seeds=(*second.seeds, *wrong)), *rest))


def ablated(
    trial: Trial, parts: dict[str, Any] | None = None, max_rounds: int | None = None
) -> Outcome:
    """The encoder engine's mean accuracy, with these attributes of `Guided` changed."""
    for name in (parts or {}).keys() - dir(Guided):
        raise InputError(f"The learner guided has no part called {name!r}.")
    learner = type("Ablated", (Guided,), parts or {})(max_rounds=max_rounds)
    settings, words = trial.settings_for("guided"), list(sampled_words(trial))

    def accuracy(word: Word, target: Target) -> float:
        if (key := f"examples {target}") not in trial.memo:
            text = marked(Gold("", word.train))
            trial.memo[key] = list(Gatherer(settings).examples(text, Seeds({target.word: target})))
        model = fit_model(trial.memo[key], settings, given=learner)
        answers = model_answers(model, word.test, "encoder", cached=True)
        return fmean(
            bool(a and a.sense in i.senses) for a, i in zip(answers, word.test, strict=True)
        )

    scores = {
        "score": fmean(accuracy(word, word.target) for word in words),
        "with_wrong_seed": fmean(accuracy(w, _with_wrong_seed(w.target, words)) for w in words),
    }
    return Outcome([None] * len(trial.test), extra=scores)

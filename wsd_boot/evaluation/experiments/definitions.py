"""Systems that have only the senses' definitions and one sentence at a time."""

import time
from collections.abc import Callable

from wsd_boot.encoding import extra
from wsd_boot.evaluation.metrics import Predictions
from wsd_boot.evaluation.predicting import model_answers
from wsd_boot.evaluation.trials import Inapplicable, Outcome, Trial
from wsd_boot.gold.instances import Instance
from wsd_boot.model.model import TrainedModel
from wsd_boot.seeds.targets import Seeds

ZERO_SHOT = "facebook/bart-large-mnli"


def _definitions(trial: Trial) -> Seeds:
    if not trial.definitions:
        raise Inapplicable("it needs definitions")
    return trial.definitions


def _timed(
    instances: list[Instance], answer: Callable[[list[Instance]], Predictions]
) -> tuple[Predictions, float]:
    """The answers, and how many there were each second. One call comes first, to load the model."""
    answer(instances[:1])
    start = time.perf_counter()
    return answer(instances), len(instances) / (time.perf_counter() - start)


def glossary(trial: Trial, closed: bool = True, timed: bool = False) -> Outcome:
    model = TrainedModel.from_glossary(_definitions(trial), trial.settings.language, held_out=True)
    confidences: list[float] = []

    def answer(instances: list[Instance]) -> Predictions:
        answers = model_answers(model, instances, cached=not timed, closed=closed)
        confidences[:] = [a.confidence if a else 0 for a in answers]
        return [a.sense if a else None for a in answers]

    predictions, rate = _timed(trial.test.instances, answer)
    return Outcome(predictions, confidences, {"per_second": rate} if timed else {})


def zero_shot(trial: Trial) -> Outcome:
    """The hub's zero-shot classification pipeline, with a word's definitions as its labels."""
    targets = _definitions(trial).targets
    if not extra.is_installed():
        raise Inapplicable('it needs torch and transformers: pip install ".[torch]"')
    with extra.quiet_transformers("it is their pipeline") as transformers:
        classify = transformers.pipeline("zero-shot-classification", ZERO_SHOT)

    def answer(instances: list[Instance]) -> Predictions:
        predictions = []
        for instance in instances:
            names = {sense.definition: sense.name for sense in targets[instance.word].senses}
            template = f'The word "{instance.word}" here means {{}}.'
            ranked = classify(instance.row()["text"], list(names), hypothesis_template=template)
            predictions.append(names[ranked["labels"][0]])
        return predictions

    predictions, rate = _timed(trial.test.instances, answer)
    return Outcome(predictions, extra={"per_second": rate})

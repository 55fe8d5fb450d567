"""Get a model's answers, or the WordNet tagger's, for the instances of gold data.

Gold data gives the position of each target, so nothing here searches a text for it.
"""

from collections.abc import Sequence

from wsd_boot.gold.instances import Instance
from wsd_boot.model.model import TrainedModel
from wsd_boot.records import Answer
from wsd_boot.seeds.matching import seeds_fired
from wsd_boot.seeds.patterns import CompiledTarget, SeedPattern
from wsd_boot.settings import Engine, Grain, Settings
from wsd_boot.text.finder import TargetFinder
from wsd_boot.text.occurrences import Occurrence, OccurrenceBatch
from wsd_boot.wordnet.bundle import Bundle


def locate_instances(instances: Sequence[Instance], finder: TargetFinder) -> dict[int, Occurrence]:
    """Turn each gold instance whose word is one of the finder's targets into an occurrence.

    Returns:
        The occurrences, by their index in `instances`. Instances of other words are left out.
    """
    occurrences = {}
    for index, instance in enumerate(instances):
        if word := finder.target_named(instance.word):
            occurrences[index] = Occurrence.at(
                instance.doc, instance.text, instance.start, instance.end, word
            )
    return occurrences


def model_answers(
    model: TrainedModel,
    instances: Sequence[Instance],
    engine: Engine = "cascade",
    cached: bool = False,
    closed: bool = False,
) -> list[Answer | None]:
    """Return the model's answer for each instance, or None where it has none.

    Args:
        model: The model to ask. It has no answer for a word that is not one of its targets.
        instances: Gold instances. Their senses are not read.
        engine: "rules", "encoder" or "cascade".
        cached: Use the cache of encoder vectors, which helps if the same text is scored again.
        closed: Always choose a listed sense, never `other`.
    """
    occurrences = locate_instances(instances, model.finder)
    batch = OccurrenceBatch.of(list(occurrences.values()))
    answers = dict(zip(occurrences, model.decide(batch, engine, closed, cached), strict=True))
    return [answers.get(index) for index in range(len(instances))]


def wordnet_answers(
    instances: Sequence[Instance], bundle: Bundle, grain: Grain = "fine"
) -> list[Answer | None]:
    """Return the WordNet tagger's best sense key for each instance.

    The answer is None if WordNet has no sense for the instance's lemma and part of speech.
    """
    from wsd_boot.wordnet.ranking import rank_senses

    answers: list[Answer | None] = []
    for ranking in rank_senses(instances, bundle, grain):
        if ranking:
            sense, confidence = ranking[0]
            answers.append(Answer(sense.key, confidence, [], "wordnet"))
        else:
            answers.append(None)
    return answers


def matching_seeds(
    occurrences: dict[int, Occurrence], targets: dict[str, CompiledTarget], settings: Settings
) -> dict[int, list[SeedPattern]]:
    """Find the seeds that match the context of each occurrence.

    `occurrences` comes from `locate_instances`, and the result has the same keys.
    """
    seeds: dict[int, list[SeedPattern]] = {}
    for word, target in targets.items():
        indices = [index for index, occurrence in occurrences.items() if occurrence.word == word]
        fired = seeds_fired(target, [occurrences[index] for index in indices], settings)
        seeds.update(zip(indices, fired, strict=True))
    return seeds

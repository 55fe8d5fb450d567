"""Train over an existing model: keep its other words, and say which answers have changed."""

import logging
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from wsd_boot.errors import EncoderError, InputError
from wsd_boot.model.model import TrainedModel
from wsd_boot.seeds.targets import mark_target
from wsd_boot.settings import Settings
from wsd_boot.text.occurrences import Occurrence, OccurrenceBatch

log = logging.getLogger(__name__)

SHARED_SETTINGS = (
    "learner",
    "language",
    "pipeline",
    "window",
    "width",
    "encoder",
    "revision",
    "layers",
    "top_layer_for_target",
    "passage_words",
)
"""The settings that must be the same for all the words of a model."""
LINES_SHOWN = 2
"""The number of lines that are shown for each change from one sense to another."""


def inherit_settings(settings: Settings, old: TrainedModel) -> Settings:
    """Return the settings with the old model's values for all of `SHARED_SETTINGS`.

    Raises:
        InputError: If the user gave one of them a value that is neither the old one nor the default.
    """
    inherited = {name: getattr(old.settings, name) for name in SHARED_SETTINGS}
    for name, old_value in inherited.items():
        given = getattr(settings, name)
        # The learner's name is "" when it is given as an object.
        if given not in (old_value, Settings.model_fields[name].default, ""):
            raise InputError(
                f"The model was trained with {name} {old_value!r}, so an update cannot have "
                f"{given!r}. Leave it out, or train a second model and give --model twice."
            )
    return settings.replace(**inherited)


def merge_models(old: TrainedModel, new: TrainedModel) -> TrainedModel:
    """Return a model with the words of both. Where both have a word, the new model's wins.

    Raises:
        EncoderError: If the encoder no longer gives the vectors that the old model was trained on.
    """
    if old.probe and new.probe and not old.probe.matches(new.probe):
        raise EncoderError(
            "The encoder has changed since the model was trained. Train all its words again."
        )
    # A word may have been trained before and be only defined this time, or the other way round.
    old_words = {word: model for word, model in old.words.items() if word not in new.glossary}
    old_glossary = {word: entry for word, entry in old.glossary.items() if word not in new.words}
    # A problem starts with the name of its target.
    replaced_prefixes = tuple(f"Target {word!r}" for word in new.targets)
    old_problems = [p for p in old.problems if not p.startswith(replaced_prefixes)]
    return replace(
        new,
        settings=new.settings.replace(keep_text=new.settings.keep_text or old.settings.keep_text),
        words=old_words | dict(new.words),
        glossary=old_glossary | dict(new.glossary),
        problems=(*old_problems, *new.problems),
        static_vectors=new.static_vectors or old.static_vectors,
    )


def report_changes(old: TrainedModel, new: TrainedModel, occurrences: Sequence[Occurrence]) -> None:
    """Log how many of one word's occurrences the two models answer differently, with a few lines."""
    word = occurrences[0].word
    try:
        changes = _changed_occurrences(old, new, occurrences)
    except EncoderError as error:
        log.warning("Target %r cannot be compared with the old model. %s", word, error)
        return
    counts = Counter({senses: len(changed) for senses, changed in changes.items()})
    lines = [
        f"Target {word!r}: {counts.total():,} of {len(occurrences):,} occurrences changed sense."
    ]
    for (before, after), count in counts.most_common():
        lines.append(f"  {count:,} from {before!r} to {after!r}, such as")
        lines += [f"    {mark_target(*o.line(45))}" for o in changes[before, after][:LINES_SHOWN]]
    log.log(logging.WARNING if counts else logging.INFO, "%s", "\n".join(lines))


def _changed_occurrences(
    old: TrainedModel, new: TrainedModel, occurrences: Sequence[Occurrence]
) -> dict[tuple[str, str], list[Occurrence]]:
    """Group the occurrences on which two models disagree by their (old sense, new sense)."""
    batch = OccurrenceBatch.of(occurrences)
    old_answers = old.decide(batch, cached=True)
    new_answers = new.decide(batch, cached=True)
    changes = defaultdict(list)
    for occurrence, before, after in zip(occurrences, old_answers, new_answers, strict=True):
        if before and after and before.sense != after.sense:
            changes[before.sense, after.sense].append(occurrence)
    return changes

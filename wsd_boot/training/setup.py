"""Settle the language, the learner and the encoder, and fail now if one cannot be had."""

from sklearn.base import clone

from wsd_boot.encoding.encoder import ENGLISH, LAST_FOUR, MULTILINGUAL, get_encoder
from wsd_boot.errors import InputError
from wsd_boot.learners import make_learner, name_of
from wsd_boot.learners.base import Learner
from wsd_boot.settings import Settings
from wsd_boot.text.language import get_language, get_pipeline

LAYERS = {ENGLISH: LAST_FOUR}
"""The WordNet tagger reads these layers, so one pass serves both it and the bootstrap."""
LAST_TWO = (-2, -1)


def with_language(settings: Settings) -> Settings:
    """spaCy also takes codes such as "eng", but the lemmas and the encoder go by its own."""
    pipeline = settings.pipeline
    nlp = get_pipeline(pipeline) if pipeline else get_language(settings.language).nlp
    return settings.replace(language=nlp.lang)


def learner_for(settings: Settings, given: Learner | None = None) -> Learner:
    """The named learner, or a copy of the given one, with the options that the settings have.

    A model must answer on unseen text, so its decision lists retrain unless told not to.
    """
    learner = make_learner(settings.learner) if given is None else clone(given)
    for name, value in settings.options.model_dump(exclude_defaults=True).items():
        setattr(learner, name, value)
    learner.retrain = learner.retrain is not False
    return learner


def settled(settings: Settings, given: Learner | None = None) -> Settings:
    """The settings as a model records them, with nothing left to a default that might change."""
    learner = learner_for(settings, given)
    settings = with_language(settings).replace(learner=name_of(learner), options=learner.settings)
    if not learner.uses_encoder:
        if settings.encoder:
            raise InputError(f"The learner {settings.learner} uses no encoder. Leave it out.")
        return settings.replace(closed=True)
    name = settings.encoder or (ENGLISH if settings.language == "en" else MULTILINGUAL)
    encoder = get_encoder(name, settings.revision)
    layers = settings.layers or LAYERS.get(name, LAST_TWO)
    return settings.replace(encoder=encoder.name, revision=encoder.revision, layers=layers)

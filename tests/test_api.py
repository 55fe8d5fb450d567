"""`help()` and an editor are enough to use the public names."""

import doctest
import inspect

import pytest

import wsd_boot
from wsd_boot import settings
from wsd_boot.learners import make_learner

FUNCTIONS = [
    getattr(wsd_boot, name) for name in wsd_boot.__all__ if name not in ("Model", "WsdError")
]
GROUPS = (
    settings.ReadingOptions,
    settings.ComputeOptions,
    settings.Settings,
    settings.TaggingOptions,
    settings.RecordOptions,
    settings.AuditOptions,
)


@pytest.mark.parametrize("function", [*FUNCTIONS, wsd_boot.Model.tag], ids=lambda f: f.__qualname__)
def test_parameters_are_named_described_and_have_the_settings_defaults(function):
    defaults = {
        name: field.default for group in GROUPS for name, field in group.model_fields.items()
    }
    described = (wsd_boot.tag if function is wsd_boot.Model.tag else function).__doc__
    for name, parameter in inspect.signature(function).parameters.items():
        assert parameter.kind != parameter.VAR_KEYWORD
        assert name == "self" or f"{name}:" in described or f"{name}," in described
        # These two have different defaults in different functions.
        if name in defaults and name not in ("split", "language"):
            assert parameter.default == defaults[name], name


def options_of(*groups):
    """Return the names of the groups' fields that users may set."""
    return {
        name for group in groups for name, field in group.model_fields.items() if field.description
    }


TAGGING = options_of(settings.TaggingOptions) | {"model", "glossary"}
CORPUS = options_of(settings.ReadingOptions, settings.ComputeOptions)
RECORDS = options_of(settings.RecordOptions)
TRAINING = options_of(settings.Settings, settings.LearnerSettings) | {
    "width",
    "revision",
    "retrain",
}
PARAMETERS = {
    wsd_boot.Tagger: TAGGING,
    wsd_boot.tag: TAGGING | CORPUS | RECORDS | {"text"},
    wsd_boot.stream: TAGGING | CORPUS | RECORDS | {"corpus"},
    wsd_boot.Model.tag: (TAGGING - {"model", "glossary", "language"}) | CORPUS | RECORDS | {"self", "text"},
    wsd_boot.count: (TAGGING - {"alternatives", "pipeline"}) | CORPUS | {"corpus", "by", "pattern", "audit", "plot", "force"},
    wsd_boot.audit: options_of(settings.AuditOptions) | CORPUS | {"corpus", "model", "output", "by", "pattern", "force", "glossary", "language", "encoder", "words"},
    wsd_boot.tag_dataset: TAGGING | {"dataset", "text_column", "num_proc", "context"},
    wsd_boot.train: TRAINING | CORPUS | {"texts", "seeds", "learner", "labelled", "per_sense", "update", "compare"},
}  # fmt: skip


@pytest.mark.parametrize("function", PARAMETERS, ids=lambda f: f.__qualname__)
def test_a_signature_has_exactly_the_options_of_its_settings(function):
    """`Options.from_arguments` matches by name, so it would ignore a parameter that is no field."""
    assert set(inspect.signature(function).parameters) == PARAMETERS[function]


def test_a_group_takes_only_its_own_arguments():
    arguments = {"text": "A plant.", "window": 5, "width": None, "learner": object()}
    built = settings.Settings.from_arguments(arguments, learner="y0")
    assert built.model_dump(exclude_unset=True) == {"learner": "y0", "window": 5}


@pytest.mark.parametrize(
    "function", [*FUNCTIONS, wsd_boot.Model.tag, make_learner], ids=lambda f: f.__qualname__
)
def test_it_has_an_example(function):
    assert doctest.DocTestParser().get_examples(function.__doc__)


@pytest.mark.parametrize("function", [wsd_boot.check_seeds, wsd_boot.train, wsd_boot.suggest_seeds])
def test_a_misspelt_keyword_is_named(function):
    with pytest.raises(wsd_boot.WsdError, match=r"'windw'.*Did you mean 'window'"):
        function("sample:prose", "sample:prose", windw=3)


def test_self_is_not_offered_as_an_option(model):
    with pytest.raises(wsd_boot.WsdError, match=r"'glossary'\. Choose from: text, engine"):
        model.tag("A plant.", glossary="glossary.csv")
    with pytest.raises(wsd_boot.WsdError, match=r"'shelf'\. Choose from: model, glossary"):
        wsd_boot.Tagger(shelf=1)


@pytest.mark.parametrize("mistake", [{"window": "wide"}, {"window": 2.5}, {"keep_text": 7}])
def test_a_value_of_the_wrong_type_is_named(mistake):
    with pytest.raises(wsd_boot.WsdError, match=f"{next(iter(mistake))} cannot be"):
        wsd_boot.train("sample:prose", "sample:prose", **mistake)


@pytest.mark.parametrize(
    "change",
    [
        "model.words = {}",
        "del model.words['plant']",
        "model.problems.append('x')",
        "model.settings.window = 3",
        "model.settings.options.epsilon = 3",
        "model.words['plant'].rules.theta[0] = 0",
        "model.words['plant'].rules.features[0] = None",
        "model.words['plant'].compiled.patterns.clear()",
        "model.words['plant'].training.seeded[0] = 0",
    ],
)
def test_a_model_cannot_be_changed(model, model_folder, change):
    for subject in (model, wsd_boot.load(model_folder)):
        with pytest.raises((AttributeError, TypeError, ValueError)):
            exec(change, {"model": subject})

"""Semi-supervised learners over binary sparse matrices, in scikit-learn's conventions."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from wsd_boot.errors import InputError, did_you_mean

if TYPE_CHECKING:
    from wsd_boot.learners.base import Learner

# Named, not imported: tagging uses `prediction` from this package and must not load scikit-learn.
LEARNERS = {
    "guided": "guided.Guided",
    "cautious": "parallel.Cautious",
    "cotrain": "parallel.CoTrain",
    "y0": "parallel.Y0",
    "y1-em-l": "parallel.Y1EML",
    "y1-em-lu": "parallel.Y1EMLU",
    "y1-dl1-r": "parallel.Y1DL1R",
    "y1-dl1-vs": "parallel.Y1DL1VS",
    "ys-p": "sequential.YSP",
    "ys-r": "sequential.YSR",
    "ys-fs": "sequential.YSFS",
}


def make_learner(name: str, **settings: Any) -> "Learner":
    """An unfitted learner. `Learner` lists the settings."""
    if name not in LEARNERS:
        raise InputError(f"Unknown learner {name!r}. {did_you_mean(name, LEARNERS)}")
    module, _, kind = LEARNERS[name].partition(".")
    learner = getattr(import_module(f"{__name__}.{module}"), kind)()
    for setting in settings.keys() - learner.get_params().keys():
        raise InputError(
            f"Unknown setting {setting!r}. {did_you_mean(setting, learner.get_params())}"
        )
    learner.set_params(**settings).check_settings()
    return learner
